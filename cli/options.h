#pragma once

// The commands and their options. CLI11 is slow to compile, so this is a part of arguments.cpp,
// which alone includes it.

#include <CLI/CLI.hpp>

#include "adapters/open.h"
#include "campaign/record/run_part.h"
#include "cli/arguments.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve::options {

// Prints the examples in a footer as they are. CLI11 would break their lines.
class HelpFormatter final : public CLI::Formatter {
  std::string make_footer(const CLI::App*) const override { return ""; }
  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    return Formatter::make_help(app, std::move(name), mode) + app->get_footer();
  }
};

// `usage` is as --help shows it: "--out DIR", "--resume", or "PATH" for a positional argument.
template <class T>
CLI::Option* add(CLI::App* command, const std::string& usage, T& value, const std::string& help) {
  if constexpr (std::is_same_v<T, bool>) {
    return command->add_flag(usage, value, help);
  } else {
    const std::vector<std::string> words = split(usage, ' ');
    CLI::Option* option = command->add_option(words.front(), value, help);
    if (words.size() == 1) return option->type_name("");
    // Each use of a repeatable option takes one value, so that what follows is not swallowed.
    return option->type_name(words.back())->allow_extra_args(false);
  }
}

// The validators return what is wrong with a value, or "". Unlike CLI::Range, this refuses NaN.
inline auto seconds_from(double least) {
  return [=](const std::string& text) -> std::string {
    if (number_of(parse_value(text)).value_or(-1) >= least) return "";
    return text + " is not a number of seconds" +
           (least > 0 ? fmt::format(" from {} up", least) : "");
  };
}

inline auto whole_number(int64_t least, int64_t most = int64_t{1} << 62) {
  return [=](const std::string& text) -> std::string {
    const Value value = parse_value(text);
    const auto* number = std::get_if<int64_t>(&value);
    if (number != nullptr && *number >= least && *number <= most) return "";
    return fmt::format("{} is not a whole number from {} to {}", text, least, most);
  };
}

