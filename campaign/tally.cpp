#include "campaign/tally.h"

#include <algorithm>

#include "properties/features.h"

namespace opsieve {
namespace {

// A device may put anything in its messages.
constexpr size_t kMostExcuses = 16;

template <class T>
T& entry(Named<T>& table, std::string_view name) {
  T* found = table.find(name);
  return found != nullptr ? *found : table.set(name, {});
}

int64_t& excuse_count(Named<int64_t>& excuses, const std::string& excuse) {
  return entry(excuses,
               excuses.size() < kMostExcuses || excuses.contains(excuse) ? excuse : "other");
}

bool is_vague(const Verdict& verdict) {
  return 2 * verdict.sharpness.vague > verdict.sharpness.elements;
}

// An axis has too many values to list.
std::string label_of(const Value& value, const AttributeArgument* attribute) {
  const std::optional<double> number = number_of(value);
  if (attribute == nullptr || attribute->type != AttributeArgument::Type::axis || !number)
    return format_value(value);
  return *number < 0 ? "negative" : "non-negative";
}

}  // namespace

void Tally::cover(const Case& c, const Schema& schema, const Verdict& verdict) {
  if (verdict.outputs.empty()) return;
  const auto count = [&](std::string_view feature, std::string_view label) {
    ++entry(entry(coverage, feature), label);
    if (is_vague(verdict)) ++entry(entry(vague_coverage, feature), label);
  };
  count("size", size_class_of(shapes_of(c, INT64_MAX)));
  for (const auto& [feature, value] : choices_of(c, schema))
    count(feature, label_of(value, schema.attribute(feature)));
}

void Tally::add(const Verdict& verdict) {
  using Result = Verdict::Result;
  switch (verdict.result) {
    case Result::passed: ++passed; break;
    case Result::rejected: ++rejected; break;
    case Result::failed: ++failed; break;
    case Result::declined: ++declined; break;
    case Result::unsupported: ++unsupported; break;
    case Result::exhausted: ++exhausted; break;
    case Result::left_out: ++left_out; break;
  }
  if (verdict.result == Result::unsupported || verdict.result == Result::exhausted) {
    ++excuse_count(excuses, verdict.message.substr(0, verdict.message.find('\n')));
  }
  sharpness.add(verdict.sharpness);
  if (is_vague(verdict)) ++vague;
  for (const std::string_view name : verdict.invariants) ++entry(invariants, name);
}

void Tally::add(const Tally& other) {
  for (const auto count : {&Tally::passed, &Tally::rejected, &Tally::failed, &Tally::declined,
                           &Tally::unsupported, &Tally::exhausted, &Tally::left_out, &Tally::vague})
    this->*count += other.*count;
  sharpness.add(other.sharpness);
  for (const auto& [name, count] : other.invariants) entry(invariants, name) += count;
  for (const auto& [excuse, count] : other.excuses) excuse_count(excuses, excuse) += count;
  for (const auto table : {&Tally::coverage, &Tally::vague_coverage}) {
    for (const auto& [feature, counts] : other.*table) {
      for (const auto& [label, count] : counts) entry(entry(this->*table, feature), label) += count;
    }
  }
}

std::string_view name_of(Replayed::Result result) {
  constexpr std::string_view kNames[] = {"ok", "known", "skipped", "failed"};
  return kNames[static_cast<size_t>(result)];
}

bool RunSummary::has_judged() const {
  return std::any_of(operators.begin(), operators.end(), [&](const auto& each) {
    return each.second.judged() > (parts.empty() ? 0 : each.second.rejected);
  });
}

int64_t RunSummary::judged() const {
  int64_t count = 0;
  for (const auto& [name, each] : operators) count += each.judged();
  return count;
}

int64_t RunSummary::new_findings() const {
  return std::count_if(findings.begin(), findings.end(),
                       [](const Finding& finding) { return !finding.is_known; });
}

}  // namespace opsieve
