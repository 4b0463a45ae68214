#include "campaign/explain.h"

#include <algorithm>
#include <map>
#include <optional>

#include "campaign/edits.h"
#include "campaign/variations.h"
#include "core/error.h"
#include "core/lists.h"
#include "properties/features.h"

namespace opsieve {
namespace {

using Test = Condition::Test;
// Whether each size that was tried fails.
using Sweep = std::map<int64_t, bool>;

std::vector<int64_t> sizes_around(int64_t size) {
  std::vector<int64_t> sizes = {size - 3, size + 3, size + 5,    size + 6,
                                2 * size, 3 * size, 4 * size + 1};
  for (int64_t step = 1; step <= std::max<int64_t>(size, 256); step *= 2) {
    sizes.insert(sizes.end(),
                 {size - step, size + step, (size / step + 1) * step, (size / step + 3) * step});
  }
  std::erase_if(sizes, [](int64_t other) { return other < 1; });
  return sizes;
}

bool explains(const Condition& condition, const Sweep& sweep, int64_t from = 0) {
  return std::all_of(sweep.lower_bound(from), sweep.end(), [&](const auto& entry) {
    return condition.holds(entry.first) == entry.second;
  });
}

std::optional<Condition> residue_in(const std::string& feature, const Sweep& sweep, int64_t from) {
  for (int64_t divisor = 2; divisor <= 1024; divisor *= 2) {
    for (const Test test : {Test::not_multiple_of, Test::multiple_of}) {
      const Condition condition{feature, test, {divisor}};
      if (explains(condition, sweep, from)) return condition;
    }
  }
  return std::nullopt;
}

class Explainer {
 public:
  Explainer(const Case& minimal, const Schema& schema,
            const std::function<Sight(const Case&)>& look, const Budget& budget)
      : minimal_(minimal),
        schema_(schema),
        features_(features_of(minimal, schema)),
        look_(look),
        budget_(budget),
        elements_(input_elements(shapes_of(minimal, INT64_MAX))) {}

  std::vector<Condition> run(bool values_matter) {
    const std::vector<std::string> data = data_tensors(minimal_, schema_);
    const bool needs_its_values = values_matter && !fails_with_ordinary(minimal_, data);
    tries_other_values_ = values_matter && !needs_its_values;
    for (const std::string& feature : choice_features(minimal_, schema_)) explain_choice(feature);
    for (const std::string& feature : size_features(minimal_, schema_)) explain_size(feature);
    for (const auto& [feature, value] : features_) {
      if (feature.starts_with("min(") && value == Value(int64_t{0}))
        add_if_needed({feature, Test::at_most, {value}});
    }
    for (const std::string& tensor : data) {
      if (needs_its_values && !fails_with_ordinary(minimal_, {tensor})) explain_values(tensor);
    }
    return conditions_;
  }

 private:
  Sight look(const Case& c) const { return budget_.is_spent() ? Sight::tells_nothing : look_(c); }

  // A rounding error in a few elements shows with only some values, so one pass proves little.
  bool fails_with_ordinary(const Case& c, const std::vector<std::string>& tensors) const {
    const uint32_t tries = elements_ <= 64 ? 48 : elements_ <= 4096 ? 8 : 1;
    for (uint32_t seed = 0; seed < tries; ++seed) {
      if (look(with_ordinary_values(c, tensors, seed)) == Sight::fails) return true;
    }
    return false;
  }

  Sight look_well(const Case& c) const {
    const Sight sight = look(c);
    const bool fails_otherwise = sight == Sight::passes && tries_other_values_ &&
                                 fails_with_ordinary(c, data_tensors(c, schema_));
    return fails_otherwise ? Sight::fails : sight;
  }

