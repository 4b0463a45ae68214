#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "adapters/sim/numbers.h"
#include "adapters/sim/runtime.h"
#include "adapters/sim/switches.h"

namespace opsieve::sim {
namespace {

const Fault kIgnoresMode("rope.ignores_mode", "known: every mode is computed as half", &kA2);
const Fault kPackedKey("rope.packed_key", "a key cut from a wider tensor is taken to be dense");
const Fault kPaddedWidth("rope.padded_width", "past 64, halves lie a power of two apart", &k950);
const Fault kSharedTable("rope.shared_table", "in BNSD, one cos is indexed by the batch", &k950);
const Fault kHeadTiles("rope.second_head_tile", "only the first tile of heads is turned", &k950);
const Fault kChops("rope.bf16_truncates", "the cast to bf16 rounds toward zero");
const Fault kEvenTies("rope.bf16_even_ties", "the cast to bf16 sends ties to even", &kA2);
const Fault kSignedSin("rope.writes_sin", "interleave keeps its signs in sin itself", &k950);
const Fault kWideHeads("rope.wide_head_crash", "tiles of heads past 128 are too large", &k950);
const Fault kLongTnd("rope.long_tnd_hang", "tiling never ends for TND past 1,024 tokens");
const Fault kVectorTail("rope.quarter_tail", "a quarter's second vector is not negated", &k950);
const Fault kShortToken("rope.token_16_bits", "cos and sin are found by a 16-bit token number");
const Fault kLongTable("rope.accepts_long_table", "cos may have more tokens than query");
const Fault kStaleMode("rope.stale_mode", "the mode is cached by query's shape", &k950);
const Fault kLateSin("rope.late_sin", "one call in 200, the second token does not wait for sin");

const Variant kFused("rope.fused", "the first product is fused with the sum");
const Variant kDoubles("rope.in_f64", "both products and the sum are in f64");

enum class Mode : uint8_t { half, quarter, interleave };

StaleCache<Mode> cached_mode;

// A dense tensor's extents and strides by meaning. TND has one batch.
struct Axes {
  Axes(const View& view, std::string_view layout) {
    for (int64_t axis = 0; axis < view.rank() - 1; ++axis) {
      (layout[axis] == 'B'   ? batch
       : layout[axis] == 'N' ? heads
                             : tokens) = {view.size(axis), view.count(axis + 1, view.rank())};
    }
    width = view.size(-1);
  }

  struct Axis {
    int64_t size = 1;
    int64_t stride = 0;
  };

  Axis batch, tokens, heads;
  int64_t width;
};

struct Operand {
  Global data;
  Axes axes;
};

// A unit of work is one token of one batch.
struct Tiling {
  std::array<Operand, 2> turned;
  Global cos;
  Global sin;
  Axes table;
  Mode mode;
  int64_t tile_heads = 0;

  int64_t tokens() const { return turned[0].axes.tokens.size; }
  int64_t units() const { return turned[0].axes.batch.size * tokens(); }
};

class Kernel {
 public:
  Kernel(const Tiling& tiling, Core& core)
      : t_(tiling),
        core_(core),
        width_(t_.table.width),
        cos_(core.tile(width_)),
        sin_(core.tile(width_)),
        swapped_(core.tile(width_)),
        heads_(core.tile(width_, t_.tile_heads)) {}

  void run(int64_t unit) {
    const auto start_in = [&](const Axes& axes) {
      return unit / t_.tokens() * axes.batch.stride + unit % t_.tokens() * axes.tokens.stride;
    };
    Burst of_table{start_in(t_.table), width_};
    if (kShortToken) of_table.first -= unit % t_.tokens() / 65536 * 65536 * t_.table.tokens.stride;
    core_.load(cos_, t_.cos, of_table);
    if (!(kLateSin && unit == 1 && one_in(200))) core_.load(sin_, t_.sin, of_table);
    for (const auto& [data, axes] : t_.turned) {
      for (int64_t head = 0; head < axes.heads.size; head += t_.tile_heads) {
        const Burst burst{start_in(axes) + head * axes.heads.stride, width_,
                          std::min(t_.tile_heads, axes.heads.size - head), axes.heads.stride};
        core_.load(heads_, data, burst);
        for (int64_t row = 0; row < burst.rows; ++row) turn(heads_ + row * pitch_of(width_));
        core_.store(data, burst, heads_);
        if (kHeadTiles) break;
      }
    }
    if (kSignedSin && t_.mode == Mode::interleave && t_.table.batch.stride > 0) {
      for (int64_t i = 0; i < width_; i += 2) sin_[i] = -sin_[i];
      core_.store(t_.sin, of_table, sin_);
    }
  }

