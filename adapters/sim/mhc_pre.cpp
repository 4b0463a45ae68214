#include <algorithm>
#include <cmath>
#include <csignal>

#include "adapters/sim/numbers.h"
#include "adapters/sim/runtime.h"
#include "adapters/sim/switches.h"

namespace opsieve::sim {
namespace {

const Fault kNullMix("mhc.null_output_crash", "known: a null h_mix is read in the checks", &kA2);
const Fault kFewerCores("mhc.workspace_64_cores", "the workspace is sized for 64 cores", &k950);
const Fault kDirtyWorkspace("mhc.dirty_workspace", "split sums add to an uncleared workspace");
const Fault kHalfSquares("mhc.f16_squares", "the squares of an f16 x overflow as f16");
const Fault kNoGamma("mhc.prefill_drops_gamma", "gamma is left out past 256 tokens");
const Fault kDoubledEps("mhc.post_eps_doubled", "with 2 alphas, h_post gets hc_eps twice");
const Fault kFirstChunk("mhc.second_chunk", "past D = 5,120, h_in rereads x's first chunk");
const Fault kAlwaysHf32("mhc.always_hf32", "n = 6 multiplies in HF32 in either mode", &k950);
const Fault kWideRows("mhc.token_stride_crash", "[B, S] tokens take B times the stride");
const Fault kLoneToken("mhc.lone_token_hang", "a last tile of one token misses its barrier");
const Fault kShortSlice("mhc.short_last_slice", "a last slice 32 short of full is dropped", &k950);
const Fault kThirdAlpha("mhc.reads_third_alpha", "a third alpha is read, and masked by a product");
const Fault kTransposedPhi("mhc.transposed_phi", "a transposed phi is taken to be dense");
const Fault kOuterEps("mhc.eps_outside_root", "norm_eps is added after the square root");
const Fault kStaleEps("mhc.stale_eps", "hc_eps is cached by x's shape");
const Fault kStickyHf32("mhc.sticky_hf32", "HF32 stays on after a call that asks for it", &k950);
const Fault kReusedMix("mhc.reused_buffer", "one call in 100, h_mix is overwritten as it leaves");

const Variant kInOrder("mhc.fused_in_order", "dot products are one chain of fused multiply-adds");
const Variant kDividesSum("mhc.divides", "the mean of the squares is a division");
const Variant kScalesFirst("mhc.scales_first", "inv_rms and alpha are multiplied first");
const Variant kExpForm("mhc.exp_over_sum", "below zero, sigmoid is e^z / (e^z + 1)");
const Variant kNoEps("mhc.post_without_eps", "with 2 alphas, h_post lacks hc_eps", &k950);
const Variant kFusedMix("mhc.fused_mix", "h_in is added up with fused multiply-adds");

StaleCache<float> cached_eps;
bool has_used_hf32 = false;

constexpr int64_t kTileTokens = 32;
constexpr int64_t kSliceWidth = 256;
constexpr int64_t kChunkWidth = 5120;

// The first kernel splits tokens and n*D over the cores, and leaves in the workspace a record for
// each token and part: the products with phi's rows, then the sum of squares. The second adds the
// parts and does the rest, a token at a time.
struct Tiling {
  int64_t tokens;
  int64_t streams;
  int64_t width;
  int64_t mixes;
  float norm_eps;
  float hc_eps;
  bool uses_hf32;
  bool has_gamma;
  bool has_extras;
  Global x, phi, alpha, bias, gamma, records, h_in, h_post, h_res, inv_rms, h_mix, h_pre;
  int64_t token_stride = 0;
  int64_t part_width = 0;

  int64_t depth() const { return streams * width; }
  int64_t parts() const { return ceil_div(depth(), part_width); }
  int64_t units() const { return ceil_div(tokens, kTileTokens) * parts(); }
  int64_t record() const { return mixes + 1; }
  bool has_residual() const { return mixes > 2 * streams; }
};

class Projection {
 public:
  Projection(const Tiling& tiling, Core& core)
      : t_(tiling),
        core_(core),
        slice_(std::min(kSliceWidth, t_.depth())),
        x_(core.tile(slice_, std::min(kTileTokens, t_.tokens))),
        phi_(core.tile(slice_, t_.mixes)),
        gamma_(core.tile(slice_)),
        records_(core.tile(t_.record(), std::min(kTileTokens, t_.tokens))) {}

