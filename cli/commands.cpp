#include "cli/commands.h"

#include "campaign/case_inputs.h"
#include "campaign/clock.h"
#include "campaign/replay.h"
#include "campaign/report.h"
#include "campaign/search.h"
#include "cli/session.h"
#include "core/lists.h"
#include "properties/generate.h"

namespace opsieve {
namespace {

Shard parse_shard(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto number = [&](size_t i) {
    const Value value = parts.size() == 2 ? parse_value(parts[i]) : Value();
    return std::holds_alternative<int64_t>(value) ? std::get<int64_t>(value) : 0;
  };
  const Shard shard{number(0), number(1)};
  if (shard.index < 1 || shard.index > shard.count || shard.count > INT32_MAX) {
    throw InputError("--shard: {:?} is not I/N with I from 1 to N", text);
  }
  return shard;
}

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

std::string replay_line(const CaseInput& input, const Verdict& verdict, const Finding* known) {
  using Result = Verdict::Result;
  const auto line = [&](std::string_view word, std::string_view why) {
    return printable(fmt::format("{:<7} {}{}{}", word, input.file.string(), why.empty() ? "" : ": ",
                                 why.substr(0, why.find('\n')))) +
           "\n";
  };
  switch (verdict.result) {
    case Result::passed: return line("ok", "");
    case Result::rejected: return line("ok", fmt::format("refused, as {}", verdict.ruling.reason));
    case Result::failed: return line("known", known->file.string());
    case Result::declined:
      return line("skipped", fmt::format("refused, which it may be, as {}", verdict.ruling.reason));
    case Result::left_out:
      if (!verdict.message.empty()) return line("skipped", verdict.message);
      return line("skipped", verdict.ruling.unchecked
                                 ? "this chip is known not to check it (--unchecked)"
                                 : "its check is skipped");
    default: return line("skipped", verdict.message);
  }
}

}  // namespace

int check_command(Arguments arguments) {
  if (!arguments.cases && !arguments.seconds) arguments.seconds = kDefaultSearchSeconds;
  Session session(arguments);
  SearchPlan plan{
      .seed = static_cast<uint64_t>(arguments.seed),
      .cases = arguments.cases,
      .seconds = arguments.seconds,
      .shard = parse_shard(arguments.shard),
      .fail_fast = arguments.fail_fast,
      .on_progress = [&](int64_t cases, double seconds) { session.show_progress(cases, seconds); }};
  for (const std::string& name : session.named_operators())
    plan.subjects.push_back(&session.catalog().at(name));
  for (const Subject& subject : session.catalog()) {
    if (arguments.operators.empty() && !subject.schema().is_declared)
      plan.subjects.push_back(&subject);
  }
  std::vector<std::string> names;
  names.reserve(plan.subjects.size());
  for (const Subject* subject : plan.subjects) names.push_back(subject->name());

  session.summary().seed = plan.seed;
  session.start(names);
  for (const Subject* subject : plan.subjects) plan.scopes.push_back(session.scope_of(*subject));
  search(plan, session.judges(), session.triage(), session.summary());
  return session.finish();
}

int replay_command(const Arguments& arguments) {
  Session session(arguments);
  const std::vector<CaseInput> inputs = start_with_inputs(session);
  const auto print = [&](const CaseInput& input, const Verdict& verdict, const Finding* finding) {
    const bool is_new = finding != nullptr && !finding->is_known;
    session.print(is_new ? describe(*finding, session.catalog())
                         : replay_line(input, verdict, finding));
  };
  replay(inputs, session.judges().front(), session.triage(), arguments.fail_fast, print,
         session.summary());
  return session.finish();
}

int minimize_command(const Arguments& arguments) {
  Session session(arguments);
  const std::vector<CaseInput> inputs = start_with_inputs(session);
  const Judge& judge = session.judges().front();
  for (const CaseInput& input : inputs) {
    const Stopwatch watch;
    const Verdict verdict = judge_stored(input, judge);
    session.summary().tally(input.c.op).add(verdict);
    session.summary().seconds += watch.seconds();
    std::vector<Case> history;
    if (input.finding) history = input.finding->circumstances.earlier_calls.value_or(history);
    const Finding* owner = session.triage().resolve(judge, input.c, verdict, history);
    if (owner != nullptr ? owner->is_known : !verdict.has_failed()) {
      session.print(replay_line(input, verdict, owner));
    }
  }
  return session.finish();
}

}  // namespace opsieve
