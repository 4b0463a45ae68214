#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include "adapters/aten/kernels.h"
#include "core/util/lists.h"

namespace opsieve::aten {
namespace {

at::Tensor rotated(const at::Tensor& v, const std::string& mode) {
  if (mode == "interleave") {
    const int64_t width = v.size(-1);
    return at::stack({-v.slice(-1, 1, width, 2), v.slice(-1, 0, width, 2)}, -1).flatten(-2);
  }
  const auto part = v.tensor_split(mode == "half" ? 2 : 4, -1);
  if (mode == "half") return at::cat({-part[1], part[0]}, -1);
  return at::cat({-part[1], part[0], -part[3], part[2]}, -1);
}

}  // namespace

Outputs apply_rotary_pos_emb(const Arguments& in) {
  const auto& given = in.call.attribute<std::string>("layout");
  const std::string layout = given == "BSH" ? "BSND" : given;
  const auto& mode = in.call.attribute<std::string>("rotary_mode");
  const at::Tensor cos = widened(in.floating("cos"));
  const at::Tensor sin = widened(in.floating("sin"));
  Outputs outputs = {{"query", in.floating("query")}, {"key", in.floating("key")}};

  TORCH_CHECK(is_one_of(layout, {"BSND", "SBND", "BNSD", "TND"}), "unknown layout ", layout);
  TORCH_CHECK(is_one_of(mode, {"half", "quarter", "interleave"}), "unknown mode ", mode);
  TORCH_CHECK(cos.dim() == std::ssize(layout), "cos must have the axes ", layout);
  TORCH_CHECK(sin.sizes() == cos.sizes(), "sin must be like cos");
  const int64_t width = cos.size(-1);
  TORCH_CHECK(width % (mode == "quarter" ? 4 : 2) == 0,
              "cos does not divide into the mode's parts");
  for (const auto& [name, v] : outputs) {
    TORCH_CHECK(v.dim() == cos.dim(), name, " must have the axes ", layout);
    TORCH_CHECK(v.size(-1) >= width, name, " is narrower than cos");
    TORCH_CHECK(at::is_expandable_to(cos.sizes(), v.narrow(-1, 0, width).sizes()),
                "cos does not fit ", name);
    at::assert_no_internal_overlap(v);
  }

  for (const auto& [name, v] : outputs) {
    const at::Tensor rotary = v.narrow(-1, 0, width);
    const at::Tensor wide = widened(rotary);
    rotary.copy_(wide * cos + rotated(wide, mode) * sin);
  }
  return outputs;
}

}  // namespace opsieve::aten
