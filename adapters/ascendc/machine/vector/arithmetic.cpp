// What each operation gives. Floating operations are made in float and rounded once.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/lanes.h"

namespace opsieve::ascendc {
namespace {

// Bits of the control register.
constexpr int kFloatsOverflow = 48;
constexpr int kIntegersWrap = 59;
constexpr int kCoreChoosesSaturation = 60;

bool control(int bit) { return (core()[Setting::kControl] >> bit & 1) != 0; }

bool saturates(const Operation& operation, Type type) {
  if (type == Type::kFloat || type == Type::kDouble) return false;
  if (operation.saturation != Saturation::kDefault && !control(kCoreChoosesSaturation)) {
    return operation.saturation == Saturation::kOn;
  }
  return !control(is_floating(type) ? kFloatsOverflow : kIntegersWrap);
}

constexpr bool fits_float(Type type) {
  return type == Type::kHalf || type == Type::kBfloat16 || type == Type::kFloat;
}

float greater_of(float x, float y) {
  const float equal = std::bit_cast<float>(std::bit_cast<int>(x) & std::bit_cast<int>(y));
  return x > y ? x : y > x ? y : x == y ? equal : x + y;
}

float lesser_of(float x, float y) { return -greater_of(-x, -y); }

// The functions of the vendor's library, whose own errors are not documented.
double library_function(Op op, double x, double y) {
  switch (op) {
    case Op::kLn: return std::log(x);
    case Op::kLog2: return std::log2(x);
    case Op::kLog10: return std::log10(x);
    case Op::kSign: return x > 0 ? 1 : x < 0 ? -1 : 0;
    case Op::kFrac: return x - std::trunc(x);
    case Op::kPower: return std::pow(x, y);
    case Op::kFmod: return std::fmod(x, y);
    case Op::kSigmoid: return 1 / (1 + std::exp(-x));
    case Op::kSilu: return x / (1 + std::exp(-x));
    case Op::kGelu: return x / (1 + std::exp(-1.5957691216057308 * (x + 0.044715 * x * x * x)));
    case Op::kErf: return std::erf(x);
    case Op::kErfc: return std::erfc(x);
    case Op::kSin: return std::sin(x);
    case Op::kCos: return std::cos(x);
    case Op::kTan: return std::tan(x);
    case Op::kAsin: return std::asin(x);
    case Op::kAcos: return std::acos(x);
    case Op::kAtan: return std::atan(x);
    case Op::kSinh: return std::sinh(x);
    case Op::kCosh: return std::cosh(x);
    case Op::kTanh: return std::tanh(x);
    case Op::kAsinh: return std::asinh(x);
    case Op::kAcosh: return std::acosh(x);
    case Op::kAtanh: return std::atanh(x);
    default: unsupported("this operation on floats", core().site);
  }
}

// `r` holds the target's values, and gets the results.
void on_floats(const Operation& operation, float* __restrict r, const float* x, const float* y,
               int lanes) {
  const auto each = [&](auto formula) {
    for (int i = 0; i < lanes; ++i) r[i] = static_cast<float>(formula(i));
  };
  const auto relu = [](float value) { return greater_of(value, 0); };
  switch (operation.op) {
    case Op::kAdd: return each([&](int i) { return x[i] + y[i]; });
    case Op::kSub: return each([&](int i) { return x[i] - y[i]; });
    case Op::kMul: return each([&](int i) { return x[i] * y[i]; });
    case Op::kDiv: return each([&](int i) { return x[i] / y[i]; });
    case Op::kMax: return each([&](int i) { return greater_of(x[i], y[i]); });
    case Op::kMin: return each([&](int i) { return lesser_of(x[i], y[i]); });
    case Op::kAbs: return each([&](int i) { return std::abs(x[i]); });
    case Op::kNeg: return each([&](int i) { return -x[i]; });
    case Op::kRelu: return each([&](int i) { return relu(x[i]); });
    case Op::kLeakyRelu: return each([&](int i) { return x[i] > 0 ? x[i] : x[i] * y[i]; });
    case Op::kAddRelu: return each([&](int i) { return relu(x[i] + y[i]); });
    case Op::kSubRelu: return each([&](int i) { return relu(x[i] - y[i]); });
    case Op::kAbsSub: return each([&](int i) { return std::abs(x[i] - y[i]); });
    case Op::kMulAddDst: return each([&](int i) { return double{x[i]} * y[i] + r[i]; });
    case Op::kMulDstAdd: return each([&](int i) { return double{x[i]} * r[i] + y[i]; });
    case Op::kMulDstAddRelu: return each([&](int i) { return relu(double{x[i]} * r[i] + y[i]); });
    case Op::kExp: return each([&](int i) { return std::exp(x[i]); });
    case Op::kExpSub: return each([&](int i) { return std::exp(x[i] - y[i]); });
    case Op::kSqrt: return each([&](int i) { return std::sqrt(x[i]); });
    case Op::kRsqrt: return each([&](int i) { return 1 / std::sqrt(double{x[i]}); });
    case Op::kReciprocal: return each([&](int i) { return 1 / x[i]; });
    case Op::kWhole: return each([&](int i) { return round_to_whole(x[i], operation.rounding); });
    default: return each([&](int i) { return library_function(operation.op, x[i], y[i]); });
  }
}

bool flushes_subnormals(const Operation& operation) {
  const Op op = operation.op;
  return is_950() && !operation.keeps_subnormals &&
         (op == Op::kDiv || (op >= Op::kExp && op <= Op::kExpSub));
}

void flush(Type type, float* values, int lanes) {
  const float least = type == Type::kHalf ? 0x1p-14f : 0x1p-126f;
  for (int i = 0; i < lanes; ++i) {
    values[i] = std::abs(values[i]) < least ? std::copysign(0.0f, values[i]) : values[i];
  }
}

void round_into(const Operation& operation, Type type, const float* values, uint8_t* data,
                int lanes) {
  if (!saturates(operation, type)) return narrow(type, values, data, lanes);
  for (int i = 0; i < lanes; ++i) {
    const auto bits = std::bit_cast<uint32_t>(values[i]);
    set_lane_bits(data, type, i, convert(type, Type::kFloat, bits, Rounding::kEven, true));
  }
}

void compute_floats(const Operation& operation, const Register& target, const Register& a,
                    const Register& b, int lanes) {
  if (!fits_float(target.type)) unsupported("arithmetic on this type", core().site);
  float results[kMostLanes];
  float x[kMostLanes];
  float y[kMostLanes];
  widen(a.type, a.vector->data, x, lanes);
  widen(b.type, b.vector->data, y, lanes);
  if (accumulates(operation.op)) widen(target.type, target.vector->data, results, lanes);
  const bool flushes = flushes_subnormals(operation);
  if (flushes && operation.op != Op::kExpSub) {
    flush(a.type, x, lanes);
    flush(b.type, y, lanes);
  }
  on_floats(operation, results, x, y, lanes);
  if (flushes) flush(target.type, results, lanes);
  round_into(operation, target.type, results, target.vector->data, lanes);
}

// Every integer type fits, and the caller keeps the low bits.
Int128 on_integers(Op op, int bits, Int128 old, Int128 x, Int128 y) {
  const Int128 product = static_cast<uint64_t>(x) * static_cast<uint64_t>(y);
  const int shift = y < 0 || y > 64 ? 64 : static_cast<int>(y);
  switch (op) {
    case Op::kAdd: return x + y;
    case Op::kSub: return x - y;
    case Op::kMul: return product;
    case Op::kMulHigh: return x * y >> bits;
    case Op::kDiv: return y == 0 ? -1 : x / y;
    case Op::kMax: return std::max(x, y);
    case Op::kMin: return std::min(x, y);
    case Op::kAbs: return x < 0 ? -x : x;
    case Op::kNeg: return -x;
    case Op::kSign: return x > 0 ? 1 : x < 0 ? -1 : 0;
    case Op::kRelu: return std::max<Int128>(x, 0);
    case Op::kAddRelu: return std::max<Int128>(x + y, 0);
    case Op::kSubRelu: return std::max<Int128>(x - y, 0);
    case Op::kAbsSub: return x < y ? y - x : x - y;
    case Op::kMulAddDst: return product + old;
    case Op::kMulDstAdd: return static_cast<uint64_t>(x) * static_cast<uint64_t>(old) + y;
    case Op::kShiftLeft: return x << shift;
    case Op::kShiftRight: return x >> shift;
    case Op::kShiftRightRounding: return (x + (Int128{1} << shift >> 1)) >> shift;
    case Op::kPower: {
      if (y < 0 && x != 1 && x != -1) return 0;
      uint64_t power = 1;
      for (auto base = static_cast<uint64_t>(x), rest = static_cast<uint64_t>(y); rest != 0;
           base *= base, rest /= 2) {
        if (rest % 2 != 0) power *= base;
      }
      return power;
    }
    default: unsupported("this operation on integers", core().site);
  }
}

Int128 integer_at(const Register& operand, int lane) {
  return integer_of(operand.type, lane_bits(operand.vector->data, operand.type, lane));
}

void cast_lanes(const Operation& operation, const Register& target, const Register& source,
                int lanes) {
  const Type to = target.type;
  const Type from = source.type;
  const bool is_small = !is_floating(from) && bits_of(from) <= 16;
  const bool is_nearest = operation.rounding <= Rounding::kEven || to == Type::kFloat;
  if (fits_float(to) && (fits_float(from) || is_small) && is_nearest) {
    float values[kMostLanes];
    for (int i = 0; is_small && i < lanes; ++i) {
      values[i] = static_cast<int>(integer_at(source, i));
    }
    if (!is_small) widen(from, source.vector->data, values, lanes);
    return round_into(operation, to, values, target.vector->data, lanes);
  }
  const bool widens_integer = !is_floating(from) && bits_of(to) > bits_of(from);
  const bool saturating = widens_integer || saturates(operation, to);
  const bool is_scaled = from == Type::kInt32 && to == Type::kHalf;
  const double scale = decode(Type::kHalf, core()[Setting::kDequantScale]);
  uint64_t results[kMostLanes];
  for (int i = 0; i < lanes; ++i) {
    const uint64_t bits = lane_bits(source.vector->data, from, i);
    results[i] = is_scaled ? encode(to, decode(from, bits) * scale)
                           : convert(to, from, bits, operation.rounding, saturating);
  }
  for (int i = 0; i < lanes; ++i) set_lane_bits(target.vector->data, to, i, results[i]);
}

// A bit that one defined operand decides is defined.
void compute_bits(Op op, Vector& target, const Vector& a, const Vector& b, int bytes) {
  const bool shadowed = is_shadowed(a) || is_shadowed(b);
  for (int i = 0; shadowed && i < bytes; ++i) {
    const Shadow x = is_shadowed(a) ? a.shadow[i] : 0;
    const Shadow y = is_shadowed(b) ? b.shadow[i] : 0;
    int unknown = (x | y) & kAllBits;
    if (op == Op::kAnd) unknown &= (a.data[i] | x) & (b.data[i] | y);
    if (op == Op::kOr) unknown &= (~a.data[i] | x) & (~b.data[i] | y);
    target.shadow[i] = unknown == 0 ? 0 : ((x != 0 ? x : y) & ~kAllBits) | unknown;
  }
  for (int i = 0; i < bytes; ++i) {
    const uint8_t x = a.data[i];
    const uint8_t y = b.data[i];
    target.data[i] = op == Op::kAnd ? x & y : op == Op::kOr ? x | y : op == Op::kXor ? x ^ y : ~x;
  }
  target.state = shadowed ? Vector::State::kShadowed : Vector::State::kDefined;
}

// Gives a scalar a vector. An absent operand stands for the other one.
Register as_vector(const Register& operand, const Register& other, Vector& spare, int lanes) {
  if (operand.type == Type::kNone) return other;
  if (operand.vector != nullptr) return {operand.type, &settle(*operand.vector)};
  fill(spare, std::max(bytes_of(operand.type), 1), lanes, {operand.bits});
  return {operand.type, &spare};
}

// Returns whether the operand has shadows at all.
bool add_shadows(const Register& operand, int lanes, Shadow* shadows) {
  if (!is_shadowed(*operand.vector)) return false;
  const int bits = bits_of(operand.type);
  for (int i = 0; i < lanes; ++i) {
    if (shadows[i] != 0) continue;
    shadows[i] = first_shadow(operand.vector->shadow + i * bits / 8, (bits + 7) / 8);
  }
  return true;
}

bool is_defined_zero(const Register& operand, int lane) {
  const int bytes = bytes_of(operand.type);
  const Element element = element_at(*operand.vector, lane * bytes, bytes);
  return element.bits == 0 && element.shadow == 0;
}

template <typename Value>
bool holds(Op op, Value x, Value y) {
  switch (op) {
    case Op::kLess: return x < y;
    case Op::kGreater: return x > y;
    case Op::kEqual: return x == y;
    case Op::kLessEqual: return x <= y;
    case Op::kGreaterEqual: return x >= y;
    default: return x != y;
  }
}

Reduced reduce_integers(Op op, const Register& source, const LaneSet& active, int first,
                        int count) {
  const Int128 span = Int128{1} << bits_of(source.type);
  const Int128 lowest = is_unsigned(source.type) ? 0 : -span / 2;
  Int128 result = op == Op::kAdd ? 0 : op == Op::kMax ? lowest : lowest + span - 1;
  uint32_t index = 0;
  for (int i = count - 1; i >= 0; --i) {
    if (!active.has(first + i)) continue;
    const Int128 value = integer_at(source, first + i);
    result = on_integers(op, 0, 0, result, value);
    if (result == value) index = i;
  }
  return {{static_cast<uint64_t>(result)}, index};
}

}  // namespace

void compute(const Operation& operation, const Register& target, const Register& a,
             const Register& b, int lanes) {
  const Op op = operation.op;
  Vector spares[2];
  const Register x = as_vector(a, a, spares[0], lanes);
  const Register y = as_vector(b, x, spares[1], lanes);
  Vector& result = *target.vector;
  const int bits = bits_of(target.type);
  const int bytes = (lanes * bits + 7) / 8;
  if (op == Op::kCopy) {
    if (x.vector != &result) result.state = Vector::State::kDefined;
    return copy_bytes(result, 0, *x.vector, 0, bytes);
  }
  if (op >= Op::kAnd && op <= Op::kNot)
    return compute_bits(op, result, *x.vector, *y.vector, bytes);

  if (accumulates(op)) settle(result);
  Shadow shadows[kMostLanes];
  std::fill_n(shadows, lanes, 0);
  bool shadowed = add_shadows(x, lanes, shadows);
  if (y.vector != x.vector) shadowed |= add_shadows(y, lanes, shadows);
  if (accumulates(op)) shadowed |= add_shadows(target, lanes, shadows);
  for (int i = 0; shadowed && op == Op::kMul && !is_floating(target.type) && i < lanes; ++i) {
    if (is_defined_zero(x, i) || is_defined_zero(y, i)) shadows[i] = 0;
  }

  if (op == Op::kCast) {
    cast_lanes(operation, target, x, lanes);
  } else if (is_floating(target.type)) {
    compute_floats(operation, target, x, y, lanes);
  } else {
    for (int i = 0; i < lanes; ++i) {
      const Int128 old = accumulates(op) ? integer_at(target, i) : 0;
      const Int128 value = on_integers(op, bits, old, integer_at(x, i), integer_at(y, i));
      set_lane_bits(result.data, target.type, i, static_cast<uint64_t>(value));
    }
  }
  result.state = Vector::State::kDefined;
  for (int i = 0; shadowed && i < lanes; ++i) {
    if (shadows[i] != 0) std::fill_n(shadows_of(result) + i * bits / 8, (bits + 7) / 8, shadows[i]);
  }
}

void compare_lanes(Op op, const Register& a, const Register& b, int lanes, uint8_t* truths,
                   Shadow* shadows) {
  Vector spares[2];
  const Register x = as_vector(a, a, spares[0], lanes);
  const Register y = as_vector(b, x, spares[1], lanes);
  std::fill_n(shadows, lanes, 0);
  add_shadows(x, lanes, shadows);
  add_shadows(y, lanes, shadows);
  if (fits_float(x.type)) {
    float left[kMostLanes];
    float right[kMostLanes];
    widen(x.type, x.vector->data, left, lanes);
    widen(y.type, y.vector->data, right, lanes);
    for (int i = 0; i < lanes; ++i) truths[i] = holds(op, left[i], right[i]);
    return;
  }
  const auto real_at = [](const Register& operand, int lane) {
    return decode(operand.type, lane_bits(operand.vector->data, operand.type, lane));
  };
  for (int i = 0; i < lanes; ++i) {
    truths[i] = is_floating(x.type) ? holds(op, real_at(x, i), real_at(y, i))
                                    : holds(op, integer_at(x, i), integer_at(y, i));
  }
}

Reduced reduce_lanes(Op op, Type result, const Register& source, const LaneSet& active, int first,
                     int count) {
  const Vector& vector = settle(*source.vector);
  const int bytes = bytes_of(source.type);
  Reduced reduced;
  if (!is_floating(source.type)) {
    reduced = reduce_integers(op, source, active, first, count);
  } else {
    constexpr float kInfinite = std::numeric_limits<float>::infinity();
    float values[kMostLanes];
    widen(source.type, vector.data + first * bytes, values, count);
    const float neutral = op == Op::kAdd ? 0 : op == Op::kMax ? -kInfinite : kInfinite;
    for (int i = active.is_dense ? std::max(active.end - first, 0) : 0; i < count; ++i) {
      if (!active.has(first + i)) values[i] = neutral;
    }
    for (int rest = count / 2; op == Op::kAdd && rest > 0; rest /= 2) {
      for (int i = 0; i < rest; ++i) values[i] = values[2 * i] + values[2 * i + 1];
      if (result == Type::kFloat) continue;
      alignas(float) uint8_t rounded[kVectorBytes];
      round_into({op}, result, values, rounded, rest);
      widen(result, rounded, values, rest);
    }
    for (int i = 1; op != Op::kAdd && i < count && !std::isnan(values[0]); ++i) {
      const float best = (op == Op::kMax ? greater_of : lesser_of)(values[0], values[i]);
      if (best != values[0]) reduced.index = i;
      values[0] = best;
    }
    narrow(result, values, reinterpret_cast<uint8_t*>(&reduced.value.bits), 1);
  }
  for (int i = first; is_shadowed(vector) && reduced.value.shadow == 0 && i < first + count; ++i) {
    if (active.has(i)) reduced.value.shadow = first_shadow(vector.shadow + i * bytes, bytes);
  }
  return reduced;
}

}  // namespace opsieve::ascendc
