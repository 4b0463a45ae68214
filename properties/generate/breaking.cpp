#include "properties/generate/breaking.h"

namespace opsieve {

void break_extent(Draw& draw, TensorSpec& spec) {
  Expression& extent = spec.shape[draw.below(spec.shape.size())];
  extent =
      draw.one_of<Expression>({extent + "+1", extent + "-1", "2*(" + extent + ")", extent + "+8"});
}

bool is_broken_extent(const Expression& extent) {
  return extent.ends_with("+1") || extent.ends_with("-1") || extent.ends_with("+8") ||
         extent.starts_with("2*(");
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
