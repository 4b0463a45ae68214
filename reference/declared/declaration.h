#pragma once

#include <string>
#include <vector>

#include "core/expression.h"
#include "core/schema.h"
#include "reference/declared/formula.h"
#include "reference/target.h"

namespace opsieve::declared {

// One entry of a shape: an axis, or any number of them, as "T..." is.
struct Extent {
  // For several axes, their name without the dots. As "ones(D)", they have a formula of 1.
  Expression text;
  Formula formula;
  bool is_group = false;
};

// A tensor has the first of its forms whose condition holds.
struct Form {
  Formula when;
  std::vector<Extent> extents;
};
// Null if none does.
const Form* form_for(const std::vector<Form>& forms, const Facts& facts);

// What the schema does not say of a tensor argument.
struct Input {
  std::vector<Form> forms;
  bool is_contiguous = false;
  std::vector<double> edges;
  // For indices, what they stay below. For counts, about what they add up to.
  std::optional<Extent> limit;
  // Why a call is out of scope for this tensor's sake.
  std::string objection;
  // For counts, sums at which the kernel changes course.
  std::vector<int64_t> thresholds;
};

struct Output {
  std::string name;
  std::vector<Form> forms;
  Formula dtype;
  Formula when;
  bool in_place = false;
};

struct Rule {
  Formula test;
  Formula when;
  // With its file and line.
  std::string text;
  // The lists of counts, all of one length, for whose every element it must hold.
  std::vector<std::string> lists;

  bool is_broken(const Facts& facts) const;
  // By the named values alone, which may include one element of each list.
  bool is_broken_by_values(const Facts& facts) const {
    return when.holds(facts) && test.fails(facts);
  }
};

// A rule that only one chip's kernel has. A case outside it is undocumented on that chip.
struct ChipLimit {
  Chip chip;
  Rule rule;
};

struct Dimension {
  bool may_be_empty = false;
  std::vector<int64_t> thresholds;
  // If given, it is always one of these, and a case has that in its place.
  std::vector<Extent> stands_for;
};

struct Law {
  std::string name;
  std::string statement;
  // It holds of the outputs as they are, and not only of the true values.
  bool is_exact = false;
};

// One operator of an operator file. python/opsieve/description.py writes it, and has checked it.
struct Declaration {
  Schema schema;
  // Absolute, for Python to import.
  std::string path;
  // The inputs and attributes, in the order that its functions take them.
  std::vector<std::string> arguments;
  Named<Input> inputs;
  std::vector<Output> outputs;
  Named<Dimension> dimensions;
  // For each attribute that is an axis, the entry of the first input's shape that it points to.
  Named<int64_t> axes;
  std::vector<Rule> rules;
  std::vector<ChipLimit> chip_limits;
  std::vector<Law> laws;
  ProfileChoice profile;
  bool distributes = false;
  bool any_tie = false;
  bool refuses_wrong_shapes = false;

  // Throws InputError.
  static Declaration read(const Field& field);
};

}  // namespace opsieve::declared
