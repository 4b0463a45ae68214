#include "campaign/triage.h"

#include <algorithm>

#include "campaign/naming.h"
#include "campaign/shrink.h"
#include "campaign/variations.h"
#include "core/lists.h"

namespace opsieve {
namespace {

bool is_same_check(const Failure& a, const Failure& b) {
  return a.check == b.check && a.part == b.part;
}

// Wrong numbers take many forms, which one bug may all show. Other damage names its cause.
bool has_many_forms(const Failure& failure) {
  return failure.check == Check::value && failure.damage != "shape";
}

bool depends_on_values(const Failure& failure) {
  return has_many_forms(failure) ||
         is_one_of(failure.check, {Check::invariant, Check::nondeterministic});
}

// A gross error must not shrink into a slight one, which may be another bug's.
bool is_as_bad(const Failure& seen, const Failure& wanted) {
  if (!has_many_forms(seen) || !has_many_forms(wanted)) return seen.damage == wanted.damage;
  return wanted.damage == kSlightDamage || seen.damage != kSlightDamage;
}

struct Look {
  Sight sight;
  Failure failure;
};

// Whether a case fails the same check on the same part.
Look look_for(const Failure& wanted, const Judge& judge, const Case& c) {
  try {
    Verdict verdict = judge.judge(c, Extras::to_see(judge.subject_of(c), wanted));
    if (verdict.failure && !verdict.culprit && is_same_check(*verdict.failure, wanted)) {
      return {Sight::fails, std::move(*verdict.failure)};
    }
    // A refusal says nothing of a wrong answer, but it is the cure for an accepted invalid case.
    const auto cure = wanted.check == Check::accepted_invalid ? Verdict::Result::rejected
                                                              : Verdict::Result::passed;
    const bool passes = verdict.result == cure && (wanted.check != Check::refused_valid ||
                                                   verdict.ruling.standing == Standing::documented);
    return {passes || (verdict.failure && wanted.check != Check::accepted_invalid &&
                       verdict.ruling.standing != Standing::meaningless)
                ? Sight::passes
                : Sight::tells_nothing};
  } catch (const InputError&) {
    return {Sight::tells_nothing};
  }
}

std::optional<std::string> looser_accuracy_remark(const Judge& judge, const Finding& finding) {
  if (!depends_on_values(finding.failure)) return std::nullopt;
  Standard looser = judge.standard();
  Accuracy& accuracy = looser.target.profile.accuracy;
  // Past 64 times the assumed error, a function is no longer an f32 one.
  for (int step = 0; step < 3; ++step) {
    accuracy = {accuracy.sigmoid * 4, accuracy.rsqrt * 4};
    if (look_for(finding.failure, judge.held_to(looser), finding.minimal).sight == Sight::passes) {
      return fmt::format(
          "the accuracy of sigmoid and rsqrt is assumed; this case passes with --profile {}",
          looser.target.profile.text());
    }
  }
  return std::nullopt;
}

void add_remarks(const Judge& judge, Finding& finding) {
  const Operator& op = judge.subject_of(finding.minimal).op;
  const Standard& standard = judge.standard();
  const Ruling ruling =
      rule_on(op, make_call(op, finding.minimal, standard.max_bytes), standard.target.chip);
  if (ruling.standing == Standing::undocumented) {
    finding.remarks.push_back(
        fmt::format("the device may refuse this case instead, as {}", ruling.reason));
  }
  if (const auto remark = looser_accuracy_remark(judge, finding))
    finding.remarks.push_back(*remark);
}

}  // namespace

std::vector<std::string> invariants_broken(const Judge& judge, const Finding& finding) {
  std::vector<std::string> names;
  if (!depends_on_values(finding.failure)) return names;
  Standard laws_alone = judge.standard();
  laws_alone.skipped.push_back(Check::value);
  for (const Invariant& invariant : judge.subject_of(finding.minimal).invariants) {
    const Verdict verdict = judge.held_to(laws_alone).judge(finding.minimal, {{&invariant}});
    if (verdict.failure && verdict.failure->check == Check::invariant &&
        invariant.name != finding.failure.part) {
      names.push_back(invariant.name);
    }
  }
  return names;
}

std::vector<Finding> Triage::accept(std::vector<Finding> known, const Judge& judge) {
  std::vector<Finding> fixed;
  for (Finding& finding : known) {
    if (judge.standard().skips(finding.failure.check)) continue;
    finding.is_known = true;
    const Sight sight = look_for(finding.failure, judge, finding.minimal).sight;
    if (sight == Sight::fails)
      findings_.push_back(std::move(finding));
    else if (sight == Sight::passes)
      fixed.push_back(std::move(finding));
  }
  return fixed;
}

// With `may_share`, a case that still fails once a condition is undone may owe that to a second
// finding.
bool Triage::has_cause(const Finding& finding, const Judge& judge, const Case& c,
                       const Failure& failure, bool may_share) const {
  const Schema& schema = judge.subject_of(c).schema();
  if (finding.minimal.op != c.op || !is_same_check(finding.failure, failure) || !finding.repeats ||
      !meets(c, schema, finding.conditions)) {
    return false;
  }
  bool has_undone_any = false;
  for (const Condition& condition : finding.conditions) {
    for (const Case& undone : undoings(c, schema, condition)) {
      const Look look = look_for(failure, judge, undone);
      if (look.sight == Sight::tells_nothing) continue;
      if (look.sight == Sight::fails &&
          !(may_share && owner_of(judge, undone, look.failure, &finding) != nullptr)) {
        return false;
      }
      has_undone_any = true;
      break;
    }
  }
  return has_undone_any || finding.conditions.empty();
}

const Finding* Triage::owner_of(const Judge& judge, const Case& c, const Failure& failure,
                                const Finding* other_than) const {
  for (const Finding& finding : findings_) {
    if (&finding == other_than) continue;
    // Among this run's findings, one gross form of a wrong number stands for the others. An
    // accepted finding excuses only the forms that it lists.
    const bool damage_fits =
        contains(finding.damages, failure.damage) ||
        (!finding.is_known && has_many_forms(failure) && has_many_forms(finding.failure) &&
         finding.damages != std::vector{std::string(kSlightDamage)});
    if (damage_fits && has_cause(finding, judge, c, failure, other_than == nullptr))
      return &finding;
  }
  return nullptr;
}

void Triage::add_damage(Finding& finding, const std::string& damage) const {
  ++finding.failing_cases;
  if (contains(finding.damages, damage)) return;
  finding.damages.push_back(damage);
  if (options_.out) save(finding, *options_.out);
}

const Finding* Triage::join(const Judge& judge, const Case& c, const Verdict& verdict) {
  const std::scoped_lock lock(mutex_);
  const Failure& failure = verdict.failure.value();
  const Case failing =
      verdict.culprit ? with_named_dims(*verdict.culprit, judge.subject_of(c).schema()) : c;
  const Finding* owner = owner_of(judge, failing, failure);
  for (Finding& finding : findings_) {
    if (&finding == owner) add_damage(finding, failure.damage);
  }
  return owner;
}

Finding Triage::investigate(const Judge& judge, const Case& c, const Failure& failure) const {
  const Schema& schema = judge.subject_of(c).schema();
  Finding finding{.minimal = c,
                  .failure = failure,
                  .device = judge.device().info(),
                  .target = judge.standard().target};
  finding.original_elements = finding.input_elements();
  finding.minimal.note.clear();
  finding.repeats = look_for(failure, judge, c).sight == Sight::fails;
  if (!finding.repeats) {
    finding.remarks.emplace_back(
        "it passed when run again, so it is not shrunk: it depends on chance or on earlier calls");
    return finding;
  }

  // A case that belongs to an earlier finding does not count, or this bug would shrink into that.
  const auto fails = [&](const Case& candidate) {
    const Look look = look_for(failure, judge, candidate);
    if (look.sight != Sight::fails || !is_as_bad(look.failure, failure) ||
        owner_of(judge, candidate, look.failure) != nullptr)
      return false;
    finding.failure = look.failure;
    return true;
  };
  const Budget for_shrinking(options_.seconds_per_finding);
  finding.minimal =
      shrink(finding.minimal, schema, fails, depends_on_values(failure), for_shrinking);
  if (for_shrinking.is_spent())
    finding.remarks.emplace_back("shrinking was cut short: `opsieve minimize` goes on from here");

  const auto sight = [&](const Case& variant) {
    const Look look = look_for(failure, judge, variant);
    if (look.sight != Sight::fails ||
        (is_as_bad(look.failure, failure) && !has_many_forms(failure)))
      return look.sight;
    if (!has_many_forms(failure)) return Sight::tells_nothing;
    return owner_of(judge, variant, look.failure) == nullptr ? Sight::fails : Sight::passes;
  };
  const Budget for_explaining(options_.seconds_per_finding);
  finding.conditions =
      explain(finding.minimal, schema, sight, depends_on_values(failure), for_explaining);
  if (for_explaining.is_spent())
    finding.remarks.emplace_back("explaining was cut short: it may have more conditions");
  finding.also_breaks = invariants_broken(judge, finding);
  add_remarks(judge, finding);
  return finding;
}

// Takes a would-be finding as one more form of an earlier one of this run, if it has that one's
// cause and needs nothing more than particular values.
bool Triage::absorb(const Judge& judge, const Finding& symptom) {
  for (Finding& finding : findings_) {
    if (finding.is_known || finding.minimal.op != symptom.minimal.op ||
        !is_same_check(finding.failure, symptom.failure))
      continue;
    const auto is_nothing_new = [&](const Condition& condition) {
      return condition.feature.ends_with(".values") ||
             std::any_of(
                 finding.conditions.begin(), finding.conditions.end(),
                 [&](const Condition& other) { return other.feature == condition.feature; });
    };
    const bool is_same =
        symptom.repeats ? has_many_forms(symptom.failure) && !finding.conditions.empty() &&
                              std::all_of(symptom.conditions.begin(), symptom.conditions.end(),
                                          is_nothing_new) &&
                              has_cause(finding, judge, symptom.minimal, symptom.failure, false)
                        : !finding.repeats;
    if (!is_same) continue;
    add_damage(finding, symptom.failure.damage);
    return true;
  }
  return false;
}

bool Triage::pursue(const Judge& judge, const Case& c, const Verdict& verdict,
                    std::optional<double> found_after) {
  const std::scoped_lock lock(mutex_);
  const Case failing =
      verdict.culprit ? with_named_dims(*verdict.culprit, judge.subject_of(c).schema()) : c;
  const auto is_new_here = [&](const Finding& finding) {
    return !finding.is_known && finding.minimal.op == c.op;
  };
  if (std::count_if(findings_.begin(), findings_.end(), is_new_here) >= kMostFindingsPerOperator) {
    ++not_pursued_;
    return false;
  }
  Finding finding = investigate(judge, failing, verdict.failure.value());
  if (absorb(judge, finding)) return false;
  finding.damages = {finding.failure.damage};
  finding.found_after_seconds = found_after;
  finding.failing_cases = 1;
  if (options_.out) save(finding, *options_.out);
  findings_.push_back(std::move(finding));
  if (options_.on_finding) options_.on_finding(findings_.back());
  return true;
}

}  // namespace opsieve
