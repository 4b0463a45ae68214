#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/util/lists.h"
#include "reference/bounds/reductions.h"
#include "reference/operator.h"

namespace opsieve {
namespace {

int64_t rows_of(const Call& call) { return element_count(leading(call.input("grad_y").shape)); }

// The kernel sees the limit as f32.
std::optional<double> limit_of(const Call& call) {
  const auto* limit = call.optional_attribute<double>("clamp_limit");
  return limit != nullptr ? std::optional(round_to(DType::f32, *limit)) : std::nullopt;
}

std::optional<Flaw> flaw(const Call& call) {
  const Tensor& grad_y = call.input("grad_y");
  const Tensor* weight = call.optional_input("weight");
  const Tensor* y_origin = call.optional_input("y_origin");
  const Tensor* groups = call.optional_input("group_index");
  if (!all_inputs(call, [&](const Tensor& t) { return &t == groups || is_float(t.dtype); })) {
    return Flaw{"an input is not floating-point"};
  }
  if (grad_y.rank() == 0) return Flaw{"grad_y is 0-D"};
  if (call.input("x").shape != leading(grad_y.shape) + Shape{2 * grad_y.size(-1)}) {
    return Flaw{"x is not grad_y's shape with the last axis doubled"};
  }
  if (weight != nullptr && y_origin == nullptr) return Flaw{"weight comes without y_origin"};
  if (weight != nullptr && weight->count() != rows_of(call)) {
    return Flaw{"weight has not one element for each row"};
  }
  if (y_origin != nullptr && y_origin->shape != grad_y.shape) {
    return Flaw{"y_origin is shaped unlike grad_y"};
  }
  if (!(limit_of(call).value_or(1) > 0)) return Flaw{"clamp_limit is not positive"};
  if (groups == nullptr) return std::nullopt;
  if (!is_integer(groups->dtype)) return Flaw{"group_index is not an integer"};
  const std::vector<double> counts = groups->values();
  if (std::any_of(counts.begin(), counts.end(), [](double count) { return count < 0; })) {
    return Flaw{"a group's count is negative", {Chip::ascend950}};
  }
  return std::nullopt;
}

Omission omission(const Call& call, Chip chip) {
  if (chip == Chip::a2) return "A2 has no such kernel";
  const Tensor& grad_y = call.input("grad_y");
  const Tensor* weight = call.optional_input("weight");
  const Tensor* y_origin = call.optional_input("y_origin");
  const Tensor* groups = call.optional_input("group_index");
  if (!is_kernel_float(grad_y.dtype) || call.input("x").dtype != grad_y.dtype ||
      (y_origin != nullptr && y_origin->dtype != grad_y.dtype)) {
    return "the dtypes are not all f16, all bf16 or all f32";
  }
  if (grad_y.rank() < 2 || grad_y.rank() > 8) return "the rank is not from 2 to 8";
  if (!is_one_of(grad_y.size(-1), {512, 768, 1024, 1536, 1792, 2048, 2560, 4096})) {
    return "H is not one of the eight documented sizes";
  }
  if (grad_y.rank() == 3 && (grad_y.size(0) > 31 || grad_y.size(1) > 131072)) {
    return "B is above 31 or S above 128K";
  }
  if (!all_inputs(call, [](const Tensor& t) { return t.count() > 0; })) return "an input is empty";
  if (!all_inputs(call, &Tensor::is_dense)) return "an input is not contiguous";
  if (weight != nullptr && weight->dtype != DType::f32) return "weight is not f32";
  if (weight == nullptr && y_origin != nullptr) return "y_origin comes without weight";
  if (groups != nullptr && (groups->dtype != DType::int64 || groups->rank() != 1)) {
    return "group_index is not 1-D int64";
  }
  return std::nullopt;
}

Named<OutputSpec> outputs(const Call& call) {
  Named<OutputSpec> specs = {{"grad_x", {call.input("x").dtype, call.input("x").shape}}};
  if (const Tensor* weight = call.optional_input("weight")) {
    specs.set("grad_weight", {DType::f32, weight->shape});
  }
  return specs;
}

int64_t live_rows(const Call& call) {
  const Tensor* groups = call.optional_input("group_index");
  if (groups == nullptr) return rows_of(call);
  const std::vector<double> counts = groups->values();
  const double sum = std::accumulate(counts.begin(), counts.end(), 0.0);
  return static_cast<int64_t>(std::min(sum, static_cast<double>(rows_of(call))));
}

// Elements from `live` on are zero. The 950 does not read them; others may multiply them by 0.
template <class Block>
void zero_from(int64_t live, Span span, Chip chip, Block& values) {
  const int64_t kept = std::clamp<int64_t>(live - span.begin, 0, span.count);
  if (kept == span.count) return;
  if (chip != Chip::ascend950) {
    values = masked(std::move(values), Mask::first(kept));
    return;
  }
  for (int64_t i = kept; i < span.count; ++i) values.set(i, {});
}

void grad_x_formula(const Call& call, Chip chip, const Arithmetic& bounds, Results& results) {
  const int64_t rows = rows_of(call);
  const int64_t width = call.input("grad_y").size(-1);
  const int64_t live = live_rows(call) * width;
  const auto halves = [&](const Tensor& t) {
    const Tensor both = t.reshape({rows, 2, width});
    return std::array{both.select(1, 0), both.select(1, 1)};
  };
  const auto x = halves(call.input("x"));
  const auto grad_x = halves(results.output("grad_x"));
  std::optional<Tensor> weight;
  if (const Tensor* given = call.optional_input("weight")) {
    weight = given->reshape({rows, 1}).expand({rows, width});
  }
  const std::optional<double> c = limit_of(call);
  const Tensor& grad_y = call.input("grad_y");

  results.each_block(bounds, grad_x[0], [&](const auto& f, Span span) {
    auto a = f.load(x[0], span);
    auto b = f.load(x[1], span);
    const Mask a_is_free = c ? below(a, *c) : ~Mask();
    const Mask b_is_free = c ? below(b, *c) & above(b, -*c) : ~Mask();
    if (c) {
      a = clamp(a, -HUGE_VAL, *c);
      b = clamp(b, -*c, *c);
    }
    const auto g = f.load(grad_y, span);
    const auto s = f.sigmoid(a);
    const auto one = f.constant(1);
    // As scales, the other factors may be multiplied into 1 + a(1 - s) term by term, which
    // covers s + a s (1 - s) and the other usual forms of the derivative.
    const auto slope =
        f.terms(span.count, std::array{f.term({one}), f.term({a, f.sum({one, negative(s)})})});
    const auto w = weight ? f.load(*weight, span) : f.constant(1);
    auto da = weight ? f.total(slope, {g, w, b, s}) : f.total(slope, {g, b, s});
    auto db = weight ? f.product({g, w, a, s}) : f.product({g, a, s});
    if (c) {
      da = masked(std::move(da), a_is_free);
      db = masked(std::move(db), b_is_free);
    }
    zero_from(live, span, chip, da);
    zero_from(live, span, chip, db);
    results.expect(grad_x[0], span, da);
    results.expect(grad_x[1], span, db);
  });
}

void formula(const Call& call, Chip chip, const Arithmetic& f, Results& results) {
  grad_x_formula(call, chip, f, results);
  if (call.optional_input("weight") == nullptr) return;
  const int64_t live = live_rows(call);
  for (const Span rows : results.share_of(rows_of(call))) {
    Bounded sums =
        f.total(terms_along_rows(f, {call.input("grad_y"), call.input("y_origin")}, rows));
    zero_from(live, rows, chip, sums);
    results.expect(results.output("grad_weight"), rows, sums);
  }
}

}  // namespace

Operator swiglu_group_quant_backward() {
  return {schema_of("swiglu_group_quant_backward"), flaw, omission, outputs, formula};
}

}  // namespace opsieve
