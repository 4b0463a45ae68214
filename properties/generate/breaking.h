#pragma once

#include "core/case.h"
#include "properties/generate/draw.h"

// Ways to make one tensor of a valid case wrong.
namespace opsieve {

void break_extent(Draw& draw, TensorSpec& spec);
bool is_broken_extent(const Expression& extent);
// An extent that is wrong by eight becomes wrong by one. Any other stays.
Expression softened(const Expression& extent);
void break_rank(Draw& draw, TensorSpec& spec);
void break_dtype(Draw& draw, TensorSpec& spec, TensorArgument::Role role);

}  // namespace opsieve
