#include "adapters/install.h"
#include "campaign/clock.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "core/util/files.h"
#include "importing/importer.h"
#include "importing/judging.h"

namespace opsieve {
namespace {

// What `import` and `judge` are to read.
importing::Intake intake_for(const Arguments& arguments, const Operators& operators) {
  importing::Intake intake{
      .paths = arguments.paths,
      .catalog = operators.catalog(),
      .python = {arguments.python.empty() ? "python3" : arguments.python, package_folder()},
      .max_bytes = arguments.max_bytes};
  for (const auto& [op, signature] : operators.signatures_of(operators.named()))
    intake.conventions.add(op, signature.arguments);
  for (const std::string& rename : arguments.renames) {
    const size_t equals = rename.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw InputError("--as: {:?} is not FUNCTION=OP", rename);
    if (!intake.conventions.add_name(rename.substr(0, equals), rename.substr(equals + 1))) {
      throw InputError("--as: {:?} is not an operator, nor in an operator file that is named",
                       rename.substr(equals + 1));
    }
  }
  return intake;
}

}  // namespace

int import_command(const Arguments& arguments) {
  check_writable_folder(arguments.cases_out);
  check_reports_writable(arguments, FileKind::import_report);
  const Operators operators(arguments);
  const importing::ImportReport report = importing::import_cases(
      intake_for(arguments, operators), arguments.cases_out, arguments.skips_tensors);
  if (!arguments.json.empty()) write_json(arguments, report_json(report));
  print_text(arguments, describe(report));
  check_files(report.problems);
  if (interrupted) throw DeviceError("the import was interrupted");
  if (report.usable() == 0) throw DeviceError("nothing was imported");
  return kNothingFound;
}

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
