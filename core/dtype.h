#pragma once

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace opsieve {

enum class DType : uint8_t {
  f32,
  f16,
  bf16,
  f64,
  int8,
  uint8,
  int16,
  int32,
  int64,
  boolean,
  int4x2,  // one byte holding two two's-complement int4, the low nibble first
  e2m1x2,  // likewise two 4-bit floats
  e1m2x2,
  hifloat8,
  e5m2,
  e4m3fn,
  e8m0,  // a power of two, or NaN
};

std::span<const DType> all_dtypes();
std::string_view name_of(DType dtype);
// Also takes PyTorch's and the vendor's spellings, such as "torch.float16" and "fp16".
std::optional<DType> parse_dtype(std::string_view name);
std::string dtype_names();
constexpr int64_t size_of(DType dtype) {
  constexpr std::array<int8_t, 9> kInTheOrderOfDType = {4, 2, 2, 8, 1, 1, 2, 4, 8};
  return dtype > DType::int64 ? 1 : kInTheOrderOfDType[static_cast<size_t>(dtype)];
}

// The types that kernels compute in: f16, bf16, f32 and f64.
constexpr bool is_float(DType dtype) { return dtype <= DType::f64; }
constexpr bool is_float8(DType dtype) { return dtype >= DType::hifloat8; }
constexpr bool is_integer(DType dtype) { return !is_float(dtype) && !is_float8(dtype); }
// Two values of 4 bits. The pair counts as an integer, which is its byte.
constexpr bool is_pair(DType dtype) { return dtype >= DType::int4x2 && dtype <= DType::e1m2x2; }
// PyTorch cannot compute with it, so a tensor of it is given as uint8.
constexpr bool travels_as_bytes(DType dtype) {
  return is_pair(dtype) || dtype == DType::hifloat8 || dtype == DType::e8m0;
}

// For an exponent of up to 1023.
inline double power_of_two(int exponent) {
  if (exponent < -1022) return std::ldexp(1.0, exponent);
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

struct FloatFormat {
  int precision;     // significand bits, the hidden one included
  int min_exponent;  // of the smallest normal number
  double largest;    // finite

  double unit_roundoff() const { return power_of_two(-precision); }
  double smallest_normal() const { return power_of_two(min_exponent); }
  double smallest_subnormal() const { return spacing(0); }
  // The gap from |value| to the next number away from zero.
  double spacing(double value) const;
};

// For every floating type but hifloat8, whose precision tapers.
FloatFormat format_of(DType dtype);
// The gap from |value| to the next number away from zero, in any floating type.
double spacing_at(DType dtype, double value);
// The least and greatest finite values of any dtype.
double lowest_of(DType dtype);
double highest_of(DType dtype);

// In a pair of 4-bit floats, a negative zero reads as zero: the sign of a zero is never judged.
double decode(DType dtype, const std::byte* element);
// Rounds once, to nearest with ties to even. Integers, e4m3fn and e8m0 saturate. e8m0 takes the
// magnitude, and rounds a tie up.
void encode(DType dtype, double value, std::byte* element);
double round_to(DType dtype, double value);

// The shortest decimal that reads back as the same value of this dtype.
std::string format_number(DType dtype, double value);

}  // namespace opsieve

template <>
struct fmt::formatter<opsieve::DType> : fmt::formatter<std::string_view> {
  auto format(opsieve::DType dtype, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(name_of(dtype), context);
  }
};
