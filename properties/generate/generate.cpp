#include "properties/generate/generate.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/error.h"
#include "properties/check/call_features.h"

namespace opsieve {
namespace {

constexpr int kMostAttempts = 500;
constexpr int kAttemptsByChance = 30;
// For a device that compiles for each value of some features: this many cases in a row share them.
constexpr int64_t kBatchLength = 500;

}  // namespace

Attempts attempt_case(const Subject& subject, const Scope& scope, Draw& draw) {
  std::optional<Case> miss;
  Scope pinned;
  int too_large = 0;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    // Chance goes first, since it keeps each size class's own spread of sizes.
    const bool pins = miss && attempt >= kAttemptsByChance;
    try {
      if (pins) {
        pinned = scope;
        pinned.where = pins_for(scope.where, subject, *miss, draw) + scope.where;
      }
      CaseBuilder builder(draw, subject.op, pins ? pinned : scope);
      subject.generate(builder);
      Case c = std::move(builder).finish();
      if (scope.where.empty()) return {std::move(c)};
      const CallFeatures features(subject, c);
      if (std::ranges::all_of(
              scope.where, [&](const Condition& condition) { return features.meet(condition); })) {
        return {std::move(c)};
      }
      miss = std::move(c);
    } catch (const InputError& error) {
      // Otherwise a constraint was not met, or an extent was broken to below zero.
      too_large += std::string_view(error.what()).find("--max-bytes") != std::string_view::npos;
    }
  }
  return {.are_mostly_too_large = 2 * too_large > kMostAttempts};
}

std::optional<Case> draw_case(const Subject& subject, const Scope& scope, Draw& draw) {
  return attempt_case(subject, scope, draw).found;
}

std::optional<Case> nth_case(const Subject& subject, const Scope& scope, uint64_t seed,
                             int64_t index) {
  ScheduledDraw draw(seed, subject.name(), name_of(scope.chip), index);
  if (scope.batched_by.empty()) return draw_case(subject, scope, draw);
  Scope batch = scope;
  batch.breaks_cases = false;
  ScheduledDraw of_batch(~seed, subject.name(), name_of(scope.chip), index / kBatchLength);
  const std::optional<Case> leader = draw_case(subject, batch, of_batch);
  if (!leader) return std::nullopt;
  const Features features = features_of(*leader, subject.schema());
  for (const Feature& feature : scope.batched_by) {
    if (const Value* value = features.find(feature)) {
      batch.where.push_back({feature, Condition::Test::one_of, {*value}});
    }
  }
  batch.breaks_cases = scope.breaks_cases;
  std::optional<Case> c = draw_case(subject, batch, draw);
  return c ? c : leader;
}

std::optional<Case> case_from_bytes(const Subject& subject, Scope scope,
                                    std::span<const uint8_t> bytes) {
  scope.max_bytes = std::min<int64_t>(scope.max_bytes, 64 << 20);
  ByteDraw draw(bytes);
  return draw_case(subject, scope, draw);
}

}  // namespace opsieve
