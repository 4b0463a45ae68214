// Lists of counts are drawn freely, and mostly stretched towards the limits that rules set them.
// Then each rule that they break is met by moving one list.

#include "properties/declared/counts.h"

#include <algorithm>
#include <map>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/generate/counts.h"

namespace opsieve::declared {
namespace {

constexpr int kMostRepairs = 20;
constexpr int64_t kFarthestStep = 32;
constexpr int64_t kBeyondAnyLimit = INT32_MAX;
// Limits up to this are within reach of the smallest cases too.
constexpr int64_t kAlwaysWithinReach = 1024;

bool sizes_a_tensor(const Schema& schema, const Outline& outline, const std::string& list) {
  const auto mentions_it = [&](const Pattern& pattern) {
    return std::ranges::any_of(pattern,
                               [&](const Extent& each) { return each.size.mentions(list); });
  };
  return std::any_of(outline.patterns.begin(), outline.patterns.end(),
                     [&](const auto& entry) { return mentions_it(*entry.second); }) ||
         std::ranges::any_of(schema.outputs, [&](const OutputArgument& output) {
           return std::ranges::any_of(output.shape, mentions_it, &Form::pattern);
         });
}

class CountsGenerator {
 public:
  CountsGenerator(const Schema& schema, const Outline& outline, Facts& facts, CaseBuilder& s)
      : schema_(schema), outline_(outline), facts_(facts), s_(s), draw_(s.draw()) {}

  Named<Recipe> run() {
    for (const auto& [name, pattern] : outline_.patterns) {
      if (schema_.tensor(name)->role == TensorArgument::Role::counts) draw_list(name, *pattern);
    }
    if (!recipes_.empty() && draw_.percent(85)) stretch_lists();
    for (int repairs = 0; !recipes_.empty(); ++repairs) {
      for (const std::string& name : recipes_.names()) {
        std::vector<double> counts = facts_.lists.at(name);
        if (!counts.empty() && meet_conditions(draw_, name, counts, s_.scope().where))
          replace(name, counts);
      }
      const Constraint* broken = first_broken(outline_.rules, facts_);
      if (broken == nullptr) break;
      const bool has_moved =
          repairs < kMostRepairs &&
          (broken->lists.empty() ? move_statistic(*broken) : move_elements(*broken));
      if (!has_moved) throw InputError("{}", broken->text);
    }
    return std::move(recipes_);
  }

 private:
  DType dtype_of(const std::string& name) const {
    return parse_dtype(format_value(facts_.at(name + ".dtype"))).value();
  }

  void draw_list(const std::string& name, const Pattern& pattern) {
    const TensorArgument& input = *schema_.tensor(name);
    const int64_t length =
        std::max<int64_t>(pattern.front().size.whole_number(facts_).value_or(0), 0);
    if (length > s_.scope().max_bytes / size_of(dtype_of(name)))
      throw InputError("{} alone takes more than --max-bytes", name);
    const int64_t total = input.limit ? input.limit->whole_number(facts_).value_or(0) : 0;
    const int64_t mean = s_.so_far().dims.contains(mean_of(name)) ? s_.take(mean_of(name))
                         : input.limit ? total / std::max<int64_t>(length, 1)
                                       : draw_.between(1, 8);
    const Recipe& recipe = recipes_.set(
        name, draw_counts(draw_, std::max<int64_t>(length, 1), std::max<int64_t>(mean, 1)));
    std::vector<double> counts = fill(recipe, dtype_of(name), {length}).values();
    facts_.add_counts(name, counts);
    if (counts.empty()) return;
    const int64_t drawn = statistic_of(Statistic::sum, counts);
    int64_t sum = drawn;
    if (input.limit && (drawn > 2 * total || 2 * drawn < total || draw_.one_in(4))) sum = total;
    if (!input.thresholds.empty() && draw_.one_in(4)) {
      const int64_t threshold = draw_.one_of(input.thresholds);
      if (threshold <= s_.budget()) sum = threshold + draw_.between(-1, 1);
    }
    if (sum == drawn) return;
    set_statistic(Statistic::sum, sum, counts);
    replace(name, counts);
  }

  void replace(const std::string& name, const std::vector<double>& counts) {
    recipes_.set(name, Recipe::of(Tensor::of(dtype_of(name), {std::ssize(counts)}, counts)));
    facts_.add_counts(name, counts);
  }

  struct Ceiling {
    int64_t most;
    // The sizes that its rule names, as the block's in lens <= MB * BS.
    std::vector<int64_t> units;
  };

