#include "campaign/search/search.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>
#include <thread>

#include "campaign/clock.h"
#include "campaign/search/aimed_cases.h"
#include "campaign/search/case_runner.h"
#include "campaign/search/edge_budget.h"
#include "campaign/search/large_case_limiter.h"
#include "campaign/search/neighbours.h"
#include "core/util/lists.h"
#include "properties/edit/undo_condition.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

constexpr double kProgressSeconds = 0.1;
constexpr double kCheckpointSeconds = 2;
// An operator of which the device has answered nothing yet gets this much less of the time.
constexpr double kUnansweredDiscount = 10;
// The most that an operator's first call counts for: the rest is loading and compiling.
constexpr double kMostSecondsOfAFirstCall = 0.05;
// The share of the search that may go on meeting the crashes and hangs already found.
constexpr double kShareForKnownCrashes = 0.15;
// A kernel that is compiled anew for each shape would never use up its time. So compiling is free
// only up to this many seconds, or this many times the search's own, whichever is more.
constexpr double kFreeCompileSeconds = 300;
constexpr double kFreeCompileTimes = 3;

// Most likely the device lacks the operator.
bool is_unanswered(const Tally& tally) {
  return tally.answers() == 0 && tally.unsupported + tally.declined > 20;
}

bool is_crash_or_hang(const Verdict& verdict) {
  return verdict.find({Check::crash}) != nullptr || verdict.find({Check::timeout}) != nullptr;
}

class Search {
 public:
  Search(const SearchPlan& plan, size_t jobs, Triage& triage, RunSummary& summary)
      : plan_(plan), triage_(triage), summary_(summary), searched_before_(summary.seconds) {
    const double share = plan.seconds.value_or(0) * static_cast<double>(jobs) /
                         static_cast<double>(plan.subjects.size());
    for (const Subject* subject : plan.subjects) {
      summary.tally(subject->name()).is_named = plan.names_operators;
      if (!summary.progress.contains(subject->name()))
        summary.progress.set(subject->name(), {plan.shard.index - 1});
    }
    for (const Subject* subject : plan.subjects) {
      Progress& progress = summary.progress.at(subject->name());
      for (const int64_t index : progress.unjudged)
        left_over_.push_back({operators_.size(), index});
      for (const int64_t index : progress.unsettled)
        left_over_.push_back({.subject = operators_.size(), .number = index, .is_counted = true});
      Tally& tally = summary.tally(subject->name());
      std::optional<AimedCases> aimed;
      // The sizes of seeds are what was asked for.
      if (plan.around.empty()) {
        const Scope& scope = plan.scopes[operators_.size()];
        aimed.emplace(*subject, scope, plan.seed, Shard());
        // Every shard lists the first one's classes, so that shards add up to one run.
        tally.size_classes = aimed->size_classes();
        if (plan.shard.index > 1) aimed.emplace(*subject, scope, plan.seed, plan.shard);
      }
      operators_.push_back({progress, tally, 0, LargeCaseLimiter(share), std::move(aimed)});
    }
    stopped_ = plan.fail_fast && triage.new_findings() > 0;
    list_known_crashes();
  }

  bool run(const std::vector<Judge>& judges) {
    std::vector<std::thread> others;
    for (size_t i = 1; i < judges.size(); ++i)
      others.emplace_back([&, i] { work_until_error(judges[i], i); });
    work_until_error(judges.front(), 0);
    for (std::thread& thread : others) thread.join();
    if (error_) std::rethrow_exception(error_);
    return std::ranges::all_of(operators_, [&](OperatorState& state) {
      return state.progress.unjudged.empty() && state.progress.unsettled.empty() &&
             !(plan_.reaches_every_size && next_aimed(state) != nullptr) &&
             (is_out_of_cases(state) || is_out_of_time(summary_.seconds));
    });
  }

 private:
  // The search of one operator.
  struct OperatorState {
    Progress& progress;
    Tally& tally;
    double seconds;
    LargeCaseLimiter limiter;
    std::optional<AimedCases> aimed;
  };

  // One thread and its device.
  struct Job {
    size_t number;
    const Judge& judge;
    CaseRunner runner;
    // Its own clock, which stands still while it shrinks.
    double searched = 0;
    double seconds_on_crashes = 0;
    double compiled = 0;
    // Whether the device has answered each operator.
    std::vector<bool> is_warm;
    std::vector<std::optional<EdgeBudget>> edges;
  };

  // One case to judge.
  struct Task {
    size_t subject;
    // An edge depends on the device, so it has no number, and no resumed run can draw it again.
    std::optional<int64_t> number;
    std::optional<Case> c;
    CaseSize size;
    // An earlier run has counted it, and left its failure unsettled.
    bool is_counted = false;

