#include "core/recipe.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <utility>

#include "core/recipe_lanes.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using Kind = Recipe::Kind;
using recipe_lanes::kRecipeBlock;
using recipe_lanes::mix;

// Added to an element's hash to get an independent one for each further decision.
constexpr uint32_t kDensitySalt = 0x9e3779b9;
constexpr uint32_t kSpecialSalt = 0x3c6ef372;
constexpr uint32_t kDetailSalt = 0xdaa66d2b;

// A prime, so that a ramp has no power-of-two period for a wrong index to hide in.
constexpr uint32_t kRampPeriod = 251;

uint64_t below(uint64_t limit, uint32_t hash) { return limit * hash >> 32; }
// The hashes below it are that share of all.
uint64_t limit_of(double share) { return static_cast<uint64_t>(std::ceil(share * 0x1p32)); }

// The upper half of an f32, with its last bit set if the lower half has any. Rounding that to an
// 8-bit float gives what rounding the f32 does.
uint16_t rounded_to_odd(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>(bits >> 16 | ((bits & 0xffff) != 0 ? 1 : 0));
}

// The code of each such half. A smaller tensor is encoded sooner than it is made.
using Float8Table = std::array<uint8_t, 1 << 16>;
constexpr int64_t kLeastForATable = 1 << 12;

const Float8Table& float8_table(DType dtype) {
  const auto table_of = [](DType of) {
    Float8Table codes;
    for (uint32_t half = 0; half < codes.size(); ++half)
      encode(of, std::bit_cast<float>(half << 16), reinterpret_cast<std::byte*>(&codes[half]));
    return codes;
  };
  static const std::array kTables = {table_of(DType::hifloat8), table_of(DType::e5m2),
                                     table_of(DType::e4m3fn), table_of(DType::e8m0)};
  return kTables[static_cast<int>(dtype) - static_cast<int>(DType::hifloat8)];
}

// An element's key is the sum of its coordinates times these, modulo 2^32. They are counted from
// the last axis. All are odd, so a key's lowest bit alternates along every axis.
Shape key_weights(Kind kind, size_t rank) {
  Shape weights(rank);
  for (uint32_t from_last = 0; from_last < rank; ++from_last) {
    weights[rank - 1 - from_last] =
        kind == Kind::ramp ? 1 + 16 * from_last : mix(from_last + 1) | 1;
  }
  return weights;
}

// Fills a tensor a block at a time. Floating types are computed in f32 and integers in f64.
template <class Number>
class Filler {
 public:
  Filler(const Recipe& recipe, const Tensor& tensor) : recipe_(recipe), tensor_(tensor) {
    for (const double special : recipe.specials)
      encode(tensor.dtype, special, reinterpret_cast<std::byte*>(&specials_.emplace_back()));
  }

  void fill() {
    const Runs keys(tensor_.shape, key_weights(recipe_.kind, tensor_.shape.size()), 0);
    const int64_t total = tensor_.count();
    for (int64_t begin = 0; begin < total; begin += kRecipeBlock) {
      count_ = std::min(kRecipeBlock, total - begin);
      out_ = tensor_.data() + begin * size_of(tensor_.dtype);
      keys.each(begin, count_, [&](int64_t key, int64_t step, int64_t length, int64_t done) {
        auto next = static_cast<uint32_t>(key);
        for (uint32_t& each : std::span(keys_).subspan(done, length))
          each = std::exchange(next, next + static_cast<uint32_t>(step));
      });
      recipe_lanes::hash(keys_.data(), mix(recipe_.seed), hashes_.data(), count_);
      if (recipe_.kind == Kind::bits) {
        write_bits();
      } else {
        compute();
        write_values();
      }
      thin_out();
      sprinkle_specials();
    }
  }

 private:
  void compute() {
    const auto first = static_cast<Number>(recipe_.first);
    const auto second = static_cast<Number>(recipe_.second);
    const auto first_f32 = static_cast<float>(recipe_.first);
    const auto second_f32 = static_cast<float>(recipe_.second);
    const auto span =
        static_cast<uint64_t>(std::clamp(recipe_.second - recipe_.first + 1, 0.0, 0x1p32));
    const auto whole = [&, low = recipe_.first](int64_t i) {
      return low + static_cast<double>(static_cast<int64_t>(below(span, hashes_[i])));
    };
    switch (recipe_.kind) {
      case Kind::normal:
        recipe_lanes::normal(hashes_.data(), first_f32, second_f32, floats(), count_);
        return widen_floats();
      case Kind::uniform:
        recipe_lanes::uniform(hashes_.data(), first_f32, second_f32, floats(), count_);
        return widen_floats();
      case Kind::cancelling:
        recipe_lanes::normal(hashes_.data(), second_f32, 0, noise_.data(), count_);
        return set_each(
            [&](int64_t i) { return (keys_[i] % 2 == 0 ? first : -first) + noise_[i]; });
      case Kind::integers: return set_each(whole);
      case Kind::magnitudes:
      case Kind::powers:
        rehash(kDetailSalt);
        return set_each([&](int64_t i) {
          const double fraction =
              recipe_.kind == Kind::powers ? 0 : static_cast<int32_t>(others_[i] >> 9) * 0x1p-23;
          const double size = (1 + fraction) * power_of_two(static_cast<int>(whole(i)));
          return (1 - 2 * static_cast<int>(others_[i] % 2)) * size;
        });
      case Kind::ramp:
        return set_each([&](int64_t i) {
          return first + second * static_cast<Number>(keys_[i] % kRampPeriod);
        });
      default: return set_each([&](int64_t) { return first; });
    }
  }

