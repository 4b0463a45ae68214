#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/feature.h"
#include "core/schema.h"

// Changes to a case that keep its tensors consistent with each other. They know no operator, so a
// result may still have no meaning: the contract says. The case that they are given must have
// shapes (shapes_if_valid), and the result may have none.
namespace opsieve {

inline bool is_literal(const TensorSpec& spec) { return spec.values.kind == Recipe::Kind::literal; }

// `size` is a dimension, a stem such as T for T1 and T2, or the max, min or sum of COUNTS.
Case with_size(Case c, const Feature& size, int64_t value);
// Also reorders the tensors' axes for an attribute that orders them.
Case with_attribute(Case c, const AttributeArgument& attribute, const Value& value);
Case with_dtype(Case c, const Schema& schema, const std::string& dtype_name, DType dtype);
// Turns a tensor with one count into the attribute of the same name, or the reverse.
std::optional<Case> with_other_form(Case c, const std::string& counts);
// Of the same rank. Tensors that must be shaped like it change with it.
Case with_shape(Case c, const Schema& schema, const std::string& tensor,
                const std::vector<Expression>& shape);
// Gives a tensor the dimension that the schema lets it broadcast along, or an extent of 1 for it.
Case with_broadcast_toggled(Case c, const Schema& schema, const std::string& tensor);
// With ordinary values, in the shape that the schema gives it.
std::optional<Case> with_optional(Case c, const Schema& schema, const TensorArgument& argument);

// The dimensions of 1 that the schema leaves open, as T... does. One that it names stays.
std::vector<std::string> idle_axes(const Case& c, const Schema& schema);
// Removes the axes that are just one of these dimensions, which must be 1.
Case without_axes(Case c, const Schema& schema, const std::vector<std::string>& dims);
void drop_axis(TensorSpec& spec, size_t axis);
// Removes some indices of a dimension, or some terms of max(COUNTS) if there is one count. Literal
// tensors keep the values at the other indices.
Case without_range(Case c, const Feature& size, int64_t begin, int64_t length);
// Forgets unused dimensions, and calls a lone T2 just T.
Case tidied(Case c);

}  // namespace opsieve
