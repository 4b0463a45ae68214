#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/configured.h"
#include "cli/operators.h"
#include "cli/options.h"
#include "cli/results.h"
#include "core/util/error.h"

namespace opsieve {
namespace {

// CLI11 says only that a word was not expected, and may first miss another that it needs.
std::string explain(const CLI::ParseError& error, CLI::App& app,
                    const std::vector<std::string>& words) {
  const std::vector<std::string> commands = commands_of(app);
  const std::string& first = words.front();
  if (!contains(commands, first)) {
    return fmt::format(
        "{:?} is not a command{}; the commands are {}", first,
        did_you_mean(first, first.starts_with('-') ? std::vector<std::string>{"--help", "--version"}
                                                   : commands),
        join(commands, ", "));
  }
  CLI::App& command = *app.get_subcommand(first);
  std::vector<std::string> options = long_options_of(command);
  for (std::string& option : options) option.insert(0, "--");
  std::string cause = error.what();
  for (const std::string& word : command.remaining()) {
    if (!word.starts_with('-') || word == "--") continue;
    const std::string name = word.substr(0, word.find('='));
    cause = fmt::format("{} has no option {}{}", first, name, did_you_mean(name, options));
    break;
  }
  return fmt::format("{}\nsee: opsieve {} --help", cause, first);
}

void set_operator_files_apart(Arguments& a) {
  if (a.paths.empty()) return;
  for (const std::string path : a.paths) {
    if (is_operator_file(path)) a.operators.push_back(path);
  }
  std::erase_if(a.paths, [](const auto& path) { return is_operator_file(path.string()); });
  const bool takes_one = a.command == "minimize";
  if (a.paths.empty() || (takes_one && a.paths.size() > 1)) {
    throw InputError("{} takes {}, besides any operator files", a.command,
                     takes_one               ? "one case"
                     : a.command == "replay" ? "cases"
                                             : "files or folders");
  }
}

}  // namespace

std::variant<Arguments, int> parse_arguments(std::vector<std::string> words,
                                             decltype(&read_settings) find_settings) {
  Arguments a;
  if (const auto dashes = std::find(words.begin(), words.end(), "--");
      dashes != words.end() && words[0] == "fuzz") {
    a.fuzzer_flags.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  a.words = words;

  CLI::App app(
      "opsieve finds the inputs on which an NPU operator is wrong, and hands back the smallest.",
      "opsieve");
  app.set_version_flag("--version", "opsieve " OPSIEVE_VERSION);
  app.require_subcommand(0, 1);
  options::add_all_commands(app, a);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw InputError("{}", explain(error, app, words));
    return app.exit(error);
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadInput;
  }
  a.command = app.get_subcommands().front()->get_name();
  a.names_devices = !a.devices.empty();
  set_operator_files_apart(a);
  if (find_settings == nullptr || a.ignores_settings) return a;
  if (const std::optional<Settings> settings = find_settings(a.settings_file)) {
    if (a.settings_file.empty()) a.words.push_back("--config=" + settings->file.string());
    a.settings_file = settings->file;
    Configurer(app, a).apply(*settings);
  }
  return a;
}

}  // namespace opsieve
