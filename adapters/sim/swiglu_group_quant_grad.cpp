#include <algorithm>
#include <cmath>

#include "adapters/sim/numbers.h"
#include "adapters/sim/runtime.h"
#include "adapters/sim/switches.h"

namespace opsieve::sim {
namespace {

const Fault kExpOverflow("swiglu.exp_overflow", "known: e^a / (e^a + 1) is NaN above 88.7", &k950);
const Fault kIgnoresStrides("swiglu.ignores_strides", "known: x is taken to be dense", &k950);
const Fault kShortFill("swiglu.fill_16_bits", "known: a dead row's length wraps at 64 KiB", &k950);
const Fault kFlatWeight("swiglu.refuses_flat_weight", "a 1-D weight is refused from rank 3", &k950);
const Fault kWideX("swiglu.accepts_wide_x", "x may be wider than 2H", &k950);
const Fault kClosedClamp("swiglu.clamp_includes_limit", "b = -limit still gets a gradient", &k950);
const Fault kLastTile("swiglu.weight_last_tile", "each tile of a row restarts grad_weight", &k950);
const Fault kDirtyTail("swiglu.dirty_tail", "a tail one short of a block is not cleared", &k950);
const Fault kOverfull("swiglu.buffer_crash", "tiles leave no room for the clamp's masks", &k950);
const Fault kIdleCores("swiglu.few_rows_hang", "cores with no live row skip the barrier", &k950);
const Fault kShortRow("swiglu.weight_16_bits", "a row's weight is found by 16 bits", &k950);
const Fault kEmptyGroup("swiglu.stops_at_empty_group", "a count of 0 ends the groups", &k950);
const Fault kNarrowWeight("swiglu.bf16_weight", "with a bf16 x, weight is cast to bf16", &k950);
const Fault kStaleRows("swiglu.stale_groups", "the groups' sum is cached by the shapes", &k950);

const Variant kLogistic("swiglu.logistic", "sigmoid is 1 / (1 + e^-a)", &k950);
const Variant kTanh("swiglu.tanh", "sigmoid is tanh(a/2)/2 + 1/2: needs --profile generic", &k950);
const Variant kExpanded("swiglu.expanded_slope", "the slope is s + a s (1 - s)", &k950);
const Variant kWeightLast("swiglu.weight_last", "weight is the last factor", &k950);

StaleCache<int64_t> cached_rows;

constexpr float kClampOff = -1;
constexpr int64_t kTilingBytes = 8224;

struct Tiling {
  int64_t rows;
  int64_t width;
  float limit;
  bool has_weight;
  int64_t groups = -1;  // without group_index
  Global grad_y, x, weight, y_origin, group_index, grad_x, grad_weight;
  int64_t tile_width = 0;

  bool clamps() const { return limit != kClampOff; }

  // What the chip's kernel keeps in the unified buffer for each column.
  int64_t column_bytes(bool with_masks) const {
    const int64_t casts = x.type == Type::f32 ? 0 : 2;
    return 4 * (14 + casts + (with_masks ? 8 : 0) + (has_weight ? 4 + casts : 0));
  }
};

class Kernel {
 public:
  Kernel(const Tiling& tiling, Core& core)
      : t_(tiling),
        core_(core),
        g_(core.tile(t_.tile_width)),
        a_(core.tile(t_.tile_width)),
        b_(core.tile(t_.tile_width)),
        products_(core.tile(t_.tile_width)),
        scalar_(core.tile(1)) {
    core.reserve((t_.column_bytes(t_.clamps()) - 16) * t_.tile_width);
  }

  void run() {
    const int64_t live = live_rows();
    if (kIdleCores && live > 0 && live < std::min(t_.rows, chip().cores)) deadlock();
    const Range computed = core_.share_of(live);
    for (int64_t row = computed.begin; row < computed.end; ++row) compute(row);
    const Range cleared = core_.share_of(t_.rows - live);
    for (int64_t row = cleared.begin; row < cleared.end; ++row) clear(live + row);
  }