  void rehash(uint32_t salt) { recipe_lanes::hash(hashes_.data(), salt, others_.data(), count_); }

  float* floats() {
    if constexpr (std::is_same_v<Number, float>) return values_.data();
    return noise_.data();
  }

  void widen_floats() {
    if (floats() == noise_.data()) set_each([&](int64_t i) { return noise_[i]; });
  }

  template <class ValueAt>
  void set_each(ValueAt value_at) {
    for (int64_t i = 0; i < count_; ++i) values_[i] = static_cast<Number>(value_at(i));
  }

  // Sets each element to bits_at(its number, its bits so far).
  template <class BitsAt>
  void change_each(BitsAt bits_at) {
    const auto change = [&, count = count_]<class Bits>(Bits* elements) {
      for (int64_t i = 0; i < count; ++i) elements[i] = static_cast<Bits>(bits_at(i, elements[i]));
    };
    switch (size_of(tensor_.dtype)) {
      case 1: return change(reinterpret_cast<uint8_t*>(out_));
      case 2: return change(reinterpret_cast<uint16_t*>(out_));
      case 4: return change(reinterpret_cast<uint32_t*>(out_));
      default: return change(reinterpret_cast<uint64_t*>(out_));
    }
  }

  void write_values() {
    const DType dtype = tensor_.dtype;
    if constexpr (std::is_same_v<Number, double>) {
      const double lowest = lowest_of(dtype);
      const double highest = highest_of(dtype);
      if (is_one_of(recipe_.kind, {Kind::integers, Kind::ramp}) &&
          recipe_.first == std::floor(recipe_.first) &&
          recipe_.second == std::floor(recipe_.second)) {
        return change_each([&](int64_t i, const auto&) {
          return static_cast<int64_t>(std::clamp(values_[i], lowest, highest));
        });
      }
    } else if (is_float8(dtype) && tensor_.count() >= kLeastForATable) {
      const Float8Table& codes = float8_table(dtype);
      return change_each([&](int64_t i, const auto&) { return codes[rounded_to_odd(values_[i])]; });
    } else if (is_float(dtype) && dtype != DType::f64) {
      return recipe_lanes::narrow(values_.data(), dtype, out_, count_);
    }
    for (int64_t i = 0; i < count_; ++i) encode(dtype, values_[i], out_ + i * size_of(dtype));
  }

  void write_bits() {
    const uint64_t kept = tensor_.dtype == DType::boolean ? 1 : ~uint64_t{0};
    rehash(kDetailSalt);
    change_each(
        [&](int64_t i, const auto&) { return (uint64_t{others_[i]} << 32 | hashes_[i]) & kept; });
  }

  void thin_out() {
    if (recipe_.density >= 1) return;
    rehash(kDensitySalt);
    change_each([&, limit = limit_of(recipe_.density)](int64_t i, auto bits) {
      return others_[i] < limit ? bits : 0;
    });
  }

  void sprinkle_specials() {
    if (specials_.empty()) return;
    rehash(kSpecialSalt);
    change_each([&, limit = limit_of(recipe_.special_share)](int64_t i, auto bits) -> uint64_t {
      if (others_[i] >= limit) return bits;
      return specials_[below(specials_.size(), mix(others_[i] + kDetailSalt))];
    });
  }

  const Recipe& recipe_;
  const Tensor& tensor_;
  // The bits of each.
  std::vector<uint64_t> specials_;
  int64_t count_ = 0;
  std::byte* out_ = nullptr;
  std::array<uint32_t, kRecipeBlock> keys_;
  std::array<uint32_t, kRecipeBlock> hashes_;
  // Of one further decision.
  std::array<uint32_t, kRecipeBlock> others_;
  std::array<float, kRecipeBlock> noise_;
  std::array<Number, kRecipeBlock> values_;
};

