#include "campaign/triage/recurrence.h"

#include <algorithm>

#include "campaign/triage/finding.h"
#include "core/util/error.h"

namespace opsieve {
namespace {

// A rate is measured over this many failures, if they come within the calls.
constexpr int64_t kFailuresForARate = 12;
constexpr int64_t kMostCallsForARate = 20000;
// A failure is taken as certain if it comes this often in a row, or as often as there is time for.
constexpr int64_t kProbesToBeCertain = 12;
constexpr double kSecondsToBeCertain = 1;

// More than once, or a failure by chance would pass for one that these calls cause.
bool fails_each_time(const Probe& probe, const Case& c) {
  for (int tries = 0; tries < 4; ++tries) {
    if (!probe.run(c).fails()) return false;
  }
  return true;
}

std::vector<Relation> all_relations(const Case& c, const Schema& schema) {
  std::vector<Relation> relations = relations_for(c, schema);
  relations.insert(relations.begin(), {"the same call", [](const Case& same) { return same; }});
  return relations;
}

std::optional<Recurrence> after_a_relative(const Probe& probe, const Case& c,
                                           const Budget& budget) {
  for (const Relation& relation : all_relations(c, probe.judge().subject_of(c).schema())) {
    const Probe related = after(relation, probe);
    if (!budget.is_spent() && fails_each_time(related, c)) return {{related, relation.description}};
  }
  return std::nullopt;
}

std::optional<Recurrence> after_history(const Probe& probe, const Case& c, std::vector<Case> calls,
                                        const Budget& budget) {
  const auto suffices = [&](const std::vector<Case>& fewer) {
    return !budget.is_spent() && probe.in({fewer}).run(c).fails();
  };
  if (calls.empty() || !suffices(calls)) return std::nullopt;
  // Takes out halves, then quarters and so on, the oldest first.
  for (auto length = (std::ssize(calls) + 1) / 2; length > 0; length /= 2) {
    for (ptrdiff_t begin = 0; begin < std::ssize(calls) && calls.size() > 1;) {
      std::vector<Case> fewer = calls;
      const auto first = fewer.begin() + begin;
      fewer.erase(first, first + std::min(length, fewer.end() - first));
      if (suffices(fewer)) {
        calls = std::move(fewer);
      } else {
        begin += length;
      }
    }
  }
  const Probe after_calls = probe.in({calls});
  return fails_each_time(after_calls, c) ? std::optional(Recurrence{after_calls}) : std::nullopt;
}

}  // namespace

Probe after(const Relation& relation, Probe probe) {
  probe.circumstances = [of = relation.of](const Case& c) {
    const std::optional<Case> earlier = of(c);
    if (!earlier) throw InputError("the case has no such relative");
    return Circumstances{std::vector{*earlier}};
  };
  return probe;
}

std::optional<Relation> relation_in(const Circumstances& circumstances, const Case& c,
                                    const Schema& schema) {
  if (!circumstances.earlier_calls || circumstances.earlier_calls->size() != 1) return std::nullopt;
  const std::string earlier = file_name_of(circumstances.earlier_calls->front());
  for (const Relation& relation : all_relations(c, schema)) {
    const std::optional<Case> relative = relation.of(c);
    if (relative && shapes_if_valid(*relative) && file_name_of(*relative) == earlier)
      return relation;
  }
  return std::nullopt;
}

std::optional<Rate> measure_rate(const Probe& probe, const Case& c, const Budget& budget) {
  const Probe once = probe.in({});
  Rate rate{0, 0};
  while (rate.failures < kFailuresForARate && rate.calls < kMostCallsForARate &&
         !budget.is_spent()) {
    rate.failures += once.run(c).fails() ? 1 : 0;
    ++rate.calls;
  }
  return rate.failures > 0 ? std::optional(rate) : std::nullopt;
}

std::optional<Recurrence> find_recurrence(const Probe& probe, const Case& c,
                                          const std::vector<Case>& history, const Budget& budget) {
  const Probe fresh = probe.in({std::vector<Case>()});
  const Stopwatch watch;
  const bool fails_fresh = fresh.run(c).fails();
  // Such a hang has now had two waits in a row, each in a new worker.
  if (fails_fresh && probe.symptom().check == Check::timeout &&
      watch.seconds() > kSecondsToBeCertain) {
    return {{probe}};
  }
  Rate warm{0, 0};
  for (const Budget brief(kSecondsToBeCertain);
       warm.calls < kProbesToBeCertain && (warm.calls == 0 || !brief.is_spent()); ++warm.calls) {
    warm.failures += probe.run(c).fails() ? 1 : 0;
  }
  if (fails_fresh && warm.failures == warm.calls) return {{probe}};
  if (fails_fresh && warm.failures == 0 && fails_each_time(fresh, c)) return {{fresh}};

  const bool is_by_chance = warm.failures > 0 && warm.failures < warm.calls;
  if (!is_by_chance) {
    // Each search gets a part of the time, so that a long one does not starve the next.
    if (auto found = after_a_relative(probe, c, budget.part(0.25))) return found;
    if (auto found = after_history(probe, c, history, budget.part(0.5))) return found;
  }
  const std::optional<Rate> rate = measure_rate(probe, c, budget.part(0.5));
  if (!rate) return std::nullopt;
  return {{probe.in({.rate = rate})}};
}

}  // namespace opsieve
