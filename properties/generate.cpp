#include "properties/generate.h"

#include <algorithm>

#include "core/error.h"
#include "core/lists.h"
#include "core/spelling.h"
#include "properties/features.h"
#include "properties/schedule.h"

namespace opsieve {
namespace {

constexpr int kMostAttempts = 500;
// For a device that compiles for each value of some features: this many cases in a row share them.
constexpr int64_t kBatchLength = 500;

// Dimensions are the generator's to name, so a sample of cases says which there are.
std::vector<std::string> feature_names(const Subject& subject) {
  std::vector<std::string> names;
  Scope scope{.breaks_cases = false, .max_bytes = 1 << 20};
  // An operator file may declare only large cases.
  if (!nth_case(subject, scope, 0, 0)) scope.max_bytes = kDefaultMaxBytes;
  for (int64_t index = 0; index < 500; ++index) {
    const std::optional<Case> sample = nth_case(subject, scope, 0, index);
    if (!sample) continue;
    for (const auto& [name, value] : features_of(*sample, subject.schema())) add_once(names, name);
  }
  return names;
}

// The first name in the condition that is no feature, or empty.
std::string unknown_part(const Condition& condition, const std::vector<std::string>& names) {
  if (is_about_memory(condition)) return "";
  for (const std::string& part : parts_of(condition.feature)) {
    if (!contains(names, part)) return part.empty() ? condition.feature : part;
  }
  return "";
}

// "Dc=D" compares two features. It is kept as "D-Dc=0", whichever way round it is written.
Condition as_difference(Condition condition, const std::vector<std::string>& names) {
  const std::string other = format_value(condition.values.front());
  if (condition.values.size() > 1 || !contains(names, other)) return condition;
  const auto [first, second] = std::minmax(condition.feature, other);
  return {first + "-" + second, condition.test, {int64_t{0}}};
}

bool has_valid_case(const Subject& subject, Scope scope) {
  scope.breaks_cases = false;
  scope.batched_by.clear();
  for (int64_t index = 0; index < 20; ++index) {
    const std::optional<Case> c = nth_case(subject, scope, 0, index);
    if (!c) return false;
    if (!subject.op.flaw(materialise(*c, subject.schema(), scope.max_bytes))) return true;
  }
  return false;
}

[[noreturn]] void fail_impossible(const Subject& subject, Scope scope) {
  // Drop each condition that the conflict does not need.
  for (size_t i = scope.where.size(); i-- > 0;) {
    Scope fewer = scope;
    fewer.where.erase(fewer.where.begin() + static_cast<ptrdiff_t>(i));
    if (!has_valid_case(subject, fewer)) scope = fewer;
  }
  std::vector<std::string> texts;
  texts.reserve(scope.where.size());
  for (const Condition& condition : scope.where) texts.push_back(condition.text());
  std::string cause =
      fmt::format("no case of at most {} bytes (--max-bytes) meets {}",
                  with_commas(scope.max_bytes), texts.size() == 1 ? "it" : "them all");
  scope.breaks_cases = false;
  if (const std::optional<Case> c = nth_case(subject, scope, 0, 0)) {
    const auto flaw = subject.op.flaw(materialise(*c, subject.schema(), scope.max_bytes));
    if (flaw) cause = fmt::format("such a case has no meaning, as {}", flaw->rule);
  }
  throw InputError("{}: {}{}{}", subject.name(), join(texts, " and "), texts.empty() ? "" : ": ",
                   cause);
}

}  // namespace

std::optional<Case> draw_case(const Subject& subject, const Scope& scope, Draw& draw) {
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    try {
      Sketch sketch(draw, subject.schema(), scope);
      subject.generate(sketch);
      Case c = std::move(sketch).finish();
      if (scope.where.empty()) return c;
      const Named<Value> features = features_of(c, subject.schema());
      if (std::all_of(scope.where.begin(), scope.where.end(),
                      [&](const Condition& condition) { return satisfies(features, condition); })) {
        return c;
      }
    } catch (const InputError&) {
      continue;  // too large, or an extent was broken to below zero
    }
  }
  return std::nullopt;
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
  const Named<Value> features = features_of(*leader, subject.schema());
  for (const std::string& name : scope.batched_by) {
    if (const Value* value = features.find(name)) {
      batch.where.push_back({name, Condition::Test::one_of, {*value}});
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

void check_features_exist(const std::vector<const Subject*>& subjects,
                          const std::vector<Condition>& where) {
  if (where.empty()) return;
  std::vector<std::string> names;
  for (const Subject* subject : subjects) {
    for (const std::string& name : feature_names(*subject)) add_once(names, name);
  }
  for (const Condition& condition : where) {
    if (const std::string part = unknown_part(condition, names); !part.empty()) {
      throw InputError("there is no {} to test{}; there are {}", part, did_you_mean(part, names),
                       join(names, ", "));
    }
  }
}

Scope scope_for(const Subject& subject, Scope scope) {
  if (scope.where.empty()) return scope;
  const std::vector<std::string> names = feature_names(subject);
  for (Condition& condition : scope.where) condition = as_difference(condition, names);
  std::erase_if(scope.where, [&](const Condition& condition) {
    return !unknown_part(condition, names).empty();
  });
  if (!has_valid_case(subject, scope)) fail_impossible(subject, scope);
  return scope;
}

}  // namespace opsieve
