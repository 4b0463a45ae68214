#include "campaign/record/tally.h"

#include <algorithm>
#include <cctype>

#include "campaign/record/length_labels.h"
#include "core/features.h"
#include "core/util/lists.h"
#include "properties/generate/sizes.h"

namespace opsieve {
namespace {

// A device may put anything in its messages.
constexpr size_t kMostReasons = 64;
// The classes above this are for model sizes, which a healthy card may have no room for.
constexpr int64_t kMostOrdinaryElements = int64_t{1} << 22;

template <class T>
T& entry(Named<T>& table, std::string_view name) {
  T* found = table.find(name);
  return found != nullptr ? *found : table.set(name, {});
}

int64_t& reason_count(Named<int64_t>& reasons, std::string_view reason) {
  const bool has_room = reasons.size() < kMostReasons || reasons.contains(reason);
  return entry(reasons, has_room ? reason : kOtherReasons);
}

int64_t count_in(const Coverage& coverage, std::string_view feature, std::string_view value) {
  const Named<int64_t>* counts = coverage.find(feature);
  const int64_t* count = counts != nullptr ? counts->find(value) : nullptr;
  return count != nullptr ? *count : 0;
}

int64_t least_above_zero(int64_t a, int64_t b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

// With # for each number, so that a refusal reads the same at every size. "bf16" stays as it is.
std::string without_numbers(std::string_view message) {
  std::string text;
  bool is_in_a_word = false;
  for (const unsigned char c : message) {
    is_in_a_word = std::isalpha(c) != 0 || c == '_' || (is_in_a_word && std::isdigit(c) != 0);
    if (is_in_a_word || std::isdigit(c) == 0) {
      text += static_cast<char>(c);
      continue;
    }
    if (text.ends_with("#, ")) text.resize(text.size() - 2);
    if (!text.ends_with('#')) text += '#';
  }
  return text;
}

bool is_vague(const Verdict& verdict) {
  return verdict.result == Verdict::Result::passed && verdict.sharpness.has_vague_output;
}

// The device owed an answer, and gave none. It may turn down what its target does not document.
bool is_lost(const Verdict& verdict) {
  const Validity validity = verdict.ruling.validity;
  if (verdict.result == Verdict::Result::exhausted) return validity != Validity::meaningless;
  return verdict.result == Verdict::Result::unsupported && !verdict.is_inexpressible &&
         validity == Validity::documented;
}

// An axis has too many values to list.
std::string label_of(const Value& value, const AttributeArgument* attribute) {
  const std::optional<double> number = number_of(value);
  if (attribute == nullptr || attribute->type != AttributeArgument::Type::axis || !number)
    return format_value(value);
  return std::string(*number < 0 ? kNegativeAxis : kNonNegativeAxis);
}

}  // namespace

CaseLabels labels_of(const Case& c, const Schema& schema) {
  const Named<Shape> shapes = shapes_of(c, INT64_MAX);
  CaseLabels labels;
  for (const auto& [name, shape] : shapes) {
    labels.elements = std::max(labels.elements, element_count(shape));
    labels.is_empty |= element_count(shape) == 0;
  }
  labels.values.set(kSizeFeature, std::string(size_class_of(shapes)));
  for (const auto& [feature, value] : choices_of(c, schema)) {
    const std::string name = feature.text();
    // An operator's own attribute of that name must not pass for a size class.
    if (name != kSizeFeature) labels.values.set(name, label_of(value, schema.attribute(name)));
  }
  return labels;
}

bool is_ordinary_size(std::string_view size_class) {
  return std::ranges::any_of(size_classes(), [&](const SizeClass& each) {
    return each.name == size_class && each.elements <= kMostOrdinaryElements;
  });
}

std::vector<std::string> in_order_of_size(const std::vector<std::string>& names) {
  std::vector<std::string> ordered;
  for (const SizeClass& each : size_classes()) {
    if (contains(names, each.name)) ordered.emplace_back(each.name);
  }
  return ordered;
}

void Tally::cover(const Case& c, const Schema& schema, const Verdict& verdict) {
  if (verdict.outputs.empty() && !is_lost(verdict)) return;
  const CaseLabels labels = labels_of(c, schema);
  const auto count_in_table = [&](Coverage& table) {
    for (const auto& [feature, value] : labels.values) ++entry(entry(table, feature), value);
  };
  if (is_lost(verdict)) {
    // Its dtype and its modes are not what the card had no room for.
    if (is_ordinary_size(labels.values.at(kSizeFeature))) count_in_table(lost_coverage);
    fewest_elements_lost = least_above_zero(fewest_elements_lost, labels.elements);
    return;
  }
  count_in_table(coverage);
  if (is_vague(verdict)) {
    count_in_table(vague_coverage);
  } else if (labels.is_empty) {
    ++empty;
    count_in_table(empty_coverage);
  } else {
    most_elements_tested = std::max(most_elements_tested, labels.elements);
    for (const auto& [feature, label] : length_labels(c, schema))
      ++entry(entry(coverage, feature), label);
  }
}

void Tally::cover_edge(const Case& c, const Schema& schema, const Verdict& verdict) {
  if (!is_vague(verdict)) cover(c, schema, verdict);
}

void Tally::add(const Verdict& verdict) {
  using Result = Verdict::Result;
  const std::string_view reason =
      std::string_view(verdict.message).substr(0, verdict.message.find('\n'));
  switch (verdict.result) {
    case Result::passed: ++passed; break;
    case Result::rejected: ++rejected; break;
    case Result::failed: ++failed; break;
    case Result::declined:
      ++declined;
      ++reason_count(declined_reasons, without_numbers(reason));
      break;
    case Result::unsupported:
    case Result::exhausted:
      ++(verdict.result == Result::unsupported ? unsupported : exhausted);
      ++reason_count(skip_reasons, reason);
      break;
    case Result::left_out:
      ++left_out;
      if (!reason.empty() && !verdict.ruling.is_out_of_scope)
        ++reason_count(left_out_reasons, reason);
      break;
  }
  if (is_lost(verdict)) {
    ++lost;
    ++reason_count(loss_reasons, reason);
  }
  sharpness.add(verdict.sharpness);
  if (is_vague(verdict)) ++vague;
  for (const std::string_view name : verdict.invariants) ++entry(invariants, name);
}

void Tally::add(const Tally& other) {
  for (const auto& [name, count] : kTallyCounts) this->*count += other.*count;
  for (const auto& [name, reasons] : kTallyReasons) {
    for (const auto& [reason, count] : other.*reasons)
      reason_count(this->*reasons, reason) += count;
  }
  for (const auto& [name, table] : kTallyTables) {
    for (const auto& [feature, counts] : other.*table) {
      for (const auto& [label, count] : counts) entry(entry(this->*table, feature), label) += count;
    }
  }
  sharpness.add(other.sharpness);
  for (const auto& [name, count] : other.invariants) entry(invariants, name) += count;
  most_elements_tested = std::max(most_elements_tested, other.most_elements_tested);
  fewest_elements_lost = least_above_zero(fewest_elements_lost, other.fewest_elements_lost);
  is_named |= other.is_named;
  for (const std::string& name : other.size_classes) add_once(size_classes, name);
  size_classes = in_order_of_size(size_classes);
}

int64_t Tally::tested(std::string_view feature, std::string_view value) const {
  return count_in(coverage, feature, value) - count_in(vague_coverage, feature, value) -
         count_in(empty_coverage, feature, value);
}

std::vector<std::string> Tally::sizes_not_reached() const {
  std::vector<std::string> names = size_classes;
  std::erase_if(names, [&](const std::string& name) { return tested(kSizeFeature, name) > 0; });
  return names;
}

std::vector<std::pair<std::string, int64_t>> most_first(const Named<int64_t>& counts) {
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &Named<int64_t>::Entry::second);
  return sorted;
}

std::string_view name_of(Replayed::Result result) {
  constexpr std::string_view kNames[] = {"ok", "known", "skipped", "failed"};
  return kNames[static_cast<size_t>(result)];
}

bool RunSummary::has_judged() const {
  return std::ranges::any_of(operators, [&](const auto& each) {
    return each.second.judged() > (parts.empty() ? 0 : each.second.rejected);
  });
}

int64_t RunSummary::judged() const {
  int64_t count = 0;
  for (const auto& [name, each] : operators) count += each.judged();
  return count;
}

int64_t RunSummary::new_findings() const {
  return std::ranges::count(findings, false, &Finding::is_known);
}

}  // namespace opsieve
