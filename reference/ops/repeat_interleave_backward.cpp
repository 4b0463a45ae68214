#include <algorithm>
#include <numeric>

#include "core/util/lists.h"
#include "reference/bounds/reductions.h"
#include "reference/operator.h"

namespace opsieve {
namespace {

std::vector<double> counts_of(const Call& call) {
  const Tensor* repeats = call.optional_input("repeats");
  if (repeats != nullptr) return repeats->values();
  return {static_cast<double>(call.attribute<int64_t>("repeats"))};
}

// Without dim, the forward flattens its input.
Shape self_shape(const Call& call) {
  const Tensor& self = call.input("self");
  return is_none(call.attributes.at("dim")) ? Shape{self.count()} : self.shape;
}

int64_t axis_of(const Call& call) {
  const auto* dim = call.optional_attribute<int64_t>("dim");
  return dim == nullptr ? 0 : *dim < 0 ? *dim + call.input("grad").rank() : *dim;
}

std::optional<Flaw> flaw(const Call& call) {
  const std::vector<Chip> both = {Chip::a2, Chip::ascend950};
  const Tensor& grad = call.input("grad");
  const Tensor* repeats = call.optional_input("repeats");
  if (!is_float(grad.dtype)) return Flaw{"grad is not floating-point"};
  if (repeats != nullptr && !is_integer(repeats->dtype)) return Flaw{"repeats is not an integer"};
  if (repeats != nullptr && repeats->rank() > 1) return Flaw{"repeats has several axes", both};
  const int64_t axis = axis_of(call);
  if (axis < 0 || axis >= grad.rank()) return Flaw{"dim is not an axis of grad", both};

  const Shape self = self_shape(call);
  Shape expected = self;
  if (std::ssize(self) == grad.rank()) expected[axis] = grad.shape[axis];
  if (expected != grad.shape) return Flaw{"grad and self differ off the axis", both};

  const std::vector<double> counts = counts_of(call);
  const auto indices = static_cast<double>(self[axis]);
  if (counts.size() != 1 && std::ssize(counts) != self[axis]) {
    return Flaw{"repeats has neither one count nor one for each index", both};
  }
  if (std::any_of(counts.begin(), counts.end(), [](double count) { return count < 0; })) {
    return Flaw{"a count is negative", both};
  }
  const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
  if ((counts.size() == 1 ? sum * indices : sum) != static_cast<double>(grad.shape[axis])) {
    return Flaw{"the counts do not add up to grad's size on the axis", both};
  }
  return std::nullopt;
}

Omission omission(const Call& call, Chip chip) {
  const Tensor& grad = call.input("grad");
  if (!is_kernel_float(grad.dtype)) return "grad is not f16, bf16 or f32";
  if (call.input("self").dtype != grad.dtype) return "self and grad differ in dtype";
  if (grad.rank() > 8 || call.input("self").rank() > 8) return "there are more than 8 axes";
  if (counts_of(call) == std::vector<double>{0}) return "the one count is 0";
  if (const Tensor* repeats = call.optional_input("repeats")) {
    if (!is_one_of(repeats->dtype, {DType::int32, DType::int64}))
      return "repeats is not int32 or int64";
    if (repeats->count() == 0) return "repeats is empty";
  }
  if (chip == Chip::a2) return "its aclnn page lists only the 950, though the A2 has a kernel";
  return std::nullopt;
}

Named<OutputSpec> outputs(const Call& call) {
  return {{"result", {call.input("grad").dtype, call.input("self").shape}}};
}

void formula(const Call& call, Chip, const Arithmetic& bounds, Results& results) {
  const int axis = static_cast<int>(axis_of(call));
  const Tensor& grad = call.input("grad");
  const Tensor result = results.output("result").reshape(self_shape(call));
  const std::vector<double> counts = counts_of(call);

  // Sums groups of equal length, which are the last axis of `groups`.
  const auto sum_groups = [&](const Tensor& groups, const Tensor& sums) {
    results.each_block(bounds, sums, [&](const auto& f, Span span) {
      results.expect(sums, span, f.total(terms_along_rows(f, {groups}, span)));
    });
  };
  if (result.count() == 0) return;
  if (counts.size() == 1) {
    const Shape groups = {result.size(axis), static_cast<int64_t>(counts[0])};
    return sum_groups(grad.unflatten(axis, groups).move_axis(axis + 1, -1), result);
  }
  const Tensor rows = grad.move_axis(axis, -1);
  int64_t offset = 0;
  for (int64_t i = 0; i < result.size(axis); ++i) {
    const auto count = static_cast<int64_t>(counts[i]);
    sum_groups(rows.slice(-1, offset, count), result.slice(axis, i, 1));
    offset += count;
  }
}

}  // namespace

Operator repeat_interleave_backward() {
  return {schema_of("repeat_interleave_backward"), flaw, omission, outputs, formula};
}

}  // namespace opsieve
