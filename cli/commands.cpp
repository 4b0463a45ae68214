#include "cli/commands.h"

#include "campaign/clock.h"
#include "campaign/record/case_inputs.h"
#include "campaign/search/neighbours.h"
#include "campaign/search/replay.h"
#include "campaign/search/search.h"
#include "cli/session.h"
#include "core/util/lists.h"
#include "properties/generate/generate.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

// Reads the files before the device starts, so that a bad one is reported at once.
std::vector<CaseInput> start_with_inputs(Session& session) {
  const auto read = [&] {
    return read_case_inputs(session.arguments().paths, session.catalog(), session.scope());
  };
  std::vector<CaseInput> inputs = read();
  if (inputs.empty())
    throw InputError("{}: holds no case", session.arguments().paths.front().string());
  std::vector<std::string> operators;
  for (const CaseInput& input : inputs) add_once(operators, input.c.op);
  const Chip assumed = session.scope().chip;
  session.start(operators);
  // What a libFuzzer input stands for depends on the device's chip.
  return session.scope().chip == assumed ? inputs : read();
}

Replayed replayed_as(const CaseInput& input, const Verdict& verdict, const Finding* known) {
  using Result = Verdict::Result;
  constexpr auto ok = Replayed::Result::ok;
  constexpr auto skipped = Replayed::Result::skipped;
  const auto as = [&](Replayed::Result result, std::string_view why) {
    return Replayed{input.file, input.c.op, result, std::string(why.substr(0, why.find('\n')))};
  };
  switch (verdict.result) {
    case Result::passed: return as(ok, "");
    case Result::rejected:
      return as(ok, fmt::format("correctly refused, because {}", verdict.ruling.reason));
    case Result::failed: return as(Replayed::Result::known, known->file.string());
    case Result::declined:
      return as(skipped,
                fmt::format("refused, which is allowed because {}", verdict.ruling.reason));
    case Result::left_out:
      if (!verdict.message.empty()) return as(skipped, verdict.message);
      return as(skipped, verdict.ruling.unchecked
                             ? "this chip does not check such input; --unchecked sends it anyway"
                             : "its check is skipped");
    default: return as(skipped, verdict.message);
  }
}

// For a stored case that is no new finding.
void report_replayed(Session& session, const CaseInput& input, const Verdict& verdict,
                     const Finding* known) {
  session.print(
      describe(session.summary().replayed.emplace_back(replayed_as(input, verdict, known))));
}

void check(Session& session, bool has_own_limit) {
  const Arguments& arguments = session.arguments();
  SearchPlan plan{
      .seed = static_cast<uint64_t>(arguments.seed),
      .cases = arguments.cases,
      .seconds = arguments.seconds,
      .reaches_every_size = !has_own_limit,
      .names_operators = !arguments.operators.empty(),
      .shard = Shard::parse(arguments.shard),
      .fail_fast = arguments.fail_fast,
      .on_progress = [&](int64_t cases, double seconds) { session.show_progress(cases, seconds); },
      .on_checkpoint = [&] { session.checkpoint(); }};
  if (!arguments.around.empty()) {
    plan.around =
        read_seeds(arguments.around, session.named_operators(), session.catalog(), session.scope());
  }
  std::vector<std::string> names =
      plan.around.empty() ? session.named_operators() : plan.around.names();
  if (names.empty()) {
    for (const Subject& subject : session.catalog()) {
      if (subject.is_built_in) names.push_back(subject.name());
    }
    names = session.open_for_any_of(names);
  }
  for (const std::string& name : names) plan.subjects.push_back(&session.catalog().at(name));

  session.summary().seed = plan.seed;
  session.start(names);
  for (const Subject* subject : plan.subjects) plan.scopes.push_back(session.scope_of(*subject));
  session.keep_record(names, plan.shard);
  const bool is_finished = search(plan, session.judges(), session.triage(), session.summary());
  session.summary().parts.front().is_finished = is_finished;
}

// Each failure that is not an accepted finding's becomes a finding of its own.
void replay(Session& session) {
  std::vector<CaseInput> inputs = start_with_inputs(session);
  const Judge& judge = session.judges().front();
  RunSummary& summary = session.summary();
  const Stopwatch watch;
  for (CaseInput& input : inputs) {
    if (interrupted || (session.arguments().fail_fast && summary.new_findings() > 0)) break;
    const Verdict verdict = judge_stored(input, judge);
    if (interrupted && verdict.result == Verdict::Result::exhausted) break;
    count_stored(input, verdict, summary);
    const SortedFailures sorted = session.triage().sort(judge, input.c, verdict);
    if (sorted.unexplained.empty()) {
      report_replayed(session, input, verdict, sorted.owners.empty() ? nullptr : sorted.owners[0]);
    } else {
      summary.findings.push_back(
          finding_of(input, sorted.unexplained, judge, verdict.culprit.has_value()));
      session.print(describe(summary.findings.back(), session.catalog()));
    }
    summary.seconds = watch.seconds();
  }
}

void minimize(Session& session) {
  const std::vector<CaseInput> inputs = start_with_inputs(session);
  const Judge& judge = session.judges().front();
  for (CaseInput input : inputs) {
    const Stopwatch watch;
    const Verdict verdict = judge_stored(input, judge);
    count_stored(input, verdict, session.summary());
    session.summary().seconds += watch.seconds();
    std::vector<Case> history;
    if (input.finding) history = input.finding->circumstances.earlier_calls.value_or(history);
    const Finding* owner = session.triage().resolve(judge, input.c, verdict, history);
    if (owner != nullptr ? owner->is_known : !verdict.has_failed()) {
      report_replayed(session, input, verdict, owner);
    }
  }
}

}  // namespace

int check_command(Arguments arguments) {
  const bool has_own_limit = arguments.cases || arguments.seconds;
  if (!has_own_limit) arguments.seconds = kDefaultSearchSeconds;
  return run_session(arguments, [&](Session& session) { check(session, has_own_limit); });
}

int replay_command(const Arguments& arguments) { return run_session(arguments, replay); }

int minimize_command(const Arguments& arguments) { return run_session(arguments, minimize); }

}  // namespace opsieve
