#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "properties/catalog.h"
#include "properties/check/call_features.h"
#include "properties/generate/counts.h"

namespace opsieve {
namespace {

// Meets the run's conditions on the greatest count, the least or their sum.
void steer_counts(CaseBuilder& s, int64_t length, TensorSpec& repeats) {
  if (length == 0 || length > s.scope().max_bytes / size_of(DType::f64) ||
      !s.are_counts_limited("repeats")) {
    return;
  }
  std::vector<double> counts = fill(repeats.values, repeats.dtype, {length}).values();
  if (meet_conditions(s.draw(), "repeats", counts, s.scope().where))
    repeats.values = Recipe::of(Tensor::of(repeats.dtype, {length}, counts));
}

std::optional<Named<int64_t>> dimensions(const Call& call) {
  const Shape& self = call.input("self").shape;
  const auto rank = std::ssize(self);
  const auto* dim = call.optional_attribute<int64_t>("dim");
  Named<int64_t> dims;
  if (dim == nullptr) {
    add_axes(dims, "R", rank > 0 ? self : Shape{1});
    return dims;
  }
  if (*dim < -rank || *dim >= rank) return std::nullopt;
  const auto axis = self.begin() + (*dim + rank) % rank;
  add_axes(dims, "M", {self.begin(), axis});
  dims.set("R", *axis);
  add_axes(dims, "N", {axis + 1, self.end()});
  return dims;
}

void generate(CaseBuilder& s) {
  Draw& draw = s.draw();
  const DType dtype = s.dtype("dtype", kernel_floats());
  const bool is_tensor =
      s.choose("repeats", {"int", "tensor", "tensor", "tensor"}) == Value("tensor");
  const bool has_one_count = !is_tensor || draw.one_in(5);

  auto rank = draw.one_of<int64_t>(
      {1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, draw.between(6, s.strays() ? 9 : 8)});
  // Further axes would only split the two or three large sizes.
  if (s.is_expensive()) rank = std::min<int64_t>(rank, 3);
  int64_t axis = draw.between(0, rank - 1);
  const Value dim = s.attribute("dim", {axis, axis, axis, axis - rank, axis - rank, Value()});
  const bool flattens = is_none(dim);
  if (!flattens) {
    // The run's conditions may have asked for another.
    axis = std::clamp<int64_t>(std::get<int64_t>(dim), -kMaxRank, kMaxRank - 1);
    rank = std::max(rank, axis < 0 ? -axis : axis + 1);
    axis = (axis + rank) % rank;
  }
  const auto outer = axis_names("M", flattens ? 0 : axis);
  const auto indices = axis_names("R", flattens ? std::min<int64_t>(rank, 3) : 1);
  const auto inner = axis_names("N", flattens ? 0 : rank - 1 - axis);

  const bool may_be_empty = s.aim() != Chip::a2;
  std::vector<Dim> dims = {{"count", size_of(dtype), {149, 223}}};
  for (const Expression& name : outer) dims.push_back({name.name(), size_of(dtype), {128}});
  for (const Expression& name : indices)
    dims.push_back({name.name(), size_of(dtype), {32, 64, 7936}});
  for (const Expression& name : inner)
    dims.push_back({name.name(), size_of(dtype), {64, 128, 6144}});
  for (Dim& each : dims) each.may_be_empty = each.name == "count" ? s.strays() : may_be_empty;
  s.sizes(dims);
  std::vector<double> one_count = {static_cast<double>(s.take("count"))};
  if (has_one_count) meet_conditions(draw, "repeats", one_count, s.scope().where);
  const auto count = static_cast<int64_t>(one_count.front());

  const Expression length = Expression::product(indices);
  const Expression repeated =
      has_one_count ? Expression::product({length, "sum(repeats)"}) : "sum(repeats)";
  s.tensor("grad", dtype, outer + repeated + inner, {.terms = count});
  // Only its shape may matter.
  s.tensor("self", dtype, outer + indices + inner);
  if (is_tensor) {
    TensorSpec repeats{s.dtype("repeats_dtype", {DType::int64, DType::int32}), {length}};
    repeats.values = has_one_count ? Recipe::constant(static_cast<double>(count))
                                   : draw_counts(draw, s.product(indices), count);
    if (!has_one_count) steer_counts(s, s.product(indices), repeats);
    if (has_one_count) repeats.shape.assign(s.aim() != Chip::a2 && draw.percent(40) ? 0 : 1, "1");
    s.so_far().tensors.set("repeats", repeats);
  } else {
    s.so_far().attributes.set("repeats", count);
  }

  s.can_break_attribute("dim", {rank, -rank - 1});
  if (has_one_count) return;
  s.can_break([](Case& c) { c.tensors.at("repeats").values.overrides.push_back({{-1}, -1}); });
}

// The call as [M, P, N] to [M, R, N].
struct Groups {
  explicit Groups(const Call& call) : grad(call.input("grad")) {
    const auto* dim = call.optional_attribute<int64_t>("dim");
    axis = dim == nullptr ? 0 : (*dim + grad.rank()) % grad.rank();
    const int64_t indices =
        dim == nullptr ? call.input("self").count() : call.input("self").shape[axis];
    const Tensor* repeats = call.optional_input("repeats");
    counts = repeats != nullptr
                 ? repeats->values()
                 : std::vector{static_cast<double>(call.attribute<int64_t>("repeats"))};
    has_one_count = counts.size() == 1;
    if (has_one_count) counts.resize(indices, counts[0]);
    outer = element_count({grad.shape.begin(), grad.shape.begin() + axis});
    inner = element_count({grad.shape.begin() + axis + 1, grad.shape.end()});
  }