inline std::string check_shard(const std::string& text) {
  try {
    Shard::parse(text);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

inline void add_report_options(CLI::App* c, Arguments& a) {
  add(c, "--json FILE", a.json, "Write the run's results to FILE, or to stdout for -");
  add(c, "--junit FILE", a.junit, "Write the results as JUnit XML, for CI");
  add(c, "--html FILE", a.html, "Write the results as one web page");
}

inline void add_max_bytes(CLI::App* c, Arguments& a) {
  add(c, "--max-bytes SIZE", a.max_bytes,
      "The size limit for one case's inputs, such as 512M or 4G (default: 1G)")
      ->check(whole_number(4096, int64_t{1} << 40))
      ->transform(CLI::AsSizeValue(false).description(""));
}

inline void add_check_options(CLI::App* c, Arguments& a) {
  add(c, "--target T", a.target,
      "The chip whose rules apply: generic, a2 or 950 (default: the device's chip, else generic)");
  add(c, "--profile P", a.profile,
      "The rounding that is allowed: generic, a2, 950 or eager, then optionally "
      "[,sigmoid=UNITS][,rsqrt=UNITS][,exp=UNITS] (default: the target's)");
  add(c, "--skip CHECK", a.skipped, "Leave out a check, such as accepted-invalid")->delimiter(',');
  add(c, "--unchecked", a.tries_unchecked,
      "Also send the invalid cases that the target's chip is known not to check");
  add_max_bytes(c, a);
}

inline void add_judging_options(CLI::App* c, Arguments& a) {
  add(c, "--device SPEC", a.devices,
      fmt::format("What runs the operators: KIND[:ARG][,key=value...] (default: {})",
                  kDefaultDevice));
  add_check_options(c, a);
  add(c, "--python PATH", a.python,
      "The interpreter of Python devices and operator files (default: python3)");
  // With less than this, an ordinary delay in scheduling would pass for a hang.
  add(c, "--timeout SECONDS", a.timeout_seconds,
      "How long a small case may take before it counts as a hang")
      ->check(seconds_from(0.05));
  add(c, "--known DIR", a.known, "A folder of accepted findings, which do not fail the run");
  add_report_options(c, a);
}

inline void add_finding_options(CLI::App* c, Arguments& a) {
  add(c, "--out DIR", a.out, "Where findings are saved (default: findings)");
  add(c, "--shrink-time SECONDS", a.shrink_seconds,
      "The time limit for shrinking one finding, and again for explaining it (default: 20)")
      ->check(seconds_from(0));
}

inline void add_search_options(CLI::App* c, Arguments& a) {
  add_judging_options(c, a);
  add(c, "--seed N", a.seed, "The random seed that decides the cases (default: 0)")
      ->check(whole_number(0));
  add(c, "--cases N", a.cases, "Draw this many cases of each operator")->check(whole_number(0));
  add(c, "--time SECONDS", a.seconds,
      "The total search time (default: 10, and check then continues until it has reached every "
      "size class)")
      ->check(seconds_from(0));
  add(c, "--where CONDITION", a.where,
      "Send only cases that meet this condition, such as D=128, 'T<=512', dtype=f16,bf16, "
      "'H%16=0', layout=dense");
  add(c, "--around PATH", a.around, "Search around these cases, such as those of `opsieve import`");
  add_finding_options(c, a);
}

inline void add_reading_options(CLI::App* c, Arguments& a) {
  add(c, "--as FUNCTION=OP", a.renames, "Treat calls of FUNCTION as calls of OP");
  add(c, "--python PATH", a.python, "The interpreter that reads the files (default: python3)");
}

inline void add_searching_commands(CLI::App& app, Arguments& a) {
  CLI::App* c = app.add_subcommand("ops", "List the operators, or describe one");
  add(c, "OP", a.operators, "An operator, or an operator file")->expected(0, 1);
  add(c, "--python PATH", a.python, "The interpreter of operator files (default: python3)");
  add(c, "--json FILE", a.json, "Write the descriptions to FILE, or to stdout for -");
  c->footer(R"(
Examples:
  opsieve ops
  opsieve ops apply_rotary_pos_emb
)");

  c = app.add_subcommand("check", "Generate cases, judge a device, and shrink what fails");
  add(c, "OP", a.operators,
      "Operators, or operator files such as my_op.py (default: the built-in ones)");
  add_search_options(c, a);
  add(c, "--jobs N", a.jobs, "Run this many cases at once (default: one for each --device)")
      ->check(whole_number(1, 1024));
  add(c, "--shard I/N", a.shard, "Judge only part I of N of the cases, counting from 1")
      ->check(check_shard);
  add(c, "--resume", a.resumes, "Continue the run that is recorded in --out, if there is one");
  add(c, "--fail-fast", a.fail_fast, "Stop after the first finding is shrunk and saved");
  c->footer(R"(
Examples:
  opsieve check repeat_interleave_backward --device aten:cpu --time 30
  opsieve check apply_rotary_pos_emb --device python:rope.py --where D=128
  opsieve check my_op.py --html report.html
  opsieve check --cases 100000 --shard 2/8 --resume --out shard-2
)");

  c = app.add_subcommand("fuzz", "Search one operator with libFuzzer, under ASan and UBSan");
  add(c, "OP", a.operators, "The operator, or an operator file")->required()->expected(1);
  add_search_options(c, a);
  c->footer(R"(
Flags after -- go to libFuzzer.

Examples:
  opsieve fuzz anti_quant --device plugin:libmine.so --time 60
  opsieve fuzz anti_quant -- my_cases/
)");
}

inline void add_finding_commands(CLI::App& app, Arguments& a) {
  CLI::App* c = app.add_subcommand("replay", "Judge stored cases, with every check");
  add(c, "PATH", a.paths,
      "Case files, findings, libFuzzer inputs, or folders of them, and any operator files that "
      "they need")
      ->required();
  add_judging_options(c, a);
  add(c, "--jobs N", a.jobs, "Judge a large case on this many cores")->check(whole_number(1, 1024));
  add(c, "--fail-fast", a.fail_fast, "Stop at the first failing case");
  c->footer(R"(
Examples:
  opsieve replay findings --device aclnn
  opsieve replay regressions my_op.py --known accepted --junit results.xml
)");

  c = app.add_subcommand("minimize", "Shrink and explain a failing case");
  add(c, "FILE", a.paths,
      "A case file, a finding or a libFuzzer input, and any operator file that it needs")
      ->required();
  add_judging_options(c, a);
  add_finding_options(c, a);
  c->footer(R"(
Examples:
  opsieve minimize my_case.json --device aten:cpu --out findings
)");

  c = app.add_subcommand("export", "Write a finding as a test, as tensors or as a bug report");
  add(c, "FINDING", a.paths, "Findings, cases or folders of them, and any operator files")
      ->required();
  add(c, "--format F", a.format, "python, cpp, npy, bin or markdown");
  add(c, "--out PATH", a.exported,
      "A file (default: stdout), or for npy and bin a folder (default: the finding's name)");
  add(c, "--device SPEC", a.devices, "What the test calls (default: the finding's)");
  add(c, "--target T", a.target, "The chip whose rules apply (default: the finding's)");
  add(c, "--profile P", a.profile, "The rounding that is allowed (default: the finding's)");
  add_max_bytes(c, a);
  add(c, "--python PATH", a.python, "The interpreter of operator files (default: python3)");
  c->footer(R"(
Examples:
  opsieve export finding.json --format python --out test_finding.py
  opsieve export finding.json --format cpp --out repro.cpp
  opsieve export finding.json --format npy --out tensors
  opsieve export finding.json --format markdown
)");
}

inline void add_new_command(CLI::App& app, Arguments& a) {
  CLI::App* c = app.add_subcommand("new", "Start an operator file for an aclnn function");
  add(c, "FUNCTION", a.function, "Its name, such as aclnnRmsNorm")->required();
  add(c, "PATH", a.declared_in,
      "A package, a header, an OpDef, or a folder with one (default: the installed CANN)");
  add(c, "--out FILE", a.exported, "The new file, or stdout for - (default: as rms_norm.py)");
  c->footer(R"(
Examples:
  opsieve new aclnnMyOp vendors/mine
  opsieve new aclnnMyOp op_host/my_op_def.cpp --out tests/my_op.py
)");
}

inline void add_importing_commands(CLI::App& app, Arguments& a) {
  CLI::App* c =
      app.add_subcommand("import", "Turn TTK tables, ATK files and msprobe dumps into cases");
  add(c, "PATH", a.paths, "Tables, dumps or folders of them, and any operator files")->required();
  add(c, "--out DIR", a.cases_out, "Where the cases are saved (default: cases)");
  add(c, "--no-tensors", a.skips_tensors,
      "Do not copy a dump's tensors; generate similar values instead");
  add_max_bytes(c, a);
  add_reading_options(c, a);
  add(c, "--json FILE", a.json, "Write the result for each entry to FILE, or to stdout for -");
  c->footer(R"(
Examples:
  opsieve import tests/st dump/step0 --out cases
  opsieve import table.csv my_op.py --as aclnnMyOpCustom=my_op
)");

  c = app.add_subcommand("judge", "Judge answers that were dumped elsewhere, with no device");
  add(c, "PATH", a.paths,
      "Folders with inputs/ and outputs/, msprobe dumps, and any operator files")
      ->required();
  add_check_options(c, a);
  add_reading_options(c, a);
  add_report_options(c, a);
  add(c, "--out DIR", a.out, "Where findings are saved (default: findings)");
  add(c, "--jobs N", a.jobs, "Judge a large call on this many cores")->check(whole_number(1, 1024));
  add(c, "--fail-fast", a.fail_fast, "Stop at the first failing call");
  c->footer(R"(
Examples:
  opsieve judge dump/step0 --target a2
  opsieve judge tensors/
)");
}

inline void add_reporting_commands(CLI::App& app, Arguments& a) {
  CLI::App* merge =
      app.add_subcommand("merge", "Join runs: group their findings and add up their coverage");
  CLI::App* report = app.add_subcommand("report", "Show a stored run, or write its reports");
  for (CLI::App* c : {merge, report}) {
    add(c, "DIR", a.paths, "The --out folders of runs, folders of those, or findings")->required();
    add(c, "--python PATH", a.python, "The interpreter of operator files (default: python3)");
    add_report_options(c, a);
  }
  add(merge, "--out DIR", a.out, "Where the joined run is saved")->required();
  merge->footer(R"(
Examples:
  opsieve merge shard-1 shard-2 shard-3 shard-4 --out nightly --html nightly.html
)");
  report->footer(R"(
Examples:
  opsieve report findings
  opsieve report findings --html report.html --junit results.xml
)");

  CLI::App* c =
      app.add_subcommand("doctor", "Say which devices work here, and what the others lack");
  add(c, "OP", a.operators, "Try --device with these operators or operator files");
  add(c, "--device SPEC", a.devices, "Try only this device, and exit with 3 if it is unusable");
  add(c, "--python PATH", a.python, "The interpreter to try (default: python3)");
  add(c, "--json FILE", a.json, "Write the results to FILE, or to stdout for -");
  c->footer(R"(
Examples:
  opsieve doctor
  opsieve doctor --device python:my_kernel.py --python venv/bin/python
)");
}

inline void add_all_commands(CLI::App& app, Arguments& a) {
  app.formatter(std::make_shared<HelpFormatter>());
  add_searching_commands(app, a);
  add_new_command(app, a);
  add_finding_commands(app, a);
  add_importing_commands(app, a);
  add_reporting_commands(app, a);
  for (CLI::App* c : app.get_subcommands({})) {
    CLI::Option* file = add(c, "--config FILE", a.settings_file,
                            "The project's settings (default: the nearest opsieve.toml)");
    add(c, "--no-config", a.ignores_settings, "Read no settings")->excludes(file);
  }
  app.footer(R"(
Examples:
  opsieve doctor                                        which devices work here
  opsieve check --device sim,fault=rope.padded_width    find a planted bug, with no NPU
  opsieve check --device aclnn --time 600               search the installed CANN
  opsieve check --help                                  one command's options

Exit status:
  0  pass: the kernel was tested, and nothing new was found
  1  findings
  2  bad usage or a bad input file
  3  no verdict: too little was tested, the run was interrupted, or the device is unavailable
)");
}

}  // namespace opsieve::options
