#include "campaign/search/case_runner.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/error.h"
#include "properties/edit/related_calls.h"

namespace opsieve {
namespace {

using Result = Verdict::Result;

constexpr size_t kCasesRemembered = 256;
// Laws guard the reference, which is the same at every size, and they are many times slower.
constexpr int64_t kMostElementsForALaw = 1 << 18;
// A larger case gets further checks four times less often: its one call is already slow.
constexpr int64_t kMostElementsOfASmallCase = 1 << 14;

std::optional<Case> relative_of(const Case& c, const Schema& schema, uint64_t which) {
  // Most caches go wrong on other values in the same shapes, so those get a third of the turns.
  if (which % 3 == 0) return with_other_values(c, schema);
  const std::vector<Relation> relations = relations_for(c, schema);
  return relations[which / 3 % relations.size()].of(c);
}

}  // namespace

Verdict CaseRunner::run(const Case& c, uint64_t turn) {
  const Subject& subject = judge_.subject_of(c);
  // Case numbers go through sizes and choices in even steps, which these must not keep step with.
  RandomDraw draw(turn, "", "", 0);
  const int64_t elements = input_elements(shapes_of(c, INT64_MAX));
  const bool is_small = elements <= kMostElementsOfASmallCase;
  const auto has_turn = [&](int64_t one_in) { return draw.one_in(is_small ? one_in : 4 * one_in); };
  Extras extras{.guard = draw.percent(50) ? Extras::Guard::page : Extras::Guard::band};
  const bool needs_laws = judge_.config().skips(Check::value);
  if (!needs_laws) extras.most_elements_for_invariants = kMostElementsForALaw;
  if (!subject.invariants.empty() && (has_turn(4) || needs_laws))
    extras.invariants = {&subject.invariants[draw.below(subject.invariants.size())]};
  // A repeat needs no reference, so it is the cheapest way to meet a race in a large case.
  extras.repeats = draw.one_in(16) ? (is_small ? 1 : 4) : is_small && has_turn(128) ? 24 : 0;
  Verdict verdict = judge_and_remember(c, extras);
  if (verdict.result != Result::passed || !has_turn(10)) return verdict;
  Verdict later = judge_relative_and_case_again(c, draw.below(UINT64_MAX));
  return later.has_failed() ? later : verdict;
}

bool CaseRunner::needs_compiling(const Case& relative, const Case& c) const {
  const Schema& schema = judge_.subject_of(c).schema();
  return std::ranges::any_of(judge_.device().info().recompiled_for, [&](const std::string& text) {
    const Feature feature = Feature::parse(text);
    return value_of(features_of(relative, schema), feature) !=
           value_of(features_of(c, schema), feature);
  });
}

Verdict CaseRunner::judge_relative_and_case_again(const Case& c, uint64_t which) {
  const Schema& schema = judge_.subject_of(c).schema();
  std::optional<Case> relative = relative_of(c, schema, which);
  try {
    const Operator& op = judge_.subject_of(c).op;
    if (!relative || needs_compiling(*relative, c) ||
        op.flaw(materialise(*relative, schema, judge_.config().max_bytes)))
      return {};
  } catch (const InputError&) {
    return {};
  }
  relative_ = relative;
  Verdict verdict = judge_and_remember(*relative, {});
  relative_.reset();
  if (!verdict.has_failed()) return judge_and_remember(c, {});
  verdict.culprit = std::move(relative);
  return verdict;
}

Verdict CaseRunner::judge_and_remember(const Case& c, const Extras& extras) {
  try {
    Verdict verdict = judge_.judge(c, extras);
    if (recent_.size() > kCasesRemembered) recent_.pop_front();
    recent_.push_back(c);
    return verdict;
  } catch (const GoldenError&) {
    throw;
  } catch (const InputError& error) {
    // It is too large, for --max-bytes or for the golden's bounds.
    return {.result = Result::left_out, .message = error.what()};
  }
}

std::vector<Case> CaseRunner::history() const {
  return {recent_.begin(), recent_.end() - (recent_.empty() ? 0 : 1)};
}

}  // namespace opsieve
