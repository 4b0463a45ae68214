#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>

#include "adapters/aten/kernels.h"
#include "core/util/lists.h"

namespace opsieve::aten {
namespace {

struct Parameters {
  at::Tensor phi;
  at::Tensor alpha;
  at::Tensor bias;
  at::Tensor gamma;
  double norm_eps;
  double hc_eps;
};

// For x of [T, n, D].
Outputs mix_tokens(const at::Tensor& x, const Parameters& p) {
  const int64_t n = x.size(1);
  const at::Tensor streams = widened(x);
  const at::Tensor v = streams.flatten(1);
  const at::Tensor inv_rms = (v.square().mean(1, true) + p.norm_eps).rsqrt();
  const at::Tensor h_mix = at::linear(p.gamma.defined() ? v * p.gamma : v, p.phi);
  const auto logits = [&](int64_t part, int64_t width) {
    return h_mix.narrow(1, part * n, width) * inv_rms * p.alpha[part] +
           p.bias.narrow(0, part * n, width);
  };
  const at::Tensor h_pre = logits(0, n).sigmoid() + p.hc_eps;
  const at::Tensor h_post = 2 * logits(1, n).sigmoid();
  const bool has_residual = p.alpha.numel() == 3;
  Outputs outputs = {{"h_in", (h_pre.unsqueeze(2) * streams).sum(1).to(x.scalar_type())},
                     {"h_post", has_residual ? h_post : h_post + p.hc_eps},
                     {"inv_rms", inv_rms.squeeze(1)},
                     {"h_mix", h_mix},
                     {"h_pre", h_pre}};
  if (has_residual) outputs.set("h_res", logits(2, n * n).unflatten(1, {n, n}));
  return outputs;
}

}  // namespace

Outputs mhc_pre(const Arguments& in) {
  const at::Tensor x = in.floating("x");
  Parameters p{widened(in.floating("phi")),           widened(in.floating("alpha")),
               widened(in.floating("bias")),          in.floating("gamma"),
               in.call.attribute<double>("norm_eps"), in.call.attribute<double>("hc_eps")};
  const int64_t out_flag = in.call.attribute<int64_t>("out_flag");

  TORCH_CHECK(x.dim() >= 3 && x.size(-1) > 0 && x.size(-2) > 0, "x must be [..., n, D]");
  const int64_t n = x.size(-2);
  const int64_t d = x.size(-1);
  TORCH_CHECK(p.alpha.dim() == 1 && is_one_of(p.alpha.numel(), {2, 3}), "alpha must be [2] or [3]");
  const int64_t k = p.alpha.numel() == 3 ? n * n + 2 * n : 2 * n;
  TORCH_CHECK(p.phi.sizes().equals({k, n * d}), "phi must be [", k, ", ", n * d, "]");
  TORCH_CHECK(p.bias.sizes().equals({k}), "bias must be [", k, "]");
  TORCH_CHECK(!p.gamma.defined() || p.gamma.sizes().equals({n, d}), "gamma must be [n, D]");
  TORCH_CHECK(is_one_of(out_flag, {0, 1}), "out_flag must be 0 or 1");
  TORCH_CHECK(is_one_of(in.call.attribute<int64_t>("inner_precise"), {0, 1}),
              "inner_precise must be 0 or 1");
  if (p.gamma.defined()) p.gamma = widened(p.gamma).flatten();

  // A few tokens at a time, since each f32 copy of a prefill's x takes hundreds of megabytes.
  constexpr int64_t kElementsAtOnce = 1 << 22;
  Named<std::vector<at::Tensor>> parts;
  for (const at::Tensor& tokens :
       x.flatten(0, -3).split(std::max<int64_t>(kElementsAtOnce / (n * d), 1))) {
    for (const auto& [name, part] : mix_tokens(tokens, p)) {
      (parts.contains(name) ? parts.at(name) : parts.set(name, {})).push_back(part);
    }
  }
  Outputs outputs;
  for (const auto& [name, list] : parts) {
    if (out_flag == 0 && is_one_of(name, {"inv_rms", "h_mix", "h_pre"})) continue;
    outputs.set(name, at::cat(list).unflatten(0, x.sizes().slice(0, x.dim() - 2)));
  }
  return outputs;
}

}  // namespace opsieve::aten
