#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reference/bounds/allowed.h"
#include "reference/operator.h"

namespace opsieve {

// What a formula says of one output element.
struct Expectation {
  const std::string& output;
  // In row-major order.
  int64_t index;
  // The middle of its interval before the final cast: the result in exact arithmetic, unless the
  // formula has a decision there that may go either way.
  double exact;
  Allowed allowed;
  // The operator leaves it open.
  bool is_undefined = false;
};

// Visits each element of each output once, in no set order. The call must have a meaning.
// Without the device's `answer`, each element allows every way to break a tie.
void each_expectation(const Operator& op, const Call& call, const Target& target,
                      const std::function<void(const Expectation&)>& visit,
                      const Named<Tensor>* answer = nullptr);

// A formula's intervals, worked out while the device is busy and kept until it has answered.
class CachedIntervals {
 public:
  // Whether it pays for this call, and takes no more than a few megabytes.
  static bool suits(const Operator& op, const Call& call);
  // Empty if it came to too many blocks, depends on the answer, or the formula failed. Running it
  // again will say why.
  static std::optional<CachedIntervals> of(const Operator& op, const Call& call,
                                           const Target& target);

  // As the formula would have.
  void give_to(Results& results) const;

 private:
  struct Block {
    std::string output;
    Tensor view;
    Span span;
    Bounded expected;
  };

  std::vector<Block> blocks_;
};

}  // namespace opsieve