  // The greatest value of `unknown` that the rules allow. Empty if they set no limit.
  std::optional<Ceiling> ceiling_of(const std::string& unknown, Facts facts) const {
    const auto facts_at = [&](int64_t value) -> const Facts& {
      facts.set(unknown, value);
      return facts;
    };
    std::optional<Ceiling> lowest;
    for (const Constraint* rule : outline_.rules) {
      const std::vector<std::string> names = rule->test.names();
      if (!contains(names, unknown) || !rule->is_broken_by_values(facts_at(kBeyondAnyLimit)) ||
          !rule->is_broken_by_values(facts_at(kBeyondAnyLimit + 1))) {
        continue;
      }
      Ceiling ceiling{0};
      for (const int64_t point : turning_points(rule->test, kBeyondAnyLimit, facts_at)) {
        for (const int64_t value : {point - 1, point}) {
          if (!rule->is_broken_by_values(facts_at(value)))
            ceiling.most = std::max(ceiling.most, value);
        }
      }
      for (const std::string& name : names) {
        const double size =
            name == unknown ? 0 : Expression::symbol(name).number(facts).value_or(0);
        if (size >= 1 && size < kBeyondAnyLimit)
          ceiling.units.push_back(static_cast<int64_t>(size));
      }
      if (ceiling.most > 0 && (!lowest || ceiling.most < lowest->most)) lowest = ceiling;
    }
    return lowest;
  }

  // A limit that is only a number says nothing of what the case has room for.
  bool is_within_reach(const std::string& name, const std::optional<Ceiling>& ceiling) const {
    if (!ceiling || (ceiling->units.empty() && sizes_a_tensor(schema_, outline_, name)))
      return false;
    return ceiling->most <= std::max(s_.budget(), kAlwaysWithinReach);
  }

  // The limit itself, the end of a block or a tile, or anything up to the limit.
  double draw_length(const Ceiling& ceiling) const {
    const int64_t any = draw_.between(1, ceiling.most);
    const int64_t unit = !ceiling.units.empty() && draw_.percent(70)
                             ? draw_.one_of(ceiling.units)
                             : int64_t{16} << draw_.between(0, 3);
    const int64_t edge = blocks_for(any, unit) * unit;
    const int64_t length =
        draw_.one_of<int64_t>({any, any, any, any, ceiling.most, ceiling.most, ceiling.most - 1,
                               edge, edge - 1, edge - unit + 1, edge - unit + 1, edge - unit});
    return static_cast<double>(std::clamp<int64_t>(length, 0, ceiling.most));
  }

  // False if no rule limits its elements. With `by_element`, other lists may be the limit.
  bool stretch(const std::string& name, bool by_element) {
    std::vector<double> counts = facts_.lists.at(name);
    Facts known = values_alone();
    std::optional<Ceiling> ceiling = ceiling_of(element_of(name), known);
    const auto of_max = ceiling_of(Feature::count(Statistic::max, name).text(), known);
    if (of_max && (!ceiling || of_max->most < ceiling->most)) ceiling = of_max;
    bool has_changed = false;
    // The rest of a long list keeps the counts that it has.
    for (size_t i = 0; i < std::min<size_t>(counts.size(), kAlwaysWithinReach); ++i) {
      if (by_element) {
        set_elements(counts.size(), i, known);
        ceiling = ceiling_of(element_of(name), known);
      }
      if (!is_within_reach(name, ceiling)) continue;
      counts[i] = draw_length(*ceiling);
      has_changed = true;
    }
    if (has_changed) replace(name, counts);
    return has_changed;
  }

  void stretch_lists() {
    std::vector<std::string> rest;
    for (const std::string& name : recipes_.names()) {
      if (schema_.tensor(name)->limit || facts_.lists.at(name).empty()) continue;
      if (!stretch(name, false)) rest.push_back(name);
    }
    for (const std::string& name : rest) {
      // Such a list has its share of the case's size already.
      if (sizes_a_tensor(schema_, outline_, name) && !draw_.one_in(4)) continue;
      if (schema_.are_lengths(name) && stretch(name, true)) continue;
      const auto ceiling = ceiling_of(Feature::count(Statistic::sum, name).text(), values_alone());
      if (!is_within_reach(name, ceiling)) continue;
      std::vector<double> counts = facts_.lists.at(name);
      set_statistic(Statistic::sum, static_cast<int64_t>(draw_length(*ceiling)), counts);
      replace(name, counts);
    }
  }

  // One element of each list that has this length.
  void set_elements(size_t length, size_t index, Facts& facts) const {
    for (const auto& [name, list] : facts_.lists) {
      if (list.size() == length) facts.set(element_of(name), list[index]);
    }
  }

  // Moving a list that sizes a tensor changes the case's size, and moving one that the run's
  // conditions name may break those.
  int64_t weight_for_moving(const std::string& name) const {
    if (s_.are_counts_limited(name)) return 1;
    return sizes_a_tensor(schema_, outline_, name) ? 4 : 16;
  }

