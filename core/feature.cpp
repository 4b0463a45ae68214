#include "core/feature.h"

#include <algorithm>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using FeatureKind = Feature::Kind;

// In the order of Feature::Kind, and of Statistic.
constexpr std::string_view kSpellings[] = {"",        "",  ".layout", ".form", ".offset",
                                           ".values", "*", "+",       "-"};
constexpr std::string_view kStatisticNames[] = {"max", "min", "sum"};

std::string_view spelling_of(FeatureKind kind) { return kSpellings[static_cast<size_t>(kind)]; }

Feature named_feature(std::string_view name) {
  for (const FeatureKind kind :
       {FeatureKind::layout, FeatureKind::form, FeatureKind::offset, FeatureKind::values}) {
    if (const std::string_view suffix = spelling_of(kind); name.ends_with(suffix))
      return {name.substr(0, name.size() - suffix.size()), kind};
  }
  return name;
}

Feature compound_feature(FeatureKind kind, const Expression& expression) {
  const Feature left = Feature::of(expression.operands()[0]);
  const Feature right = Feature::of(expression.operands()[1]);
  if (right.is_compound() || (left.is_compound() && left.kind != kind))
    throw InputError("{:?} mixes signs; a feature may have only one of *, + and -",
                     expression.text());
  return Feature::compound(kind, {left, right});
}

}  // namespace

Feature Feature::count(Statistic statistic, std::string_view tensor) {
  Feature feature(tensor, Kind::count);
  feature.statistic = statistic;
  return feature;
}

Feature Feature::compound(Kind kind, const std::vector<Feature>& operands) {
  Feature feature("", kind);
  for (const Feature& operand : operands)
    std::ranges::copy(operand.parts(), std::back_inserter(feature.operands));
  return feature.operands.size() == 1 ? feature.operands.front() : feature;
}

Feature Feature::of(const Expression& expression) {
  switch (expression.kind()) {
    case Expression::Kind::name: return named_feature(expression.name());
    case Expression::Kind::max: return count(Statistic::max, expression.name());
    case Expression::Kind::min: return count(Statistic::min, expression.name());
    case Expression::Kind::sum: return count(Statistic::sum, expression.name());
    case Expression::Kind::multiply: return compound_feature(Kind::product, expression);
    case Expression::Kind::add: return compound_feature(Kind::total, expression);
    case Expression::Kind::subtract: return compound_feature(Kind::difference, expression);
    default:
      throw InputError("{:?} is not a feature such as D, B*S, x.layout or max(repeats)",
                       expression.text());
  }
}

Feature Feature::parse(std::string_view text) { return of(Expression::parse(text)); }

std::string Feature::text() const {
  if (is_compound()) return join(texts_of(operands), spelling_of(kind));
  if (kind != Kind::count) return name + std::string(spelling_of(kind));
  return fmt::format("{}({})", kStatisticNames[static_cast<size_t>(statistic)], name);
}

bool Feature::has_part(const Feature& part) const {
  return is_compound() ? contains(operands, part) : *this == part;
}

bool Feature::operator==(const Feature& other) const = default;

std::vector<std::string> texts_of(const std::vector<Feature>& features) {
  return transformed(features, &Feature::text);
}

}  // namespace opsieve
