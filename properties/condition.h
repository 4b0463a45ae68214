#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace opsieve {

// A test of one feature of a case (features.h). It limits a run, or says when a finding happens.
struct Condition {
  enum class Test : uint8_t { one_of, none_of, at_least, at_most, multiple_of, not_multiple_of };

  std::string feature;
  Test test = Test::one_of;
  // One whole number, but for one_of and none_of.
  std::vector<Value> values;

  // As "dtype=f16,bf16", "layout!=TND", "H>2048", "T<=512" or "D%16!=0". Throws InputError.
  static Condition parse(std::string_view text);
  // What parse reads.
  std::string text() const;
  // As "dtype is f16 or bf16" or "D % 16 != 0".
  std::string describe() const;

  bool holds(const Value& value) const;
  int64_t number() const { return std::get<int64_t>(values.at(0)); }

  bool operator==(const Condition&) const = default;
};

}  // namespace opsieve
