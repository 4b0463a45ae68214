#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/call.h"
#include "core/domain.h"
#include "core/expression.h"
#include "core/layout.h"
#include "core/recipe.h"
#include "core/schema.h"
#include "core/util/named.h"

namespace opsieve {

// The most that the inputs of one case may take up, and likewise its outputs.
inline constexpr int64_t kDefaultMaxBytes = int64_t{1} << 30;

struct TensorSpec {
  DType dtype = DType::f32;
  std::vector<Expression> shape;
  Recipe values;
  Layout layout;
  Domain domain;
};

// A few hundred bytes that define one call.
struct Case {
  std::string op;
  Named<int64_t> dims;
  // An attribute that is left out has its default.
  Named<Value> attributes;
  Named<TensorSpec> tensors;
  std::string note;
};

// The shape of each tensor. Throws InputError, naming the field, if one cannot be worked out or
// the tensors pass `max_bytes`.
Named<Shape> shapes_of(const Case& c, int64_t max_bytes = kDefaultMaxBytes);
// The same with no limit on bytes. Empty where an edit has left an extent negative, or no whole
// number.
std::optional<Named<Shape>> shapes_if_valid(const Case& c);
// Of one extent, in the case's dimensions. Throws InputError.
int64_t extent_in(const Case& c, const Expression& extent);
std::vector<Expression> constant_shape(const Shape& shape);
// Of all the inputs together, and of the largest one.
int64_t input_elements(const Named<Shape>& shapes);
int64_t most_elements_of(const Named<Shape>& shapes);

// The tensor's values, dense, with one element along each broadcast axis. Counts are not yet
// cumulative, and indices not yet below their limit.
Tensor recipe_values(const TensorSpec& spec, const Shape& shape);
// The same in the tensor's full shape.
Tensor values_of(const TensorSpec& spec, const Shape& shape);
// What a device gets, dense, with one element along each broadcast axis.
Tensor stored_values(const Case& c, const TensorSpec& spec, const Shape& shape);

// The inputs and attributes of the case's call. Its outputs are the operator's to add.
Call materialise(const Case& c, const Schema& schema, int64_t max_bytes = kDefaultMaxBytes);
// The same, but its inputs have only a dtype and a shape.
Call outline(const Case& c, const Schema& schema, int64_t max_bytes = kDefaultMaxBytes);

// Whether any tensor's shape uses the name: as a dimension, an attribute or in a sum.
bool shapes_mention(const Case& c, std::string_view name);

}  // namespace opsieve
