#include "adapters/install.h"
#include "campaign/clock.h"
#include "cli/commands.h"
#include "cli/intake.h"
#include "cli/results.h"
#include "cli/status.h"
#include "core/util/files.h"
#include "importing/importer.h"

namespace opsieve {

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

int import_command(const Arguments& arguments) {
  check_writable_folder(arguments.cases_out);
  check_reports_writable(arguments, FileKind::import_report);
  const Operators operators(arguments);
  const importing::ImportReport report = importing::import_cases(
      intake_for(arguments, operators), arguments.cases_out, arguments.skips_tensors);
  if (!arguments.json.empty()) write_json(arguments.json, report_json(report));
  print_text(arguments, describe(report));
  check_files(report.problems);
  if (interrupted) throw DeviceError("the import was interrupted");
  if (report.usable() == 0) throw DeviceError("nothing was imported");
  return kNothingFound;
}

}  // namespace opsieve
