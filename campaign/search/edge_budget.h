#pragma once

#include <cstdint>
#include <optional>

#include "campaign/search/edge_cases.h"

namespace opsieve {

// The edges of one operator in a timed search, and the time that they may still take.
class EdgeBudget {
 public:
  // `seconds` is the operator's part of the whole search.
  EdgeBudget(const Subject& subject, const Scope& scope, uint64_t seed, double seconds,
             Device& device);

  // Time on the operator's other cases earns time for its edges.
  void earn(double seconds_on_others);
  bool has_time() const { return seconds_due_ > 0; }
  // As EdgeCases::next.
  std::optional<Case> next() { return cases_.next(); }
  // For the last step: on finding its case, and on judging it, if it was judged.
  void spend(double planning, double judging);
  // How many edges have been judged.
  uint64_t turn() const { return turn_; }

 private:
  EdgeCases cases_;
  double seconds_due_ = 0;
  uint64_t turn_ = 0;
};

}  // namespace opsieve
