// The libFuzzer target of each operator: opsieve-fuzz-OP. `opsieve fuzz OP` runs it. Run directly,
// it takes libFuzzer's flags, and its device from OPSIEVE_DEVICE.

#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "campaign/clock.h"
#include "campaign/record/case_inputs.h"
#include "campaign/search/case_runner.h"
#include "campaign/search/edge_cases.h"
#include "campaign/search/neighbours.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "core/features.h"
#include "fuzz/mutator.h"
#include "properties/edit/name_dimensions.h"
#include "properties/edit/undo_condition.h"
#include "properties/generate/generate.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

// Sanitizers slow the largest cases to a few seconds.
constexpr double kDefaultHangSeconds = 120;
// A run with a number of cases has one course for a seed, so it cannot learn which edges are slow.
constexpr int64_t kMostElementsOfAnEdge = 1 << 23;
constexpr int64_t kMostElementsOfAnUntimedEdge = 1 << 18;
// The work that the edges of a device's plans get, as a share of that of the other inputs.
constexpr double kShareOfEdges = 0.5;
constexpr double kShareOfIdleEdges = 0.01;

std::string_view text_of(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// libFuzzer finds this section by its name, and clears it before each input.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] std::array<uint8_t, 1 << 14> counters;

// Shows libFuzzer what kind of case this was, as if that were coverage: each choice and each range
// and alignment of a size, with the dtype and the result. A device that cannot be instrumented has
// no other guidance.
void count_features(const Case& c, const Schema& schema, const Verdict& verdict) {
  const Features features = features_of(c, schema);
  const Value* dtype = features.find(schema.tensors.front().dtype_name);
  const auto count = [&](const Feature& feature, const std::string& what) {
    const std::string key =
        fmt::format("{} {} {} {}", feature, what, dtype != nullptr ? format_value(*dtype) : "",
                    static_cast<int>(verdict.result));
    counters[stable_hash(key) % counters.size()] = 1;
  };
  for (const auto& [feature, value] : features) {
    const auto* size = std::get_if<int64_t>(&value);
    if (size == nullptr) count(feature, format_value(value));
    if (size == nullptr || verdict.outputs.empty()) continue;
    const auto bits = static_cast<uint64_t>(*size);
    count(feature, fmt::format("below 2^{}", std::bit_width(bits)));
    count(feature, fmt::format("aligned to 2^{}", std::min(std::countr_zero(bits), 10)));
  }
}

// One operator's run under libFuzzer. The device shares this process, so that its coverage and its
// sanitizer reports are seen, and the run ends by ending the process.
class OperatorRun {
 public:
  explicit OperatorRun(const Arguments& arguments)
      : session_(arguments), subject_(session_.catalog().at(session_.named_operators().front())) {
    session_.summary().seed = arguments.seed;
    session_.start({subject_.name()});
    session_.summary().tally(subject_.name()).is_named = true;
    session_.keep_record({subject_.name()});
    scope_ = session_.scope_of(subject_);
    runner_.emplace(session_.judges().front());
    std::vector<Case> seeds;
    if (!arguments.around.empty())
      seeds = read_seeds(arguments.around, {subject_.name()}, session_.catalog(), scope_)
                  .at(subject_.name());
    if (seeds.empty() && session_.summary().device.can_plan) {
      edges_.emplace(subject_, scope_, arguments.seed,
                     is_timed() ? kMostElementsOfAnEdge : kMostElementsOfAnUntimedEdge,
                     [this](const Case& c) { return plan(c); });
    }
    mutator_.emplace(subject_, scope_, std::move(seeds));
    watch_ = {};
    std::thread([this] { watch_for_hangs(); }).detach();
  }

  // An input is a case file. Any other bytes are the choices of the operator's generator.
  // Ends the run at a new finding. An accepted one is counted, and the run goes on.
  void judge_input(std::span<const uint8_t> bytes) {
    if (interrupted) finish();
    const std::optional<Case> c = case_of(bytes);
    if (!c) return;
    Tally& tally = session_.summary().tally(subject_.name());
    const auto& fatal = session_.known_fatal();
    if (std::ranges::any_of(fatal, [&](const Finding& known) {
          return meets(*c, subject_.schema(), known.conditions);
        })) {
      return tally.add({Verdict::Result::left_out});
    }

    const Judge& judge = session_.judges().front();
    running_ = c;
    running_since_ = watch_.seconds();
    const double compiled_before = judge.device().seconds_compiling();
    // The same input gets the same checks, or its coverage would vary.
    const Verdict verdict = runner_->run(*c, stable_hash(text_of(bytes)));
    const double compiling = judge.device().seconds_compiling() - compiled_before;
    if (std::exchange(is_an_edge_, false) && is_timed())
      edges_->note_seconds(watch_.seconds() - running_since_ - compiling);

    running_since_ = -1;
    count_features(*c, subject_.schema(), verdict);
    mutator_->steer(*c, take_comparisons());
    session_.summary().kernel_coverage.add(judge.device().take_coverage());
    tally.add(verdict);
    tally.cover(*c, subject_.schema(), verdict);
    session_.summary().seconds = watch_.seconds();
    if (tally.judged() % 64 == 0) session_.show_progress(tally.judged(), watch_.seconds());
    if (verdict.has_failed()) {
      session_.triage().resolve(judge, *c, verdict, runner_->history(), session_.summary().seconds);
      if (session_.triage().new_findings() > 0) finish();
      take_comparisons();
    }
    running_.reset();
  }

  // The text of the next case, made from this input. Empty if there is none that fits.
  std::string mutate(std::span<const uint8_t> bytes, size_t most_bytes, uint32_t seed) {
    std::optional<Case> next = next_edge_case();
    is_an_edge_ = next.has_value();
    if (!next) {
      next = mutator_->mutate(case_of(bytes), seed);
      if (!next) return "";
      note_other_case(*next);
    }
    std::string text = case_json(*next).text();
    if (text.size() > most_bytes) return "";
    // An edited case holds more than its file does, such as the period of its repeated counts. It
    // is judged as it reads, so that a kept input makes the same calls in the next run.
    std::optional<Case> as_read = case_in(text);
    if (!as_read) return "";
    mutant_ = {text, std::move(*as_read)};
    return text;
  }

  // Saves the case that is running as a finding, unshrunk since the process is lost, and ends the
  // run. If no case is running, the fault is opsieve's own, and this returns.
  void die(Check check, const std::string& cause) {
    if (!running_) return;
    RunSummary& summary = session_.summary();
    const Judge& judge = session_.judges().front();
    Finding finding = Finding::of(
        {runner_->running().value_or(*running_), {{check, "", {}, cause}, cause}}, judge);
    finding.remarks = {"it took the fuzzer with it, so it is not shrunk: use `opsieve minimize`"};
    finding.found_after_seconds = watch_.seconds();
    running_.reset();
    save(finding, session_.arguments().out);
    session_.print("\n" + describe(finding, session_.catalog()));
    summary.tally(subject_.name()).add({Verdict::Result::failed});
    summary.findings.push_back(std::move(finding));
    finish();
  }

  [[noreturn]] void finish() {
    session_.summary().parts.front().is_finished = !interrupted;
    const int status = status_of([&] { return session_.finish(); });
    std::fflush(nullptr);
    _exit(status);
  }

 private:
  bool is_timed() const {
    const Arguments& arguments = session_.arguments();
    const auto counts_runs = [](const std::string& flag) { return flag.starts_with("-runs="); };
    return !arguments.cases && std::ranges::none_of(arguments.fuzzer_flags, counts_runs);
  }

  // A tiling function that crashes or hangs is a finding here too.
  std::optional<Plan> plan(const Case& c) {
    running_ = c;
    running_since_ = watch_.seconds();
    std::optional<Plan> made = plan_of(c, subject_, scope_, session_.judges().front().device());
    running_since_ = -1;
    running_.reset();
    return made;
  }

  // Turns go by work and not by time, so that a seed has one course.
  std::optional<Case> next_edge_case() {
    if (!edges_ || edges_->work() >= work_due_to_edges_) return std::nullopt;
    std::optional<Case> c = edges_->next();
    take_comparisons();
    return c;
  }

  void note_other_case(const Case& c) {
    const std::optional<Named<Shape>> shapes = edges_ ? shapes_if_valid(c) : std::nullopt;
    if (!shapes) return;
    work_due_to_edges_ += EdgeCases::cost_of(input_elements(*shapes)) *
                          (edges_->is_idle() ? kShareOfIdleEdges : kShareOfEdges);
  }

  std::optional<Case> case_of(std::span<const uint8_t> bytes) const {
    const std::string_view text = text_of(bytes);
    if (!text.empty() && text == mutant_.first) return mutant_.second;
    if (text.find("opsieve_case") == std::string_view::npos)
      return case_from_bytes(subject_, scope_, bytes);
    return case_in(text);
  }

  std::optional<Case> case_in(std::string_view text) const {
    try {
      const Case c = read_case_text(text, "input", session_.catalog(), scope_.max_bytes).c;
      const bool is_wanted = c.op == subject_.name();
      return is_wanted ? std::optional(with_named_dims(c, subject_.schema())) : std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;  // as when libFuzzer has cut a long seed short
    }
  }

  void watch_for_hangs() {
    const double limit = session_.arguments().timeout_seconds.value_or(kDefaultHangSeconds);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(250))) {
      const double since = running_since_;
      // A device in a worker has its own limits, and longer ones.
      if (since < 0 || watch_.seconds() - since < limit || !session_.lacks(Check::timeout))
        continue;
      _exit(status_of([&] {
        die(Check::timeout, fmt::format("no answer in {:g} s", limit));
        return kNoVerdict;
      }));
    }
  }

  Session session_;
  const Subject& subject_;
  Scope scope_;
  std::optional<CaseRunner> runner_;
  std::optional<Mutator> mutator_;
  std::optional<EdgeCases> edges_;
  double work_due_to_edges_ = 0;
  // Of the last mutant.
  bool is_an_edge_ = false;
  // The last mutant, read beforehand so that the reader's branches do not count as its coverage.
  std::pair<std::string, Case> mutant_;
  Stopwatch watch_;
  std::optional<Case> running_;
  // By watch_; negative between cases.
  std::atomic<double> running_since_ = -1;
};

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
  std::ranges::copy(text, data);
  return text.size();
}

#pragma GCC visibility pop