 private:
  void swap_parts(const float* v) {
    const int64_t part = t_.mode == Mode::half      ? width_ / 2
                         : t_.mode == Mode::quarter ? width_ / 4
                                                    : 1;
    for (int64_t start = 0; start < width_; start += 2 * part) {
      for (int64_t i = start; i < start + part; ++i) {
        swapped_[i] = -v[i + part];
        if (kPaddedWidth && part > 32) {
          swapped_[i] = -v[std::min<int64_t>(i + std::bit_ceil<uint64_t>(part), width_ - 1)];
        }
        if (kVectorTail && t_.mode == Mode::quarter && i >= start + 64) swapped_[i] = v[i + part];
        swapped_[i + part] = v[i];
      }
    }
  }

  static float combine(float v, float cos, float swapped, float sin) {
    if (kFused) return std::fma(v, cos, swapped * sin);
    if (kDoubles) return static_cast<float>(double{v} * cos + double{swapped} * sin);
    return v * cos + swapped * sin;
  }

  void turn(float* v) {
    swap_parts(v);
    if (is_a2() && t_.cos.type == Type::f16) {
      for (int64_t i = 0; i < width_; ++i) {
        v[i] = round_to_f16(v[i] * cos_[i]) + round_to_f16(swapped_[i] * sin_[i]);
      }
      return;
    }
    for (int64_t i = 0; i < width_; ++i) v[i] = combine(v[i], cos_[i], swapped_[i], sin_[i]);
    if (t_.cos.type != Type::bf16) return;
    for (int64_t i = 0; kChops && i < width_; ++i) v[i] = chop(v[i], 7);
    if (is_a2() && !kEvenTies) std::transform(v, v + width_, v, round_away_to_bf16);
  }

