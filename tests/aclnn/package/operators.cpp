// Operators that opsieve does not know, on the software NPU. FAULT plants a fault.

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "adapters/sim/runtime.h"
#include "tests/aclnn/package/aclnn_tests.h"

using namespace opsieve::sim;
using opsieve::acl::Status;
using opsieve::acl::Type;

namespace {

using Floats = std::vector<float>;

constexpr int64_t kTile = 64;

bool has_fault(std::string_view name) {
  const char* planted = std::getenv("FAULT");
  return planted != nullptr && planted == name;
}

Floats load_all(Core& core, const Global& from, int64_t count) {
  Floats values(count);
  float* tile = core.tile(kTile);
  for (int64_t first = 0; first < count; first += kTile) {
    const int64_t width = std::min(kTile, count - first);
    core.load(tile, from, {first, width});
    std::copy_n(tile, width, &values[first]);
  }
  return values;
}

void store_all(Core& core, const Global& to, const Floats& values) {
  float* tile = core.tile(kTile);
  for (int64_t first = 0; first < std::ssize(values); first += kTile) {
    const int64_t width = std::min(kTile, std::ssize(values) - first);
    std::copy_n(&values[first], width, tile);
    core.store(to, {first, width}, tile);
  }
}

void blend(Plan& plan, const aclTensorList* xs, const aclIntArray* weights, const aclScalar* alpha,
           const aclTensor* y, const aclTensor* total) {
  std::vector<Global> inputs;
  for (const aclTensor* x : tensors_of(xs)) inputs.push_back(plan.input(plan.view(x)));
  const std::vector<double> factors = values_of(weights).values;
  require(factors.size() >= inputs.size(), "each tensor needs a weight");
  const auto scale = static_cast<float>(values_of(alpha).values[0]);
  const int64_t count = plan.view(y).count();
  const Global blended_to = plan.output(plan.view(y));
  const Global total_to = total != nullptr ? plan.output(plan.view(total)) : Global();
  plan.launch(1, [=](Core& core) {
    Floats blended(count);
    Floats sums(count);
    for (size_t k = 0; k < inputs.size(); ++k) {
      const Floats x = load_all(core, inputs[k], count);
      for (int64_t i = 0; i < count; ++i) {
        const bool is_stale = has_fault("stale_weight") && k == 2 && i >= kTile;
        blended[i] += static_cast<float>(factors[is_stale ? 1 : k]) * x[i];
        sums[i] += x[i];
      }
    }
    for (float& each : blended) each *= scale;
    store_all(core, blended_to, blended);
    if (has_fault("writes_input")) store_all(core, inputs[1], Floats(1, 7));
    if (has_fault("whole_tiles")) sums.resize((count + kTile - 1) / kTile * kTile);
    if (total != nullptr) store_all(core, total_to, sums);
  });
}

float sum_of(const HostValues& given) {
  return static_cast<float>(std::accumulate(given.values.begin(), given.values.end(), 0.0));
}

void echo(Plan& plan, const aclTensor* x, const aclTensor* bias, float gain,
          const aclTensorList* seen, const std::vector<double>& numbers) {
  const View& view = plan.view(x);
  const int64_t count = view.count();
  const Global values = plan.input(view);
  const Global added = bias != nullptr ? plan.input(plan.view(bias)) : Global();
  const Global numbers_to = plan.output(plan.view(tensors_of(seen).at(0)));
  const Global steps_to = plan.output(plan.view(tensors_of(seen).at(1)));
  plan.launch(1, [=](Core& core) {
    Floats results = load_all(core, values, count);
    const Floats biases = bias != nullptr ? load_all(core, added, count) : Floats(count);
    for (int64_t i = 0; i < count; ++i) results[i] = gain * results[i] + biases[i];
    store_all(core, values, results);
    store_all(core, numbers_to, Floats(numbers.begin(), numbers.end()));
    std::vector<int32_t> steps(count);
    std::iota(steps.begin(), steps.end(), has_fault("counts_from_zero") ? 0 : -1);
    std::memcpy(core.reach(steps_to, 0, count), steps.data(), count * sizeof(int32_t));
  });
  plan.write_back(view, values);
}

void spill(Plan& plan, const aclTensor* seen, std::vector<double> numbers,
           std::initializer_list<const aclScalarList*> lists) {
  for (const aclScalarList* list : lists) {
    for (const aclScalar* scalar : scalars_of(list))
      numbers.insert(numbers.end(), {values_of(scalar).values[0], double(values_of(scalar).type)});
  }
  if (has_fault("counts_from_zero")) numbers.back() = 0;
  const Global to = plan.output(plan.view(seen));
  plan.launch(1, [=](Core& core) { store_all(core, to, Floats(numbers.begin(), numbers.end())); });
}

void rms_norm(Plan& plan, const View& x, const View& gamma, float epsilon, const View& y,
              const View& rstd) {
  const int64_t count = x.count();
  const int64_t width = gamma.count();
  if (count == 0) return;
  const Global from[] = {plan.input(x), plan.input(gamma)};
  const Global to[] = {plan.output(y), plan.output(rstd)};
  plan.launch(1, [=](Core& core) {
    Floats values = load_all(core, from[0], count);
    const Floats gammas = load_all(core, from[1], width);
    Floats factors;
    for (float* row = values.data(); row < values.data() + count; row += width) {
      const float squares = std::inner_product(row, row + width, row, 0.0F);
      factors.push_back(1 / std::sqrt(squares / static_cast<float>(width) + epsilon));
      for (int64_t i = 0; i < width; ++i) row[i] = row[i] * factors.back() * gammas[i];
    }
    store_all(core, to[0], values);
    store_all(core, to[1], factors);
  });
}

}  // namespace

