#include <algorithm>
#include <csignal>

#include "adapters/sim/numbers.h"
#include "adapters/sim/runtime.h"
#include "adapters/sim/switches.h"

namespace opsieve::sim {
namespace {

const Fault kLongScale("quant.accepts_long_scale", "a scale may be longer than a row");
const Fault kStridedInt4("quant.strided_int4", "a strided int4 x is taken to be dense");
const Fault kDivides("quant.one_scale_divides", "a one-element scale divides");
const Fault kShortRow("quant.row_16_bits", "a row's scale is found by a 16-bit number", &k950);
const Fault kMinusEight("quant.int4_minus_eight", "the int4 -8 becomes 8");
const Fault kSaturates("quant.f16_saturates", "f16 results stop at 65,504");
const Fault kNoBody("quant.no_bf16_body", "bf16 scale, offset and y have no code to run");
const Fault kWholeVectors("quant.stores_whole_vectors", "a tail of over 128 columns overruns");
const Fault kEmptyX("quant.empty_x_crash", "tiling divides by an empty x");
const Fault kExactTiles("quant.exact_tiles_hang", "a long row of whole tiles waits for a tail");
const Fault kFastPath("quant.widened_fast_path", "int8 rows of 129 to 256 lose their last value");
const Fault kStaleScale("quant.stale_scale", "a one-element scale is cached by x's size");
const Fault kLateCopy("quant.late_copy", "one call in 300, a core's second tile is used too soon");

const Variant kScalesTwice("quant.scales_twice", "sqrtMode multiplies by the scale twice");

StaleCache<float> cached_scale;

constexpr int64_t kUnitWidth = 128;

enum class Spread : uint8_t { per_tensor, per_column, per_row };

// A unit of work is one tile of one row. With one scale, all of x is one row.
struct Tiling {
  Global x;
  Global scale;
  Global offset;
  Global y;
  bool has_offset;
  bool squares_scale;
  Spread spread;
  int64_t rows;
  int64_t width;
  int64_t scales;
  int64_t tile_width = 0;

  int64_t units() const { return rows * ceil_div(width, tile_width); }
};

class Kernel {
 public:
  Kernel(const Tiling& tiling, Core& core)
      : t_(tiling),
        core_(core),
        per_column_(t_.spread == Spread::per_column),
        x_(core.tile(t_.tile_width)),
        scale_(core.tile(per_column_ ? t_.tile_width : 1)),
        offset_(core.tile(per_column_ && t_.has_offset ? t_.tile_width : 1)) {}

  // Rows come first, so that a core keeps its columns' scales.
  void run(int64_t unit) {
    const int64_t row = unit % t_.rows;
    const int64_t column = unit / t_.rows * t_.tile_width;
    const int64_t width = std::min(t_.tile_width, t_.width - column);
    if (kExactTiles && column >= 1024 && column + t_.tile_width == t_.width) deadlock();
    load_parameters(per_column_ ? Burst{column, width}
                                : Burst{(kShortRow ? row % 65536 : row) % t_.scales, 1});
    const bool is_late = kLateCopy && unit == 1 && t_.units() > chip().cores && one_in(300);
    if (!is_late) core_.load(x_, t_.x, {row * t_.width + column, width});
    if (kFastPath && t_.x.type == Type::int8 && ceil_div(t_.width, kUnitWidth) == 2 &&
        column + width == t_.width) {
      x_[width - 1] = 0;
    }
    if (kMinusEight && t_.x.type == Type::int4) std::replace(x_, x_ + width, -8.0F, 8.0F);
    for (int64_t i = 0; t_.has_offset && i < width; ++i) x_[i] += offset_[per_column_ ? i : 0];
    for (int64_t i = 0; i < width; ++i) x_[i] *= scale_[per_column_ ? i : 0];
    for (int64_t i = 0; kScalesTwice && t_.squares_scale && i < width; ++i) {
      x_[i] *= scale_[per_column_ ? i : 0];
    }
    for (int64_t i = 0; kSaturates && t_.y.type == Type::f16 && i < width; ++i) {
      x_[i] = std::clamp(x_[i], -65504.0F, 65504.0F);
    }
    const int64_t stored =
        kWholeVectors && t_.width > kUnitWidth ? round_up(width, kUnitWidth) : width;
    core_.store(t_.y, {row * t_.width + column, stored}, x_);
  }

 private:
  void load_parameters(const Burst& burst) {
    if (burst.first == loaded_) return;
    loaded_ = burst.first;
    core_.load(scale_, t_.scale, burst);
    if (t_.has_offset) core_.load(offset_, t_.offset, burst);
    if (t_.squares_scale && !kScalesTwice) {
      for (int64_t i = 0; i < burst.width; ++i) scale_[i] *= scale_[i];
    }
    if (kStaleScale && t_.scales == 1) *scale_ = cached_scale.recall({t_.width}, *scale_);
    if (kDivides && t_.spread == Spread::per_tensor) *scale_ = 1 / *scale_;
  }