  // A value for `unknown` that meets the rule, and if it can, every rule that `facts` can decide.
  std::optional<int64_t> solve(const Constraint& rule, const std::string& unknown,
                               Facts facts) const {
    const auto now = static_cast<int64_t>(number_of(facts.at(unknown)).value());
    const auto facts_at = [&](int64_t value) -> const Facts& {
      facts.set(unknown, value);
      return facts;
    };
    std::vector<int64_t> options;
    // Values at a limit find most bugs, but they must not all pile up there.
    const bool spreads = draw_.percent(60);
    for (const int64_t point : turning_points(rule.test, now, facts_at)) {
      if (spreads) options.push_back(now > point ? draw_.between(0, point) : point + now);
      options.insert(options.end(), {point, point - 1, point + 1});
    }
    for (int64_t step = 1; step <= kFarthestStep; ++step)
      options.insert(options.end(), {now - step, now + step});
    options.push_back(0);
    std::optional<int64_t> fallback;
    for (const int64_t option : options) {
      if (option < 0 || rule.is_broken_by_values(facts_at(option))) continue;
      const auto is_broken = [&](const Constraint* other) {
        return other->is_broken_by_values(facts);
      };
      if (std::none_of(outline_.rules.begin(), outline_.rules.end(), is_broken)) return option;
      if (!fallback) fallback = option;
    }
    return fallback;
  }

  Facts values_alone() const { return {static_cast<const Named<Value>&>(facts_)}; }

  // For a rule such as sum(groups) <= T. False if the rule names no statistic.
  bool move_statistic(const Constraint& rule) {
    std::vector<std::pair<std::string, Statistic>> named;
    std::vector<int64_t> weights;
    for (const auto& [name, counts] : facts_.lists) {
      for (const Statistic statistic : kStatistics) {
        const std::string symbol = Feature::count(statistic, name).text();
        if (counts.empty() || !contains(rule.test.names(), symbol)) continue;
        named.emplace_back(name, statistic);
        weights.push_back(weight_for_moving(name));
      }
    }
    if (named.empty()) return false;
    const auto& [name, statistic] = named[draw_.weighted(weights)];
    if (const auto value = solve(rule, Feature::count(statistic, name).text(), values_alone())) {
      std::vector<double> counts = facts_.lists.at(name);
      set_statistic(statistic, *value, counts);
      replace(name, counts);
    }
    return true;
  }

  // For a rule such as q <= kv. False if none of its lists is given.
  bool move_elements(const Constraint& rule) {
    std::vector<std::string> given = rule.lists;
    std::erase_if(given, [&](const std::string& name) { return !facts_.lists.contains(name); });
    if (given.empty()) return false;
    std::vector<int64_t> weights;
    weights.reserve(given.size());
    for (const std::string& name : given) weights.push_back(weight_for_moving(name));
    const std::string& moved = given[draw_.weighted(weights)];
    std::vector<double> counts = facts_.lists.at(moved);
    Facts at_one_index = values_alone();
    // A long list has few different rows of elements, and each is solved once.
    std::map<std::vector<double>, double> solved;
    std::vector<double> row;
    for (size_t i = 0; i < counts.size(); ++i) {
      row.clear();
      for (const auto& [name, list] : facts_.lists) row.push_back(i < list.size() ? list[i] : 0);
      const auto [entry, is_new] = solved.try_emplace(row, counts[i]);
      if (is_new) {
        set_elements(counts.size(), i, at_one_index);
        const auto value = rule.is_broken_by_values(at_one_index)
                               ? solve(rule, element_of(moved), at_one_index)
                               : std::nullopt;
        if (value) entry->second = static_cast<double>(*value);
      }
      counts[i] = entry->second;
    }
    replace(moved, counts);
    return true;
  }

  const Schema& schema_;
  const Outline& outline_;
  Facts& facts_;
  CaseBuilder& s_;
  Draw& draw_;
  Named<Recipe> recipes_;
};

}  // namespace

std::string mean_of(const std::string& list) { return "mean of " + list; }

std::vector<Dim> means_to_draw(const Schema& schema, const Outline& outline) {
  std::vector<Dim> means;
  for (const auto& [name, pattern] : outline.patterns) {
    if (!schema.tensor(name)->limit && sizes_a_tensor(schema, outline, name))
      means.push_back({mean_of(name)});
  }
  return means;
}

Named<Recipe> draw_all_counts(const Schema& schema, const Outline& outline, Facts& facts,
                              CaseBuilder& s) {
  return CountsGenerator(schema, outline, facts, s).run();
}

}  // namespace opsieve::declared