OPSIEVE_ACLNN_FUNCTION(aclnnBlend, blend(plan, xs, weights, alpha, y, total),
                       const aclTensorList* xs, const aclIntArray* weights, const aclScalar* alpha,
                       aclTensor* y, aclTensor* total)

OPSIEVE_ACLNN_FUNCTION(
    aclnnEcho,
    echo(plan, x, bias, gain, seen,
         {shift, double(small), double(axis), double(count), double(flag), double(word[0]),
          double(dtype), double(mode), limit != nullptr ? sum_of(values_of(limit)) : -1,
          limit != nullptr ? double(values_of(limit).type) : -1, sum_of(values_of(reals)),
          sum_of(values_of(truths)), sum_of(values_of(shape)), sum_of(values_of(groups)),
          double(length), last, double(unused == nullptr)}),
    aclTensor* x, const aclTensor* bias, float gain, double shift, int8_t small, int axis,
    uint64_t count, bool flag, const char* word, aclDataType dtype, int64_t mode,
    const aclScalar* limit, const aclFloatArray* reals, const aclBoolArray* truths,
    const aclIntArray* shape, const aclIntArray* groups, int64_t length, float last,
    const aclIntArray* unused, aclTensorList* seen)

OPSIEVE_ACLNN_FUNCTION(aclnnSpill,
                       spill(plan, seen,
                             {a, b, c, d, e, f, g, h, i, j, double(k), double(l), double(m),
                              double(n), double(o), double(p), double(q), r},
                             {scalars, narrow}),
                       const aclTensor* /*x*/, float a, double b, float c, double d, float e,
                       double f, float g, double h, float i, double j, uint8_t k, int16_t l,
                       uint16_t m, uint32_t n, int32_t o, int8_t p, bool q, float r,
                       const aclScalarList* scalars, const aclScalarList* narrow, aclTensor* seen)

OPSIEVE_ACLNN_FUNCTION(aclnnRmsNorm,
                       rms_norm(plan, plan.view(x), plan.view(gamma), static_cast<float>(epsilon),
                                plan.view(y), plan.view(rstd)),
                       const aclTensor* x, const aclTensor* gamma, double epsilon,
                       const aclTensor* y, const aclTensor* rstd)
