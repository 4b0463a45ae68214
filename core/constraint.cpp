#include "core/constraint.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/util/lists.h"

namespace opsieve {
namespace {

// The least value of the unknown at which `left` has reached or crossed `right`, by bisection.
std::optional<int64_t> crossing(const Expression& left, const Expression& right,
                                const std::function<const Facts&(int64_t)>& facts_at) {
  const auto gap_at = [&](int64_t unknown) {
    const Facts& facts = facts_at(unknown);
    return left.number(facts).value_or(NAN) - right.number(facts).value_or(NAN);
  };
  int64_t low = 1;
  int64_t high = INT32_MAX;
  const double first_gap = gap_at(low);
  if (first_gap == 0) return low;
  if (!(first_gap * gap_at(high) <= 0)) return std::nullopt;
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (first_gap * gap_at(middle) > 0 ? low : high) = middle;
  }
  return high;
}

}  // namespace

void Facts::add_attribute(const std::string& name, const Value& value) {
  set(name, value);
  const auto* list = std::get_if<std::vector<int64_t>>(&value);
  for (size_t i = 0; list != nullptr && i < list->size(); ++i)
    set(name + "[" + std::to_string(i) + "]", (*list)[i]);
}

void Facts::add_counts(const std::string& name, const std::vector<double>& counts) {
  lists.set(name, counts);
  const auto set_statistic = [&](Expression::Kind kind, double value) {
    set(Expression::symbol(name, kind).text(), value);
  };
  set_statistic(Expression::Kind::sum, std::accumulate(counts.begin(), counts.end(), 0.0));
  if (counts.empty()) return;
  set_statistic(Expression::Kind::min, std::ranges::min(counts));
  set_statistic(Expression::Kind::max, std::ranges::max(counts));
}

bool Constraint::is_broken(const Facts& facts) const {
  std::vector<std::pair<std::string, const std::vector<double>*>> known;
  size_t length = SIZE_MAX;
  for (const std::string& name : lists) {
    const std::vector<double>* list = facts.lists.find(name);
    if (list == nullptr) continue;
    known.emplace_back(element_of(name), list);
    length = std::min(length, list->size());
  }
  if (known.empty()) return is_broken_by_values(facts);
  Facts at_one_index{static_cast<const Named<Value>&>(facts)};
  for (size_t i = 0; i < length; ++i) {
    for (const auto& [element, list] : known) at_one_index.set(element, (*list)[i]);
    if (is_broken_by_values(at_one_index)) return true;
  }
  return false;
}

std::vector<int64_t> turning_points(const Expression& test, int64_t now,
                                    const std::function<const Facts&(int64_t)>& facts_at) {
  using Kind = Expression::Kind;
  std::vector<int64_t> points;
  for (const Expression& part : test.operands()) {
    for (const int64_t point : turning_points(part, now, facts_at)) add_once(points, point);
  }
  if (test.kind() < Kind::less || test.kind() > Kind::in) return points;
  const Expression& left = test.operands()[0];
  const Expression& other = test.operands()[1];
  for (const Expression& right : test.kind() == Kind::in ? other.operands() : std::vector{other}) {
    if (left.kind() != Kind::remainder) {
      if (const auto point = crossing(left, right, facts_at)) add_once(points, *point);
      continue;
    }
    const int64_t divisor = left.operands()[1].whole_number(facts_at(now)).value_or(0);
    if (divisor < 1) continue;
    const int64_t near = now / divisor * divisor + right.whole_number(facts_at(now)).value_or(0);
    for (const int64_t point : {near, near + divisor}) add_once(points, point);
  }
  return points;
}

}  // namespace opsieve