// Always a copy, since overrides are written into it.
Tensor fit_literal(const Tensor& literal, DType dtype, const Shape& shape) {
  const Tensor source = literal.to(dtype);
  Tensor fitted = Tensor::empty(dtype, shape);
  if (source.shape == shape) {
    fitted.copy_from(source);
    return fitted;
  }
  if (source.count() == 0 || source.shape.size() != shape.size())
    return fill(Recipe::constant(1), dtype, shape);
  for (int64_t i = 0; i < fitted.count(); ++i) {
    int64_t index = source.offset;
    int64_t rest = i;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      index += rest % shape[axis] % source.shape[axis] * source.strides[axis];
    }
    std::memcpy(fitted.data() + i * size_of(dtype), source.storage.get() + index * size_of(dtype),
                size_of(dtype));
  }
  return fitted;
}

void apply(const Ridge& ridge, const Tensor& tensor) {
  if (ridge.axis < -tensor.rank()) return;
  const auto axis = static_cast<int>(ridge.axis);
  const int64_t extent = tensor.size(axis);
  const int64_t inner = dense_strides(tensor.shape).end()[axis];
  const int64_t rows = axis > -tensor.rank() ? tensor.size(axis - 1) : 1;
  for (int64_t line = 0; line * extent * inner < tensor.count(); ++line) {
    const int64_t start = ridge.shift == 0 ? std::min(ridge.start, extent - 1)
                                           : ridge.start + ridge.shift * (line % rows);
    for (int64_t at = std::max<int64_t>(start, 0); at < std::min(start + ridge.length, extent);
         ++at) {
      const double added = ridge.height + ridge.slope * static_cast<double>(at - start);
      for (int64_t i = 0; i < inner; ++i) {
        std::byte* element =
            tensor.data() + ((line * extent + at) * inner + i) * size_of(tensor.dtype);
        encode(tensor.dtype, decode(tensor.dtype, element) + added, element);
      }
    }
  }
}

void apply(const Override& change, const Tensor& tensor) {
  int64_t index = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t at = change.at[axis] < 0 ? change.at[axis] + tensor.size(axis) : change.at[axis];
    index = index * tensor.size(axis) + std::clamp<int64_t>(at, 0, tensor.size(axis) - 1);
  }
  encode(tensor.dtype, change.value, tensor.address(index));
}

}  // namespace

void check_recipe(const Recipe& recipe) {
  const auto check_range = [](std::string_view field, double value, double low, double high) {
    if (!(value >= low && value <= high)) {
      throw InputError("{}: is {}, but must be from {} to {}", field, value, low, high);
    }
  };
  check_range("density", recipe.density, 0, 1);
  check_range("special_share", recipe.special_share, 0, 1);
  for (const Ridge& ridge : recipe.ridges) {
    check_range("ridges.axis", static_cast<double>(ridge.axis), -kMaxRank, -1);
    check_range("ridges.start", static_cast<double>(ridge.start), -0x1p40, 0x1p40);
    check_range("ridges.length", static_cast<double>(ridge.length), 0, 0x1p40);
    check_range("ridges.shift", static_cast<double>(ridge.shift), -0x1p20, 0x1p20);
  }
  if (recipe.kind == Kind::literal || recipe.kind == Kind::constant) return;

  const RecipeWords& words = words_of(recipe.kind);
  const bool has_exponents = is_one_of(recipe.kind, {Kind::magnitudes, Kind::powers});
  const bool is_whole = recipe.kind == Kind::integers || has_exponents;
  double low = std::numeric_limits<float>::lowest();
  double high = std::numeric_limits<float>::max();
  if (recipe.kind == Kind::integers) std::tie(low, high) = std::pair(-0x1p31, 0x1p31 - 1);
  if (has_exponents) std::tie(low, high) = std::pair(-149, 127);
  check_range(words.first, recipe.first, low, high);
  if (is_whole || recipe.kind == Kind::uniform) low = recipe.first;
  check_range(words.second, recipe.second, low, high);
  for (const auto& [field, value] :
       {std::pair(words.first, recipe.first), std::pair(words.second, recipe.second)}) {
    if (is_whole && value != std::floor(value))
      throw InputError("{}: must be a whole number", field);
  }
}

Tensor fill(const Recipe& recipe, DType dtype, const Shape& shape) {
  if (element_count(shape) == 0) return Tensor::empty(dtype, shape);
  Tensor tensor;
  if (recipe.kind == Kind::literal) {
    tensor = fit_literal(recipe.literal, dtype, shape);
  } else if (tensor = Tensor::empty(dtype, shape); is_integer(dtype)) {
    Filler<double>(recipe, tensor).fill();
  } else {
    Filler<float>(recipe, tensor).fill();
  }
  for (const Ridge& ridge : recipe.ridges) apply(ridge, tensor);
  for (const Override& change : recipe.overrides) apply(change, tensor);
  return tensor;
}

}  // namespace opsieve
