#include "core/dtype.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

struct DTypeFacts {
  std::string_view name;
  double lowest;
  double highest;
  std::array<std::string_view, 3> other_names;
  // As in FloatFormat. 0 for a dtype that has none.
  int precision = 0;
  int min_exponent = 0;
};

constexpr double kLargestF32 = std::numeric_limits<float>::max();
constexpr double kLargestF64 = std::numeric_limits<double>::max();
constexpr double kLargestBf16 = 0x1.fep127;

// In the order of DType.
constexpr std::array<DTypeFacts, 17> kFacts = {{
    {"f32", -kLargestF32, kLargestF32, {"float32", "fp32", "float"}, 24, -126},
    {"f16", -65504, 65504, {"float16", "fp16", "half"}, 11, -14},
    {"bf16", -kLargestBf16, kLargestBf16, {"bfloat16"}, 8, -126},
    {"f64", -kLargestF64, kLargestF64, {"float64", "fp64", "double"}, 53, -1022},
    {"int8", -128, 127, {}},
    {"uint8", 0, 255, {}},
    {"int16", -32768, 32767, {}},
    {"int32", -0x1p31, 0x1p31 - 1, {}},
    {"int64", -0x1p63, 0x1p63 - 1024, {"long"}},
    {"bool", 0, 1, {}},
    {"int4x2", 0, 255, {"quint4x2"}},
    {"e2m1x2", 0, 255, {"float4_e2m1fn_x2"}},
    {"e1m2x2", 0, 255, {"float4_e1m2fn_x2"}},
    {"hifloat8", -32768, 32768, {}},
    {"e5m2", -57344, 57344, {"float8_e5m2"}, 3, -14},
    {"e4m3fn", -448, 448, {"float8_e4m3fn"}, 4, -6},
    {"e8m0", 0x1p-127, 0x1p127, {"float8_e8m0", "float8_e8m0fnu"}, 1, -127},
}};

const DTypeFacts& facts_of(DType dtype) { return kFacts[static_cast<size_t>(dtype)]; }

int exponent_of(double value) {
  return static_cast<int>((std::bit_cast<uint64_t>(value) >> 52) & 0x7ff) - 1023;
}

template <class T>
T load(const std::byte* element) {
  T value;
  std::memcpy(&value, element, sizeof value);
  return value;
}

template <class T>
void store(T value, std::byte* element) {
  std::memcpy(element, &value, sizeof value);
}

// The IEEE-like formats of 8 and 16 bits. e4m3fn has no infinity and one NaN.
class SmallFloat {
 public:
  explicit SmallFloat(DType dtype)
      : format_(format_of(dtype)),
        fraction_bits_(format_.precision - 1),
        sign_(1U << (8 * size_of(dtype) - 1)),
        has_infinity_(dtype != DType::e4m3fn),
        infinity_((sign_ - 1) >> fraction_bits_ << fraction_bits_),
        nan_(has_infinity_ ? infinity_ | 1U << (fraction_bits_ - 1) : sign_ - 1) {}

  double decode(uint32_t bits) const {
    const uint32_t code = bits & (sign_ - 1);
    if (has_infinity_ ? code > infinity_ : code == nan_) return kNaN;
    const int biased = std::max(1, static_cast<int>(code >> fraction_bits_));
    const uint32_t steps = code - ((biased - 1) << fraction_bits_);
    double size = steps * power_of_two(biased - 1 + format_.min_exponent - fraction_bits_);
    if (has_infinity_ && code == infinity_) size = kInfinity;
    return (bits & sign_) != 0 ? -size : size;
  }

  uint32_t encode(double value) const {
    if (std::isnan(value) || (std::isinf(value) && !has_infinity_)) return nan_;
    const double size = std::min(std::abs(value), 2 * format_.largest);
    const int exponent = std::max(exponent_of(size), format_.min_exponent);
    const auto steps = static_cast<uint32_t>(std::nearbyint(size / format_.spacing(size)));
    const uint32_t code = ((exponent - format_.min_exponent) << fraction_bits_) + steps;
    return (std::signbit(value) ? sign_ : 0) | std::min(code, has_infinity_ ? infinity_ : nan_ - 1);
  }