 private:
  // The chip does not check the counts.
  int64_t live_rows() const {
    int64_t sum = t_.groups < 0 ? t_.rows : 0;
    for (int64_t group = 0; group < t_.groups; ++group) {
      const int64_t count = core_.read_integer(t_.group_index, group);
      if (kEmptyGroup && count == 0) break;
      sum += std::clamp<int64_t>(count, 0, t_.rows);
    }
    if (kStaleRows) sum = cached_rows.recall({t_.rows, t_.width, t_.groups}, sum);
    return std::min(sum, t_.rows);
  }

  void compute(int64_t row) {
    *scalar_ = 1;
    if (t_.has_weight) core_.load(scalar_, t_.weight, {kShortRow ? row % 65536 : row, 1});
    if (kNarrowWeight && t_.x.type == Type::bf16) *scalar_ = round_away_to_bf16(*scalar_);
    std::fill_n(products_, pitch_of(t_.tile_width), 0);
    for (int64_t column = 0; column < t_.width; column += t_.tile_width) {
      const int64_t width = std::min(t_.tile_width, t_.width - column);
      const Burst of_a{2 * row * t_.width + column, width};
      const Burst of_b{of_a.first + t_.width, width};
      core_.load(g_, t_.grad_y, {row * t_.width + column, width});
      if (t_.has_weight) add_products({row * t_.width + column, width});
      core_.load(a_, t_.x, of_a);
      core_.load(b_, t_.x, of_b);
      for (int64_t i = 0; i < width; ++i) differentiate(g_[i], *scalar_, a_[i], b_[i]);
      core_.store(t_.grad_x, of_a, a_);
      core_.store(t_.grad_x, of_b, b_);
    }
    if (!t_.has_weight) return;
    *scalar_ = reduce(products_, t_.tile_width);
    core_.store(t_.grad_weight, {row, 1}, scalar_);
  }

  void add_products(Burst burst) {
    if (kDirtyTail && burst.width % kLanes == kLanes - 1) g_[burst.width++] = 1;
    core_.load(a_, t_.y_origin, burst);
    if (kLastTile) std::fill_n(products_, t_.tile_width, 0);
    for (int64_t i = 0; i < pitch_of(burst.width); ++i) products_[i] += g_[i] * a_[i];
  }

  static float sigmoid(float a) {
    if (kLogistic) return 1 / (1 + std::exp(-a));
    if (kTanh) return std::tanh(a / 2) / 2 + 0.5F;
    const float e = std::exp(kExpOverflow ? a : std::min(a, 88.0F));
    return e / (e + 1);
  }

  // Replaces a and b by their gradients.
  void differentiate(float grad, float weight, float& a, float& b) const {
    float a_is_free = 1;
    float b_is_free = 1;
    if (t_.clamps()) {
      a_is_free = a < t_.limit ? 1 : 0;
      b_is_free = std::abs(b) < t_.limit || (kClosedClamp && b == -t_.limit) ? 1 : 0;
      a = std::min(a, t_.limit);
      b = std::clamp(b, -t_.limit, t_.limit);
    }
    const float s = sigmoid(a);
    const float slope = kExpanded ? s + a * s * (1 - s) : s * ((1 - s) * a + 1);
    const float g = kWeightLast ? grad : grad * weight;
    const float da = g * b * slope * a_is_free;
    const float db = g * (a * s) * b_is_free;
    a = kWeightLast ? da * weight : da;
    b = kWeightLast ? db * weight : db;
  }

  void clear(int64_t row) {
    const int64_t most = 65536 * 8 / bits_of(t_.x.type);
    const int64_t length = kShortFill ? 2 * t_.width % most : 2 * t_.width;
    std::fill_n(a_, t_.tile_width, 0);
    for (int64_t done = 0; done < length; done += t_.tile_width) {
      core_.store(t_.grad_x, {2 * row * t_.width + done, std::min(t_.tile_width, length - done)},
                  a_);
    }
    if (t_.has_weight) core_.store(t_.grad_weight, {row, 1}, a_);
  }