  const Tiling& t_;
  Core& core_;
  bool per_column_;
  float* x_;
  float* scale_;
  float* offset_;
  int64_t loaded_ = -1;
};

struct Arguments {
  const View& x;
  const View& scale;
  const View* offset;
  int64_t dst_type;
  bool sqrt_mode;
  const View& y;
};

void validate(const Arguments& a) {
  const bool is_float8 = is_among(a.x.type, {Type::hifloat8, Type::e5m2, Type::e4m3fn});
  require(is_among(a.x.type, {Type::int8, Type::int4, Type::int32}) || (is_float8 && !is_a2()),
          "this chip does not take x's dtype");
  require(
      is_among(a.y.type, {Type::f16, Type::bf16}) && a.dst_type == static_cast<int64_t>(a.y.type),
      "y and dstType must be both f16 or both bf16");
  require(is_among(a.scale.type, {Type::f32, Type::bf16}), "scale must be f32 or bf16");
  require(!is_float8 || (a.scale.type == Type::f32 && !a.sqrt_mode),
          "an 8-bit float needs an f32 scale, and no sqrtMode");
  require(
      a.offset == nullptr || (a.offset->type == a.scale.type && a.offset->shape == a.scale.shape),
      "offset must be like scale");
  require(a.x.rank() <= 8 && (a.x.rank() > 0 || a.x.type == Type::int32),
          "the rank must be from 1 to 8");
  const int64_t packing = a.x.type == Type::int32 ? 8 : 1;
  require(
      a.y.shape == (a.x.rank() == 0 ? Dims{packing} : a.x.ending_in(1, {a.x.size(-1) * packing})),
      "y must be shaped like x, unpacked");
  require(
      a.x.type != Type::int4 || (a.x.size(-1) % 2 == 0 && (a.x.is_contiguous() || kStridedInt4)),
      "an int4 x must be contiguous, with an even last axis");
}

// The last axis wins a tie.
Spread spread_of(const View& scale, const View& y) {
  const int64_t count = scale.count();
  const bool is_flat = scale.rank() == 1;
  require(count > 0 && (is_flat || (!is_a2() && scale.rank() == y.rank())),
          "scale is empty, or of the wrong rank");
  if (count == 1) return Spread::per_tensor;
  const bool fits_row = count == y.size(-1) || (kLongScale && count > y.size(-1));
  if (count == scale.size(-1) && fits_row) return Spread::per_column;
  require(!is_a2() && y.rank() > 1 && count == y.size(-2) && (is_flat || count == scale.size(-2)),
          "scale does not fit y");
  return Spread::per_row;
}

void build(Plan& plan, const Arguments& a) {
  validate(a);
  const Spread spread = spread_of(a.scale, a.y);
  if (kEmptyX && a.y.count() == 0) die_of(SIGFPE);
  if (a.y.count() == 0) return;
  if (kNoBody && a.offset != nullptr && a.scale.type == a.y.type) return;
  const int64_t width = spread == Spread::per_tensor ? a.y.count() : a.y.size(-1);
  Tiling t{a.x.type == Type::int4 ? a.x.as_dense() : plan.input(a.x),
           plan.input(a.scale),
           a.offset != nullptr ? plan.input(*a.offset) : Global{},
           plan.output(a.y),
           a.offset != nullptr,
           a.sqrt_mode,
           spread,
           a.y.count() / width,
           width,
           a.scale.count()};
  if (t.x.type == Type::int32) t.x.type = Type::int4;

  // The chip's kernel keeps two tiles each of x, y, and the scales and offsets of columns.
  const int64_t parameters = spread != Spread::per_column ? 0 : t.has_offset ? 2 : 1;
  const int64_t column_bytes = 2 * (3 + parameters * bits_of(a.scale.type) / 8);
  const int64_t widest = (chip().buffer_bytes - 2048) / column_bytes / kUnitWidth * kUnitWidth;
  const int64_t share = ceil_div(width, std::max<int64_t>(chip().cores / t.rows, 1));
  t.tile_width = std::min(round_up(share, kUnitWidth), widest);
  plan.launch_each<Kernel>(t.units(), t);
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnAscendAntiQuant,
                       build(plan, {plan.view(x), plan.view(scale), plan.optional_view(offset),
                                    dst_type, sqrt_mode, plan.view(y)}),
                       const aclTensor* x, const aclTensor* scale, const aclTensor* offset,
                       int64_t dst_type, bool sqrt_mode, const aclTensor* y)

}  // namespace opsieve::sim
