#include "core/recipe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.h"
#include "core/recipe_lanes.h"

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
bool within_share(double share, uint32_t hash) { return hash < share * 0x1p32; }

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
  Filler(const Recipe& recipe, const Tensor& tensor) : recipe_(recipe), tensor_(tensor) {}

  void fill() {
    const Runs keys(tensor_.shape, key_weights(recipe_.kind, tensor_.shape.size()), 0);
    const int64_t total = tensor_.count();
    for (int64_t begin = 0; begin < total; begin += kRecipeBlock) {
      count_ = std::min(kRecipeBlock, total - begin);
      out_ = tensor_.data() + begin * size_of(tensor_.dtype);
      keys.each(begin, count_, [&](int64_t key, int64_t step, int64_t length, int64_t done) {
        for (int64_t i = 0; i < length; ++i)
          keys_[done + i] = static_cast<uint32_t>(key + i * step);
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
    const double span = recipe_.second - recipe_.first + 1;
    const auto whole = [&](int64_t i) {
      return recipe_.first + static_cast<double>(below(static_cast<uint64_t>(span), hashes_[i]));
    };
    switch (recipe_.kind) {
      case Kind::normal:
        recipe_lanes::normal(hashes_.data(), first_f32, second_f32, noise_.data(), count_);
        return set_each([&](int64_t i) { return noise_[i]; });
      case Kind::uniform:
        recipe_lanes::uniform(hashes_.data(), first_f32, second_f32, noise_.data(), count_);
        return set_each([&](int64_t i) { return noise_[i]; });
      case Kind::cancelling:
        recipe_lanes::normal(hashes_.data(), second_f32, 0, noise_.data(), count_);
        return set_each(
            [&](int64_t i) { return (keys_[i] % 2 == 0 ? first : -first) + noise_[i]; });
      case Kind::integers: return set_each(whole);
      case Kind::magnitudes:
        return set_each([&](int64_t i) {
          const uint32_t detail = mix(hashes_[i] + kDetailSalt);
          const double size = std::ldexp(1 + (detail >> 9) * 0x1p-23, static_cast<int>(whole(i)));
          return detail % 2 == 0 ? size : -size;
        });
      case Kind::ramp:
        return set_each([&](int64_t i) {
          return first + second * static_cast<Number>(keys_[i] % kRampPeriod);
        });
      default: return set_each([&](int64_t) { return first; });
    }
  }

  template <class ValueAt>
  void set_each(ValueAt value_at) {
    for (int64_t i = 0; i < count_; ++i) values_[i] = static_cast<Number>(value_at(i));
  }

  void write_values() {
    if constexpr (std::is_same_v<Number, float>) {
      if (is_float(tensor_.dtype) && tensor_.dtype != DType::f64) {
        return recipe_lanes::narrow(values_.data(), tensor_.dtype, out_, count_);
      }
    }
    for (int64_t i = 0; i < count_; ++i) write(i, values_[i]);
  }

  void write_bits() {
    const int64_t size = size_of(tensor_.dtype);
    for (int64_t i = 0; i < count_; ++i) {
      uint64_t bits = hashes_[i];
      if (size == 8) bits |= uint64_t{mix(hashes_[i] + kDetailSalt)} << 32;
      if (tensor_.dtype == DType::boolean) bits &= 1;
      std::memcpy(out_ + i * size, &bits, size);
    }
  }

  void thin_out() {
    if (recipe_.density >= 1) return;
    const int64_t size = size_of(tensor_.dtype);
    for (int64_t i = 0; i < count_; ++i) {
      if (!within_share(recipe_.density, mix(hashes_[i] + kDensitySalt))) {
        std::memset(out_ + i * size, 0, size);
      }
    }
  }

  void sprinkle_specials() {
    if (recipe_.specials.empty()) return;
    for (int64_t i = 0; i < count_; ++i) {
      const uint32_t hash = mix(hashes_[i] + kSpecialSalt);
      if (within_share(recipe_.special_share, hash)) {
        write(i, recipe_.specials[below(recipe_.specials.size(), mix(hash + kDetailSalt))]);
      }
    }
  }

  void write(int64_t i, double value) {
    encode(tensor_.dtype, value, out_ + i * size_of(tensor_.dtype));
  }

  const Recipe& recipe_;
  const Tensor& tensor_;
  int64_t count_ = 0;
  std::byte* out_ = nullptr;
  std::array<uint32_t, kRecipeBlock> keys_{};
  std::array<uint32_t, kRecipeBlock> hashes_{};
  std::array<float, kRecipeBlock> noise_{};
  std::array<Number, kRecipeBlock> values_{};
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

void apply(const Override& change, const Tensor& tensor) {
  int64_t index = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t at = change.at[axis] < 0 ? change.at[axis] + tensor.size(axis) : change.at[axis];
    index = index * tensor.size(axis) + std::clamp<int64_t>(at, 0, tensor.size(axis) - 1);
  }
  encode(tensor.dtype, change.value, tensor.address(index));
}

}  // namespace

const std::vector<RecipeWords>& recipe_words() {
  static const std::vector<RecipeWords> kWords = {
      {Kind::constant, "constant", "value", "", 0, 0},
      {Kind::normal, "normal", "deviation", "mean", 1, 0},
      {Kind::uniform, "uniform", "low", "high", 0, 1},
      {Kind::integers, "integers", "low", "high", -4, 4},
      {Kind::magnitudes, "magnitudes", "low_exponent", "high_exponent", -10, 10},
      {Kind::ramp, "ramp", "start", "step", 0, 1},
      {Kind::cancelling, "cancelling", "size", "noise", 256, 1},
      {Kind::bits, "bits", "", "", 0, 0},
  };
  return kWords;
}

const RecipeWords& words_of(Kind kind) { return recipe_words().at(static_cast<size_t>(kind)); }

void check_recipe(const Recipe& recipe) {
  const auto check_range = [](std::string_view field, double value, double low, double high) {
    if (!(value >= low && value <= high)) {
      throw InputError("{}: is {}, but must be from {} to {}", field, value, low, high);
    }
  };
  check_range("density", recipe.density, 0, 1);
  check_range("special_share", recipe.special_share, 0, 1);
  if (recipe.kind == Kind::literal || recipe.kind == Kind::constant) return;

  const RecipeWords& words = words_of(recipe.kind);
  const bool is_whole = recipe.kind == Kind::integers || recipe.kind == Kind::magnitudes;
  double low = std::numeric_limits<float>::lowest();
  double high = std::numeric_limits<float>::max();
  if (recipe.kind == Kind::integers) std::tie(low, high) = std::pair(-0x1p31, 0x1p31 - 1);
  if (recipe.kind == Kind::magnitudes) std::tie(low, high) = std::pair(-149, 127);
  check_range(words.first, recipe.first, low, high);
  if (is_whole || recipe.kind == Kind::uniform) low = recipe.first;
  check_range(words.second, recipe.second, low, high);
  if (is_whole && recipe.first != std::floor(recipe.first)) {
    throw InputError("{}: must be a whole number", words.first);
  }
  if (is_whole && recipe.second != std::floor(recipe.second)) {
    throw InputError("{}: must be a whole number", words.second);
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
  for (const Override& change : recipe.overrides) apply(change, tensor);
  return tensor;
}

}  // namespace opsieve
