#pragma once

#include "properties/generate/draw.h"

namespace opsieve {

// The source of case number `index` of a run, whatever else the run holds. Chance alone would leave
// gaps among the few large cases that there is time for. So each stratum comes at even intervals,
// and the choices that go in turn follow a low-discrepancy sequence within it.
class ScheduledDraw final : public RandomDraw {
 public:
  ScheduledDraw(uint64_t seed, std::string_view op, std::string_view target, uint64_t index);

  uint64_t in_turn(uint64_t limit) override;
  size_t stratum(const std::vector<int64_t>& weights) override;

 private:
  // The same for every case of the run: it sets where each sequence starts.
  RandomDraw of_run_;
  // Of this case: within the run, and once it has a stratum, within that.
  uint64_t number_;
  bool has_stratum_ = false;
  size_t turns_taken_ = 0;
  int redraws_ = 0;
};

}  // namespace opsieve
