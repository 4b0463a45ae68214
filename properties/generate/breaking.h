#pragma once

#include "core/case.h"
#include "properties/generate/draw.h"

// Ways to make one tensor of a valid case wrong.
namespace opsieve {

void break_extent(Draw& draw, TensorSpec& spec);
bool is_broken_extent(const Expression& extent);
void break_rank(Draw& draw, TensorSpec& spec);
void break_dtype(Draw& draw, TensorSpec& spec, TensorArgument::Role role);

}  // namespace opsieve