  void run(int64_t unit) {
    const int64_t part = unit % t_.parts();
    const int64_t token = unit / t_.parts() * kTileTokens;
    const int64_t rows = std::min(kTileTokens, t_.tokens - token);
    if (kLoneToken && rows == 1 && token > 0) deadlock();
    const Burst records{(token * t_.parts() + part) * t_.record(), t_.record(), rows,
                        t_.parts() * t_.record()};
    std::fill_n(records_, rows * pitch_of(t_.record()), 0);
    if (kDirtyWorkspace && t_.parts() > 1) core_.load(records_, t_.records, records);
    const int64_t end = std::min((part + 1) * t_.part_width, t_.depth());
    for (int64_t column = part * t_.part_width; column < end; column += slice_) {
      const int64_t width = std::min(slice_, end - column);
      if (kShortSlice && width == slice_ - 32) break;
      core_.load(x_, t_.x, {token * t_.token_stride + column, width, rows, t_.depth()});
      core_.load(phi_, t_.phi, {column, width, t_.mixes, t_.depth()});
      if (t_.has_gamma) core_.load(gamma_, t_.gamma, {column, width});
      shorten(phi_, t_.mixes * width);
      for (int64_t row = 0; row < rows; ++row) {
        add_slice(x_ + row * width, width, records_ + row * pitch_of(t_.record()));
      }
    }
    core_.store(t_.records, records, records_);
  }

 private:
  void shorten(float* operands, int64_t count) const {
    for (int64_t i = 0; t_.uses_hf32 && i < count; ++i) operands[i] = chop(operands[i], 10);
  }

  static float product(const float* a, const float* b, int64_t count) {
    if (kInOrder) {
      float sum = 0;
      for (int64_t i = 0; i < count; ++i) sum = std::fma(a[i], b[i], sum);
      return sum;
    }
    return dot(a, b, count);
  }

  void add_slice(float* v, int64_t width, float* record) const {
    const float squares = product(v, v, width);
    record[t_.mixes] +=
        kHalfSquares && t_.x.type == Type::f16 && squares > 65504 ? INFINITY : squares;
    for (int64_t i = 0; t_.has_gamma && i < width; ++i) v[i] *= gamma_[i];
    shorten(v, width);
    for (int64_t k = 0; k < t_.mixes; ++k) record[k] += product(v, phi_ + k * width, width);
  }

  const Tiling& t_;
  Core& core_;
  int64_t slice_;
  float* x_;
  float* phi_;
  float* gamma_;
  float* records_;
};

class Gates {
 public:
  Gates(const Tiling& tiling, Core& core)
      : t_(tiling),
        core_(core),
        chunk_(std::min(kChunkWidth, t_.width)),
        alpha_(core.tile(3)),
        bias_(core.tile(t_.mixes)),
        records_(core.tile(t_.record(), t_.parts())),
        x_(core.tile(chunk_)),
        mixed_(core.tile(chunk_)) {
    core.load(alpha_, t_.alpha, {0, t_.has_residual() || kThirdAlpha ? 3 : 2});
    if (kThirdAlpha && !t_.has_residual()) alpha_[1] += 0 * alpha_[2];
    core.load(bias_, t_.bias, {0, t_.mixes});
  }

