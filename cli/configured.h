#pragma once

// CLI11 is slow to compile, so this is a part of arguments.cpp, which alone includes it.

#include <CLI/CLI.hpp>

#include "cli/arguments.h"
#include "cli/operators.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {

inline std::vector<std::string> long_options_of(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options())
    names.insert(names.end(), option->get_lnames().begin(), option->get_lnames().end());
  return names;
}

inline std::vector<std::string> commands_of(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

// Gives a parsed command the settings of a project, where its own line is silent.
class Configurer {
 public:
  Configurer(CLI::App& app, Arguments& arguments)
      : app_(app), command_(*app.get_subcommands().front()), arguments_(arguments) {}

  // Throws InputError, naming the line.
  void apply(const Settings& settings) {
    for (const Setting& setting : settings.lines) check_known(setting);
    for (const std::string& table : {command_.get_name(), std::string()}) {
      // --cases and --time are one choice, of when to stop.
      const bool has_limit = arguments_.cases || arguments_.seconds;
      for (const Setting& setting : settings.lines) {
        if (setting.table != table || (table.empty() && !takes_from_the_top(setting.key))) continue;
        if (!(has_limit && is_one_of(setting.key, {"cases", "time"}))) take(setting);
      }
    }
  }

 private:
  void check_known(const Setting& setting) const {
    const std::vector<std::string> commands = commands_of(app_);
    if (!setting.table.empty() && !contains(commands, setting.table)) {
      throw InputError("{}: [{}] is not a command{}", setting.place, setting.table,
                       did_you_mean(setting.table, commands));
    }
    std::vector<std::string> keys =
        long_options_of(*app_.get_subcommand(setting.table.empty() ? "check" : setting.table));
    keys.emplace_back("operators");
    for (const char* other : {"help", "config", "no-config"}) std::erase(keys, other);
    if (!contains(keys, setting.key)) {
      throw InputError("{}: is not a setting{}; the settings are {}", setting.place,
                       did_you_mean(setting.key, keys), join(keys, ", "));
    }
  }

  // Elsewhere --out, --json and --device mean other things.
  bool takes_from_the_top(const std::string& key) const {
    if (command_.get_option_no_throw("--known") != nullptr || command_.get_name() == "judge")
      return true;
    return is_one_of(key, {"python", "max-bytes", "operators"}) ||
           (key == "device" && command_.get_name() == "doctor");
  }

  void take(const Setting& setting) {
    if (contains(taken_, setting.key)) return;
    taken_.push_back(setting.key);
    if (setting.key == "operators") return take_operators(setting.values);
    CLI::Option* option = command_.get_option_no_throw("--" + setting.key);
    if (option == nullptr || option->count() > 0 || setting.values.empty()) return;
    if (setting.is_truth != (option->get_items_expected_max() == 0))
      throw InputError("{}: must {}be true or false", setting.place,
                       setting.is_truth ? "not " : "");
    std::vector<std::string> values = setting.values;
    // Several are for `check` to spread its jobs over.
    if (setting.key == "device" && !is_one_of(command_.get_name(), {"check", "doctor"}))
      values.resize(1);
    try {
      option->add_result(values)->run_callback();
    } catch (const CLI::ParseError& error) {
      throw InputError("{}: {}", setting.place, error.what());
    }
    for (const std::string& value : values)
      arguments_.words.push_back(fmt::format("--{}={}", setting.key, value));
  }

  // They are what `check` checks, and commands that read cases need the files among them.
  void take_operators(const std::vector<std::string>& operators) {
    const std::string& name = command_.get_name();
    if (is_one_of(name, {"merge", "report"})) return;
    const bool has_its_own = !arguments_.operators.empty() || name == "ops";
    for (const std::string& word : operators) {
      if (has_its_own) {
        if (is_operator_file(word)) add_once(arguments_.project_files, file_of(word));
      } else if (is_one_of(name, {"check", "doctor"}) || is_operator_file(word)) {
        arguments_.operators.push_back(word);
      }
    }
  }

  CLI::App& app_;
  CLI::App& command_;
  Arguments& arguments_;
  std::vector<std::string> taken_;
};

}  // namespace opsieve
