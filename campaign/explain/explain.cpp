#include "campaign/explain/explain.h"

#include <algorithm>
#include <optional>
#include <span>

#include "campaign/explain/size_conditions.h"
#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

using Test = Condition::Test;

// Round sizes, which escape the bugs of tails and of odd counts.
constexpr int64_t kRoundSize = 64;
constexpr int64_t kMostElementsToWalk = 1 << 15;

class Explainer {
 public:
  Explainer(const Case& minimal, const Schema& schema, const FailurePredicate& shows_bug,
            bool values_matter, const Budget& budget)
      : minimal_(minimal),
        start_(minimal),
        schema_(schema),
        features_(features_of(minimal, schema)),
        data_(data_tensors(minimal, schema)),
        shows_bug_(shows_bug),
        budget_(budget) {
    // A rounding error in a few elements shows with only some values. How many tries it takes here
    // says how many a variation needs before it can be said to pass.
    const int64_t elements = input_elements(shapes_of(minimal, INT64_MAX));
    const uint32_t most = values_matter ? kSamplesToExplain.for_size(elements) : 0;
    uint32_t tries = 0;
    uint32_t failures = 0;
    for (; tries < most && failures < 8; ++tries) {
      Case ordinary = with_ordinary_values(minimal, data_, tries);
      if (probe(ordinary) == ProbeStatus::fails && failures++ == 0) start_ = std::move(ordinary);
    }
    needs_its_values_ = values_matter && failures == 0;
    tries_ = failures == 0 ? 0 : failures == tries ? 2 : std::min(12 * tries / failures, 2 * most);
  }

  Conditions conditions() {
    std::vector<Feature> choices = choice_features(minimal_, schema_);
    std::stable_partition(choices.begin(), choices.end(),
                          [](const Feature& each) { return each.kind == Feature::Kind::layout; });
    for (const Feature& feature : choices) explain_choice(feature);
    add_size_conditions(
        minimal_, schema_, [this](const Case& c) { return probe_thoroughly(c); }, budget_,
        conditions_);
    for (const auto& [feature, value] : features_) {
      if (feature.is_count(Statistic::min) && value == Value(int64_t{0}) &&
          features_.at(Feature::count(Statistic::max, feature.name)) != value) {
        add_if_needed({feature, Test::at_most, {value}});
      }
    }
    explain_rank();
    for (const std::string& tensor : data_) {
      if (needs_its_values_ && !fails_with_ordinary(minimal_, {tensor}, 8)) explain_values(tensor);
    }
    return conditions_;
  }

  // A case with two causes fails whichever one is undone, so neither looks like a condition. This
  // changes the things that seemed not to matter one after another, and keeps each change. If one
  // then matters after all, the case before it has a single cause.
  std::optional<Case> with_one_cause() const {
    // First each choice alone, since a change that is kept may bring in another bug.
    Case grown = with_products_spread(start_);
    if (!walk_sizes(grown, kRoundSize / 16)) return grown;
    for (const Feature& feature : choice_features(grown, schema_)) {
      Case walker = grown;
      if (!step(walker, feature, other_choices(grown, schema_, feature))) return grown;
    }
    for (const bool takes_last : {false, true}) {
      Case walker = start_;
      if (!walk_choices(walker, takes_last)) return walker;
      if (!walk_sizes(walker, takes_last ? kRoundSize : kRoundSize / 16)) return walker;
      // Some choices, such as the order of axes, make no difference while the sizes are 1.
      if (!walk_choices(walker, !takes_last)) return walker;
    }
    return std::nullopt;
  }

 private:
  ProbeStatus probe(const Case& c) const {
    return budget_.is_spent() ? ProbeStatus::inconclusive : shows_bug_(c);
  }

  bool fails_with_ordinary(const Case& c, const std::vector<std::string>& tensors,
                           uint32_t tries) const {
    for (uint32_t seed = 0; seed < tries; ++seed) {
      if (probe(with_ordinary_values(c, tensors, seed)) == ProbeStatus::fails) return true;
    }
    return false;
  }

  // Whether the tensor's elements lie otherwise than a dense one's. With axes of 1, they may not.
  static bool is_strided(const Case& c, const std::string& tensor) {
    if (!c.tensors.contains(tensor) || !is_within(c, kDefaultMaxBytes)) return false;
    const Shape shape = shapes_of(c, INT64_MAX).at(tensor);
    const Layout& layout = c.tensors.at(tensor).layout;
    return !lay_out(fill(Recipe(), DType::uint8, stored_shape(layout, shape)), layout, shape, 0)
                .is_dense();
  }

