#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression.h"

namespace opsieve {

// Of a list of counts.
enum class Statistic : uint8_t { max, min, sum };
inline constexpr Statistic kStatistics[] = {Statistic::max, Statistic::min, Statistic::sum};

// One property of a case that a condition can test. features.h gives its value in a case.
struct Feature {
  enum class Kind : uint8_t {
    // A dimension, a dtype, an attribute or an optional tensor: the schema says which.
    name,
    count,  // max(repeats)
    // These four are of one tensor, and are written as x.layout.
    layout,
    form,
    offset,
    values,
    // These three have operands.
    product,     // B*S
    total,       // Nq+Nk
    difference,  // D-Dc
  };

  Kind kind = Kind::name;
  // For a count, or a property of a tensor: the tensor's name.
  std::string name;
  Statistic statistic = Statistic::max;
  std::vector<Feature> operands;

  Feature() = default;
  template <std::convertible_to<std::string_view> Text>
  // NOLINTNEXTLINE(google-explicit-constructor): most features are just a name.
  Feature(const Text& of, Kind its_kind = Kind::name) : kind(its_kind), name(of) {}
  static Feature count(Statistic statistic, std::string_view tensor);
  // An operand of the same kind gives its own operands: the product of A*B and C is A*B*C.
  static Feature compound(Kind kind, const std::vector<Feature>& operands);
  // These two throw InputError.
  static Feature of(const Expression& expression);
  static Feature parse(std::string_view text);

  std::string text() const;
  bool is_compound() const { return !operands.empty(); }
  bool is_count(Statistic wanted) const { return kind == Kind::count && statistic == wanted; }
  // Its operands, or the feature itself if it has none.
  std::vector<Feature> parts() const { return is_compound() ? operands : std::vector{*this}; }
  bool has_part(const Feature& part) const;

  bool operator==(const Feature& other) const;
};

inline std::string format_as(const Feature& feature) { return feature.text(); }
std::vector<std::string> texts_of(const std::vector<Feature>& features);

}  // namespace opsieve