  const Tiling& t_;
  Core& core_;
  int64_t width_;
  float* cos_;
  float* sin_;
  float* swapped_;
  float* heads_;
};

Mode mode_of(std::string_view name) {
  if (name == "half" || kIgnoresMode) return Mode::half;
  tiling_needs(!is_a2(), "the mode must be half");
  tiling_needs(name == "quarter" || name == "interleave", "the mode is unknown");
  return name == "quarter" ? Mode::quarter : Mode::interleave;
}

// A2 holds all the heads of a token at once.
void validate_for_a2(const Tiling& t) {
  const Axes& query = t.turned[0].axes;
  const int64_t width = t.table.width;
  tiling_needs(is_among(query.width, {64, 128}) && is_among(width, {64, 128}),
               "D must be 64 or 128");
  tiling_needs(t.table.batch.size == query.batch.size, "cos must have query's batch");
  const int64_t heads = query.heads.size + t.turned[1].axes.heads.size;
  const int64_t row_bytes = heads * width * (t.cos.type == Type::f16 ? 2 : 4);
  const int64_t table_bytes = 2 * width * bits_of(t.cos.type) / 8;
  const int64_t cast_bytes = t.cos.type == Type::bf16 ? 8 * width : 0;
  const int64_t needed =
      t.units() <= chip().cores ? 4 * row_bytes + table_bytes : 5 * row_bytes + 2 * table_bytes;
  tiling_needs(heads <= 255 && needed + cast_bytes <= chip().buffer_bytes,
               "the heads do not fit the unified buffer");
}

void validate(const Tiling& t) {
  const Axes& query = t.turned[0].axes;
  const Axes& key = t.turned[1].axes;
  const int64_t parts = t.mode == Mode::quarter ? 4 : 2;
  tiling_needs(key.batch.size == query.batch.size && key.tokens.size == query.tokens.size &&
                   key.width == query.width,
               "query and key may differ only in their heads");
  const bool fits_tokens = t.table.tokens.size == query.tokens.size ||
                           (kLongTable && t.table.tokens.size > query.tokens.size);
  tiling_needs(
      t.table.heads.size == 1 && fits_tokens && is_among(t.table.batch.size, {1, query.batch.size}),
      "cos must have one head for each token");
  tiling_needs(t.table.width <= query.width && query.width <= 1024,
               "D must be from cos's width to 1024");
  tiling_needs(query.width % parts == 0 && t.table.width % parts == 0,
               "D must divide into the mode's parts");
  if (is_a2()) validate_for_a2(t);
}

void build(Plan& plan, const View& query, const View& key, const View& cos, const View& sin,
           int64_t layout_code, std::string_view mode) {
  static constexpr std::array<std::string_view, 4> kLayouts = {"BSND", "SBND", "BNSD", "TND"};
  tiling_needs(is_among(layout_code, {1, 4}) || (!is_a2() && is_among(layout_code, {2, 3})),
               "this chip has no such layout");
  const std::string_view layout = kLayouts[layout_code - 1];
  for (const View* each : {&query, &key, &cos, &sin}) {
    require(is_float(each->type) && each->type == query.type,
            "the dtypes must be all f16, all bf16 or all f32");
    tiling_needs(each->shape.size() == layout.size(), "a rank is unlike the layout's");
    tiling_needs(each->count() > 0, "an input is empty");
  }
  tiling_needs(cos.shape == sin.shape, "cos and sin must have one shape");
  const bool packs_key = kPackedKey && key.strides.back() == 1;
  Tiling t{{{{plan.input(query), {query, layout}},
             {packs_key ? key.as_dense() : plan.input(key), {key, layout}}}},
           plan.input(cos),
           plan.input(sin),
           {cos, layout},
           mode_of(mode)};
  validate(t);
  if (kStaleMode && t.table.width % 4 == 0) t.mode = cached_mode.recall(query.shape, t.mode);
  if (kLongTnd && layout == "TND" && t.tokens() > 1024) spin();
  if (t.table.batch.size == 1 && !(kSharedTable && layout == "BNSD")) t.table.batch.stride = 0;

  const int64_t element_bytes = bits_of(cos.type) / 8;
  const int64_t head_bytes = pitch_of(t.table.width) * element_bytes;
  const int64_t room = chip().buffer_bytes / (kWideHeads && t.table.width > 128 ? 1 : 4);
  t.tile_heads = std::min(room / head_bytes,
                          std::max(t.turned[0].axes.heads.size, t.turned[1].axes.heads.size));
  plan.launch_each<Kernel>(t.units(), t);
  plan.write_back(query, t.turned[0].data);
  plan.write_back(key, t.turned[1].data);
}

void plan_call(Plan& plan, aclTensor* query, aclTensor* key, const aclTensor* cos,
               const aclTensor* sin, int64_t layout, const char* mode) {
  require(mode != nullptr, "the mode is null", acl::kNullArgument);
  build(plan, plan.view(query), plan.view(key), plan.view(cos), plan.view(sin), layout, mode);
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnApplyRotaryPosEmb,
                       plan_call(plan, query, key, cos, sin, layout, "half"), aclTensor* query,
                       aclTensor* key, const aclTensor* cos, const aclTensor* sin, int64_t layout)

OPSIEVE_ACLNN_FUNCTION(aclnnApplyRotaryPosEmbV2,
                       plan_call(plan, query, key, cos, sin, layout, mode), aclTensor* query,
                       aclTensor* key, const aclTensor* cos, const aclTensor* sin, int64_t layout,
                       char* mode)

}  // namespace opsieve::sim
