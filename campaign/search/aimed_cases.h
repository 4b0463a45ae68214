#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "campaign/record/tally.h"
#include "campaign/search/large_case_limiter.h"
#include "properties/catalog.h"

namespace opsieve {

// Cases that are aimed at each size class, dtype and mode of one operator. In the ordinary order of
// cases the largest class comes once in thousands, which a slow kernel would never get to.
class AimedCases {
 public:
  struct Candidate {
    int64_t number;
    // Of its largest input.
    int64_t elements;
    CaseSize size;
    // By feature, the values that it could be the first to test.
    Named<std::string> goals;
  };

  AimedCases(const Subject& subject, const Scope& scope, uint64_t seed, Shard shard);

  // Aimed cases have numbers of their own, far above those of the ordinary cases.
  static bool is_aimed(int64_t number);
  // A pure function of the arguments.
  static std::optional<Case> case_at(const Subject& subject, Scope scope, uint64_t seed,
                                     int64_t number);

  // Those in which the operator has cases within the scope, smallest first.
  std::vector<std::string> size_classes() const;
  // The smallest candidate from `position` on that would test something new, or null. It moves
  // `position` to that one. It passes over those that are slow for their size.
  const Candidate* next(const Tally& tally, const LargeCaseLimiter& limiter,
                        int64_t& position) const;
  // Each goal gets only a few tries, since the device may refuse it every time.
  void note_tried(const Candidate& candidate);
  // A case was too large for opsieve itself to judge, so others of its class will be too.
  void note_left_out(std::string_view size_class);

 private:
  std::vector<Candidate> candidates_;
  // By feature and value.
  std::map<std::pair<std::string, std::string>, int64_t> tries_;
};

}  // namespace opsieve