  int64_t index_of(int64_t result_element) const {
    return result_element / inner % std::ssize(counts);
  }

  // Calls visit(element of the result, value) for each value of grad.
  template <class Visit>
  void each_term(Visit visit) const {
    const std::vector<double> values = grad.values();
    auto value = values.begin();
    for (int64_t group = 0; group < outer * std::ssize(counts) && inner > 0; ++group) {
      for (auto j = static_cast<int64_t>(counts[group % counts.size()]); j > 0; --j) {
        for (int64_t n = 0; n < inner; ++n) visit(group * inner + n, *value++);
      }
    }
  }

  const Tensor& grad;
  int64_t axis;
  int64_t outer;
  int64_t inner;
  std::vector<double> counts;
  bool has_one_count;
};

// For each element of the result: the sum of its terms, and how far a correct kernel may be from
// that before the final cast. Empty if a sum may overflow.
struct Sums {
  std::vector<double> value;
  std::vector<double> error;
};

std::optional<Sums> sums_of(const Trial& trial, const Groups& groups) {
  const int64_t size = groups.outer * std::ssize(groups.counts) * groups.inner;
  Sums sums{std::vector<double>(size), std::vector<double>(size)};
  groups.each_term([&](int64_t element, double term) {
    sums.value[element] += term;
    sums.error[element] += std::abs(term);
  });
  for (int64_t i = 0; i < size; ++i) {
    const double count = groups.counts[groups.index_of(i)];
    const double growth = trial.profile.growth(std::max(count - 1, 0.0)) + count * 0x1p-50;
    if (!(sums.error[i] * (1 + growth) <= trial.profile.compute.largest)) return std::nullopt;
    sums.error[i] = growth * sums.error[i] + count * trial.profile.underflow();
  }
  return sums;
}

// <x, backward(grad)> = <forward(x), grad> in every lane (m, n), for an x of -1, 0 and 1.
void expect_adjoint(Trial& trial, double (*x_at)(int64_t index)) {
  const Groups groups(trial.call);
  const std::optional<Sums> sums = sums_of(trial, groups);
  if (!sums) return;
  const Observed result = trial.answer["result"];
  const auto indices = std::ssize(groups.counts);
  for (int64_t lane = 0; lane < groups.outer * groups.inner && indices > 0; ++lane) {
    const int64_t first = lane / groups.inner * indices * groups.inner + lane % groups.inner;
    double given = 0;
    double returned = 0;
    double slack = 0;
    bool overflowed = false;
    for (int64_t i = 0; i < indices; ++i) {
      const double x = x_at(i);
      const int64_t element = first + i * groups.inner;
      if (x == 0) continue;
      given += x * sums->value[element];
      returned += x * result[element];
      slack += sums->error[element] + result.cast_error(element) +
               (std::abs(given) + std::abs(returned)) * 0x1p-51;
      // The cast of a sum past the dtype's range tells nothing more of it.
      overflowed |=
          std::isinf(result[element]) &&
          std::abs(sums->value[element]) + sums->error[element] > highest_of(result.tensor.dtype);
    }
    trial.expect(
        overflowed || (std::isfinite(returned) && std::abs(given - returned) <= slack), [&] {
          return fmt::format("the lane of {} adds up to {:.9g}, but that of grad to {:.9g}",
                             result.describe(first), returned, given);
        });
  }
}

void conserves_sum(Trial& trial) {
  expect_adjoint(trial, [](int64_t) { return 1.0; });
}

void is_adjoint(Trial& trial) {
  // Neighbours differ, so a term in the wrong group shows, as it does not in the plain sum.
  expect_adjoint(trial, [](int64_t index) { return static_cast<double>((index + 2) % 3 - 1); });
}

void ones_give_counts(Trial& trial) {
  const Groups groups(trial.call);
  Call ones = trial.call;
  ones.inputs.set("grad", fill(Recipe::constant(1), groups.grad.dtype, groups.grad.shape));
  const std::optional<Answer> answer = trial.rerun(ones);
  if (!answer) return;
  const Observed result = (*answer)["result"];
  for (int64_t i = 0; i < result.count(); ++i) {
    const double count = groups.counts[groups.index_of(i)];
    const bool is_exact = count * trial.profile.compute.unit_roundoff() <= 1;
    trial.expect_near(result, i, count, is_exact ? 0 : trial.growth(count) * count);
  }
}

void expect_same_result(Trial& trial, const Groups& groups, const Call& twin) {
  if (const std::optional<Sums> sums = sums_of(trial, groups))
    trial.expect_same_rows(twin, 1, [&](const Observed&, int64_t i) { return 2 * sums->error[i]; });
}

void one_count_is_a_vector(Trial& trial) {
  const Groups groups(trial.call);
  if (!groups.has_one_count) return;
  Call twin = trial.call;
  twin.attributes.set("repeats", {});
  twin.inputs.set("repeats", Tensor::of(DType::int64, {std::ssize(groups.counts)}, groups.counts));
  expect_same_result(trial, groups, twin);
}

void dim_wraps(Trial& trial) {
  const auto* dim = trial.call.optional_attribute<int64_t>("dim");
  if (dim == nullptr) return;
  const Groups groups(trial.call);
  Call twin = trial.call;
  twin.attributes.set("dim", *dim < 0 ? groups.axis : groups.axis - groups.grad.rank());
  expect_same_result(trial, groups, twin);
}

}  // namespace

Subject repeat_interleave_backward_subject() {
  return {
      repeat_interleave_backward(),
      generate,
      {{"gradient sum conservation", "along the axis, result and grad have the same sum",
        conserves_sum, false},
       {"adjoint of the forward", "<x, backward(grad)> = <forward(x), grad>", is_adjoint, false},
       {"ones give the counts", "the gradient of all ones is each index's count", ones_give_counts},
       {"one count is a constant vector", "a count k equals the counts [k, ..., k]",
        one_count_is_a_vector},
       {"negative dim", "dim equals dim - rank", dim_wraps}},
      dimensions};
}

}  // namespace opsieve