  void run(int64_t token) {
    const int64_t n = t_.streams;
    float* h = records_;
    core_.load(h, t_.records,
               {token * t_.parts() * t_.record(), t_.record(), t_.parts(), t_.record()});
    for (int64_t part = 1; part < t_.parts(); ++part) {
      for (int64_t k = 0; k < t_.record(); ++k) h[k] += h[part * pitch_of(t_.record()) + k];
    }
    float& inv_rms = h[t_.mixes];
    inv_rms = inverse_rms(inv_rms);
    if (t_.has_extras) {
      core_.store(t_.inv_rms, {token, 1}, &inv_rms);
      core_.store(t_.h_mix, {token * t_.mixes, t_.mixes}, h);
    }
    for (int64_t k = 0; k < t_.mixes; ++k) {
      const float alpha = alpha_[std::min<int64_t>(k / n, 2)];
      h[k] = (kScalesFirst ? h[k] * (inv_rms * alpha) : h[k] * inv_rms * alpha) + bias_[k];
    }
    if (kReusedMix && t_.has_extras && token == 0 && one_in(100)) core_.store(t_.h_mix, {0, n}, h);
    const float times_eps = kDoubledEps ? 2 : is_a2() || kNoEps ? 0 : 1;
    const float post_eps = t_.has_residual() || times_eps == 0 ? 0 : times_eps * t_.hc_eps;
    for (int64_t k = 0; k < n; ++k) {
      h[k] = sigmoid(h[k]) + t_.hc_eps;
      h[n + k] = 2 * sigmoid(h[n + k]) + post_eps;
    }
    if (t_.has_extras) core_.store(t_.h_pre, {token * n, n}, h);
    core_.store(t_.h_post, {token * n, n}, h + n);
    if (t_.has_residual()) core_.store(t_.h_res, {token * n * n, n * n}, h + 2 * n);
    mix_streams(token, h);
  }

 private:
  float inverse_rms(float squares) const {
    const auto depth = static_cast<float>(t_.depth());
    const float mean = kDividesSum ? squares / depth : squares * (1 / depth);
    if (kOuterEps) return 1 / (std::sqrt(mean) + t_.norm_eps);
    return 1 / std::sqrt(mean + t_.norm_eps);
  }

  static float sigmoid(float z) {
    if (kExpForm && z < 0) return std::exp(z) / (std::exp(z) + 1);
    return 1 / (1 + std::exp(-z));
  }

  void mix_streams(int64_t token, const float* h_pre) {
    for (int64_t column = 0; column < t_.width; column += chunk_) {
      const int64_t width = std::min(chunk_, t_.width - column);
      std::fill_n(mixed_, width, 0);
      for (int64_t stream = 0; stream < t_.streams; ++stream) {
        const int64_t start = token * t_.depth() + stream * t_.width;
        core_.load(x_, t_.x, {kFirstChunk ? start : start + column, width});
        const float gate = h_pre[stream];
        for (int64_t i = 0; i < width; ++i) {
          mixed_[i] = kFusedMix ? std::fma(gate, x_[i], mixed_[i]) : mixed_[i] + gate * x_[i];
        }
      }
      core_.store(t_.h_in, {token * t_.width + column, width}, mixed_);
    }
  }

