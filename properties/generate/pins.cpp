#include "properties/generate/pins.h"

#include <algorithm>

#include "core/features.h"
#include "properties/check/call_features.h"
#include "properties/generate/sizes.h"

namespace opsieve {
namespace {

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
      const std::vector<std::string> parts =
          is_count ? largest_shape() : parts_of(condition.feature);
      if (is_count || parts.size() > 1)
        solve(condition, parts, is_count ? '*' : condition.feature[parts.front().size()]);
    }
    Conditions pins;
    for (const auto& [name, size] : pinned_)
      pins.push_back({name, Condition::Test::one_of, {size}});
    return pins;
  }

 private:
  std::vector<std::string> largest_shape() const {
    const Named<Shape> shapes = shapes_of(miss_, INT64_MAX);
    const auto largest = std::max_element(shapes.begin(), shapes.end(), [](auto& a, auto& b) {
      return element_count(a.second) < element_count(b.second);
    });
    std::vector<std::string> extents;
    for (const Expression& each : miss_.tensors.at(largest->first).shape)
      extents.push_back(each.text());
    return extents;
  }

  std::optional<int64_t> size_of(const std::string& feature) const {
    if (const int64_t* size = pinned_.find(feature)) return *size;
    const Value value = value_of(features_, feature).value_or(Value());
    const auto* whole = std::get_if<int64_t>(&value);
    return whole != nullptr ? std::optional(*whole) : std::nullopt;
  }

  bool can_move(const std::string& part) const {
    const auto is_free = [&](const auto& dim) {
      return dim.first == part || stem_of(dim.first) == part;
    };
    const bool is_statistic = part.ends_with(')') && features_.contains(part);
    return !pinned_.contains(part) && schema_.attribute(part) == nullptr &&
           (is_statistic || std::any_of(miss_.dims.begin(), miss_.dims.end(), is_free));
  }

  bool allows(const std::string& part, int64_t size) const {
    return std::all_of(where_.begin(), where_.end(), [&](const Condition& condition) {
      return condition.feature != part || condition.holds(size);
    });
  }

  int64_t total_for(const Condition& condition) const {
    const int64_t now = size_of(condition.feature).value_or(1);
    if (allows(condition.feature, now)) return now;
    const int64_t total =
        meet_conditions(draw_, {condition.feature}, std::max<int64_t>(now, 1), where_);
    // Only a difference can be below 0.
    return condition.is_limit() && !condition.holds(total) ? condition.number() : total;
  }

  int64_t divisor_for(const std::string& part, int64_t product) const {
    const int64_t now = size_of(part).value_or(1);
    if (product == 0 || (now > 0 && product % now == 0 && draw_.percent(30))) return now;
    std::vector<int64_t> divisors;
    for (int64_t low = 1; low * low <= product && low <= kLargestTrialDivisor; ++low) {
      if (product % low == 0) divisors.insert(divisors.end(), {low, product / low});
    }
    std::erase_if(divisors, [&](int64_t size) { return !allows(part, size); });
    return divisors.empty() ? now : draw_.one_of(divisors);
  }

  void solve(const Condition& condition, std::vector<std::string> parts, char sign) {
    const std::string first = parts.empty() ? "" : parts.front();
    for (size_t i = parts.size(); i-- > 1;) std::swap(parts[i], parts[draw_.below(i + 1)]);
    std::stable_partition(parts.begin(), parts.end(),
                          [&](const std::string& part) { return !can_move(part); });
    if (parts.empty() || !can_move(parts.back())) return;
    // What the parts that are still open must come to. The last takes all of it.
    int64_t rest = total_for(condition);
    for (const std::string& part : parts) {
      const int64_t weight = sign == '-' && part != first ? -1 : 1;
      int64_t size = size_of(part).value_or(sign == '*' ? 1 : 0);
      if (can_move(part)) {
        if (&part == &parts.back()) {
          size = weight * rest;
        } else if (sign == '*') {
          size = divisor_for(part, rest);
        } else if (sign == '+' && rest > 1 && (size >= rest || draw_.percent(50))) {
          size = meet_conditions(draw_, {part}, draw_.between(1, rest - 1), where_);
        }
        if (size < 0) return;
        pinned_.set(part, size);
      }
      rest = sign == '*' ? rest / std::max<int64_t>(size, 1) : rest - weight * size;
    }
  }

  const Conditions& where_;
  const Schema& schema_;
  const Case& miss_;
  Named<Value> features_;
  Draw& draw_;
  Named<int64_t> pinned_;
};

}  // namespace

Conditions pins_for(const Conditions& where, const Subject& subject, const Case& miss, Draw& draw) {
  return Solver(where, subject, miss, draw).pins();
}

}  // namespace opsieve
