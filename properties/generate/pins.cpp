#include <algorithm>

#include "core/features.h"
#include "properties/check/call_features.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

using Kind = Feature::Kind;

constexpr int64_t kLargestTrialDivisor = 1 << 14;

class Solver {
 public:
  Solver(const Conditions& where, const Subject& subject, const Case& miss, Draw& draw)
      : where_(where),
        schema_(subject.schema()),
        miss_(miss),
        features_(CallFeatures(subject, miss).values()),
        draw_(draw) {}

  Conditions pins() {
    for (const Condition& condition : where_) {
      const bool is_count = condition.feature == kElements && !miss_.dims.contains(kElements);
      if (is_count) solve(condition, largest_shape(), Kind::product);
      if (condition.feature.is_compound())
        solve(condition, condition.feature.operands, condition.feature.kind);
    }
    return transformed(pinned_, [](const auto& pin) {
      return Condition{pin.first, Condition::Test::one_of, {pin.second}};
    });
  }

 private:
  // An extent that is no feature, such as 3 or 2*H, keeps its size.
  std::vector<Feature> largest_shape() {
    const Named<Shape> shapes = shapes_of(miss_, INT64_MAX);
    const auto largest = std::ranges::max_element(
        shapes, [](auto& a, auto& b) { return element_count(a.second) < element_count(b.second); });
    std::vector<Feature> extents;
    for (const Expression& each : miss_.tensors.at(largest->first).shape) {
      extents.push_back(each.is_symbol() ? Feature::of(each) : Feature(each.text()));
      if (!each.is_symbol()) features_.set(extents.back(), extent_in(miss_, each));
    }
    return extents;
  }

  std::optional<int64_t> size_of(const Feature& feature) const {
    if (const int64_t* size = pinned_.find(feature)) return *size;
    const Value value = value_of(features_, feature).value_or(Value());
    const auto* whole = std::get_if<int64_t>(&value);
    return whole != nullptr ? std::optional(*whole) : std::nullopt;
  }

  bool can_move(const Feature& part) const {
    const auto is_free = [&](const auto& dim) {
      return part == dim.first || part == stem_of(dim.first);
    };
    const bool is_statistic = part.kind == Kind::count && features_.contains(part);
    return !pinned_.contains(part) && schema_.attribute(part.text()) == nullptr &&
           (is_statistic || std::ranges::any_of(miss_.dims, is_free));
  }

  bool allows(const Feature& part, int64_t size) const {
    return std::ranges::all_of(where_, [&](const Condition& condition) {
      return condition.feature != part || condition.holds(size);
    });
  }

  int64_t total_for(const Condition& condition) const {
    const int64_t now = size_of(condition.feature).value_or(1);
    if (allows(condition.feature, now)) return now;
    const int64_t total =
        meet_conditions_on(draw_, condition.feature, std::max<int64_t>(now, 1), where_);
    // Only a difference can be below 0.
    return condition.is_limit() && !condition.holds(total) ? condition.number() : total;
  }

  int64_t divisor_for(const Feature& part, int64_t product) const {
    const int64_t now = size_of(part).value_or(1);
    if (product == 0 || (now > 0 && product % now == 0 && draw_.percent(30))) return now;
    std::vector<int64_t> divisors;
    for (int64_t low = 1; low * low <= product && low <= kLargestTrialDivisor; ++low) {
      if (product % low == 0) divisors.insert(divisors.end(), {low, product / low});
    }
    std::erase_if(divisors, [&](int64_t size) { return !allows(part, size); });
    return divisors.empty() ? now : draw_.one_of(divisors);
  }

  void solve(const Condition& condition, std::vector<Feature> parts, Kind kind) {
    const Feature first = parts.empty() ? Feature() : parts.front();
    for (size_t i = parts.size(); i-- > 1;) std::swap(parts[i], parts[draw_.below(i + 1)]);
    std::stable_partition(parts.begin(), parts.end(),
                          [&](const Feature& part) { return !can_move(part); });
    if (parts.empty() || !can_move(parts.back())) return;
    // What the parts that are still open must come to. The last takes all of it.
    int64_t rest = total_for(condition);
    for (const Feature& part : parts) {
      const int64_t weight = kind == Kind::difference && part != first ? -1 : 1;
      int64_t size = size_of(part).value_or(kind == Kind::product ? 1 : 0);
      if (can_move(part)) {
        if (&part == &parts.back()) {
          size = weight * rest;
        } else if (kind == Kind::product) {
          size = divisor_for(part, rest);
        } else if (kind == Kind::total && rest > 1 && (size >= rest || draw_.percent(50))) {
          size = meet_conditions_on(draw_, part, draw_.between(1, rest - 1), where_);
        }
        if (size < 0) return;
        pinned_.set(part, size);
      }
      rest = kind == Kind::product ? rest / std::max<int64_t>(size, 1) : rest - weight * size;
    }
  }

  const Conditions& where_;
  const Schema& schema_;
  const Case& miss_;
  Features features_;
  Draw& draw_;
  Named<int64_t, Feature> pinned_;
};

}  // namespace

Conditions pins_for(const Conditions& where, const Subject& subject, const Case& miss, Draw& draw) {
  return Solver(where, subject, miss, draw).pins();
}

}  // namespace opsieve
