#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/constraint.h"
#include "core/expression.h"
#include "core/tensor.h"

namespace opsieve {

// What a tensor's values are brought into after their recipe, so that they stay valid however the
// case's sizes and recipes are changed. docs/reference/case-format.md has the definition.
struct Domain {
  enum class Distinct : uint8_t { no, in_a_row, everywhere };
  // Each row of a block table uses as many entries as its length needs blocks.
  struct Paging {
    std::string lengths;
    Expression block;
  };
  // A mask that hides all but these many columns on either side of a diagonal.
  struct Window {
    std::optional<Expression> before;
    std::optional<Expression> after;
    // The diagonal ends in the last corner, instead of starting in the first.
    bool is_from_end = false;
  };

  // The least and greatest values.
  std::optional<std::pair<double, double>> within;
  // For indices: each is taken modulo this extent.
  std::optional<Expression> below;
  // For counts: the device gets their running sums.
  bool is_cumulative = false;

  // If given, the last axis holds one index, as its coordinates. `below` is their product.
  std::vector<Expression> coordinates;
  Distinct distinct = Distinct::no;
  // -1 stands for no index.
  bool has_none = false;
  std::optional<Paging> paging;

  std::optional<Window> window;
  // For a mask: no row is hidden whole.
  bool has_open_rows = false;

  // Every extent above, to read or to rewrite.
  std::vector<Expression*> extents();
  std::vector<Expression> extents() const;
  // Its elements depend on each other or on their places, so it cannot be broadcast.
  bool is_structured() const {
    return distinct != Distinct::no || !coordinates.empty() || paging || window;
  }
};

// What the names in a domain stand for in one case.
struct DomainFacts {
  std::function<int64_t(const Expression&)> extent;
  // Empty if the list is not given.
  std::function<std::vector<double>(const std::string&)> counts;

  // It refers to them.
  static DomainFacts of(const Facts& facts);
};

// A NaN is in no range.
bool is_within(const Tensor& values, std::pair<double, double> range);

// These change a dense tensor in place.
void move_within(const Tensor& values, std::pair<double, double> range);
// Applies what the domain says of indices and masks. Values that already meet it stay as they are.
void arrange(const Tensor& values, const Domain& domain, const DomainFacts& facts);
void accumulate(const Tensor& counts);

// Whether a block table of this shape uses more distinct blocks than there are.
bool lacks_blocks(const Shape& shape, const Domain& domain, const DomainFacts& facts);

inline int64_t blocks_for(int64_t length, int64_t block) {
  return length <= 0 ? 0 : 1 + (length - 1) / std::max<int64_t>(block, 1);
}

}  // namespace opsieve
