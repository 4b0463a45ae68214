#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/util/json.h"
#include "core/util/named.h"
#include "core/value.h"

namespace opsieve::declared {

// What is known of a case, by the names that an operator file's constraints use: dimensions,
// attributes, "x" (true, or none if it is not given), "x.dtype", "x.ndim" and "sum(counts)".
struct Facts : Named<Value> {
  // The lists of counts. A constraint calls one element of q "q[i]".
  Named<std::vector<double>> lists;
};

inline std::string element_of(const std::string& list) { return list + "[i]"; }

// An extent or a constraint, as Python has parsed it.
struct Formula {
  // "value", "name", "list", or an operator as Python spells it.
  std::string op = "value";
  Value value = true;
  std::vector<Formula> parts;

  // From [op, value] or [op, part...].
  static Formula read(const Field& field);

  // Empty if it depends on what is not known.
  std::optional<Value> evaluate(const Facts& facts) const;
  std::optional<double> number(const Facts& facts) const;
  std::optional<int64_t> whole_number(const Facts& facts) const;
  bool holds(const Facts& facts) const;
  // Known not to hold.
  bool fails(const Facts& facts) const;

  bool is_name(std::string_view name) const { return op == "name" && format_value(value) == name; }
  std::vector<std::string> names() const;
  // The values of one unknown, which is `now`, around which a comparison in the formula changes.
  // `facts_at` gives the facts for any value of the unknown.
  std::vector<int64_t> turning_points(int64_t now,
                                      const std::function<const Facts&(int64_t)>& facts_at) const;
};

}  // namespace opsieve::declared
