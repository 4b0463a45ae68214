#pragma once

#include "core/case.h"
#include "core/named.h"
#include "core/schema.h"
#include "properties/condition.h"

namespace opsieve {

// What conditions can say of a case:
//   each dimension and attribute, by its name; T is also the product of T1, T2, ...
//   max(TENSOR) and min(TENSOR), of counts
//   each dtype, by the schema's name for it
//   each optional tensor, as "given" or "none"; one that may be an attribute, as "tensor" or "int"
//   TENSOR.layout, as a layout kind, and "rank", of the first tensor
Named<Value> features_of(const Case& c, const Schema& schema);

// "T" for "T" and for "T2".
std::string stem_of(std::string_view dim);
// The values of a tensor of counts, or the one of the attribute that stands for it.
std::vector<double> counts_of(const Case& c, const std::string& name);

// Whether the condition is about how tensors lie in memory, as "layout=dense" is. An operator may
// have an attribute named layout too: the values tell them apart.
bool is_about_memory(const Condition& condition);

// A case that lacks the feature does not satisfy the condition, but an absent tensor is dense.
bool satisfies(const Named<Value>& features, const Condition& condition);

}  // namespace opsieve
