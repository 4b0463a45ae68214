#include "campaign/explain/size_conditions.h"

#include <algorithm>

#include "campaign/explain/sweep.h"
#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

using Kind = Feature::Kind;
using Test = Condition::Test;

// A lower threshold than this is no sign of a product or of bytes.
constexpr int64_t kLeastForACompound = 8;

// A sweep of each dimension alone gives the first conditions. Then each richer rule that could be
// behind them is tested on the cases where the two disagree.
class SizeExplainer {
 public:
  SizeExplainer(const Case& minimal, const Schema& schema, const FailurePredicate& shows_bug,
                Conditions& conditions)
      : minimal_(minimal),
        schema_(schema),
        shows_bug_(shows_bug),
        conditions_(conditions),
        most_elements_(
            std::max(5 * input_elements(shapes_of(minimal, INT64_MAX)), kAlwaysAffordable)) {}

  void run(const Budget& budget) {
    const std::vector<Feature>& features = features_ = telling_features();
    // The size that the shrinker could lower least is the likeliest to matter.
    std::vector<Feature> by_size = features;
    std::stable_sort(by_size.begin(), by_size.end(),
                     [&](const auto& a, const auto& b) { return size(a) > size(b); });
    for (const Feature& feature : by_size) {
      const auto probe_size = [&](int64_t other) {
        return probe(with_size(minimal_, feature, other));
      };
      const Conditions found = sweep_size(feature, size(feature), probe_size);
      // Half a sweep would say that only the sizes tried can fail.
      if (budget.is_spent()) return;
      conditions_.insert(conditions_.end(), found.begin(), found.end());
    }
    for (const auto& [a, b] : schema_.twins) try_relation(a, b);
    for (const auto& [a, b] : schema_.implied_dims) try_relation(b.text(), a);
    for (const Feature& feature : features) {
      if (feature.is_count(Statistic::sum)) try_relation(features.front(), feature);
    }
    // "M > 4 and L <= 4" may be one case of M > L.
    for (const Condition& lower : Conditions(conditions_)) {
      for (const Condition& upper : Conditions(conditions_)) {
        if (lower.test == Test::at_least && is_one_of(upper.test, {Test::at_most, Test::one_of}) &&
            lower.feature != upper.feature) {
          try_relation(lower.feature, upper.feature);
        }
      }
    }
    for (const Feature& failing : by_size) {
      for (const Feature& other : features) {
        if (other != failing) try_joining(failing, other);
      }
      try_bytes(failing);
    }
  }

 private:
  int64_t size(const Feature& feature) const { return size_in(minimal_, schema_, feature); }

  ProbeStatus probe(const Case& c) const {
    return is_within(c, most_elements_) ? shows_bug_(c) : ProbeStatus::inconclusive;
  }

  // T1 and T2 themselves where the shrinker could not merge them into T.
  std::vector<Feature> telling_features() const {
    std::vector<Feature> features;
    for (const Feature& feature : size_features(minimal_, schema_)) {
      const bool is_whole = with_size(minimal_, feature, size(feature)).dims == minimal_.dims;
      if (is_whole) features.push_back(feature);
      for (const auto& [dim, extent] : minimal_.dims) {
        if (!is_whole && feature == stem_of(dim)) features.emplace_back(dim);
      }
    }
    return features;
  }

  static bool tests(const Condition& condition, const Feature& feature) {
    return condition.feature.has_part(feature);
  }

  Conditions without(const std::function<bool(const Condition&)>& goes) const {
    Conditions rest = conditions_;
    std::erase_if(rest, goes);
    return rest;
  }

  // Takes the new conditions if they are right on every case, and the old ones wrong on some.
  bool adopt(const Conditions& next, const std::vector<Case>& cases) {
    bool is_better = false;
    if (!meets(minimal_, schema_, next)) return false;
    for (const Case& c : cases) {
      const ProbeStatus status = probe(c);
      if (!is_one_of(status, {ProbeStatus::fails, ProbeStatus::passes})) continue;
      const bool fails = status == ProbeStatus::fails;
      if (meets(c, schema_, next) != fails) return false;
      is_better |= meets(c, schema_, conditions_) != fails;
    }
    if (is_better) conditions_ = next;
    return is_better;
  }

  // Such as Nq != Nk, or D > Dc.
  void try_relation(const Feature& a, const Feature& b) {
    const auto tests_either = [&](const Condition& each) {
      return tests(each, a) || tests(each, b);
    };
    if (!contains(features_, a) || !contains(features_, b) || without(tests_either) == conditions_)
      return;
    const int64_t unit = std::max<int64_t>(std::min(size(a), size(b)), 1);
    std::vector<Case> cases;
    for (const auto& [x, y] :
         {std::pair{1, 1}, {2, 2}, {5, 5}, {2, 1}, {1, 2}, {4, 3}, {3, 4}, {6, 3}}) {
      cases.push_back(with_size(with_size(minimal_, a, x * unit), b, y * unit));
    }
    const Feature forward = Feature::compound(Kind::difference, {a, b});
    const Feature backward = Feature::compound(Kind::difference, {b, a});
    for (const Condition& relation : {Condition{forward, Test::at_least, {int64_t{1}}},
                                      Condition{backward, Test::at_least, {int64_t{1}}},
                                      Condition{forward, Test::none_of, {int64_t{0}}},
                                      Condition{forward, Test::one_of, {int64_t{0}}}}) {
      Conditions next = without(tests_either);
      next.push_back(relation);
      if (adopt(next, cases)) return;
    }
  }