  ProbeStatus probe_thoroughly(const Case& c) const {
    // A variation that does away with a view that is needed says nothing new.
    const auto is_lost = [&](const std::string& tensor) { return !is_strided(c, tensor); };
    if (std::any_of(needed_views_.begin(), needed_views_.end(), is_lost))
      return ProbeStatus::inconclusive;
    const ProbeStatus status = probe(c);
    const bool fails_otherwise =
        status == ProbeStatus::passes && fails_with_ordinary(c, data_tensors(c, schema_), tries_);
    return fails_otherwise      ? ProbeStatus::fails
           : budget_.is_spent() ? ProbeStatus::inconclusive
                                : status;
  }

  // While one factor of a product is 1, a rule for the product is also one for the other factor.
  Case with_products_spread(Case c) const {
    for (const Condition& each : conditions_) {
      if (each.feature.kind != Feature::Kind::product || each.test != Test::at_least) continue;
      Case spread = c;
      for (const Feature& part : std::span(each.feature.operands).first(2)) {
        const int64_t size = size_in(c, schema_, part);
        if (part != kItemSize) spread = with_size(spread, part, size == 1 ? 2 : size / 2 + 1);
      }
      if (meets(spread, schema_, conditions_) && probe_thoroughly(spread) == ProbeStatus::fails)
        c = std::move(spread);
    }
    return c;
  }

  bool walk_sizes(Case& walker, int64_t unit) const {
    for (const Feature& feature : size_features(walker, schema_)) {
      const int64_t round = (size_in(walker, schema_, feature) / unit + 1) * unit;
      if (!step(walker, feature, {with_size(walker, feature, round)})) return false;
    }
    return true;
  }

  bool walk_choices(Case& walker, bool takes_last) const {
    for (const Feature& feature : choice_features(walker, schema_)) {
      std::vector<Case> others = other_choices(walker, schema_, feature);
      if (takes_last) std::reverse(others.begin(), others.end());
      if (!step(walker, feature, others)) return false;
    }
    return true;
  }

  Case with_failing_values(const Case& c) const {
    Case other = c;
    for (uint32_t seed = 0; seed < tries_ && probe(other) != ProbeStatus::fails; ++seed)
      other = with_ordinary_values(c, data_tensors(c, schema_), seed);
    return other;
  }

  // Moves on to the first of the others that tells anything. False if that one passes.
  bool step(Case& walker, const Feature& feature, const std::vector<Case>& others) const {
    const auto tests_it = [&](const Condition& each) { return each.feature.has_part(feature); };
    if (std::any_of(conditions_.begin(), conditions_.end(), tests_it)) return true;
    for (const Case& other : others) {
      if (!is_within(other, kMostElementsToWalk) || !meets(other, schema_, conditions_)) continue;
      const ProbeStatus status = probe_thoroughly(other);
      if (status == ProbeStatus::fails) walker = with_failing_values(other);
      if (is_one_of(status, {ProbeStatus::fails, ProbeStatus::passes}))
        return status == ProbeStatus::fails;
    }
    return true;
  }

  // Another option may need a larger size to have a meaning, as a rotation in quarters does.
  ProbeStatus probe_choice(const Case& other) const {
    ProbeStatus status = probe_thoroughly(other);
    for (const auto& [dim, size] : minimal_.dims) {
      if (status != ProbeStatus::inconclusive || size % 2 != 0 || size > kRoundSize) continue;
      status = probe_thoroughly(with_size(other, dim, 2 * size));
      if (status == ProbeStatus::passes &&
          probe_thoroughly(with_size(minimal_, dim, 2 * size)) != ProbeStatus::fails)
        status = ProbeStatus::inconclusive;
    }
    return status;
  }

