#pragma once

#include <optional>

#include "core/case.h"
#include "core/condition.h"
#include "core/schema.h"
#include "core/util/named.h"

namespace opsieve {

// The values that features have in one case.
using Features = Named<Value, Feature>;

// The bytes of an element of the first tensor.
inline constexpr std::string_view kItemSize = "itemsize";

// The most elements that any one input has. Size classes go by it.
inline constexpr std::string_view kElements = "elements";

// What conditions can say of a case's choices:
//   each dtype, by the schema's name for it, and each attribute
//   each optional tensor, as "given" or "none"; one that may be an attribute, as "tensor" or "int"
//   TENSOR.layout, as a layout kind
//   TENSOR.form, as "full" or "broadcast", where the schema allows both
Features choices_of(const Case& c, const Schema& schema);
// Those, and its sizes:
//   each dimension; T is also the product of T1, T2, ...
//   max(TENSOR), min(TENSOR) and sum(TENSOR), of counts
//   "rank" and "itemsize", of the first tensor
//   "elements", of the largest input
//   TENSOR.offset, the storage offset
Features features_of(const Case& c, const Schema& schema);
// The same, with these dimensions in place of those that the case names.
Features features_of(const Case& c, const Schema& schema, const Named<int64_t>& dims);

// Empty if the case lacks the feature. In a product, an absent axis counts as 1.
std::optional<Value> value_of(const Features& features, const Feature& feature);

// "T" for "T" and for "T2".
std::string stem_of(std::string_view dim);
// The values of a tensor of counts, or the one of the attribute that stands for it.
std::vector<double> counts_of(const Case& c, const std::string& name);
// `counts` must not be empty.
int64_t statistic_of(Statistic statistic, const std::vector<double>& counts);

bool is_layout_kind(const Value& value);
// Whether the condition is about how tensors lie in memory, as "layout=dense" is. An operator may
// have an attribute named layout too: the values tell them apart.
bool is_about_memory(const Condition& condition);

// A case that lacks the feature does not satisfy the condition, but an absent tensor is dense and
// has no offset.
bool satisfies(const Features& features, const Condition& condition);

}  // namespace opsieve
