#include "campaign/search/edge_budget.h"

#include <algorithm>

namespace opsieve {
namespace {

// The time that edges get, for each second of the other cases.
constexpr double kTimeForEdges = 1;
constexpr double kTimeForIdleEdges = 0.01;
// No edge is larger than this, or than this many for each second that the operator has.
constexpr double kMostElements = 1 << 24;
constexpr double kElementsPerSecond = 1 << 19;

}  // namespace

EdgeBudget::EdgeBudget(const Subject& subject, const Scope& scope, uint64_t seed, double seconds,
                       Device& device)
    : cases_(subject, scope, seed,
             static_cast<int64_t>(std::min(kMostElements, kElementsPerSecond * seconds)),
             [&](const Case& c) { return plan_of(c, subject, scope, device); }) {}

void EdgeBudget::earn(double seconds_on_others) {
  seconds_due_ += seconds_on_others * (cases_.is_idle() ? kTimeForIdleEdges : kTimeForEdges);
}

void EdgeBudget::spend(double planning, double judging) {
  seconds_due_ -= planning + judging;
  if (judging == 0) return;
  cases_.note_seconds(judging);
  ++turn_;
}

}  // namespace opsieve
