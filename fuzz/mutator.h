#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <tuple>

#include "fuzz/comparisons.h"
#include "properties/catalog.h"

namespace opsieve {

// Makes the fuzzer's next case from one in its corpus. It changes one size, choice or tensor's
// values at a time, so that the shapes stay consistent and the rest of the case stays as it was.
class Mutator {
 public:
  // Half of its cases lie around the seeds, if there are any, however large those are.
  Mutator(const Subject& subject, Scope scope, std::vector<Case> seeds);

  // Where the device compared a multiple of one of the case's sizes with some number, queues the
  // case with that size moved to the number, and to either side of it.
  void steer(const Case& c, const std::vector<Comparand>& comparisons);
  std::optional<Case> mutate(const std::optional<Case>& parent, uint32_t seed);

 private:
  void queue(const Case& c, const Feature& feature, int64_t size);

  const Subject& subject_;
  Scope scope_;
  std::vector<Case> seeds_;
  int64_t neighbours_ = 0;
  std::deque<Case> steered_;
  // How often each site, size and multiple has been seen.
  std::map<std::tuple<uintptr_t, std::string, int64_t>, uint64_t> times_seen_;
};

}  // namespace opsieve
