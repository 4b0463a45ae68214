// This fixed part needs only C++11, for the old GCC of an Ascend host.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

// The case defines these.
extern const int kSeconds;
void test();

using Sizes = std::vector<int64_t>;
using Bytes = std::vector<uint8_t>;
// A value, and how many times in a row it comes.
struct Bits {
  uint64_t value;
  size_t count;
};
struct Bounds {
  double low, high;
  int also;
  size_t count;
};  // also: 1 NaN, 2 inf, 4 -inf
struct Type {
  int32_t code;
  size_t size;
  int exponent_bits;  // 0 for an integer
};
// The codes of the types that decode() cannot tell by their bits.
constexpr int32_t kUint8 = 4, kBool = 12;
enum Use { kRead, kWritten, kScratch };

constexpr double inf = INFINITY, nan_ = NAN;

[[noreturn]] inline void end(int status) {
  std::puts(status == 1 ? "FAIL" : "cannot start");
  std::fflush(stdout);
  _exit(status);
}

inline double decode(const uint8_t* element, Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, type.size);
  const int width = 8 * int(type.size), fraction_bits = width - 1 - type.exponent_bits;
  if (type.code == kUint8 || type.code == kBool) return double(bits);
  if (type.exponent_bits == 0) return double(int64_t(bits << (64 - width)) >> (64 - width));
  const int top = (1 << type.exponent_bits) - 1, exponent = int(bits >> fraction_bits) & top;
  const double fraction = std::ldexp(double(bits & ((1ULL << fraction_bits) - 1)), -fraction_bits);
  const double size = exponent == top
                          ? (fraction == 0 ? inf : nan_)
                          : std::ldexp(fraction + (exponent > 0), std::max(exponent, 1) - top / 2);
  return bits >> (width - 1) ? -size : size;
}

inline Bytes bytes_of(const std::vector<Bits>& storage, Type type) {
  Bytes bytes;
  for (const Bits& each : storage)
    for (size_t i = 0; i < each.count * type.size; ++i)
      bytes.push_back(uint8_t(each.value >> 8 * (i % type.size)));
  return bytes;
}

// A tensor's memory between two guard bands, before and after the call.
struct Guarded {
  Guarded(const char* its_name, Use its_use, Type its_type, Sizes its_shape, Sizes its_strides,
          int64_t its_offset)
      : name(its_name),
        use(its_use),
        type(its_type),
        shape(std::move(its_shape)),
        strides(std::move(its_strides)),
        offset(its_offset) {}

  const char* name;
  Use use;
  Type type;
  Sizes shape, strides;
  int64_t offset;
  // Where its storage lies among the bytes below.
  size_t start = 0, size = 0;
  Bytes before, after;

  void surround(const Bytes& contents, uint8_t band, size_t bytes_before, size_t bytes_in_all) {
    start = bytes_before;
    size = contents.size();
    before.assign(bytes_in_all, band);
    std::copy(contents.begin(), contents.end(), before.begin() + start);
  }

  // For a tensor that is stored otherwise than it is described.
  void view(const Sizes& new_shape, const Sizes& new_strides, int64_t new_offset) {
    shape = new_shape;
    strides = new_strides;
    offset = new_offset;
  }

  // Where each element is.
  std::vector<size_t> places() const {
    std::vector<size_t> all = {start + offset * type.size};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      std::vector<size_t> more;
      for (size_t at : all)
        for (int64_t i = 0; i < shape[axis]; ++i)
          more.push_back(at + i * strides[axis] * type.size);
      all.swap(more);
    }
    return all;
  }

  // The kernel may write after the storage, up to this size.
  void expect_nothing_else_written(size_t padded) const {
    std::vector<bool> is_free(before.size());
    for (size_t at = use == kScratch ? 0 : size; at < padded; ++at) is_free[start + at] = true;
    for (size_t at : use == kWritten ? places() : std::vector<size_t>())
      std::fill_n(is_free.begin() + at, type.size, true);
    for (size_t at = 0; at < before.size(); ++at) {
      if (is_free[at] || after[at] == before[at]) continue;
      std::printf("%s, of %zu bytes: byte %ld changed\n", name, size, long(at) - long(start));
      end(1);
    }
  }

  // Every correct kernel's result is within these, whatever its order of operations.
  // `numbers` says what each code of a narrow type stands for.
  void expect(const std::vector<Bounds>& allowed, const std::vector<double>& numbers = {}) const {
    const std::vector<size_t> all = places();
    size_t i = 0;
    for (const Bounds& each : allowed) {
      for (size_t last = i + each.count; i < last; ++i) {
        const double value =
            numbers.empty() ? decode(&after[all[i]], type) : numbers[after[all[i]]];
        const int kind = std::isnan(value) ? 1 : value == inf ? 2 : value == -inf ? 4 : 0;
        if ((each.low <= value && value <= each.high) || (each.also & kind)) continue;
        std::printf("%s: element %zu is %.9g, not from %.9g to %.9g\n", name, i, value, each.low,
                    each.high);
        end(1);
      }
    }
  }
};

// Long lists are given as text.
inline std::vector<Bits> bits_in(const char* text) {
  std::vector<Bits> all;
  for (char* at = const_cast<char*>(text); *at != 0;) {
    const uint64_t value = std::strtoull(at, &at, 0);
    all.push_back({value, std::strtoul(at, &at, 0)});
  }
  return all;
}

inline std::vector<Bounds> bounds_in(const char* text) {
  std::vector<Bounds> all;
  for (char* at = const_cast<char*>(text); *at != 0;) {
    const double low = std::strtod(at, &at), high = std::strtod(at, &at);
    const int also = int(std::strtol(at, &at, 0));
    all.push_back({low, high, also, std::strtoul(at, &at, 0)});
  }
  return all;
}

inline int number_in(const char* text, int otherwise) {
  return text != nullptr ? int(std::strtol(text, nullptr, 10)) : otherwise;
}

extern "C" inline void end_as_hung(int /*signal*/) {
  _exit(write(1, "no answer in time\nFAIL\n", 23) < 0 ? 2 : 1);
}

inline void start_the_clock() {
  std::signal(SIGALRM, end_as_hung);
  alarm(number_in(std::getenv("TEST_SECONDS"), kSeconds));
}