  // An axis of 1 that cannot be left out.
  void explain_rank() {
    const auto rank_of = [&](const Case& c) { return size_in(c, schema_, "rank"); };
    const std::vector<std::string> idle = idle_axes(minimal_, schema_);
    if (idle.empty() ||
        probe_thoroughly(without_axes(minimal_, schema_, idle)) == ProbeStatus::fails)
      return;
    for (const std::string& dim : idle) {
      const Case lower = without_axes(minimal_, schema_, {dim});
      if (!is_within(lower, INT64_MAX) || rank_of(lower) == rank_of(minimal_) ||
          probe_thoroughly(lower) != ProbeStatus::passes)
        continue;
      return conditions_.push_back({"rank", Test::at_least, {rank_of(minimal_)}});
    }
  }

  void explain_choice(const Feature& feature) {
    const Value own = choices_of(minimal_, schema_).at(feature);
    std::vector<Value> failing = {own};
    std::vector<Value> passing;
    for (const Case& other : other_choices(minimal_, schema_, feature)) {
      const ProbeStatus status = probe_choice(other);
      if (status == ProbeStatus::inconclusive) continue;
      add_once(status == ProbeStatus::passes ? passing : failing,
               choices_of(other, schema_).at(feature));
    }
    std::erase_if(passing, [&](const Value& value) { return contains(failing, value); });
    const AttributeArgument* attribute = schema_.attribute(feature.text());
    using Type = AttributeArgument::Type;
    // Values that matter at one limit need not at another.
    if (needs_its_values_ && attribute != nullptr && attribute->type == Type::real &&
        !is_none(own)) {
      std::erase_if(passing, [](const Value& value) { return !is_none(value); });
    }
    if (passing.empty()) return;
    if (feature.kind == Feature::Kind::layout) return explain_layout(feature, passing);
    if (attribute != nullptr && attribute->type == Type::axis && failing.size() == 1 &&
        !is_none(own)) {
      const bool is_negative = number_of(own) < 0;
      conditions_.push_back(
          {feature, is_negative ? Test::at_most : Test::at_least, {int64_t{is_negative ? -1 : 0}}});
    } else if (attribute != nullptr && is_one_of(attribute->type, {Type::real, Type::axis}) &&
               !is_none(own)) {
      // These have more values than were tried, and those that pass are the exception.
      conditions_.push_back({feature, Test::none_of, passing});
    } else {
      // In a fixed order, so that one bug always reads the same.
      std::sort(failing.begin(), failing.end(), std::greater());
      conditions_.push_back({feature, Test::one_of, failing});
    }
  }

  void explain_layout(const Feature& feature, const std::vector<Value>& passing) {
    // Any kind of view may have an offset.
    if (features_.at(feature) == Value("offset")) {
      conditions_.push_back(
          {Feature(feature.name, Feature::Kind::offset), Test::at_least, {int64_t{1}}});
    } else {
      conditions_.push_back({feature, Test::none_of, passing});
      if (is_strided(minimal_, feature.name)) needed_views_.push_back(feature.name);
    }
  }

  void explain_values(const std::string& tensor) {
    for (const Condition& condition : conditions_on_values(tensor)) {
      if (add_if_needed(condition)) return;
    }
  }

  bool add_if_needed(const Condition& condition) {
    if (!meets(minimal_, schema_, {condition})) return false;
    const std::vector<Case> undone = undoings(minimal_, schema_, condition);
    if (undone.empty() || probe_thoroughly(undone.front()) != ProbeStatus::passes) return false;
    conditions_.push_back(condition);
    return true;
  }

  const Case& minimal_;
  // Where walks begin. Its values are ordinary if they can be, since other sizes lose a lone 1.
  Case start_;
  const Schema& schema_;
  Features features_;
  std::vector<std::string> data_;
  const FailurePredicate& shows_bug_;
  const Budget& budget_;
  std::vector<std::string> needed_views_;
  bool needs_its_values_ = false;
  uint32_t tries_ = 0;
  Conditions conditions_;
};

}  // namespace

Explanation explain(const Case& minimal, const Schema& schema, const FailurePredicate& shows_bug,
                    bool values_matter, const Budget& budget) {
  Explainer first(minimal, schema, shows_bug, values_matter, budget);
  Conditions conditions = first.conditions();
  const std::optional<Case> single = first.with_one_cause();
  if (!single || shows_bug(*single) != ProbeStatus::fails) return {std::move(conditions)};
  Conditions of_single = Explainer(*single, schema, shows_bug, values_matter, budget).conditions();
  if (budget.is_spent()) return {std::move(conditions)};
  return {std::move(of_single), single};
}

}  // namespace opsieve
