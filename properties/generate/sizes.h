#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/condition.h"
#include "core/tensor.h"
#include "core/util/named.h"
#include "properties/generate/draw.h"
#include "reference/target.h"

namespace opsieve {

// A giant case is taken if it can fit at all: 2^31 elements of two bytes.
inline constexpr int64_t kLeastBytesForGiants = (int64_t{1} << 32) + 1;

// What a report counts a case under.
struct SizeClass {
  std::string_view name;
  // The most elements of its largest input.
  int64_t elements;
  // If it matters: whether some extent is past what 16 bits can count.
  std::optional<bool> is_tall;
};

// The smallest first.
std::span<const SizeClass> size_classes();
std::string_view size_class_of(const Named<Shape>& inputs);

// One way to share elements between dimensions.
struct Way {
  enum class Reach : uint8_t {
    any,
    sweep,     // one dimension takes every size from 0 to 300 in turn, since tile sizes are hidden
    tiles,     // one dimension is a multiple of a tile that the unified buffer could hold
    wrapping,  // an extent or a stride is near a power of two, where a narrow field wraps
    broad,     // two dimensions share the elements, and the others are thin
    tall,      // one dimension is past 65,536, and the others are thin
    full,      // the main tensor has at least a quarter of the stratum's elements
    crowded,   // as full, with a few rows for each core, and so rows that are as wide as can be
  };

  Reach reach;
  // How many dimensions are large, while the others stay thin. 0 leaves all of that to chance.
  int64_t large_dims = 0;
  // The largest dimension must be able to pass this size.
  int64_t size_to_pass = 0;
  // Tiles and strides mostly run along rows. So the innermost dimension gains this many times the
  // weight of all the others.
  int64_t row_weight = 0;
  // It takes at least a quarter of its room.
  bool fills = false;
  // Its sizes are those that the hardware sets, whatever they cost.
  bool ignores_cost = false;

  bool is_general() const { return large_dims == 0; }
};

// One way to draw sizes up to a limit, with its share of a run.
struct Stratum {
  Way way;
  // The most elements of the operator's main tensor, unless its contract needs more.
  int64_t elements;
  // The elements of a typical case's inputs.
  int64_t cost;
  // Of a run's estimated cost, in percent.
  int64_t share;
};

// The smallest first. Draw::stratum gives an index here.
std::span<const Stratum> strata();

// What is settled of a case's sizes before its operator has a say.
struct SizePlan {
  const Stratum* stratum;
  // For a sweep: how far it has come, in elements or in 32-byte blocks.
  int64_t steps = 0;
  bool is_in_blocks = false;
  // What the run's conditions allow a tensor.
  int64_t most_elements = INT64_MAX;
  // The device's.
  Chip chip = Chip::generic;

  // There is time for only a few such cases, so none should be wasted.
  bool is_expensive() const { return stratum->elements > 1 << 16; }
  // The most that the dimensions may multiply to.
  int64_t room(int64_t cost, int64_t factor) const;
};

// Of the strata that fit `max_bytes` and the conditions on `elements`. Cases cost more if
// their operator `is_traced`.
SizePlan draw_size_plan(Draw& draw, Chip chip, int64_t max_bytes, const Conditions& where,
                        bool is_traced);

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
  // How much likelier than another it is to be the largest: kernels split and index rows most.
  int64_t weight = 1;
  // What one step along it adds to all inputs and outputs together, or 0 if that is not known.
  int64_t tensors_bytes = 0;
};

// One for each name, all alike otherwise.
std::vector<Dim> dims_like(const std::vector<Expression>& names, Dim like);

// The size if it meets the conditions that name the dimension; else one that does, if there is one.
int64_t meet_conditions(Draw& draw, const Dim& dim, int64_t size, const Conditions& where);
// The same for any feature that is a size. `dim` says which sizes it can have.
int64_t meet_conditions_on(Draw& draw, const Feature& feature, int64_t size, Conditions where,
                           const Dim& dim = {});

// A size for each dimension, whose product is about `room` or less. Mostly one or two dimensions
// take most of it. The last of `dims` is the main tensor's innermost.
std::vector<int64_t> draw_sizes(Draw& draw, const std::vector<Dim>& dims, const SizePlan& plan,
                                int64_t room, const Conditions& where);

}  // namespace opsieve
