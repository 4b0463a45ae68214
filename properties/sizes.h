#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "properties/condition.h"
#include "properties/draw.h"

namespace opsieve {

struct SizeClass {
  std::string_view name;
  // The most elements of the operator's main tensor, unless its contract needs more.
  int64_t elements;
};

// From the smallest to the largest.
const std::vector<SizeClass>& size_classes();
// Each class up to `most_elements` gets an equal share of the estimated cost of a run.
const SizeClass& draw_size_class(Draw& draw, int64_t most_elements);
const SizeClass& size_class_of(int64_t elements);

// What a generator knows of one dimension.
struct Dim {
  std::string name;
  // What one step along it adds to a row, so that sizes can be chosen in bytes.
  int64_t element_bytes = 4;
  // Sizes at which the operator's kernels change course.
  std::vector<int64_t> thresholds;
  int64_t multiple_of = 1;
  int64_t most = INT64_MAX;
  // If given, the only sizes.
  std::vector<int64_t> choices;
  bool may_be_empty = false;
};

// The size if it meets the conditions that name the dimension; else one that does, if there is one.
int64_t meet_conditions(Draw& draw, const Dim& dim, int64_t size, std::vector<Condition> where);

// A size for each dimension, whose product is about `budget` or less. Mostly one dimension takes
// most of it.
std::vector<int64_t> draw_sizes(Draw& draw, const std::vector<Dim>& dims, int64_t budget,
                                const std::vector<Condition>& where);

}  // namespace opsieve
