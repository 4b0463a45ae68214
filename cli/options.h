#pragma once

// The commands and their options. CLI11 is slow to compile, so this is a part of arguments.cpp,
// which alone includes it.

#include <CLI/CLI.hpp>

#include "adapters/open.h"
#include "campaign/record/run_part.h"
#include "cli/arguments.h"
#include "core/util/error.h"

namespace opsieve::options {

// Each use of a repeatable option takes one value, so that what follows is not swallowed.
template <class List>
CLI::Option* add_repeatable(CLI::App& command, const std::string& name, List& list,
                            const std::string& type, const std::string& help) {
  return command.add_option(name, list, help)->type_name(type)->allow_extra_args(false);
}

// Unlike CLI::Range, this refuses NaN.
inline CLI::Validator seconds_validator(double least = 0) {
  return {[=](const std::string& text) -> std::string {
            const double seconds = number_of(parse_value(text)).value_or(-1);
            if (seconds >= least) return "";
            return text + " is not a number of seconds" +
                   (least > 0 ? fmt::format(" from {} up", least) : "");
          },
          ""};
}

inline CLI::Validator whole_number(int64_t least, int64_t most = int64_t{1} << 62) {
  return {[=](const std::string& text) -> std::string {
            const Value value = parse_value(text);
            const auto* number = std::get_if<int64_t>(&value);
            if (number != nullptr && *number >= least && *number <= most) return "";
            return text + " is not a whole number from " + std::to_string(least) + " to " +
                   std::to_string(most);
          },
          ""};
}

inline CLI::Validator shard_validator() {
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

inline void add_report_options(CLI::App& command, Arguments& a) {
  command.add_option("--json", a.json, "Write the run's results to FILE, or to stdout for -")
      ->type_name("FILE");
  command.add_option("--junit", a.junit, "Write the results as JUnit XML, for CI")
      ->type_name("FILE");
  command.add_option("--html", a.html, "Write the results as one web page")->type_name("FILE");
}

inline void add_max_bytes(CLI::App& command, Arguments& a) {
  command
      .add_option("--max-bytes", a.max_bytes,
                  "The size limit for one case's inputs, such as 512M or 4G (default: 1G)")
      ->type_name("SIZE")
      ->check(whole_number(4096, int64_t{1} << 40))
      ->transform(CLI::AsSizeValue(false).description(""));
}

inline void add_check_options(CLI::App& command, Arguments& a) {
  command
      .add_option("--target", a.target,
                  "The chip whose rules apply: generic, a2 or 950 (default: the device's chip, "
                  "else generic)")
      ->type_name("T");
  command
      .add_option("--profile", a.profile,
                  "The rounding that is allowed: generic, a2, 950 or eager, then optionally "
                  "[,sigmoid=UNITS][,rsqrt=UNITS][,exp=UNITS] (default: the target's)")
      ->type_name("P");
  add_repeatable(command, "--skip", a.skipped, "CHECK",
                 "Leave out a check, such as accepted-invalid")
      ->delimiter(',');
  command.add_flag("--unchecked", a.tries_unchecked,
                   "Also send the invalid cases that the target's chip is known not to check");
  add_max_bytes(command, a);
}

inline void add_judging_options(CLI::App& command, Arguments& a) {
  add_repeatable(command, "--device", a.devices, "SPEC",
                 "What runs the operators: KIND[:ARG][,key=value...] (default: " +
                     std::string(kDefaultDevice) + ")");
  add_check_options(command, a);
  command
      .add_option("--python", a.python,
                  "The interpreter of Python devices and operator files (default: python3)")
      ->type_name("PATH");
  command
      .add_option("--timeout", a.timeout_seconds,
                  "How long a small case may take before it counts as a hang")
      ->type_name("SECONDS")
      // With less, an ordinary delay in scheduling would pass for a hang.
      ->check(seconds_validator(0.05));
  add_repeatable(command, "--known", a.known, "DIR",
                 "A folder of accepted findings, which do not fail the run");
  add_report_options(command, a);
}

inline void add_finding_options(CLI::App& command, Arguments& a) {
  command.add_option("--out", a.out, "Where findings are saved (default: findings)")
      ->type_name("DIR");
  command
      .add_option(
          "--shrink-time", a.shrink_seconds,
          "The time limit for shrinking one finding, and again for explaining it (default: 20)")
      ->type_name("SECONDS")
      ->check(seconds_validator());
}

inline void add_search_options(CLI::App& command, Arguments& a) {
  command.add_option("--seed", a.seed, "The random seed that decides the cases (default: 0)")
      ->type_name("N")
      ->check(whole_number(0));
  command.add_option("--cases", a.cases, "Draw this many cases of each operator")
      ->type_name("N")
      ->check(whole_number(0));
  command
      .add_option("--time", a.seconds,
                  "The total search time (default: 10, and check then continues until it has "
                  "reached every size class)")
      ->type_name("SECONDS")
      ->check(seconds_validator());
  add_repeatable(command, "--where", a.where, "CONDITION",
                 "Send only cases that meet this condition, such as D=128, 'T<=512', "
                 "dtype=f16,bf16, 'H%16=0', layout=dense");
  add_repeatable(command, "--around", a.around, "PATH",
                 "Search around these cases, such as those of `opsieve import`");
}

inline void add_reading_options(CLI::App& command, Arguments& a) {
  add_repeatable(command, "--as", a.renames, "FUNCTION=OP",
                 "Treat calls of FUNCTION as calls of OP");
  command
      .add_option("--python", a.python, "The interpreter that reads the files (default: python3)")
      ->type_name("PATH");
}

inline void add_import(CLI::App& app, Arguments& a) {
  CLI::App& command =
      *app.add_subcommand("import", "Turn TTK tables, ATK files and msprobe dumps into cases");
  command.add_option("PATH", a.paths, "Tables, dumps or folders of them, and any operator files")
      ->required()
      ->type_name("");
  command.add_option("--out", a.cases_out, "Where the cases are saved (default: cases)")
      ->type_name("DIR");
  command.add_flag("--no-tensors", a.skips_tensors,
                   "Do not copy a dump's tensors; generate similar values instead");
  add_max_bytes(command, a);
  add_reading_options(command, a);
  command
      .add_option("--json", a.json, "Write the result for each entry to FILE, or to stdout for -")
      ->type_name("FILE");
}

inline void add_judge(CLI::App& app, Arguments& a) {
  CLI::App& command =
      *app.add_subcommand("judge", "Judge answers that were dumped elsewhere, with no device");
  command
      .add_option("PATH", a.paths,
                  "Folders with inputs/ and outputs/, msprobe dumps, and any operator files")
      ->required()
      ->type_name("");
  add_check_options(command, a);
  add_reading_options(command, a);
  add_report_options(command, a);
  command.add_option("--out", a.out, "Where findings are saved (default: findings)")
      ->type_name("DIR");
  command.add_option("--jobs", a.jobs, "Judge a large call on this many cores")
      ->type_name("N")
      ->check(whole_number(1, 1024));
  command.add_flag("--fail-fast", a.fail_fast, "Stop at the first failing call");
}

inline void add_commands(CLI::App& app, Arguments& a) {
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
                 "Continue the run that is recorded in --out, if there is one");
  check.add_flag("--fail-fast", a.fail_fast, "Stop after the first finding is shrunk and saved");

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
  replay.add_flag("--fail-fast", a.fail_fast, "Stop at the first failing case");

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

inline void add_run_commands(CLI::App& app, Arguments& a) {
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

inline void add_export(CLI::App& app, Arguments& a) {
  CLI::App& command =
      *app.add_subcommand("export", "Write a finding as a test, as tensors or as a bug report");
  command
      .add_option("FINDING", a.paths, "Findings, cases or folders of them, and any operator files")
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
  command.add_option("--target", a.target, "The chip whose rules apply (default: the finding's)")
      ->type_name("T");
  command
      .add_option("--profile", a.profile, "The rounding that is allowed (default: the finding's)")
      ->type_name("P");
  add_max_bytes(command, a);
  command.add_option("--python", a.python, "The interpreter of operator files (default: python3)")
      ->type_name("PATH");
}

inline void add_doctor(CLI::App& app, Arguments& a) {
  CLI::App& doctor =
      *app.add_subcommand("doctor", "Say which devices work here, and what the others lack");
  doctor.add_option("OP", a.operators, "Try --device with these operators or operator files")
      ->type_name("");
  add_repeatable(doctor, "--device", a.devices, "SPEC",
                 "Try only this device, and exit with 3 if it is unusable");
  doctor.add_option("--python", a.python, "The interpreter to try (default: python3)")
      ->type_name("PATH");
  doctor.add_option("--json", a.json, "Write the results to FILE, or to stdout for -")
      ->type_name("FILE");
}

inline void add_all_commands(CLI::App& app, Arguments& a) {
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

}  // namespace opsieve::options
