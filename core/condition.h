#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/feature.h"
#include "core/value.h"

namespace opsieve {

// An option that stands for any power of two, as in "D=2^k".
inline constexpr std::string_view kPowerOfTwo = "2^k";

// A test of one feature of a case. It limits a run, or says when a finding happens.
struct Condition {
  enum class Test : uint8_t { one_of, none_of, at_least, at_most, multiple_of, not_multiple_of };

  Feature feature;
  Test test = Test::one_of;
  // The options, or the limit, or the divisor and any remainder but 0.
  std::vector<Value> values;

  // As "dtype=f16,bf16", "layout!=TND", "H>2048", "T<=512" or "D%16!=0". Throws InputError.
  static Condition parse(std::string_view text);
  // What parse reads.
  std::string text() const;
  // As "dtype is f16 or bf16" or "D % 16 != 0".
  std::string describe() const;

  bool holds(const Value& value) const;
  int64_t number() const { return std::get<int64_t>(values.at(0)); }
  int64_t remainder() const { return values.size() > 1 ? std::get<int64_t>(values[1]) : 0; }

  bool is_residue() const { return test == Test::multiple_of || test == Test::not_multiple_of; }
  bool is_limit() const { return test == Test::at_least || test == Test::at_most; }
  bool is_on_values() const { return feature.kind == Feature::Kind::values; }

  bool operator==(const Condition&) const = default;
};

// All of them hold together.
using Conditions = std::vector<Condition>;

}  // namespace opsieve
