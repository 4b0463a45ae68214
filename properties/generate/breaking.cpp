#include "properties/generate/breaking.h"

#include "core/util/lists.h"

namespace opsieve {
namespace {

// N+1, N-1, 2*(N) and N+8.
std::vector<Expression> broken_forms(const Expression& extent) {
  using enum Expression::Kind;
  return {Expression::of(add, {extent, "1"}), Expression::of(subtract, {extent, "1"}),
          Expression::of(multiply, {"2", Expression::of(brackets, {extent})}),
          Expression::of(add, {extent, "8"})};
}

}  // namespace

void break_extent(Draw& draw, TensorSpec& spec) {
  Expression& extent = spec.shape[draw.below(spec.shape.size())];
  extent = draw.one_of(broken_forms(extent));
}

bool is_broken_extent(const Expression& extent) {
  if (extent.operands().size() != 2) return false;
  const Expression& right = extent.operands()[1];
  const bool is_doubled =
      extent.kind() == Expression::Kind::multiply && right.kind() == Expression::Kind::brackets;
  return contains(broken_forms((is_doubled ? right : extent).operands()[0]), extent);
}

Expression softened(const Expression& extent) {
  if (extent.operands().empty()) return extent;
  const std::vector<Expression> forms = broken_forms(extent.operands()[0]);
  return extent == forms.back() ? forms.front() : extent;
}

void break_rank(Draw& draw, TensorSpec& spec) {
  spec.values.overrides.clear();
  if (spec.values.kind == Recipe::Kind::literal) spec.values = Recipe::constant(1);
  if (spec.shape.empty() || draw.percent(50)) {
    spec.shape.insert(spec.shape.begin() + draw.between(0, std::ssize(spec.shape)), "2");
  } else {
    spec.shape.erase(spec.shape.begin() + draw.between(0, std::ssize(spec.shape) - 1));
  }
}

void break_dtype(Draw& draw, TensorSpec& spec, TensorArgument::Role role) {
  spec.dtype = is_float(spec.dtype)
                   ? draw.one_of({DType::int32, DType::f32, DType::f16, DType::bf16})
                   : draw.one_of({DType::f32, DType::f16});
  if (role != TensorArgument::Role::counts) spec.values = Recipe::integers(-3, 3, draw.seed());
}

}  // namespace opsieve
