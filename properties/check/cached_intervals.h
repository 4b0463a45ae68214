#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reference/operator.h"

namespace opsieve {

// A formula's intervals, worked out while the device is busy and kept until it has answered.
class CachedIntervals final : public Results {
 public:
  // Whether it pays for this call, and takes no more than a few megabytes.
  static bool suits(const Operator& op, const Call& call);
  // Empty if it came to too many blocks, or the formula failed. Running it again will say why.
  static std::optional<CachedIntervals> of(const Operator& op, const Call& call, Chip chip,
                                           const Profile& profile);

  // As the formula would have.
  void give_to(Results& results) const;

  const Tensor& output(std::string_view name) const override { return outputs_.at(name); }
  void expect(const Tensor& view_of_output, Span span, const Bounded& expected) override;

 private:
  struct Block {
    std::string output;
    Tensor view;
    Span span;
    Bounded expected;
  };

  Named<Tensor> outputs_;
  std::vector<Block> blocks_;
};

}  // namespace opsieve