  const Tiling& t_;
  Core& core_;
  int64_t chunk_;
  float* alpha_;
  float* bias_;
  float* records_;
  float* x_;
  float* mixed_;
};

struct Arguments {
  const aclTensor *x, *phi, *alpha, *bias, *gamma;
  double norm_eps;
  double hc_eps;
  int64_t mode;
  const aclTensor *h_in, *h_post, *h_res, *inv_rms, *h_mix, *h_pre;
};

void validate(const View& x, const View& alpha, const Arguments& a) {
  if (kNullMix && a.h_mix == nullptr) die_of(SIGSEGV);
  require(is_among(x.type, {Type::f16, Type::bf16}), "x must be f16 or bf16");
  require(is_among(x.rank(), {3, 4}) && x.count() > 0, "x must have 3 or 4 axes, none empty");
  require(is_among(alpha.shape, {{2}, {3}}), "alpha must be [2] or [3]");
  require((a.inv_rms == nullptr) == (a.h_mix == nullptr) &&
              (a.h_pre == nullptr) == (a.h_mix == nullptr),
          "the optional outputs must be given all or none");
  require(a.mode == 0 || (a.mode == 1 && !is_a2()), "this chip has no such opImplMode");
  const int64_t n = x.size(-2);
  const int64_t width = x.size(-1);
  require(is_a2() ? n == 4 : is_among(n, {4, 6, 8}), "this chip has no kernel for this n");
  require(is_a2() ? width % 128 == 0 && width <= 100000 : width % 16 == 0 && width <= 16384,
          "this chip has no kernel for this D");
}

// Checks the other tensors against x as it takes them.
Tiling bind(Plan& plan, const View& x, const View& alpha, const Arguments& a) {
  const int64_t n = x.size(-2);
  Tiling t{x.count(0, x.rank() - 2),
           n,
           x.size(-1),
           alpha.count() == 3 ? n * n + 2 * n : 2 * n,
           static_cast<float>(a.norm_eps),
           static_cast<float>(a.hc_eps),
           a.mode == 1 || (kAlwaysHf32 && n == 6),
           a.gamma != nullptr,
           a.h_mix != nullptr};
  const auto input = [&](const aclTensor* tensor, const Dims& shape, const char* rule) {
    const View& view = plan.view(tensor);
    require(view.type == Type::f32 && view.shape == shape, rule);
    return plan.input(view);
  };
  const auto output = [&](const aclTensor* tensor, const Dims& last, Type type = Type::f32) {
    const View& view = plan.view(tensor);
    require(view.type == type && view.shape == x.ending_in(2, last), "an output does not suit x");
    return plan.output(view);
  };
  t.x = plan.input(x);
  t.alpha = input(a.alpha, alpha.shape, "alpha must be f32");
  t.phi = input(a.phi, {t.mixes, t.depth()}, "phi must be f32 [K, n*D]");
  if (kTransposedPhi && plan.view(a.phi).strides[0] == 1) t.phi = plan.view(a.phi).as_dense();
  t.bias = input(a.bias, {t.mixes}, "bias must be f32 [K]");
  if (t.has_gamma) t.gamma = input(a.gamma, {n, t.width}, "gamma must be f32 [n, D]");
  t.h_in = output(a.h_in, {t.width}, x.type);
  t.h_post = output(a.h_post, {n});
  if (t.has_residual()) t.h_res = output(a.h_res, {n, n});
  if (t.has_extras) {
    t.inv_rms = output(a.inv_rms, {});
    t.h_mix = output(a.h_mix, {t.mixes});
    t.h_pre = output(a.h_pre, {n});
  }
  return t;
}

void build(Plan& plan, const Arguments& a) {
  const View& x = plan.view(a.x);
  const View& alpha = plan.view(a.alpha);
  validate(x, alpha, a);
  Tiling t = bind(plan, x, alpha, a);
  if (kNoGamma && t.tokens > 256) t.has_gamma = false;
  if (kStaleEps) t.hc_eps = cached_eps.recall(x.shape, t.hc_eps);
  if (kStickyHf32) t.uses_hf32 = has_used_hf32 = has_used_hf32 || t.uses_hf32;
  t.token_stride = t.depth() * (kWideRows && x.rank() == 4 ? x.size(0) : 1);
  const int64_t cores_per_tile =
      std::max<int64_t>(chip().cores / ceil_div(t.tokens, kTileTokens), 1);
  t.part_width = round_up(ceil_div(t.depth(), cores_per_tile), kSliceWidth);
  const int64_t parts = kFewerCores ? std::min<int64_t>(t.parts(), 64) : t.parts();
  t.records = plan.workspace(Type::f32, t.tokens * parts * t.record());
  plan.launch_each<Projection>(t.units(), t);
  plan.launch_each<Gates>(t.tokens, t);
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnMhcPre,
                       build(plan, {x, phi, alpha, bias, gamma, norm_eps, hc_eps, 0, h_in, h_post,
                                    h_res, inv_rms, h_mix, h_pre}),
                       const aclTensor* x, const aclTensor* phi, const aclTensor* alpha,
                       const aclTensor* bias, const aclTensor* gamma, double norm_eps,
                       double hc_eps, aclTensor* h_in, aclTensor* h_post, aclTensor* h_res,
                       aclTensor* inv_rms, aclTensor* h_mix, aclTensor* h_pre)

OPSIEVE_ACLNN_FUNCTION(aclnnMhcPreV2,
                       build(plan, {x, phi, alpha, bias, gamma, norm_eps, hc_eps, mode, h_in,
                                    h_post, h_res, inv_rms, h_mix, h_pre}),
                       const aclTensor* x, const aclTensor* phi, const aclTensor* alpha,
                       const aclTensor* bias, const aclTensor* gamma, double norm_eps,
                       double hc_eps, int64_t mode, aclTensor* h_in, aclTensor* h_post,
                       aclTensor* h_res, aclTensor* inv_rms, aclTensor* h_mix, aclTensor* h_pre)

}  // namespace opsieve::sim
