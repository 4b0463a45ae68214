// The libFuzzer target of each operator: opsieve-fuzz-OP. `opsieve fuzz OP` runs it. Run directly,
// it takes libFuzzer's flags, and its device from OPSIEVE_DEVICE.

#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>

#include "campaign/clock.h"
#include "cli/commands.h"
#include "fuzz/operator_run.h"

namespace opsieve {
namespace {

// Never destroyed: the run ends the process itself.
OperatorRun* run = nullptr;

Arguments arguments_for(const std::filesystem::path& program) {
  std::vector<std::string> words;
  if (const char* given = std::getenv(kFuzzArgumentsVariable)) {
    words = Field::parse(given).texts();
  } else {
    const std::string name = program.filename().string();
    words = {"fuzz", name.substr(name.rfind('-') + 1)};
    if (const char* device = std::getenv("OPSIEVE_DEVICE"))
      words.insert(words.end(), {"--device", device});
  }
  const std::variant<Arguments, int> parsed = parse_arguments(words);
  if (!std::holds_alternative<Arguments>(parsed)) throw InputError("run this as `opsieve fuzz OP`");
  Arguments arguments = std::get<Arguments>(parsed);
  if (const char* files = std::getenv(kFuzzProjectFilesVariable))
    arguments.project_files = Field::parse(files).texts();
  return arguments;
}

void exit_on_error(const std::function<void()>& work) {
  const int status = status_of([&] {
    work();
    return kNothingFound;
  });
  if (status != kNothingFound) _exit(status);
}

}  // namespace
}  // namespace opsieve

#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizers' own hooks.

// Instrumented code lowers this, and libFuzzer takes a new depth for new coverage.
extern "C" thread_local uintptr_t __sancov_lowest_stack;

// Every deadly signal gets a sanitizer's report, and so passes through the hook below.
extern "C" const char* __asan_default_options() {
  return "handle_abort=1:handle_sigill=1:handle_sigtrap=1:allocator_may_return_null=1";
}

// The last line of any sanitizer's report, as "SUMMARY: AddressSanitizer: SEGV kernel.cpp:12 in f".
extern "C" void __sanitizer_report_error_summary(const char* summary) {
  using namespace opsieve;
  fmt::print(stderr, "{}\n", summary);
  if (run == nullptr) return;
  std::string cause = summary;
  exit_on_error([&] { run->die(Check::crash, cause.erase(0, cause.find(' ') + 1)); });
}

// NOLINTEND(bugprone-reserved-identifier)

extern "C" int LLVMFuzzerInitialize(int*, char*** argv) {
  using namespace opsieve;
  exit_on_error([&] { run = new OperatorRun(arguments_for((*argv)[0])); });
  stop_on_signals();
  // libFuzzer calls exit when its time or its runs are up.
  return std::atexit([] { run->finish(); });
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace opsieve;
  // The depth varies with where the stack starts, so it would give one seed several courses.
  const uintptr_t top = __sancov_lowest_stack;
  exit_on_error([&] { run->judge_input({data, size}); });
  __sancov_lowest_stack = top;
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most_bytes,
                                          unsigned seed) {
  using namespace opsieve;
  std::string text;
  exit_on_error([&] { text = run->mutate({data, size}, most_bytes, seed); });
  std::copy(text.begin(), text.end(), data);
  return text.size();
}

#pragma GCC visibility pop
