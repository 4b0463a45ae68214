#include "reports/export/reproduction.h"

#include "core/util/lists.h"
#include "properties/check/intervals.h"
#include "reports/finding_text.h"

namespace opsieve {
namespace {

constexpr size_t kMostBytesOfSource = size_t{32} << 20;
constexpr int64_t kMostElementsInSource = int64_t{1} << 23;
// Two calls may agree by chance, though opsieve's two did not.
constexpr int64_t kFewestCallsToCompare = 20;

void set_allowed(AllowedValues& values, int64_t index, const Allowed& allowed) {
  double low = allowed.low + 0.0;
  double high = allowed.high + 0.0;
  const auto has = [&](Flags flag) { return (allowed.flags & flag) != 0; };
  if (has(kNeverFinite))
    low = high = has(kPlusInfinity) ? HUGE_VAL : has(kMinusInfinity) ? -HUGE_VAL : NAN;
  values.low[index] = low;
  values.high[index] = high;
  values.also[index] =
      (has(kNaN) ? AllowedValues::kAlsoNaN : 0) |
      (has(kPlusInfinity) && high != HUGE_VAL ? AllowedValues::kAlsoInfinity : 0) |
      (has(kMinusInfinity) && low != -HUGE_VAL ? AllowedValues::kAlsoMinusInfinity : 0);
}

[[noreturn]] void refuse_as_too_large() {
  throw InputError(
      "the case is too large for a source file: shrink it with `opsieve minimize`, or export it "
      "with --format npy");
}

}  // namespace

void Reproduction::make_steps(int64_t max_bytes) {
  const auto step_of = [&](const Case& c) {
    const Operator& op = catalog.at(c.op).op;
    Call call = make_call(op, c, max_bytes);
    const Ruling ruling = rule_on(op, call, target.chip);
    if (ruling.is_out_of_scope)
      throw InputError("the operator file does not declare this case: {}", ruling.reason);
    return Step{std::move(call), ruling.validity};
  };
  step = step_of(input.c);
  if (finding() == nullptr || !finding()->circumstances.earlier_calls) return;
  for (const Case& c : *finding()->circumstances.earlier_calls) earlier_steps.push_back(step_of(c));
}

int64_t Reproduction::repetitions() const {
  const int64_t fewest = fails(Check::nondeterministic) ? kFewestCallsToCompare : 1;
  if (finding() == nullptr || !finding()->circumstances.rate) return fewest;
  return std::max(fewest, finding()->circumstances.rate->calls_for(kFailuresToBeSure));
}

Named<AllowedValues> Reproduction::allowed() const {
  Named<AllowedValues> outputs;
  if (step.validity == Validity::meaningless) return outputs;
  for (const auto& [name, spec] : step.call.outputs) {
    const auto count = static_cast<size_t>(element_count(spec.shape));
    outputs.set(name, {std::vector<double>(count), std::vector<double>(count),
                       std::vector<uint8_t>(count)});
  }
  each_expectation(catalog.at(input.c.op).op, step.call, target, [&](const Expectation& each) {
    set_allowed(outputs.at(each.output), each.index, each.allowed);
  });
  return outputs;
}

std::vector<std::string> Reproduction::introduction() const {
  std::vector<std::string> lines;
  if (finding() == nullptr) {
    lines = describe_arguments(input.c, catalog.at(input.c.op).schema());
    if (!input.c.note.empty()) lines.push_back(input.c.note);
    lines.insert(lines.begin(), input.c.op);
  } else {
    FindingText finding_text = text_of(*finding(), catalog);
    finding_text.history.clear();
    finding_text.replay_command.clear();
    lines = finding_text.lines();
    lines.insert(lines.begin(), finding_text.title);
    if (!finding()->recurs) lines.emplace_back("it was seen once, and may not come again");
  }
  for (size_t i = 1; i < lines.size(); ++i) lines[i].insert(0, "  ");
  return lines;
}

void Reproduction::check_failure_is_visible() const {
  if (!fails(Check::invariant)) return;
  const std::vector<Measurement>& measured = finding()->measurements;
  if (!measured.empty() && measured.front().errors) return;
  throw InputError(
      "this finding breaks a law ({}) with outputs that may each be allowed, which a plain test "
      "cannot see: export it with --format markdown or npy",
      finding()->failure.part);
}

void check_export_size(const std::string& source) {
  if (source.size() > kMostBytesOfSource) refuse_as_too_large();
}

void check_export_size(const Call& call) {
  int64_t elements = 0;
  for (const auto& [name, tensor] : call.inputs)
    elements += tensor.storage_bytes / size_of(tensor.dtype);
  for (const auto& [name, spec] : call.outputs) elements += element_count(spec.shape);
  if (elements > kMostElementsInSource) refuse_as_too_large();
}

}  // namespace opsieve
