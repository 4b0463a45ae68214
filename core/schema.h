#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/domain.h"
#include "core/dtype.h"
#include "core/util/named.h"
#include "core/value.h"

namespace opsieve {

struct TensorArgument {
  enum class Role : uint8_t {
    data,
    counts,    // its values are sizes
    in_place,  // it is overwritten with the output of the same name
  };

  std::string name;
  // In named dimensions, as documentation: "[..., 2*H]". The contract has the last word.
  std::string shape;
  // Arguments with the same dtype name vary their dtype together.
  std::string dtype_name;
  std::vector<DType> dtypes;
  Role role = Role::data;
  bool optional = false;
  Domain domain;
};

struct AttributeArgument {
  enum class Type : uint8_t {
    boolean,
    integer,
    axis,
    real,
    text,
    axis_order,  // text with a letter for each axis of the tensors, as "BSND"
    dtype,       // a dtype's name, or a negative number for a code that names none
  };

  std::string name;
  Type type;
  Value default_value;
  // Typical values, the plainest first.
  std::vector<Value> options;
  // A case gives it even at its default, which the operator file may change.
  bool is_always_listed = false;
};

struct OutputArgument {
  std::string name;
  std::string shape;
  std::string description;
};

// An operator's arguments. A tensor and an integer attribute may share a name: a case then gives
// one or the other.
struct Schema {
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;
  std::vector<std::string> formula;
  std::vector<TensorArgument> tensors;
  std::vector<AttributeArgument> attributes;
  std::vector<OutputArgument> outputs;
  // What conditions take a dimension to be in a case that lacks it, as {"Dc", "D"}.
  Named<std::string> implied_dims;
  // Pairs of tensors that are treated alike, and their dimensions: a bug in one is the other's too.
  Named<std::string> twins;
  // The dimension along which a tensor may have an extent of 1 instead, as {"scale", "L"}.
  Named<std::string> broadcasts;
  // By dtype, how many values along the last axis share an element of the first tensor.
  Named<int64_t> packing;
  // It comes from an operator file, whose name is given unless opsieve ships it.
  bool is_declared = false;
  std::string file;

  const TensorArgument* tensor(std::string_view wanted) const;
  const AttributeArgument* attribute(std::string_view wanted) const;
};

// The value as the attribute's own type: 5 becomes 5.0, "float16" becomes "f16". Throws InputError.
Value coerce(const AttributeArgument& attribute, const Value& value);

}  // namespace opsieve
