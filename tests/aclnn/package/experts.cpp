// An operator with lists of tensors, the NZ format and narrow dtypes. FAULT plants a fault.

#include <cstdlib>
#include <cstring>

#include "adapters/sim/runtime.h"
#include "tests/aclnn/package/aclnn_experts.h"

using namespace opsieve::sim;
using opsieve::acl::Status;
using opsieve::acl::Type;

namespace {

// Of f32, in one row of a tile.
constexpr int64_t kColumns = 8;

bool is_planted(std::string_view fault) {
  const char* planted = std::getenv("FAULT");
  return planted != nullptr && planted == fault;
}

float* floats_of(const Core& core, const Global& array, int64_t count) {
  return reinterpret_cast<float*>(core.reach(array, 0, count));
}

void multiply(Plan& plan, const View& x, const View& weight, const std::vector<double>& factors,
              const View& y) {
  require(weight.rank() == 4 && weight.size(2) == 16 && weight.size(3) == kColumns,
          "a weight must be in the NZ format");
  if (y.count() == 0) return;
  const Global from = plan.input(x);
  const Global to = plan.output(y);
  plan.launch(1, [=](Core& core) {
    const float* rows = floats_of(core, from, x.count());
    const float* tiles = floats_of(core, weight.as_dense(), weight.count());
    float* results = floats_of(core, to, y.count());
    const int64_t depth = x.size(1);
    const int64_t padded = is_planted("no_padding") ? depth : 16 * weight.size(1);
    for (int64_t i = 0; i < y.count(); ++i) {
      const int64_t n = i % y.size(1);
      float sum = 0;
      for (int64_t k = 0; k < depth; ++k) {
        sum += rows[i / y.size(1) * depth + k] *
               tiles[(n / kColumns * padded + k) * kColumns + n % kColumns];
      }
      results[i] = static_cast<float>(factors[0]) * sum + static_cast<float>(factors[1]);
    }
  });
}

// Adds `step` to each byte.
void copy(Plan& plan, const View& source, const View& target, int64_t bytes, int step) {
  const Global to = plan.output(target);
  plan.launch(1, [=](Core& core) {
    const std::byte* from = core.reach(source.as_dense(), 0, source.count());
    std::byte* results = core.reach(to, 0, target.count());
    for (int64_t i = 0; i < bytes; ++i)
      results[i] = static_cast<std::byte>(static_cast<int>(from[i]) + step);
  });
}

void multiply_all(Plan& plan, const aclTensorList* xs, const aclTensorList* weights,
                  const aclIntArray* factors, const aclTensorList* ys, const aclTensor* last) {
  for (size_t i = 0; i < tensors_of(xs).size(); ++i) {
    multiply(plan, plan.view(tensors_of(xs)[i]), plan.view(tensors_of(weights).at(i)),
             values_of(factors).values, plan.view(tensors_of(ys).at(i)));
  }
  const View& weight = plan.view(tensors_of(weights).back());
  const int64_t copied = is_planted("one_tile") ? 16 * kColumns : weight.count();
  copy(plan, weight, plan.view(last), 4 * copied, 0);
}

void copy_narrow(Plan& plan, const View& codes, const View& scales, const View& copied,
                 const View& twice) {
  require(codes.type == Type::e2m1 && scales.type == Type::e8m0, "the dtypes are fp4 and e8m0");
  copy(plan, codes, copied, codes.count() / 2, 0);
  copy(plan, scales, twice, scales.count(), is_planted("same_scale") ? 0 : 1);
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnExperts,
                       (multiply_all(plan, xs, weights, factors, ys, last),
                        copy_narrow(plan, plan.view(codes), plan.view(scales), plan.view(copied),
                                    plan.view(twice))),
                       const aclTensorList* xs, const aclTensorList* weights,
                       const aclIntArray* factors, const aclTensor* codes, const aclTensor* scales,
                       aclTensorList* ys, aclTensor* last, aclTensor* copied, aclTensor* twice)
