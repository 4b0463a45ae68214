#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "properties/check/check.h"

namespace opsieve {

// Where one bug's wrong elements lie in one output, in terms that hold at every size. A failure
// with wrong elements elsewhere has some other cause as well.
struct Place {
  enum class Rule : uint8_t {
    last,       // only the last `size` columns or rows
    first,      // only the first `size`
    not_first,  // never the first one, once there are `size` or more
  };

  std::string part;
  bool is_of_rows = false;
  Rule rule = Rule::last;
  int64_t size = 1;

  // True of a failure in any other output.
  bool admits(const Failure& failure) const;

  bool operator==(const Place&) const = default;
};

// The places that all of these failures keep to. They are of one output, at several sizes.
std::vector<Place> places_of(const std::vector<Failure>& failures);

}  // namespace opsieve
