#include "cli/commands.h"
#include "cli/intake.h"
#include "cli/session.h"
#include "cli/status.h"
#include "importing/judging.h"
#include "importing/report.h"

namespace opsieve {

int judge_command(const Arguments& arguments) {
  std::vector<importing::FileProblem> problems;
  const auto judge_all = [&](Session& session) {
    const importing::Intake intake = intake_for(arguments, session.operators());
    auto device = std::make_unique<importing::Recording>();
    importing::Recording& recording = *device;
    session.start_with(std::move(device));
    const importing::JudgingPlan plan{arguments.out, arguments.fail_fast,
                                      !arguments.target.empty() || !arguments.profile.empty(),
                                      [&](std::string_view text) { session.print(text); }};
    problems = judge_dumps(intake, plan, session.judges().front(), recording, session.summary());
  };
  // A bad file is always named, and decides the status unless there are findings.
  const int status = status_of([&] { return run_session(arguments, judge_all); });
  const int status_of_files = status_of([&] {
    check_files(problems);
    return kNothingFound;
  });
  return status == kFindings || status_of_files == kNothingFound ? status : status_of_files;
}

}  // namespace opsieve
