#include "fuzz/operator_run.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "campaign/record/case_inputs.h"
#include "campaign/search/neighbours.h"
#include "fuzz/feature_counters.h"
#include "properties/edit/name_dimensions.h"
#include "properties/edit/undo_condition.h"
#include "properties/generate/generate.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

// Sanitizers slow the largest cases to a few seconds.
constexpr double kDefaultHangSeconds = 120;

std::string_view text_of(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

OperatorRun::OperatorRun(const Arguments& arguments)
    : session_(arguments), subject_(session_.catalog().at(session_.named_operators().front())) {
  session_.summary().seed = arguments.seed;
  session_.start({subject_.name()});
  session_.summary().tally(subject_.name()).is_named = true;
  session_.keep_record({subject_.name()});
  scope_ = session_.scope_of(subject_);
  runner_.emplace(session_.judges().front());
  std::vector<Case> seeds;
  if (!arguments.around.empty())
    seeds = read_seeds(arguments.around, {subject_.name()}, session_.catalog(), scope_)
                .at(subject_.name());
  mutator_.emplace(subject_, scope_, std::move(seeds));
  watch_ = {};
  std::thread([this] { watch_for_hangs(); }).detach();
}

std::optional<Case> OperatorRun::case_of(std::span<const uint8_t> bytes) const {
  const std::string_view text = text_of(bytes);
  if (!text.empty() && text == mutant_.first) return mutant_.second;
  if (text.find("opsieve_case") == std::string_view::npos)
    return case_from_bytes(subject_, scope_, bytes);
  return case_in(text);
}

std::optional<Case> OperatorRun::case_in(std::string_view text) const {
  try {
    const Case c = read_case_text(text, "input", session_.catalog(), scope_.max_bytes).c;
    const bool is_wanted = c.op == subject_.name();
    return is_wanted ? std::optional(with_named_dims(c, subject_.schema())) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // as when libFuzzer has cut a long seed short
  }
}

std::string OperatorRun::mutate(std::span<const uint8_t> bytes, size_t most_bytes, uint32_t seed) {
  const std::optional<Case> next = mutator_->mutate(case_of(bytes), seed);
  if (!next) return "";
  std::string text = case_json(*next).text();
  if (text.size() > most_bytes) return "";
  // An edited case holds more than its file does, such as the period of its repeated counts. It is
  // judged as it reads, so that a kept input makes the same calls in the next run.
  std::optional<Case> as_read = case_in(text);
  if (!as_read) return "";
  mutant_ = {text, std::move(*as_read)};
  return text;
}

void OperatorRun::judge_input(std::span<const uint8_t> bytes) {
  if (interrupted) finish();
  const std::optional<Case> c = case_of(bytes);
  if (!c) return;
  Tally& tally = session_.summary().tally(subject_.name());
  const auto& fatal = session_.known_fatal();
  if (std::any_of(fatal.begin(), fatal.end(), [&](const Finding& known) {
        return meets(*c, subject_.schema(), known.conditions);
      })) {
    return tally.add({Verdict::Result::left_out});
  }

  const Judge& judge = session_.judges().front();
  running_ = c;
  running_since_ = watch_.seconds();
  // The same input gets the same checks, or its coverage would vary.
  const Verdict verdict = runner_->run(*c, stable_hash(text_of(bytes)));
  running_since_ = -1;
  count_features(*c, subject_.schema(), verdict);
  mutator_->steer(*c, take_comparisons());
  tally.add(verdict);
  tally.cover(*c, subject_.schema(), verdict);
  session_.summary().seconds = watch_.seconds();
  if (tally.judged() % 64 == 0) session_.show_progress(tally.judged(), watch_.seconds());
  if (verdict.has_failed()) {
    session_.triage().resolve(judge, *c, verdict, runner_->history(), session_.summary().seconds);
    if (session_.triage().new_findings() > 0) finish();
    take_comparisons();
  }
  running_.reset();
}

void OperatorRun::die(Check check, const std::string& cause) {
  if (!running_) return;
  RunSummary& summary = session_.summary();
  const Judge& judge = session_.judges().front();
  Finding finding =
      Finding::of({runner_->running().value_or(*running_), {{check, "", {}, cause}, cause}}, judge);
  finding.remarks = {"it took the fuzzer with it, so it is not shrunk: use `opsieve minimize`"};
  finding.found_after_seconds = watch_.seconds();
  running_.reset();
  save(finding, session_.arguments().out);
  session_.print("\n" + describe(finding, session_.catalog()));
  summary.tally(subject_.name()).add({Verdict::Result::failed});
  summary.findings.push_back(std::move(finding));
  finish();
}

void OperatorRun::watch_for_hangs() {
  const double limit = session_.arguments().timeout_seconds.value_or(kDefaultHangSeconds);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(250))) {
    const double since = running_since_;
    // A device in a worker has its own limits, and longer ones.
    if (since < 0 || watch_.seconds() - since < limit || !session_.lacks(Check::timeout)) continue;
    _exit(status_of([&] {
      die(Check::timeout, fmt::format("no answer in {:g} s", limit));
      return kNoVerdict;
    }));
  }
}

void OperatorRun::finish() {
  session_.summary().parts.front().is_finished = !interrupted;
  const int status = status_of([&] { return session_.finish(); });
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace opsieve
