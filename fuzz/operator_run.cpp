#include "fuzz/operator_run.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "campaign/report.h"
#include "campaign/search.h"
#include "campaign/variations.h"
#include "cli/status.h"
#include "properties/generate.h"

namespace opsieve {
namespace {

// Sanitizers slow the largest cases to a few seconds.
constexpr double kDefaultHangSeconds = 120;

}  // namespace

OperatorRun::OperatorRun(const Arguments& arguments)
    : session_(arguments), subject_(session_.catalog().at(arguments.operators.front())) {
  session_.summary().seed = arguments.seed;
  session_.start({subject_.name()});
  session_.summary().tally(subject_.name());
  scope_ = session_.scopes({&subject_}).front();
  watch_ = {};
  std::thread([this] { watch_for_hangs(); }).detach();
}

void OperatorRun::judge_input(std::span<const uint8_t> bytes) {
  if (interrupted) finish();
  const std::optional<Case> c = case_from_bytes(subject_, scope_, bytes);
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
  const uint64_t turn = stable_hash({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  const Verdict verdict = judge_drawn(judge, *c, static_cast<int64_t>(turn >> 8));
  running_since_ = -1;
  tally.add(verdict);
  session_.summary().seconds = watch_.seconds();
  if (tally.judged() % 64 == 0) session_.show_progress(tally.judged(), watch_.seconds());
  if (verdict.failure && session_.triage().join(judge, *c, verdict) == nullptr) {
    session_.triage().pursue(judge, *c, verdict, session_.summary().seconds);
    finish();
  }
  running_.reset();
}

void OperatorRun::die(Check check, const std::string& cause) {
  if (!running_) return;
  RunSummary& summary = session_.summary();
  Finding finding{
      .minimal = *running_,
      .failure = {check, "", cause, cause},
      .damages = {cause},
      .remarks = {"it took the fuzzer with it, so it is not shrunk: use `opsieve minimize`"},
      .device = summary.device,
      .target = summary.target,
      .found_after_seconds = watch_.seconds(),
      .failing_cases = 1};
  running_.reset();
  save(finding, session_.arguments().out);
  session_.print("\n" + describe(finding, subject_.schema()));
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
      return kNothingJudged;
    }));
  }
}

void OperatorRun::finish() {
  const int status = status_of([&] { return session_.finish(); });
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace opsieve