 private:
  FloatFormat format_;
  int fraction_bits_;
  uint32_t sign_;
  bool has_infinity_;
  uint32_t infinity_;
  uint32_t nan_;
};

constexpr uint8_t kHifloat8NaN = 0x80;
constexpr uint8_t kHifloat8Infinity = 0x6f;

// Below the sign, a prefix says how many bits the exponent takes; the fraction has the rest.
double decode_hifloat8(uint8_t bits) {
  const int code = bits & 0x7f;
  const double sign = (bits & 0x80) != 0 ? -1 : 1;
  if (code == 0) return bits == kHifloat8NaN ? kNaN : 0;
  if (code == kHifloat8Infinity) return sign * kInfinity;
  if (code < 0x08) return sign * power_of_two(code - 23);
  const int exponent_bits = code >= 0x20 ? (code >> 5) + 1 : code >> 4;
  const int fraction_bits = std::min(3, 5 - exponent_bits);
  int exponent = 0;
  if (exponent_bits > 0) {
    const int top = 1 << (exponent_bits - 1);
    const int field = (code >> fraction_bits) & (2 * top - 1);
    exponent = (field & top) != 0 ? -field : field | top;
  }
  const int significand = (code & ((1 << fraction_bits) - 1)) | 1 << fraction_bits;
  return sign * significand * power_of_two(exponent - fraction_bits);
}

// To nearest, with ties away from zero: a tapered format has no consistent "even".
uint8_t encode_hifloat8(double value) {
  if (std::isnan(value)) return kHifloat8NaN;
  // Infinity stands where the next number after 32768 would.
  static const auto kAscending = [] {
    std::array<std::pair<double, uint8_t>, 128> table;
    for (uint8_t code = 0; code < 128; ++code) {
      table[code] = {std::min(decode_hifloat8(code), 49152.0), code};
    }
    std::ranges::sort(table);
    return table;
  }();
  const double size = std::abs(value);
  const auto* nearest = std::lower_bound(kAscending.begin() + 1, kAscending.end() - 1,
                                         std::pair<double, uint8_t>(size, 0));
  if (size - nearest[-1].first < nearest->first - size) --nearest;
  return nearest->second | (value < 0 && nearest->second != 0 ? 0x80 : 0);
}

constexpr uint8_t kE8m0NaN = 0xff;

double decode_e8m0(uint8_t bits) { return bits == kE8m0NaN ? kNaN : power_of_two(bits - 127); }

uint8_t encode_e8m0(double value) {
  if (!std::isfinite(value)) return kE8m0NaN;
  const double size = std::clamp(std::abs(value), 0x1p-127, 0x1p127);
  const int exponent = exponent_of(size);
  return static_cast<uint8_t>(127 + exponent + (size >= 1.5 * power_of_two(exponent) ? 1 : 0));
}

int without_negative_zeros(uint8_t pair) {
  return pair - ((pair & 0x0f) == 0x08 ? 0x08 : 0) - ((pair & 0xf0) == 0x80 ? 0x80 : 0);
}

int64_t saturate(DType dtype, double value) {
  if (std::isnan(value)) return 0;
  return static_cast<int64_t>(
      std::clamp(std::nearbyint(value), lowest_of(dtype), highest_of(dtype)));
}

}  // namespace

std::span<const DType> all_dtypes() {
  static constexpr auto kAll = [] {
    std::array<DType, kFacts.size()> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = static_cast<DType>(i);
    return all;
  }();
  return kAll;
}

std::string_view name_of(DType dtype) { return facts_of(dtype).name; }

double lowest_of(DType dtype) { return facts_of(dtype).lowest; }
double highest_of(DType dtype) { return facts_of(dtype).highest; }

std::optional<DType> parse_dtype(std::string_view name) {
  std::string lower = lower_case(std::string(name));
  if (lower.starts_with("torch.")) lower.erase(0, 6);
  if (lower.empty()) return std::nullopt;
  for (const DType dtype : all_dtypes()) {
    if (name_of(dtype) == lower || contains(facts_of(dtype).other_names, lower)) return dtype;
  }
  return std::nullopt;
}

