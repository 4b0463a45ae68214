#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/expression.h"

namespace opsieve {

// What is known of a case, by the names that constraints use: dimensions, attributes, "x" (true,
// or none if it is not given), "x.dtype", "x.ndim" and "sum(counts)".
struct Facts : Named<Value> {
  // The lists of counts. A constraint calls one element of q "q[i]".
  Named<std::vector<double>> lists;

  // For a list, adds each element too, as NAME[0].
  void add_attribute(const std::string& name, const Value& value);
  // Adds the list itself, and sum(NAME), min(NAME) and max(NAME).
  void add_counts(const std::string& name, const std::vector<double>& counts);
};

inline std::string element_of(const std::string& list) { return list + "[i]"; }

// What an operator requires of a call, such as D % 16 == 0.
struct Constraint {
  Expression test;
  Expression when;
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

// The values of one unknown, which is `now`, around which a comparison in the test changes.
// `facts_at` gives the facts for any value of the unknown.
std::vector<int64_t> turning_points(const Expression& test, int64_t now,
                                    const std::function<const Facts&(int64_t)>& facts_at);

}  // namespace opsieve