  const Tiling& t_;
  Core& core_;
  float* g_;
  float* a_;
  float* b_;
  float* products_;
  float* scalar_;
};

struct Arguments {
  const View& grad_y;
  const View& x;
  const View* weight;
  const View* y_origin;
  const View* group_index;
  float limit;
  const View& grad_x;
  const View* grad_weight;
};

void validate(const Arguments& a) {
  require(!is_a2(), "ascend910b does not support opType SwigluGroupQuantGrad", acl::kNoKernel);
  require(is_float(a.x.type) && a.grad_y.type == a.x.type && a.grad_x.type == a.x.type,
          "grad_y, x and grad_x must be all f16, all bf16 or all f32");
  tiling_needs(a.grad_y.rank() >= 1 && a.grad_y.rank() <= 8, "the rank must be from 1 to 8");
  tiling_needs(a.grad_y.count() > 0, "grad_y is empty");
  int64_t width = 2 * a.grad_y.size(-1);
  if (kWideX && a.x.rank() > 0) width = std::max(width, a.x.size(-1));
  tiling_needs(a.x.shape == a.grad_y.ending_in(1, {width}) && a.grad_x.shape == a.x.shape,
               "x and grad_x must be grad_y's shape with the last axis doubled");
  tiling_needs(a.limit > 0 || a.limit == kClampOff, "clampLimit must be positive, or -1");
  if (a.y_origin != nullptr) {
    require(a.y_origin->type == a.x.type, "y_origin must have x's dtype");
    tiling_needs(a.y_origin->shape == a.grad_y.shape, "y_origin must be shaped like grad_y");
  }
  if (a.group_index != nullptr) {
    require(a.group_index->type == Type::int64, "group_index must be int64");
    tiling_needs(a.group_index->rank() == 1, "group_index must be 1-D");
  }
  if (a.weight == nullptr) return;
  tiling_needs(a.y_origin != nullptr && a.grad_weight != nullptr,
               "weight needs y_origin and grad_weight");
  for (const View* each : {a.weight, a.grad_weight}) {
    require(each->type == Type::f32, "weight and grad_weight must be f32");
    tiling_needs(each->count() == a.grad_y.count(0, a.grad_y.rank() - 1) &&
                     !(kFlatWeight && each->rank() == 1 && a.x.rank() > 2),
                 "weight and grad_weight must have one element for each row");
  }
}

void build(Plan& plan, const Arguments& a) {
  validate(a);
  Tiling t{a.grad_y.count(0, a.grad_y.rank() - 1), a.grad_y.size(-1), a.limit, a.weight != nullptr};
  t.grad_y = plan.input(a.grad_y);
  t.x = kIgnoresStrides ? a.x.as_dense() : plan.input(a.x);
  t.grad_x = plan.output(a.grad_x);
  if (t.has_weight) {
    t.weight = plan.input(*a.weight);
    t.y_origin = plan.input(*a.y_origin);
    t.grad_weight = plan.output(*a.grad_weight);
  }
  if (a.group_index != nullptr) {
    t.groups = a.group_index->count();
    t.group_index = plan.input(*a.group_index);
  }
  const int64_t room = chip().buffer_bytes - kTilingBytes - (t.has_weight ? 64 : 0);
  const int64_t widest = room / t.column_bytes(t.clamps() && !kOverfull);
  t.tile_width = t.width <= widest ? t.width : widest / 16 * 16;
  plan.launch(t.rows, [t](Core& core) { Kernel(t, core).run(); });
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnSwigluGroupQuantGrad,
                       build(plan, {plan.view(grad_y), plan.view(x), plan.optional_view(weight),
                                    plan.optional_view(y_origin), plan.optional_view(group_index),
                                    static_cast<float>(clamp_limit), plan.view(grad_x),
                                    plan.optional_view(grad_weight)}),
                       const aclTensor* grad_y, const aclTensor* x, const aclTensor* weight,
                       const aclTensor* y_origin, const aclTensor* group_index, double clamp_limit,
                       const aclTensor* grad_x, const aclTensor* grad_weight)

}  // namespace opsieve::sim