  void explain_choice(const std::string& feature) {
    const Value& own = features_.at(feature);
    std::vector<Value> failing = {own};
    std::vector<Value> passing;
    for (const Case& other : other_choices(minimal_, schema_, feature)) {
      const Sight sight = look_well(other);
      if (sight == Sight::tells_nothing) continue;
      add_once(sight == Sight::fails ? failing : passing, features_of(other, schema_).at(feature));
    }
    std::erase_if(passing, [&](const Value& value) { return contains(failing, value); });
    if (passing.empty()) return;
    const AttributeArgument* attribute = schema_.attribute(feature);
    using Type = AttributeArgument::Type;
    if (attribute != nullptr && attribute->type == Type::axis && failing.size() == 1 &&
        !is_none(own)) {
      const bool is_negative = number_of(own) < 0;
      conditions_.push_back(
          {feature, is_negative ? Test::at_most : Test::at_least, {int64_t{is_negative ? -1 : 0}}});
    } else if (feature.ends_with(".layout") ||
               (attribute != nullptr && is_one_of(attribute->type, {Type::real, Type::axis}) &&
                failing.size() > 1)) {
      // These have more values than were tried, and those that pass are the exception.
      conditions_.push_back({feature, Test::none_of, passing});
    } else {
      // In a fixed order, so that one bug always reads the same.
      std::sort(failing.begin(), failing.end(), std::greater());
      conditions_.push_back({feature, Test::one_of, failing});
    }
  }

  void try_size(const std::string& feature, int64_t size, Sweep& sweep) const {
    constexpr int64_t kAlwaysAffordable = 1 << 16;
    if (sweep.contains(size)) return;
    try {
      const Case other = with_size(minimal_, feature, size);
      if (input_elements(shapes_of(other)) > std::max(5 * elements_, kAlwaysAffordable)) return;
      const Sight sight = look_well(other);
      if (sight != Sight::tells_nothing) sweep[size] = sight == Sight::fails;
    } catch (const InputError&) {
      return;  // no case has this size
    }
  }

  void explain_size(const std::string& feature) {
    const int64_t own = std::get<int64_t>(features_.at(feature));
    Sweep sweep = {{own, true}};
    for (const int64_t size : sizes_around(own)) try_size(feature, size, sweep);
    const auto fails = [](const auto& entry) { return entry.second; };
    if (std::all_of(sweep.begin(), sweep.end(), fails)) return;
    const auto least = std::find_if(sweep.begin(), sweep.end(), fails);
    // One passing size is a threshold's evidence, not a residue's.
    const bool passes_above = !std::all_of(least, sweep.end(), fails);
    const std::optional<Condition> residue =
        passes_above ? residue_in(feature, sweep, least->first) : std::nullopt;
    if (residue) conditions_.push_back(*residue);
    for (auto below = std::make_reverse_iterator(least); below != sweep.rend(); ++below) {
      if (residue && !residue->holds(below->first)) continue;
      conditions_.push_back({feature, Test::at_least, {std::prev(least)->first + 1}});
      break;
    }
    if (!residue) explain_upper_end(feature, sweep);
  }

  void explain_upper_end(const std::string& feature, Sweep& sweep) {
    const auto last =
        std::find_if(sweep.rbegin(), sweep.rend(), [](const auto& entry) { return entry.second; });
    if (std::distance(sweep.rbegin(), last) < 2) return;
    int64_t failing = last->first;
    int64_t passing = last.base()->first;
    while (passing - failing > 1) {
      const int64_t middle = (failing + passing) / 2;
      try_size(feature, middle, sweep);
      if (!sweep.contains(middle)) break;
      (sweep.at(middle) ? failing : passing) = middle;
    }
    conditions_.push_back({feature, Test::at_most, {passing - 1}});
  }

  void explain_values(const std::string& tensor) {
    for (const std::string& kind : value_kinds()) {
      if (add_if_needed({tensor + ".values", Test::one_of, {kind}})) return;
    }
  }

  bool add_if_needed(const Condition& condition) {
    if (!meets(minimal_, schema_, {condition})) return false;
    const std::vector<Case> undone = undoings(minimal_, schema_, condition);
    if (undone.empty() || look_well(undone.front()) != Sight::passes) return false;
    conditions_.push_back(condition);
    return true;
  }

  const Case& minimal_;
  const Schema& schema_;
  Named<Value> features_;
  const std::function<Sight(const Case&)>& look_;
  const Budget& budget_;
  int64_t elements_;
  bool tries_other_values_ = false;
  std::vector<Condition> conditions_;
};

}  // namespace

std::vector<Condition> explain(const Case& minimal, const Schema& schema,
                               const std::function<Sight(const Case&)>& look, bool values_matter,
                               const Budget& budget) {
  return Explainer(minimal, schema, look, budget).run(values_matter);
}

}  // namespace opsieve