    bool is_aimed() const { return number && AimedCases::is_aimed(*number); }

    void set_case(std::optional<Case> drawn) {
      c = std::move(drawn);
      if (c) size = CaseSize::of(*c);
    }
  };

  void work_until_error(const Judge& judge, size_t number) {
    try {
      Job job{.number = number,
              .judge = judge,
              .runner = CaseRunner(judge),
              .searched = searched_before_,
              .is_warm = std::vector<bool>(operators_.size()),
              .edges = std::vector<std::optional<EdgeBudget>>(operators_.size())};
      while (std::optional<Task> task = take(job.searched)) {
        const double before = job.searched;
        work_on_numbered(*task, job);
        work_on_edges(task->subject, job.searched - before, job);
      }
    } catch (const DeviceError& error) {
      const std::scoped_lock lock(mutex_);
      summary_.device_error = error.what();
      stopped_ = true;
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      error_ = std::current_exception();
      stopped_ = true;
    }
  }

  std::optional<Case> case_for(size_t which, int64_t number) const {
    const Scope& scope = plan_.scopes[which];
    const Subject& subject = *plan_.subjects[which];
    if (const std::vector<Case>* seeds = plan_.around.find(subject.name()))
      return nth_neighbour(*seeds, subject, scope, plan_.seed, number);
    return AimedCases::is_aimed(number) ? AimedCases::case_at(subject, scope, plan_.seed, number)
                                        : nth_case(subject, scope, plan_.seed, number);
  }

  // The part of the compile time that is not counted as search time.
  double take_free_compiling(Job& job, double seconds) {
    if (seconds == 0) return 0;
    const double limit =
        std::max(kFreeCompileSeconds, kFreeCompileTimes * plan_.seconds.value_or(HUGE_VAL));
    seconds = std::min(seconds, limit - job.compiled);
    job.compiled += seconds;
    const std::scoped_lock lock(mutex_);
    summary_.compile_seconds += seconds;
    return seconds;
  }

  // With --cases there are none, so that shards add up to one run.
  void work_on_edges(size_t subject, double seconds_on_others, Job& job) {
    Device& device = job.judge.device();
    if (!device.info().can_plan || plan_.cases || !plan_.around.empty() || !job.is_warm[subject])
      return;
    std::optional<EdgeBudget>& edges = job.edges[subject];
    if (!edges) {
      // Jobs, shards and a resumed run each start from other cases.
      const uint64_t seed = stable_hash(
          fmt::format("{} {} {} {}", plan_.seed, plan_.shard.index, job.number, searched_before_));
      edges.emplace(*plan_.subjects[subject], plan_.scopes[subject], seed,
                    plan_.seconds.value_or(0) / static_cast<double>(operators_.size()), device);
    }
    edges->earn(seconds_on_others);
    while (edges->has_time() && !stopped_ && !interrupted && !is_out_of_time(job.searched)) {
      const Stopwatch watch;
      Task task{subject};
      task.set_case(edges->next());
      const double planning = watch.seconds();
      count_planning(subject, planning, job);
      const double start = job.searched;
      if (task.c && should_run_edge(task, job)) work_on(task, edges->turn(), 0, job);
      edges->spend(planning, job.searched - start);
    }
  }

  void count_planning(size_t subject, double seconds, Job& job) {
    const std::scoped_lock lock(mutex_);
    operators_[subject].seconds += seconds;
    operators_[subject].limiter.record_other(seconds);
    job.searched += seconds;
    summary_.seconds = std::max(summary_.seconds, job.searched);
  }

  void work_on_numbered(Task& task, Job& job) {
    const Stopwatch watch;
    const int64_t number = task.number.value();
    task.set_case(case_for(task.subject, number));
    if (task.c && (task.is_counted || should_run(task, job)))
      return work_on(task, number, watch.seconds(), job);
    // If it was given up, it is for a resumed run to judge.
    if (!interrupted) record_and_save(task, {Verdict::Result::left_out}, watch.seconds(), job);
  }

