#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/constraint.h"
#include "core/domain.h"
#include "core/dtype.h"
#include "core/pattern.h"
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
  // The contract of a built-in operator may take further shapes.
  Forms shape;
  // Arguments with the same dtype name vary their dtype together.
  std::string dtype_name;
  std::vector<DType> dtypes;
  Role role = Role::data;
  bool optional = false;
  Domain domain;
  bool is_contiguous = false;
  // Values at which the kernel may change course.
  std::vector<double> edges;
  // For indices, what they stay below. For counts, about what they add up to.
  std::optional<Expression> limit;
  // For counts, sums at which the kernel changes course.
  std::vector<int64_t> thresholds;
  // Why a call is out of scope for this tensor's sake.
  std::string objection;
  // It holds 0 and 1, whatever its dtype.
  bool is_mask = false;
  // For counts, the choices under which the tensor holds their running sums.
  Expression is_cumulative = Expression::constant(false);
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
    integers,
  };

  std::string name;
  Type type;
  Value default_value;
  // Typical values, the plainest first.
  std::vector<Value> options;
  // A case gives it even at its default, which the operator file may change.
  bool is_always_listed = false;
  // For an axis: the entry of the first tensor's pattern that it points to.
  std::optional<int64_t> entry;
  // For an order of axes: the letters that different orders have for one axis, as "ST".
  std::string same_axis;

  // Where an order of axes has the axis with this letter, or npos.
  size_t position_of(char letter, const std::string& order) const;
};

struct OutputArgument {
  std::string name;
  Forms shape;
  std::string description;
  // A built-in operator works these out in its own code.
  Expression dtype;
  Expression when;
  bool in_place = false;
};

// How a tensor reaches a device, where that is not as one tensor in the ND format.
struct PassingRule {
  // It is a list: of its slices along the first axis, or of as many rows each as these counts say.
  bool is_list = false;
  std::string split_by;
  Expression is_nz;
};

struct Dimension {
  bool may_be_empty = false;
  // Sizes at which the kernel changes course.
  std::vector<int64_t> thresholds;
  // If given, it is always one of these, and a case has that in its place.
  std::vector<Expression> stands_for;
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
  // A built-in operator has these two in the code of its generator and of its contract.
  Named<Dimension> dimensions;
  std::vector<Constraint> constraints;
  // What conditions take a dimension to be in a case that lacks it, as {"Dc", "D"}.
  Named<Expression> implied_dims;
  // Pairs of tensors that are treated alike, and their dimensions: a bug in one is the other's too.
  Named<std::string> twins;
  // The dimension along which a tensor may have an extent of 1 instead, as {"scale", "L"}.
  Named<std::string> broadcasts;
  // By dtype, how many values along the last axis share an element of the first tensor.
  Named<int64_t> packing;
  // By input or output.
  Named<PassingRule> passing;
  // False if the rows that chips document are too wide to have very many of.
  bool documents_tall_cases = false;
  // The operator file that it comes from, unless opsieve ships the operator.
  std::string file;

  const TensorArgument* tensor(std::string_view wanted) const;
  const AttributeArgument* attribute(std::string_view wanted) const;
  // The tensor's first form, with the first choice for each dimension that stands for others.
  Pattern usual_pattern(const TensorArgument& argument) const;
  bool have_one_pattern(std::string_view first, std::string_view second) const;
  // With its axes in the order that these attributes give.
  Pattern in_order(Pattern pattern, const Named<Value>& values) const;
  int64_t packing_of(DType dtype) const;
  // Whether the counts are lengths: a constraint tests each of them, or the greatest.
  bool are_lengths(const std::string& counts) const;
};

// The value as the attribute's own type: 5 becomes 5.0, "float16" becomes "f16". Throws InputError.
Value coerce(const AttributeArgument& attribute, const Value& value);

}  // namespace opsieve
