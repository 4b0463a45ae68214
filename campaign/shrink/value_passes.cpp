// The passes that make the values of tensors plainer.

#include <algorithm>
#include <cmath>

#include "campaign/shrink/shrinker.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// Of one tensor, in one run of simplify_values.
constexpr int64_t kMostPieces = 64;

// The plainest first, and all plainer than the value itself.
std::vector<double> plainer_values(double value) {
  std::vector<double> values = {0, 1, -1, std::abs(value)};
  if (std::isfinite(value)) {
    const double power = std::ldexp(1.0, std::ilogb(value));
    for (const double grain : {power, power / 8, 1.0})
      values.push_back(std::round(value / grain) * grain);
  }
  values.erase(std::ranges::find(values, value), values.end());
  return values;
}

const Tensor& listed_values(const Shrinker& s, const std::string& name) {
  return s.best().tensors.at(name).values.literal;
}

bool attempt_constant(Shrinker& s, const std::string& name, double value) {
  return s.attempt_tensor(name, [&](TensorSpec& spec) { spec.values = Recipe::constant(value); });
}

// Sets some elements to a value, leaving those that are already as plain.
bool attempt_values(Shrinker& s, const std::string& name, int64_t begin, int64_t length,
                    double value) {
  const Tensor& now = listed_values(s, name);
  std::optional<Tensor> changed;
  for (int64_t i = begin; i < std::min(begin + length, now.count()); ++i) {
    if (now.at(i) == 0 || now.at(i) == value) continue;
    if (!changed) changed = now.clone();
    encode(now.dtype, value, changed->address(i));
  }
  return !changed ||
         s.attempt_tensor(name, [&](TensorSpec& spec) { spec.values = Recipe::of(*changed); });
}

// Halves, then quarters and so on. Pieces that are 0 already cost no call.
void simplify_pieces(Shrinker& s, const std::string& name) {
  const int64_t count = listed_values(s, name).count();
  const auto nonzeros = [&] {
    return count - std::ranges::count(listed_values(s, name).values(), 0.0);
  };
  for (int64_t length = (count + 1) / 2; length > 1 && nonzeros() <= length * kMostPieces;
       length /= 2) {
    for (int64_t begin = 0; begin < count; begin += length) {
      if (!attempt_values(s, name, begin, length, 0)) attempt_values(s, name, begin, length, 1);
    }
  }
}

void simplify_each_value(Shrinker& s, const std::string& name) {
  const std::vector<double> values = listed_values(s, name).values();
  for (int64_t i = 0, tried = 0; i < std::ssize(values) && tried < kMostPieces; ++i) {
    if (values[i] == 0 || values[i] == 1) continue;
    ++tried;
    for (const double plainer : plainer_values(values[i])) {
      if (attempt_values(s, name, i, 1, plainer)) break;
    }
  }
}

}  // namespace

void simplify_recipes(Shrinker& s) {
  for (const std::string& name : data_tensors(s.best(), s.schema())) {
    if (s.attempt(with_ordinary_values(s.best(), {name}, 0))) continue;
    // One edge value everywhere needs no large tensor to turn up in.
    const std::vector<double> specials = s.best().tensors.at(name).values.specials;
    for (const double special : specials) {
      if (attempt_constant(s, name, special)) break;
    }
  }
}

void use_constants(Shrinker& s) {
  for (const std::string& name : data_tensors(s.best(), s.schema())) {
    if (!attempt_constant(s, name, 0)) attempt_constant(s, name, 1);
  }
}

void simplify_values(Shrinker& s) {
  s.write_out_small_tensors();
  for (const std::string& name : data_tensors(s.best(), s.schema())) {
    if (!is_literal(s.best().tensors.at(name))) continue;
    simplify_pieces(s, name);
    simplify_each_value(s, name);
  }
}

}  // namespace opsieve