  // `turn` is as CaseRunner takes it.
  void work_on(const Task& task, uint64_t turn, double seconds_drawing, Job& job) {
    const Stopwatch watch;
    const double compiled_before = job.judge.device().seconds_compiling();
    const Verdict verdict = job.runner.run(*task.c, turn);
    double seconds = seconds_drawing + watch.seconds();
    // A compiler that fails for every case must not keep the search from ending. Nor must a worker
    // that imports its modules anew after each death.
    if (verdict.result != Verdict::Result::exhausted && !is_crash_or_hang(verdict))
      seconds -= take_free_compiling(job, job.judge.device().seconds_compiling() - compiled_before);
    if (!job.is_warm[task.subject] && !verdict.outputs.empty()) {
      seconds = std::min(seconds, kMostSecondsOfAFirstCall);
      job.is_warm[task.subject] = true;
    }
    // The case was given up, and is for a resumed run to judge.
    if (interrupted &&
        is_one_of(verdict.result, {Verdict::Result::exhausted, Verdict::Result::left_out}))
      return;
    if (verdict.has_failed()) return examine_failure(task, verdict, seconds, job);
    record_and_save(task, verdict, seconds, job);
  }

  void record_and_save(const Task& task, const Verdict& verdict, double seconds, Job& job) {
    if (record(task, verdict, seconds, job) && triage_mutex_.try_lock()) {
      const std::scoped_lock lock(std::adopt_lock, triage_mutex_);
      checkpoint();
    }
  }

  void examine_failure(const Task& task, const Verdict& verdict, double seconds, Job& job) {
    const std::scoped_lock one_at_a_time(triage_mutex_);
    const Stopwatch sorting_watch;
    const std::vector<FailingCase> failures = triage_.sort(job.judge, *task.c, verdict).unexplained;
    // The wait that shows a new hang is part of examining it.
    if (!failures.empty() && verdict.find({Check::timeout}) != nullptr &&
        triage_.has_room_for(failures.front())) {
      seconds = 0;
    }
    const double found_after = job.searched + seconds;
    seconds += sorting_watch.seconds();
    if (is_crash_or_hang(verdict)) job.seconds_on_crashes += seconds;
    const bool is_due = record(task, verdict, seconds, job);
    const std::vector<Case> history = failures.empty() ? std::vector<Case>() : job.runner.history();
    const int64_t findings_before = triage_.new_findings();
    bool is_cut_short = false;
    for (const FailingCase& failing : failures) {
      is_cut_short = (interrupted && triage_.new_findings() > 0) || (stopped_ && plan_.fail_fast);
      if (is_cut_short) break;
      triage_.pursue(job.judge, failing, history, found_after);
      if (plan_.fail_fast && triage_.new_findings() > 0) stopped_ = true;
    }
    if (failures.empty() || (!interrupted && !is_cut_short)) {
      const std::scoped_lock lock(mutex_);
      std::erase(operators_[task.subject].progress.unsettled, task.number);
    }
    if (!failures.empty()) list_known_crashes();
    if (is_due || triage_.new_findings() > findings_before) checkpoint();
  }

  // The caller holds triage_mutex_.
  void checkpoint() {
    const std::scoped_lock lock(mutex_);
    if (plan_.on_checkpoint) plan_.on_checkpoint();
    since_checkpoint_ = {};
  }

  // It would only meet a known crash, and those have had their time. The caller holds mutex_.
  bool would_waste_time(const Task& task, const Job& job) const {
    const auto is_its_cause = [&](const std::pair<std::string, Conditions>& crash) {
      return crash.first == task.c->op &&
             meets(*task.c, plan_.subjects[task.subject]->schema(), crash.second);
    };
    return job.seconds_on_crashes > kShareForKnownCrashes * job.searched &&
           std::ranges::any_of(known_crashes_, is_its_cause);
  }

  // With --cases, every case is judged, so that shards add up to one run.
  bool should_run(const Task& task, const Job& job) {
    if (plan_.cases) return true;
    const std::scoped_lock lock(mutex_);
    // Aimed cases, and those around seeds, have the sizes that were asked for.
    return !would_waste_time(task, job) && (!plan_.around.empty() || task.is_aimed() ||
                                            operators_[task.subject].limiter.admits(task.size));
  }

  bool should_run_edge(const Task& task, const Job& job) {
    const std::scoped_lock lock(mutex_);
    return !would_waste_time(task, job) && operators_[task.subject].limiter.has_time_for(task.size);
  }

  void list_known_crashes() {
    const std::scoped_lock lock(mutex_);
    known_crashes_.clear();
    for (const Finding& finding : triage_.findings()) {
      const Check check = finding.failure.check;
      if (!finding.is_plain() || (check != Check::crash && check != Check::timeout)) continue;
      for (const Conditions* cause : finding.causes()) {
        if (!cause->empty()) known_crashes_.emplace_back(finding.minimal.op, *cause);
      }
    }
  }

  bool is_out_of_cases(const OperatorState& state) const {
    return plan_.cases && state.progress.next >= *plan_.cases;
  }