  // The threshold or the residue of one size may be that of its product or sum with another.
  void try_joining(const Feature& failing, const Feature& other) {
    for (const Condition& own : Conditions(conditions_)) {
      if (!contains(conditions_, own) || !tests(own, failing) || tests(own, other) ||
          is_one_of(own.feature.kind, {Kind::total, Kind::difference}))
        continue;
      if (own.test == Test::at_least && own.number() >= kLeastForACompound) {
        if (!try_product(own, failing, other) && own.feature == failing) try_sum(own, other);
      } else if (own.test == Test::not_multiple_of && own.remainder() == 0 && own.number() > 2) {
        Conditions next = replaced(
            own, other,
            {Feature::compound(Kind::product, {own.feature, other}), own.test, own.values});
        const int64_t half =
            own.number() / 2 / std::max<int64_t>(size(own.feature) / size(failing), 1);
        adopt(next, {resized(failing, half, other, 2), resized(failing, half, other, 6),
                     resized(failing, half, other, 3)});
      }
    }
  }

  bool try_product(const Condition& own, const Feature& failing, const Feature& other) {
    const int64_t factor = std::max<int64_t>(size(other), 1);
    const Condition product{Feature::compound(Kind::product, {own.feature, other}),
                            own.test,
                            {(own.number() - 1) * factor + 1}};
    // Clear of the threshold on either side, in round sizes.
    const int64_t above = (size(failing) / 16 + 1) * 8;
    const int64_t below = (size(failing) - 1) / 16 * 4;
    Conditions next = replaced(own, other, product);
    // The other end of a window goes with it.
    const Feature joined = next.back().feature;
    std::erase_if(
        next, [&](const Condition& each) { return each.feature == other && !each.is_residue(); });
    for (Condition& each : next) {
      if (each.feature == own.feature && each.test == Test::at_most)
        each = {joined, each.test, {each.number() * factor}};
    }
    return adopt(next, {resized(failing, above, other, 2 * factor),
                        resized(failing, below, other, 2 * factor),
                        resized(failing, above / 2, other, 4 * factor)});
  }

  void try_sum(const Condition& own, const Feature& other) {
    const Condition sum{Feature::compound(Kind::total, {own.feature, other}),
                        own.test,
                        {own.number() + size(other)}};
    const int64_t moved = size(own.feature) / 2;
    adopt(replaced(own, other, sum),
          {resized(own.feature, size(own.feature) - moved, other, size(other) + moved),
           resized(own.feature, own.number() - 1 - moved, other, size(other) + moved)});
  }

  // The limits and residues of a size may be in bytes.
  void try_bytes(const Feature& failing) {
    const TensorArgument& first = schema_.tensors.front();
    const int64_t own_bytes = size(kItemSize);
    Conditions next = conditions_;
    std::vector<int64_t> marks;
    for (Condition& each : next) {
      if (!tests(each, failing) || tests(each, kItemSize) ||
          is_one_of(each.feature.kind, {Kind::total, Kind::difference}) ||
          !(each.is_limit() || each.is_residue()) || each.number() < kLeastForACompound) {
        continue;
      }
      const int64_t others =
          std::max<int64_t>(size(each.feature) / std::max<int64_t>(size(failing), 1), 1);
      const int64_t edge = each.number() - (each.test == Test::at_least ? 1 : 0);
      marks.push_back(edge / others);
      each.feature = Feature::compound(Kind::product, {each.feature, kItemSize});
      for (Value& value : each.values) value = std::get<int64_t>(value) * own_bytes;
      if (each.test == Test::at_least) each.values = {edge * own_bytes + 1};
    }
    std::vector<Case> cases;
    for (const DType dtype : first.dtypes) {
      if (size_of(dtype) == own_bytes) continue;
      const Case other = with_dtype(minimal_, schema_, first.dtype_name, dtype);
      for (const int64_t mark : marks) {
        const int64_t moved = mark * own_bytes / size_of(dtype);
        for (const int64_t at : {mark, moved, moved + 1, moved + 2, moved + 16})
          cases.push_back(with_size(other, failing, at));
      }
    }
    if (marks.empty()) return;
    Conditions for_any_dtype = next;
    std::erase_if(for_any_dtype,
                  [&](const Condition& each) { return each.feature == first.dtype_name; });
    if (!adopt(for_any_dtype, cases) && for_any_dtype != next) adopt(next, cases);
  }

  // With `joined` for `own`, and for the like condition of the other size.
  Conditions replaced(const Condition& own, const Feature& other, Condition joined) const {
    Conditions next = without([&](const Condition& each) {
      return each == own || (each.feature == other && each.test == own.test);
    });
    // In the case's own order, so that one bug always reads the same.
    std::vector<Feature> ordered = features_;
    ordered.emplace_back(kItemSize);
    std::erase_if(ordered, [&](const Feature& each) { return !joined.feature.has_part(each); });
    joined.feature = Feature::compound(joined.feature.kind, ordered);
    next.push_back(std::move(joined));
    return next;
  }

  Case resized(const Feature& a, int64_t size_of_a, const Feature& b, int64_t size_of_b) const {
    return with_size(with_size(minimal_, a, std::max<int64_t>(size_of_a, 1)), b, size_of_b);
  }

  const Case& minimal_;
  const Schema& schema_;
  const FailurePredicate& shows_bug_;
  Conditions& conditions_;
  int64_t most_elements_;
  std::vector<Feature> features_;
};

}  // namespace

void add_size_conditions(const Case& minimal, const Schema& schema,
                         const FailurePredicate& shows_bug, const Budget& budget,
                         Conditions& conditions) {
  SizeExplainer(minimal, schema, shows_bug, conditions).run(budget);
}

}  // namespace opsieve
