#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "properties/check.h"
#include "reference/bounds/allowed.h"
#include "reference/operator.h"

namespace opsieve {

// How much the intervals could tell.
struct Sharpness {
  int64_t elements = 0;
  // Those whose interval held one or two values.
  int64_t sharp = 0;

  void add(const Sharpness& more);
};

// Judges a device's outputs against a formula's intervals, a block at a time.
class Comparison final : public Results {
 public:
  // The outputs have the shapes and dtypes that the call defines, and are dense.
  Comparison(const Named<Tensor>& outputs, Ties ties);

  const Tensor& output(std::string_view name) const override { return outputs_.at(name).tensor; }
  void expect(const Tensor& view_of_output, Span span, const Bounded& expected) override;

  // After the formula. For the first output that has a wrong element.
  std::optional<Failure> failure() const;
  // The number of that output's first wrong element.
  int64_t first_wrong(std::string_view output) const { return outputs_.at(output).first_wrong; }
  const Sharpness& sharpness() const { return sharpness_; }

 private:
  struct Output {
    Tensor tensor;
    int64_t judged = 0;
    int64_t wrong = 0;
    int64_t first_wrong = 0;
    Allowed first_allowed;
    // The box around the wrong elements.
    Shape lowest;
    Shape highest;
    bool all_slight = true;
    bool all_nearer_zero = true;
    std::string_view first_damage;

    void record(int64_t index, double value, const Allowed& allowed);
    std::string extent() const;
  };

  Output& owner_of(const Tensor& view);

  Named<Output> outputs_;
  Ties ties_;
  Sharpness sharpness_;
};

}  // namespace opsieve