  bool is_out_of_time(double searched) const { return plan_.seconds && searched >= *plan_.seconds; }

  static const AimedCases::Candidate* next_aimed(OperatorState& state) {
    if (!state.aimed || is_unanswered(state.tally)) return nullptr;
    return state.aimed->next(state.tally, state.limiter, state.progress.aimed);
  }

  // What the first half of a timed search has not reached is aimed at in the second, if there is
  // time for it. With --cases nothing is, so that shards add up to one run.
  std::optional<Task> take_aimed(double searched) {
    if (plan_.cases || !is_out_of_time(2 * searched)) return std::nullopt;
    for (size_t i = 0; i < operators_.size(); ++i) {
      OperatorState& state = operators_[i];
      const AimedCases::Candidate* aimed = next_aimed(state);
      if (aimed == nullptr) continue;
      const bool is_due = is_out_of_time(searched) ? plan_.reaches_every_size
                                                   : is_ordinary_size(aimed->size.size_class) &&
                                                         state.limiter.has_time_for(aimed->size);
      if (!is_due) continue;
      state.aimed->note_tried(*aimed);
      ++state.progress.aimed;
      state.progress.unjudged.push_back(aimed->number);
      return Task{i, aimed->number};
    }
    return std::nullopt;
  }

  std::optional<Task> take(double searched) {
    const std::scoped_lock lock(mutex_);
    if (stopped_ || interrupted) return std::nullopt;
    if (left_over_taken_ < left_over_.size()) return left_over_[left_over_taken_++];
    if (std::optional<Task> aimed = take_aimed(searched)) return aimed;
    if (is_out_of_time(searched)) return std::nullopt;
    std::optional<size_t> chosen;
    for (size_t i = 0; i < operators_.size(); ++i) {
      if (is_out_of_cases(operators_[i])) continue;
      if (!chosen || operators_[i].seconds < operators_[*chosen].seconds) chosen = i;
    }
    if (!chosen) return std::nullopt;
    Progress& progress = operators_[*chosen].progress;
    progress.unjudged.push_back(progress.next);
    progress.next += plan_.shard.count;
    return Task{*chosen, progress.unjudged.back()};
  }

  // Returns whether a checkpoint is due.
  bool record(const Task& task, const Verdict& verdict, double seconds, Job& job) {
    const std::scoped_lock lock(mutex_);
    OperatorState& state = operators_[task.subject];
    std::erase(state.progress.unjudged, task.number);
    std::erase(state.progress.unsettled, task.number);
    summary_.kernel_coverage.add(job.judge.device().take_coverage());
    if (verdict.has_failed() && task.number) state.progress.unsettled.push_back(*task.number);
    if (task.is_counted) return false;
    state.tally.add(verdict);
    const Schema& schema = plan_.subjects[task.subject]->schema();
    if (task.c && task.number) state.tally.cover(*task.c, schema, verdict);
    if (!task.number) state.tally.cover_edge(*task.c, schema, verdict);
    if (state.aimed && task.is_aimed() && verdict.result == Verdict::Result::left_out)
      state.aimed->note_left_out(task.size.size_class);
    state.seconds += seconds * (is_unanswered(state.tally) ? kUnansweredDiscount : 1);
    verdict.outputs.empty() ? state.limiter.record_other(seconds)
                            : state.limiter.record_answer(task.size, seconds);
    job.searched += seconds;
    summary_.seconds = std::max(summary_.seconds, job.searched);
    if (plan_.on_progress && summary_.seconds >= last_progress_ + kProgressSeconds) {
      last_progress_ = summary_.seconds;
      plan_.on_progress(summary_.judged(), summary_.seconds);
    }
    return since_checkpoint_.seconds() >= kCheckpointSeconds;
  }

  const SearchPlan& plan_;
  Triage& triage_;
  RunSummary& summary_;
  // Taken before mutex_, by whoever uses the triage.
  std::mutex triage_mutex_;
  std::mutex mutex_;
  std::vector<OperatorState> operators_;
  double searched_before_;
  // The cases that a stopped run had in hand.
  std::vector<Task> left_over_;
  size_t left_over_taken_ = 0;
  Stopwatch since_checkpoint_;
  // The operators and conditions of the crashes and hangs found so far.
  std::vector<std::pair<std::string, Conditions>> known_crashes_;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;
  double last_progress_ = 0;
};

}  // namespace

bool search(const SearchPlan& plan, const std::vector<Judge>& judges, Triage& triage,
            RunSummary& summary) {
  return Search(plan, judges.size(), triage, summary).run(judges);
}

}  // namespace opsieve