std::string dtype_names() { return join(transformed(kFacts, &DTypeFacts::name), ", "); }

double FloatFormat::spacing(double value) const {
  return power_of_two(std::max(exponent_of(value), min_exponent) + 1 - precision);
}

FloatFormat format_of(DType dtype) {
  const DTypeFacts& facts = facts_of(dtype);
  if (facts.precision == 0)
    throw std::logic_error(fmt::format("{} has no floating-point format", dtype));
  return {facts.precision, facts.min_exponent, facts.highest};
}

double spacing_at(DType dtype, double value) {
  if (dtype != DType::hifloat8) return format_of(dtype).spacing(value);
  const int exponent = std::max(exponent_of(value), -22);
  const int far = std::abs(exponent);
  return power_of_two(exponent - (far <= 3 ? 3 : far <= 7 ? 2 : far <= 15 ? 1 : 0));
}

double decode(DType dtype, const std::byte* element) {
  switch (dtype) {
    case DType::f64: return load<double>(element);
    case DType::f32: return load<float>(element);
    case DType::bf16: return std::bit_cast<float>(uint32_t{load<uint16_t>(element)} << 16);
    case DType::f16: return SmallFloat(DType::f16).decode(load<uint16_t>(element));
    case DType::e5m2:
    case DType::e4m3fn: return SmallFloat(dtype).decode(load<uint8_t>(element));
    case DType::hifloat8: return decode_hifloat8(load<uint8_t>(element));
    case DType::e8m0: return decode_e8m0(load<uint8_t>(element));
    case DType::e2m1x2:
    case DType::e1m2x2: return without_negative_zeros(load<uint8_t>(element));
    case DType::int8: return load<int8_t>(element);
    case DType::int16: return load<int16_t>(element);
    case DType::int32: return load<int32_t>(element);
    case DType::int64: return static_cast<double>(load<int64_t>(element));
    default: return load<uint8_t>(element);
  }
}

void encode(DType dtype, double value, std::byte* element) {
  // Processors disagree on the sign and payload of a computed NaN.
  if (std::isnan(value)) value = kNaN;
  switch (dtype) {
    case DType::f64: store(value, element); break;
    case DType::f32: store(static_cast<float>(value), element); break;
    case DType::f16:
    case DType::bf16: store(static_cast<uint16_t>(SmallFloat(dtype).encode(value)), element); break;
    case DType::e5m2:
    case DType::e4m3fn:
      store(static_cast<uint8_t>(SmallFloat(dtype).encode(value)), element);
      break;
    case DType::hifloat8: store(encode_hifloat8(value), element); break;
    case DType::e8m0: store(encode_e8m0(value), element); break;
    default: {
      static_assert(std::endian::native == std::endian::little);
      const int64_t whole = saturate(dtype, value);
      std::memcpy(element, &whole, size_of(dtype));
    }
  }
}

double round_to(DType dtype, double value) {
  if (is_one_of(dtype, {DType::f32, DType::f16, DType::bf16}) &&
      std::abs(value) <= highest_of(dtype)) {
    // Adding and taking away a large number rounds to that number's spacing, with ties to even.
    const double shift = format_of(dtype).spacing(value) * 0x1.8p52;
    return std::copysign((value + shift) - shift, value);
  }
  std::array<std::byte, 8> element{};
  encode(dtype, value, element.data());
  return decode(dtype, element.data());
}

std::string format_number(DType dtype, double value) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  // Whole numbers are written out: bf16 258 must not read as 2.6e+02.
  if (value == std::nearbyint(value) && (std::abs(value) < 1e9 || is_integer(dtype))) {
    return fmt::format("{:.0f}", value);
  }
  for (int digits = 3; digits < 17; ++digits) {
    std::string text = fmt::format("{:.{}g}", value, digits);
    double read = 0;
    std::from_chars(text.data(), text.data() + text.size(), read);
    if (round_to(dtype, read) == value) return text;
  }
  return fmt::format("{}", value);
}

}  // namespace opsieve
