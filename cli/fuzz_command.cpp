#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <system_error>

#include "adapters/install.h"
#include "cli/commands.h"
#include "cli/session.h"

namespace opsieve {

namespace fs = std::filesystem;

// In a sanitizer build itself, in the one inside a build tree, or in an installed tree.
fs::path find_fuzz_target() {
  for (const fs::path& folder : {program_folder(), program_folder().parent_path() / "sanitize/bin",
                                 module_folder() / "fuzz/bin"}) {
    if (fs::exists(folder / "opsieve-fuzz")) return folder / "opsieve-fuzz";
  }
  throw DeviceError(
      "this copy of opsieve was built without its fuzz target, which needs Clang with libFuzzer. "
      "A wheel from `./dev wheel` has it, and in a checkout `./dev build` adds it. "
      "`opsieve check` searches without it");
}

// The process becomes the fuzz target, which reports and exits as `check` does.
int fuzz_command(const Arguments& arguments) {
  // The session reports bad usage before the fuzzer starts.
  const std::vector<std::string> names = Session(arguments).named_operators();
  const std::string& op = names.front();
  if (names.size() > 1)
    throw InputError("fuzz takes one operator, as in {}::{}", arguments.operators.front(), op);
  const fs::path corpus = arguments.out / "corpus" / op;
  std::vector<std::string> command = {
      find_fuzz_target().string(),
      fmt::format("-artifact_prefix={}.", (arguments.out / op).string()),
      // To libFuzzer a seed of 0 means any.
      fmt::format("-seed={}", arguments.seed % INT32_MAX + 1),
      // An input is a case file.
      "-max_len=32768", "-len_control=0",
      // Its caches look like leaks, and each search for one takes as long as many cases.
      "-detect_leaks=0", "-verbosity=0", "-print_funcs=0",
      fmt::format("-error_exitcode={}", kFindings), "-rss_limit_mb=4096",
      // The target sees to these itself, so that it can save the case and print its summary.
      "-timeout=0", "-handle_int=0", "-handle_term=0", "-handle_abrt=0", "-handle_ill=0",
      "-handle_fpe=0", "-handle_bus=0", "-handle_segv=0", "-handle_trap=0"};
  const auto whole = [](double number) {
    return static_cast<int>(std::min<double>(std::ceil(number), INT32_MAX));
  };
  if (arguments.cases)
    command.push_back(fmt::format("-runs={}", whole(static_cast<double>(*arguments.cases))));
  const bool has_own_limit = std::ranges::any_of(
      arguments.fuzzer_flags, [](const std::string& flag) { return flag.starts_with("-runs="); });
  if (arguments.seconds || !(arguments.cases || has_own_limit)) {
    command.push_back(
        fmt::format("-max_total_time={}",
                    std::max(whole(arguments.seconds.value_or(kDefaultSearchSeconds)), 1)));
  }
  command.push_back(corpus.string());
  command.insert(command.end(), arguments.fuzzer_flags.begin(), arguments.fuzzer_flags.end());

  std::error_code error;
  fs::create_directories(corpus, error);
  if (error) throw InputError("{}: cannot make the folder: {}", corpus.string(), error.message());
  setenv(kFuzzArgumentsVariable, Json::array_of(arguments.words).text().c_str(), 1);
  setenv(kFuzzProjectFilesVariable, Json::array_of(arguments.project_files).text().c_str(), 1);
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execv(words[0], words.data());
  throw DeviceError("{}: cannot run: {}", command[0], std::generic_category().message(errno));
}

}  // namespace opsieve
