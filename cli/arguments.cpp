#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "adapters/open.h"
#include "campaign/run_part.h"
#include "cli/configured.h"
#include "cli/examples.h"
#include "cli/operators.h"
#include "cli/status.h"
#include "core/error.h"

namespace opsieve {
namespace {

// Each use of a repeatable option takes one value, so that what follows is not swallowed.
template <class List>
CLI::Option* add_repeatable(CLI::App& command, const std::string& name, List& list,
                            const std::string& type, const std::string& help) {
  return command.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
}

// Unlike CLI::Range, this refuses NaN.
CLI::Validator seconds_validator() {
  return {[](const std::string& text) -> std::string {
            const double seconds = number_of(parse_value(text)).value_or(-1);
            return seconds >= 0 ? "" : text + " is not a number of seconds";
          },
          ""};
}

CLI::Validator whole_number(int64_t least, int64_t most = int64_t{1} << 62) {
  return {[=](const std::string& text) -> std::string {
            const Value value = parse_value(text);
            const auto* number = std::get_if<int64_t>(&value);
            if (number != nullptr && *number >= least && *number <= most) return "";
            return text + " is not a whole number from " + std::to_string(least) + " to " +
                   std::to_string(most);
          },
          ""};
}

CLI::Validator shard_validator() {
  return {[](const std::string& text) -> std::string {
            try {
              Shard::parse(text);
              return "";
            } catch (const InputError& error) {
              return error.what();
            }
          },
          ""};
}

void add_report_options(CLI::App& command, Arguments& a) {
  command.add_option("--json", a.json, "Write the run's results to FILE, or to stdout for -")
      ->type_name("FILE");
  command.add_option("--junit", a.junit, "The same as JUnit XML, for a CI page")->type_name("FILE");
  command.add_option("--html", a.html, "The same as one self-contained web page")
      ->type_name("FILE");
}

void add_max_bytes(CLI::App& command, Arguments& a) {
  command
      .add_option("--max-bytes", a.max_bytes,
                  "The most that one case's inputs may take, as 512M or 4G (default: 1G)")
      ->type_name("SIZE")
      ->check(whole_number(4096, int64_t{1} << 40))
      ->transform(CLI::AsSizeValue(false).description(""));
}

void add_standard_options(CLI::App& command, Arguments& a) {
  command
      .add_option("--target", a.target,
                  "The contract: generic, a2 or 950 (default: the device's chip, else generic)")
      ->type_name("T");
  command
      .add_option("--profile", a.profile,
                  "The arithmetic: generic, a2, 950 or eager, then [,sigmoid=UNITS][,rsqrt=UNITS]"
                  "[,exp=UNITS] "
                  "(default: the target's)")
      ->type_name("P");
  add_repeatable(command, "--skip", a.skipped, "CHECK",
                 "Leave out a check, such as accepted-invalid")
      ->delimiter(',');
  command.add_flag("--unchecked", a.tries_unchecked,
                   "Also send the invalid cases that the target's chip is known not to check");
  add_max_bytes(command, a);
}

void add_judging_options(CLI::App& command, Arguments& a) {
  add_repeatable(command, "--device", a.devices, "SPEC",
                 "What runs the operators: KIND[:ARG][,key=value...] (default: " +
                     std::string(kDefaultDevice) + ")");
  add_standard_options(command, a);
  command
      .add_option("--python", a.python,
                  "The interpreter of Python devices and operator files (default: python3)")
      ->type_name("PATH");
  command
      .add_option("--timeout", a.timeout_seconds,
                  "How long a small case may take before it counts as a hang")
      ->type_name("SECONDS")
      ->check(seconds_validator());
  add_repeatable(command, "--known", a.known, "DIR",
                 "Accepted findings, which do not fail the run");
  add_report_options(command, a);
}

void add_finding_options(CLI::App& command, Arguments& a) {
  command.add_option("--out", a.out, "Where findings are saved (default: findings)")
      ->type_name("DIR");
  command
      .add_option("--shrink-time", a.shrink_seconds,
                  "The most to spend on shrinking a finding, and on explaining it (default: 20)")
      ->type_name("SECONDS")
      ->check(seconds_validator());
}

void add_search_options(CLI::App& command, Arguments& a) {
  command.add_option("--seed", a.seed, "Which cases to draw (default: 0)")
      ->type_name("N")
      ->check(whole_number(0));
  command.add_option("--cases", a.cases, "Draw this many cases of each operator")
      ->type_name("N")
      ->check(whole_number(0));
  command
      .add_option("--time", a.seconds,
                  "Search for this long in all (default: 10, unless --cases is given)")
      ->type_name("SECONDS")
      ->check(seconds_validator());
  add_repeatable(command, "--where", a.where, "CONDITION",
                 "Draw only such cases: D=128, 'T<=512', dtype=f16,bf16, 'H%16=0', layout=dense");
  add_repeatable(command, "--around", a.around, "PATH",
                 "Search around these cases, such as those of `opsieve import`");
}

void add_reading_options(CLI::App& command, Arguments& a) {
  add_repeatable(command, "--as", a.renames, "FUNCTION=OP", "Take a function's calls as OP's");
  command
      .add_option("--python", a.python, "The interpreter that reads the files (default: python3)")
      ->type_name("PATH");
}

void add_import(CLI::App& app, Arguments& a) {
  CLI::App& command =
      *app.add_subcommand("import", "Turn TTK tables, ATK files and msprobe dumps into cases");
  command.add_option("PATH", a.paths, "Such files or folders of them, and any operator files")
      ->required()
      ->type_name("");
  command.add_option("--out", a.cases_out, "Where the cases are saved (default: cases)")
      ->type_name("DIR");
  command.add_flag("--no-tensors", a.skips_tensors,
                   "Draw values like a dump's, and copy none of its tensors");
  add_max_bytes(command, a);
  add_reading_options(command, a);
  command
      .add_option("--json", a.json, "Write what became of each entry to FILE, or to stdout for -")
      ->type_name("FILE");
}

void add_judge(CLI::App& app, Arguments& a) {
  CLI::App& command =
      *app.add_subcommand("judge", "Judge answers that were dumped elsewhere, with no device");
  command
      .add_option("PATH", a.paths,
                  "Folders with inputs/ and outputs/, msprobe dumps, and any operator files")
      ->required()
      ->type_name("");
  add_standard_options(command, a);
  add_reading_options(command, a);
  add_report_options(command, a);
  command.add_option("--out", a.out, "Where findings are saved (default: findings)")
      ->type_name("DIR");
  command.add_option("--jobs", a.jobs, "Judge a large call on this many cores")
      ->type_name("N")
      ->check(whole_number(1, 1024));
  command.add_flag("--fail-fast", a.fail_fast, "End at the first failing call");
}

void add_commands(CLI::App& app, Arguments& a) {
  CLI::App& ops = *app.add_subcommand("ops", "List the operators, or describe one");
  ops.add_option("OP", a.operators, "An operator, or an operator file")
      ->expected(0, 1)
      ->type_name("");
  ops.add_option("--python", a.python, "The interpreter of operator files (default: python3)")
      ->type_name("PATH");
  ops.add_option("--json", a.json, "Write the descriptions to FILE, or to stdout for -")
      ->type_name("FILE");

  CLI::App& check =
      *app.add_subcommand("check", "Generate cases, judge a device, and shrink what fails");
  check
      .add_option("OP", a.operators,
                  "Operators, or operator files such as my_op.py (default: the built-in ones)")
      ->type_name("");
  add_judging_options(check, a);
  add_search_options(check, a);
  add_finding_options(check, a);
  check
      .add_option("--jobs", a.jobs, "Run this many cases at once (default: one for each --device)")
      ->type_name("N")
      ->check(whole_number(1, 1024));
  check.add_option("--shard", a.shard, "Judge only part I of N of the cases, counting from 1")
      ->type_name("I/N")
      ->check(shard_validator());
  check.add_flag("--resume", a.resumes,
                 "Go on from where the run in --out stopped, if there is one");
  check.add_flag("--fail-fast", a.fail_fast, "End at the first finding, shrunk and saved");

  CLI::App& fuzz =
      *app.add_subcommand("fuzz", "Search one operator with libFuzzer, under ASan and UBSan");
  fuzz.add_option("OP", a.operators, "The operator, or an operator file")
      ->required()
      ->expected(1)
      ->type_name("");
  add_judging_options(fuzz, a);
  add_search_options(fuzz, a);
  add_finding_options(fuzz, a);

  CLI::App& replay = *app.add_subcommand("replay", "Judge stored cases, with every check");
  replay
      .add_option("PATH", a.paths,
                  "Case files, findings, libFuzzer inputs, or folders of them, and any operator "
                  "files that they need")
      ->required()
      ->type_name("");
  add_judging_options(replay, a);
  replay.add_option("--jobs", a.jobs, "Judge a large case on this many cores")
      ->type_name("N")
      ->check(whole_number(1, 1024));
  replay.add_flag("--fail-fast", a.fail_fast, "End at the first failing case");

  CLI::App& minimize = *app.add_subcommand("minimize", "Shrink and explain a failing case");
  minimize
      .add_option(
          "FILE", a.paths,
          "A case file, a finding or a libFuzzer input, and any operator file that it needs")
      ->required()
      ->type_name("");
  add_judging_options(minimize, a);
  add_finding_options(minimize, a);
}

void add_run_commands(CLI::App& app, Arguments& a) {
  CLI::App& merge =
      *app.add_subcommand("merge", "Join runs: group their findings and add up their coverage");
  CLI::App& report = *app.add_subcommand("report", "Show a stored run, or write its reports");
  for (CLI::App* command : {&merge, &report}) {
    command->add_option("DIR", a.paths, "The --out folders of runs, folders of those, or findings")
        ->required()
        ->type_name("");
    command
        ->add_option("--python", a.python, "The interpreter of operator files (default: python3)")
        ->type_name("PATH");
    add_report_options(*command, a);
  }
  merge.add_option("--out", a.out, "Where the joined run is saved")->type_name("DIR")->required();
}

void add_export(CLI::App& app, Arguments& a) {
  CLI::App& command =
      *app.add_subcommand("export", "Write a finding as a test, as tensors or as a bug report");
  command
      .add_option("FINDING", a.paths, "A finding or any case, and any operator file that it needs")
      ->required()
      ->type_name("");
  command.add_option("--format", a.format, "python, cpp, npy, bin or markdown")->type_name("F");
  command
      .add_option("--out", a.exported,
                  "A file (default: stdout), or for npy and bin a folder (default: the finding's "
                  "name)")
      ->type_name("PATH");
  add_repeatable(command, "--device", a.devices, "SPEC",
                 "What the test calls (default: the finding's)");
  command.add_option("--target", a.target, "The contract (default: the finding's)")->type_name("T");
  command.add_option("--profile", a.profile, "The arithmetic (default: the finding's)")
      ->type_name("P");
  add_max_bytes(command, a);
  command.add_option("--python", a.python, "The interpreter of operator files (default: python3)")
      ->type_name("PATH");
}

void add_doctor(CLI::App& app, Arguments& a) {
  CLI::App& doctor =
      *app.add_subcommand("doctor", "Say which devices work here, and what the others lack");
  doctor.add_option("OP", a.operators, "Try --device with these operators or operator files")
      ->type_name("");
  add_repeatable(doctor, "--device", a.devices, "SPEC",
                 "Try only this; exit with 3 if it is unusable");
  doctor.add_option("--python", a.python, "The interpreter to try (default: python3)")
      ->type_name("PATH");
  doctor.add_option("--json", a.json, "Write the results to FILE, or to stdout for -")
      ->type_name("FILE");
}

void add_all_commands(CLI::App& app, Arguments& a) {
  add_commands(app, a);
  add_export(app, a);
  add_import(app, a);
  add_judge(app, a);
  add_run_commands(app, a);
  add_doctor(app, a);
  for (CLI::App* command : app.get_subcommands({})) {
    CLI::Option* file =
        command
            ->add_option("--config", a.settings_file,
                         "The project's settings (default: the nearest opsieve.toml)")
            ->type_name("FILE");
    command->add_flag("--no-config", a.ignores_settings, "Read no settings")->excludes(file);
  }
}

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
  const bool takes_one = is_one_of(a.command, {"minimize", "export"});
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
  add_all_commands(app, a);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw InputError("{}", explain(error, app, words));
    app.exit(error);
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (error.get_name() != "CallForVersion")
      std::cout << examples_of(chosen.empty() ? "" : chosen.front()->get_name());
    return kNothingFound;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help() << examples_of("");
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
