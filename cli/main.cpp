#include "cli/commands.h"
#include "cli/session.h"

namespace opsieve {
namespace {

int run(std::vector<std::string> words) {
  const std::variant<Arguments, int> parsed = parse_arguments(std::move(words), read_settings);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  const auto& arguments = std::get<Arguments>(parsed);
  if (arguments.command == "ops") return ops_command(arguments);
  if (arguments.command == "new") return new_command(arguments);
  if (arguments.command == "fuzz") return fuzz_command(arguments);
  if (arguments.command == "doctor") return doctor_command(arguments);
  if (arguments.command == "export") return export_command(arguments);
  if (arguments.command == "merge") return merge_command(arguments);
  if (arguments.command == "report") return report_command(arguments);
  stop_on_signals();
  if (arguments.command == "import") return import_command(arguments);
  if (arguments.command == "judge") return judge_command(arguments);
  if (arguments.command == "replay") return replay_command(arguments);
  if (arguments.command == "minimize") return minimize_command(arguments);
  return check_command(arguments);
}

}  // namespace
}  // namespace opsieve

int main(int argc, char** argv) {
  return opsieve::status_of([&] { return opsieve::run({argv + 1, argv + argc}); });
}
