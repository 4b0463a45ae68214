#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "adapters/aclnn/abi.h"
#include "operators/aclnn_call.h"

#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__))
#error "FirstPhaseCall relies on the calling conventions of Linux on x86-64 and AArch64"
#endif

namespace opsieve::aclnn {

// Calls a C function whose parameters are known only at run time, from an operator's bindings.
//
// Both calling conventions put the first eight floats and doubles in registers of their own, a
// float in the low half. They pass each pointer, integer and bool as one 64-bit word, in order, and
// a function ignores any further words. So one function type serves every first phase.
class FirstPhaseCall {
 public:
  template <class Argument>
  void add(Argument argument) {
    if constexpr (std::is_same_v<Argument, double>) {
      doubles_.at(double_count_++) = argument;
    } else if constexpr (std::is_same_v<Argument, float>) {
      add(std::bit_cast<double>(uint64_t{std::bit_cast<uint32_t>(argument)}));
    } else if constexpr (std::is_pointer_v<Argument>) {
      words_.at(word_count_++) = reinterpret_cast<intptr_t>(argument);
    } else {
      words_.at(word_count_++) = argument;
    }
  }

  acl::Status call(void* function) const {
    return std::apply([&](auto... arguments) { return call_with(function, arguments...); },
                      std::tuple_cat(doubles_, words_));
  }

 private:
  // UBSan would object that this is not the type that the function was defined with.
  template <class... Arguments>
  __attribute__((no_sanitize("undefined"))) static acl::Status call_with(void* function,
                                                                         Arguments... arguments) {
    return reinterpret_cast<acl::Status (*)(Arguments...)>(function)(arguments...);
  }

  std::array<double, operators::kMostFloatArguments> doubles_{};
  std::array<int64_t, operators::kMostOtherArguments + 2> words_{};
  size_t double_count_ = 0;
  size_t word_count_ = 0;
};

}  // namespace opsieve::aclnn
