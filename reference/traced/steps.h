#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reference/traced/choices.h"
#include "reference/traced/evaluator.h"

namespace opsieve::traced {

// One thing that a golden did. python/opsieve/tracing/tape.py writes these.
struct Step {
  std::string_view name;
  // A dtype, where the step has one, or "mean" for the sum of a mean.
  std::string_view word;
  // How many numbers the step makes.
  int64_t count = 0;
  std::vector<std::string_view> arrays;

  // Its first array holds a row of operands for each number.
  bool reduces_rows() const {
    return name == "sum" || name == "amax" || name == "argmax" || name == "either";
  }
  // Python waits for an answer.
  bool is_question() const {
    return name == "ask" || name == "branch" || name == "options" || name == "ends" ||
           name == "probe";
  }
};

// Throws DeviceError if the message is garbled. The steps view it.
std::vector<Step> read_steps(std::string_view message);
// The numbers that the steps make, and their terms. The time that they take goes by this.
int64_t work_of(const std::vector<Step>& steps);
// An array of any whole numbers.
Ids numbers_in(const Step& step, size_t array);
// An array of ids, each of which the evaluator has.
Ids ids_in(const Step& step, size_t array, const Evaluator& evaluator);

struct Leeway {
  // Rounding to the nearest integer may break ties either way.
  bool any_tie = false;
  // As for a law of real numbers: a comparison of what may not be finite is never decided.
  bool compares_only_reals = false;
};

// Adds the step's numbers to the evaluator.
void apply(const Step& step, const Leeway& leeway, Choices& choices, Evaluator& evaluator);

}  // namespace opsieve::traced
