#include "properties/generate.h"

#include <algorithm>

#include "core/error.h"
#include "core/lists.h"
#include "properties/features.h"

namespace opsieve {
namespace {

constexpr int kMostAttempts = 500;

// Dimensions are the generator's to name, so a sample of cases says which there are.
std::vector<std::string> feature_names(const Subject& subject) {
  std::vector<std::string> names;
  const Scope tiny{.breaks_cases = false, .max_bytes = 1 << 20};
  for (int64_t index = 0; index < 500; ++index) {
    const Case sample = nth_case(subject, tiny, 0, index).value();
    for (const auto& [name, value] : features_of(sample, subject.schema())) add_once(names, name);
  }
  return names;
}

bool has_valid_case(const Subject& subject, Scope scope) {
  scope.breaks_cases = false;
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
  RandomDraw draw(seed, subject.name(), name_of(scope.chip), index);
  return draw_case(subject, scope, draw);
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
    if (!is_about_memory(condition) && !contains(names, condition.feature)) {
      throw InputError("{}: there is no {} to test; there are {}", condition.text(),
                       condition.feature, join(names, ", "));
    }
  }
}

Scope scope_for(const Subject& subject, Scope scope) {
  if (scope.where.empty()) return scope;
  const std::vector<std::string> names = feature_names(subject);
  std::erase_if(scope.where, [&](const Condition& condition) {
    return !is_about_memory(condition) && !contains(names, condition.feature);
  });
  if (!has_valid_case(subject, scope)) fail_impossible(subject, scope);
  return scope;
}

}  // namespace opsieve
