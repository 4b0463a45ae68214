#include "properties/check/judge.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/check/call_features.h"

namespace opsieve {
namespace {

using Result = Verdict::Result;
using Status = Outcome::Status;

constexpr int64_t kFewestElementsToShare = int64_t{1} << 22;

// Elements that the operator leaves undefined may differ from call to call.
void copy_undefined(const Operator& op, const Call& call, const Target& target,
                    const Named<Tensor>& from, const Named<Tensor>& to) {
  const auto is_same = [&](const std::string& name) {
    return identical(from.at(name), to.at(name));
  };
  if (to.size() != from.size() || std::ranges::all_of(to.names(), is_same)) return;
  const auto copy = [&](const Expectation& each) {
    const Tensor& output = to.at(each.output);
    if (each.is_undefined) {
      std::memmove(output.address(each.index), from.at(each.output).address(each.index),
                   size_of(output.dtype));
    }
  };
  each_expectation(op, call, target, copy, &from);
}

// A message's first line without its numbers, so that one cause reads the same at any size.
std::string gist(std::string_view message) {
  std::string text;
  for (const char c : message.substr(0, std::min<size_t>(message.find('\n'), 200))) {
    const bool is_digit = std::isdigit(static_cast<unsigned char>(c)) != 0;
    if (is_digit && text.ends_with("#, ")) text.resize(text.size() - 2);
    if (!is_digit || !text.ends_with('#')) text += is_digit ? '#' : c;
  }
  return text;
}

Symptom symptom_of_crash(const Outcome& outcome) {
  const auto& [rule, place] = outcome.violation;
  return rule.empty() ? Symptom{Check::crash, "", {}, gist(outcome.message)}
                      : Symptom{Check::sanitizer, rule, {}, place};
}

std::optional<Failure> shape_failure(const std::string& name, const OutputSpec& spec,
                                     const Tensor* given) {
  if (given != nullptr && given->dtype == spec.dtype && given->shape == spec.shape)
    return std::nullopt;
  const std::string found =
      given == nullptr ? "missing" : fmt::format("{}{}", given->dtype, format_shape(given->shape));
  return Failure{
      {Check::value, name, DamageKind::shape},
      fmt::format("{} is {}, but must be {}{}", name, found, spec.dtype, format_shape(spec.shape))};
}

bool is_poison(const Tensor& tensor, int64_t index, uint8_t poison) {
  const std::byte* element = tensor.address(index);
  return std::all_of(element, element + size_of(tensor.dtype),
                     [&](std::byte byte) { return byte == std::byte{poison}; });
}

// A case for a call that an invariant made from `base`. What it left alone keeps its recipe.
Case case_of_call(const Call& call, const Case& base, const Call& base_call) {
  Case c{.op = call.op};
  for (const auto& [name, value] : call.attributes) {
    if (!is_none(value)) c.attributes.set(name, value);
  }
  for (const auto& [name, tensor] : call.inputs) {
    const Tensor* before = base_call.optional_input(name);
    const bool is_same = before != nullptr && before->storage == tensor.storage &&
                         before->shape == tensor.shape && before->strides == tensor.strides &&
                         before->offset == tensor.offset;
    TensorSpec spec =
        is_same ? base.tensors.at(name) : TensorSpec{tensor.dtype, {}, Recipe::of(tensor.dense())};
    spec.shape = constant_shape(tensor.shape);
    c.tensors.set(name, std::move(spec));
  }
  return c;
}

}  // namespace

bool CheckConfig::skips(Check check) const { return contains(skipped, check); }

Extras Extras::all(const Subject& subject) {
  Extras extras{.repeats = 1, .guard = Guard::both};
  for (const Invariant& invariant : subject.invariants) extras.invariants.push_back(&invariant);
  return extras;
}

Extras Extras::to_see(const Subject& subject, const Symptom& symptom) {
  Extras extras{.repeats = symptom.check == Check::nondeterministic ? 1 : 0,
                .guard = symptom.check == Check::crash ? Guard::both : Guard::band};
  for (const Invariant& invariant : subject.invariants) {
    if (symptom.check == Check::invariant && invariant.name == symptom.part) {
      extras.invariants.push_back(&invariant);
    }
  }
  return extras;
}

const Failure* Verdict::find(const Symptom& symptom) const {
  const auto found = std::ranges::find_if(
      failures, [&](const Failure& failure) { return failure.is_at(symptom); });
  return found != failures.end() ? &*found : nullptr;
}

Judge Judge::skipping(Check check) const {
  CheckConfig fewer = config_;
  fewer.skipped.push_back(check);
  return held_to(std::move(fewer));
}

Judge Judge::in_a_hurry() const {
  CheckConfig brief = config_;
  brief.screen = Screen::briefly;
  return held_to(std::move(brief));
}

void Judge::fail(Verdict& verdict, Failure failure) const {
  if (!config_.skips(failure.check)) verdict.failures.push_back(std::move(failure));
  verdict.result = verdict.failures.empty() ? Result::left_out : Result::failed;
}

const Condition* Judge::broken_condition(const Case& c) const {
  const Conditions* where = config_.where.find(c.op);
  if (where == nullptr || where->empty()) return nullptr;
  const CallFeatures features(subject_of(c), c);
  for (const Condition& condition : *where) {
    if (!features.allow(condition)) return &condition;
  }
  return nullptr;
}

std::optional<Call> Judge::within_conditions(Call derived, const Case& base,
                                             const Call& base_call) const {
  const Operator& op = subject_of(base).op;
  const Conditions* where = config_.where.find(base.op);
  if (where == nullptr || where->empty()) {
    derived.outputs = op.outputs(derived);
    return derived;
  }
  const Case c = case_of_call(derived, base, base_call);
  if (broken_condition(c) != nullptr) return std::nullopt;
  return make_call(op, c, INT64_MAX);
}

Judge::CallResult Judge::make_checked_call(const Operator& op, const Call& call,
                                           bool will_compare) const {
  CallResult called{{.ruling = rule_on(op, call, config_.target.chip)}};
  Verdict& verdict = called.verdict;
  const Ruling& ruling = verdict.ruling;
  if (ruling.is_out_of_scope) {
    verdict.result = Result::left_out;
    verdict.message = fmt::format("the operator file does not declare it: {}", ruling.reason);
    return called;
  }
  const bool is_invalid = ruling.validity == Validity::meaningless;
  if (is_invalid &&
      (config_.skips(Check::accepted_invalid) || (ruling.unchecked && !config_.tries_unchecked))) {
    verdict.result = Result::left_out;
    return called;
  }
  const bool caches = will_compare && !is_invalid && cores_.has_spare &&
                      !config_.skips(Check::value) && CachedIntervals::suits(op, call);
  const auto cache = [&] { called.cached = CachedIntervals::of(op, call, config_.target); };
  Outcome outcome = caches ? device_->run_during(call, cache) : device_->run(call);
  verdict.message = outcome.message;
  verdict.is_inexpressible = outcome.is_inexpressible;
  switch (outcome.status) {
    case Status::unsupported: verdict.result = Result::unsupported; return called;
    case Status::exhausted: verdict.result = Result::exhausted; return called;
    case Status::crashed:
      fail(verdict, {symptom_of_crash(outcome), outcome.message});
      return called;
    case Status::timed_out: fail(verdict, {{Check::timeout}, outcome.message}); return called;
    case Status::refused:
      verdict.result = is_invalid ? Result::rejected : Result::declined;
      if (ruling.validity == Validity::documented) {
        fail(verdict, {{Check::refused_valid, "", {}, gist(outcome.message)},
                       "refused: " + outcome.message});
      }
      return called;
    case Status::answered: break;
  }
  if (is_invalid) {
    fail(verdict, {{Check::accepted_invalid, std::string(ruling.reason)},
                   fmt::format("answered, although {}", ruling.reason)});
    return called;
  }
  for (const MemoryFault& fault : outcome.memory_faults) {
    const Check check =
        fault.kind == MemoryFault::Kind::overrun ? Check::overrun : Check::input_changed;
    if (!config_.skips(check))
      fail(verdict, {{check, fault.tensor}, fault.tensor + ": " + fault.detail});
  }
  for (const auto& [name, spec] : call.outputs) {
    const Tensor* returned = spec.in_place ? outcome.outputs.find(returned_name(name)) : nullptr;
    std::optional<Failure> failure = shape_failure(name, spec, outcome.outputs.find(name));
    if (!failure && returned != nullptr)
      failure = shape_failure(returned_name(name), spec, returned);
    if (failure) {
      fail(verdict, *failure);
      return {verdict};
    }
    called.answer.outputs.set(name, outcome.outputs.at(name).dense());
    if (returned != nullptr) called.returned.set(name, returned->dense());
  }
  verdict.outputs = call.outputs.names();
  return called;
}

Comparison Judge::compare(const Operator& op, const Call& call, const Named<Tensor>& outputs,
                          const std::optional<CachedIntervals>& cached) const {
  const Profile profile = profile_for(op, call, config_.target.profile);
  const auto formula = [&](Results& results) {
    op.formula(call, config_.target.chip, Arithmetic(profile), results);
  };
  if (!cached && cores_.for_a_large_case > 1 && !op.is_traced &&
      call.input_elements() >= kFewestElementsToShare) {
    std::optional<Comparison> shared =
        Comparison::in_parallel(outputs, profile.ties, cores_.for_a_large_case, formula);
    if (shared) return std::move(*shared);
  }
  Comparison comparison(outputs, profile.ties, config_.screen);
  cached ? cached->give_to(comparison) : formula(comparison);
  return comparison;
}

void Judge::check_values(const Operator& op, const Call& call, CallResult& called) const {
  const Verdict& verdict = called.verdict;
  // Before a kernel is blamed for a case, its file's own golden must take that case as declared.
  if (op.is_traced && verdict.has_failed() && verdict.outputs.empty() &&
      verdict.ruling.validity == Validity::documented) {
    Named<Tensor> zeros;
    for (const auto& [name, spec] : call.outputs)
      zeros.set(name, fill(Recipe(), spec.dtype, spec.shape));
    compare(op, call, zeros);
  }
  if (verdict.outputs.empty() || config_.skips(Check::value)) return;
  const Comparison comparison = compare(op, call, called.answer.outputs, called.cached);
  called.verdict.sharpness = comparison.sharpness();
  std::optional<Answer> second;
  for (Failure& failure : comparison.failures()) {
    const int64_t index = comparison.shown(failure.part);
    const bool may_be_unwritten =
        is_poison(called.answer.outputs.at(failure.part), index, call.poison);
    if (may_be_unwritten && !second) {
      // The inputs stay as they are: an element that copies their poison is wrong, but written.
      Call again = call;
      again.poison = kSecondPoison;
      second = make_checked_call(op, again).answer;
    }
    const Tensor* output = may_be_unwritten ? second->outputs.find(failure.part) : nullptr;
    if (output != nullptr && is_poison(*output, index, kSecondPoison)) {
      failure.check = Check::unwritten;
      failure.damage = DamageKind::none;
      failure.evidence += ": it keeps what was in memory";
    }
    fail(called.verdict, failure);
  }
  if (called.returned.empty()) return;
  Named<Tensor> outputs = called.answer.outputs;
  for (const auto& [name, returned] : called.returned) outputs.set(name, returned);
  for (Failure& failure : compare(op, call, outputs, called.cached).failures()) {
    if (!called.returned.contains(failure.part)) continue;
    failure.part = returned_name(failure.part);
    failure.evidence = returned_name(failure.evidence);
    fail(called.verdict, failure);
  }
}

// The same bits are right again, which spares the reference.
void Judge::check_repeat(const Operator& op, const Call& call, CallResult& called) const {
  CallResult second = make_checked_call(op, call);
  if (called.verdict.sharpness.undefined > 0)
    copy_undefined(op, call, config_.target, called.answer.outputs, second.answer.outputs);
  std::optional<Failure> difference;
  for (const auto& [name, again] : second.answer.outputs) {
    const Tensor& first = called.answer.outputs.at(name);
    if (difference || identical(first, again)) continue;
    int64_t i = 0;
    while (std::memcmp(first.address(i), again.address(i), size_of(first.dtype)) == 0) ++i;
    difference = {{Check::nondeterministic, name},
                  fmt::format("{}, then {} on the same call", Observed(name, first).describe(i),
                              format_number(again.dtype, again.at(i)))};
  }
  if (difference) check_values(op, call, second);
  for (const Failure& failure : second.verdict.failures) fail(called.verdict, failure);
  if (difference && !second.verdict.has_failed() && config_.target.is_deterministic() &&
      !config_.skips(Check::nondeterministic)) {
    fail(called.verdict, *difference);
  }
}

void Judge::check_invariant(const Invariant& invariant, const Case& c, const Call& call,
                            CallResult& called) const {
  const Operator& op = subject_of(c).op;
  Verdict& verdict = called.verdict;
  std::vector<std::pair<Call, CallResult>> reruns;
  const Profile profile = profile_for(op, call, config_.target.profile);
  Trial trial(call, called.answer, profile, [&](Call other) -> std::optional<Answer> {
    std::optional<Call> sent = within_conditions(std::move(other), c, call);
    if (!sent) return std::nullopt;
    CallResult result = make_checked_call(op, *sent);
    const CallResult& kept = reruns.emplace_back(std::move(*sent), std::move(result)).second;
    return kept.verdict.result == Result::passed ? std::optional(kept.answer) : std::nullopt;
  });
  invariant.check(trial);
  if (trial.applied()) verdict.invariants.push_back(invariant.name);

  // A further call that is wrong on its own makes a plainer finding than a pair that disagrees.
  for (auto& [other, result] : reruns) {
    if (!trial.breach().empty()) check_values(op, other, result);
    if (!result.verdict.has_failed()) continue;
    verdict = std::move(result.verdict);
    verdict.culprit = case_of_call(other, c, call);
    return;
  }
  if (!trial.breach().empty()) fail(verdict, {{Check::invariant, invariant.name}, trial.breach()});
}

Verdict Judge::judge(const Case& c, const Extras& extras) const {
  const Operator& op = subject_of(c).op;
  if (const Condition* broken = broken_condition(c)) {
    return {.result = Result::left_out, .message = "the run takes only " + broken->text()};
  }
  Call call = make_call(op, c, config_.max_bytes);
  const bool has_pages = device_->info().uses_host_memory;
  const auto call_and_compare = [&](bool at_guard_page) {
    call.at_guard_page = at_guard_page;
    CallResult result = make_checked_call(op, call, true);
    check_values(op, call, result);
    return result;
  };
  CallResult called = call_and_compare(has_pages && extras.guard != Extras::Guard::band);
  const auto still_passes = [&] { return called.verdict.result == Result::passed; };
  // What crashes at a guard page may only change a band or a value, which says more.
  const bool has_crashed = called.verdict.find({Check::crash}) != nullptr;
  if (call.at_guard_page &&
      (has_crashed || (extras.guard == Extras::Guard::both && still_passes()))) {
    CallResult in_bands = call_and_compare(false);
    if (!has_crashed || in_bands.verdict.has_failed()) called = std::move(in_bands);
  }
  if (!config_.skips(Check::invariant) &&
      call.input_elements() + output_elements(call) <= extras.most_elements_for_invariants) {
    for (const Invariant* invariant : extras.invariants) {
      if (still_passes()) check_invariant(*invariant, c, call, called);
    }
  }
  for (int64_t i = 0; i < extras.repeats && still_passes(); ++i) check_repeat(op, call, called);
  return std::move(called.verdict);
}

}  // namespace opsieve
