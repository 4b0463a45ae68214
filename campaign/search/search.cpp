#include "campaign/search/search.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <mutex>
#include <thread>

#include "campaign/clock.h"
#include "campaign/search/aimed_cases.h"
#include "campaign/search/case_runner.h"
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
constexpr double kShareForKnownDeaths = 0.15;
// A kernel that is compiled anew for each shape would never use up its time. So compiling is free
// only up to this many seconds, or this many times the search's own, whichever is more.
constexpr double kFreeCompileSeconds = 300;
constexpr double kFreeCompileTimes = 3;

// Most likely the device lacks the operator.
bool is_unanswered(const Tally& tally) {
  return tally.answers() == 0 && tally.unsupported + tally.declined > 20;
}

bool has_died(const Verdict& verdict) {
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
      for (const int64_t index : progress.unjudged) left_over_.push_back({turns_.size(), index});
      for (const int64_t index : progress.unsettled)
        left_over_.push_back({.subject = turns_.size(), .index = index, .is_counted = true});
      Tally& tally = summary.tally(subject->name());
      std::optional<AimedCases> aimed;
      // The sizes of seeds are what was asked for.
      if (plan.around.empty()) {
        aimed.emplace(*subject, plan.scopes[turns_.size()], plan.seed, plan.shard);
        tally.size_classes = aimed->size_classes();
      }
      turns_.push_back({progress, tally, 0, LargeCaseLimiter(share), std::move(aimed)});
    }
    stopped_ = plan.fail_fast && triage.new_findings() > 0;
    note_deaths();
  }

  bool run(const std::vector<Judge>& judges) {
    std::vector<std::thread> others;
    for (size_t i = 1; i < judges.size(); ++i)
      others.emplace_back([&, i] { work_until_error(judges[i]); });
    work_until_error(judges.front());
    for (std::thread& thread : others) thread.join();
    if (error_) std::rethrow_exception(error_);
    return std::all_of(turns_.begin(), turns_.end(), [&](Turn& turn) {
      return turn.progress.unjudged.empty() && turn.progress.unsettled.empty() &&
             !(plan_.reaches_every_size && next_aimed(turn) != nullptr) &&
             (is_out_of_cases(turn) || is_out_of_time(summary_.seconds));
    });
  }

 private:
  struct Turn {
    Progress& progress;
    Tally& tally;
    double seconds;
    LargeCaseLimiter limiter;
    std::optional<AimedCases> aimed;
  };

  struct Job {
    const Judge& judge;
    CaseRunner runner;
    // Its own clock, which stands still while it shrinks.
    double searched = 0;
    double on_deaths = 0;
    double compiled = 0;
    // Whether the device has answered each operator.
    std::vector<bool> is_warm;
  };

  struct Ticket {
    size_t subject;
    int64_t index;
    std::optional<Case> c;
    std::string_view size_class;
    int64_t elements = 0;
    // An earlier run has counted it, and left its failure unsettled.
    bool is_counted = false;
  };

  void work_until_error(const Judge& judge) {
    try {
      Job job{.judge = judge,
              .runner = CaseRunner(judge),
              .searched = searched_before_,
              .is_warm = std::vector<bool>(turns_.size())};
      while (std::optional<Ticket> ticket = take(job.searched)) work_on(*ticket, job);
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

  std::optional<Case> case_for(const Ticket& ticket) const {
    const Scope& scope = plan_.scopes[ticket.subject];
    const Subject& subject = *plan_.subjects[ticket.subject];
    if (const std::vector<Case>* seeds = plan_.around.find(subject.name()))
      return nth_neighbour(*seeds, subject, scope, plan_.seed, ticket.index);
    return AimedCases::is_aimed(ticket.index)
               ? AimedCases::case_at(subject, scope, plan_.seed, ticket.index)
               : nth_case(subject, scope, plan_.seed, ticket.index);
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

  void work_on(Ticket& ticket, Job& job) {
    const Stopwatch watch;
    const double compiled_before = job.judge.device().seconds_compiling();
    ticket.c = case_for(ticket);
    if (ticket.c) {
      const Named<Shape> shapes = shapes_of(*ticket.c, INT64_MAX);
      ticket.size_class = size_class_of(shapes);
      ticket.elements = input_elements(shapes);
    }
    const bool is_sent = ticket.c && (ticket.is_counted || is_worth_its_time(ticket, job));
    const Verdict verdict =
        is_sent ? job.runner.run(*ticket.c, ticket.index) : Verdict{Verdict::Result::left_out};
    double seconds = watch.seconds();
    // A compiler that fails for every case must not keep the search from ending.
    if (verdict.result != Verdict::Result::exhausted)
      seconds -= take_free_compiling(job, job.judge.device().seconds_compiling() - compiled_before);
    if (!job.is_warm[ticket.subject] && !verdict.outputs.empty()) {
      seconds = std::min(seconds, kMostSecondsOfAFirstCall);
      job.is_warm[ticket.subject] = true;
    }
    // The case was given up, and is for a resumed run to judge.
    if (interrupted &&
        is_one_of(verdict.result, {Verdict::Result::exhausted, Verdict::Result::left_out}))
      return;
    if (verdict.has_failed()) return settle(ticket, verdict, seconds, job);
    if (record(ticket, verdict, seconds, job) && triage_mutex_.try_lock()) {
      const std::scoped_lock lock(std::adopt_lock, triage_mutex_);
      checkpoint();
    }
  }

  void settle(const Ticket& ticket, const Verdict& verdict, double seconds, Job& job) {
    const std::scoped_lock one_at_a_time(triage_mutex_);
    const Stopwatch sorting_watch;
    const std::vector<FailingCase> failures =
        triage_.sort(job.judge, *ticket.c, verdict).unexplained;
    // The wait that shows a new hang is part of examining it.
    if (!failures.empty() && verdict.find({Check::timeout}) != nullptr) seconds = 0;
    const double found_after = job.searched + seconds;
    seconds += sorting_watch.seconds();
    if (has_died(verdict)) job.on_deaths += seconds;
    const bool is_due = record(ticket, verdict, seconds, job);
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
      std::erase(turns_[ticket.subject].progress.unsettled, ticket.index);
    }
    if (!failures.empty()) note_deaths();
    if (is_due || triage_.new_findings() > findings_before) checkpoint();
  }

  // The caller has the triage.
  void checkpoint() {
    const std::scoped_lock lock(mutex_);
    if (plan_.on_checkpoint) plan_.on_checkpoint();
    since_checkpoint_ = {};
  }

  // With --cases, every case is judged, so that shards add up to one run.
  bool is_worth_its_time(const Ticket& ticket, const Job& job) {
    if (plan_.cases) return true;
    const std::scoped_lock lock(mutex_);
    const auto is_its_cause = [&](const std::pair<std::string, Conditions>& death) {
      return death.first == ticket.c->op &&
             meets(*ticket.c, plan_.subjects[ticket.subject]->schema(), death.second);
    };
    if (job.on_deaths > kShareForKnownDeaths * job.searched &&
        std::any_of(deaths_.begin(), deaths_.end(), is_its_cause)) {
      return false;
    }
    // Aimed cases, and those around seeds, have the sizes that were asked for.
    return !plan_.around.empty() || AimedCases::is_aimed(ticket.index) ||
           turns_[ticket.subject].limiter.admits(ticket.size_class, ticket.elements);
  }

  void note_deaths() {
    const std::scoped_lock lock(mutex_);
    deaths_.clear();
    for (const Finding& finding : triage_.findings()) {
      const Check check = finding.failure.check;
      if (!finding.is_plain() || (check != Check::crash && check != Check::timeout)) continue;
      for (const Conditions* cause : finding.causes()) {
        if (!cause->empty()) deaths_.emplace_back(finding.minimal.op, *cause);
      }
    }
  }

  bool is_out_of_cases(const Turn& turn) const {
    return plan_.cases && turn.progress.next >= *plan_.cases;
  }

  bool is_out_of_time(double searched) const { return plan_.seconds && searched >= *plan_.seconds; }

  static const AimedCases::Candidate* next_aimed(Turn& turn) {
    if (!turn.aimed || is_unanswered(turn.tally)) return nullptr;
    return turn.aimed->next(turn.tally, turn.progress.aimed);
  }

  // What the first half of a timed search has not reached is aimed at in the second, if there is
  // time for it. With --cases nothing is, so that shards add up to one run.
  std::optional<Ticket> take_aimed(double searched) {
    if (plan_.cases || !is_out_of_time(2 * searched)) return std::nullopt;
    for (size_t i = 0; i < turns_.size(); ++i) {
      Turn& turn = turns_[i];
      const AimedCases::Candidate* aimed = next_aimed(turn);
      if (aimed == nullptr) continue;
      const bool is_due = is_out_of_time(searched)
                              ? plan_.reaches_every_size
                              : is_ordinary_size(aimed->size_class) &&
                                    turn.limiter.has_time_for(aimed->size_class, aimed->elements);
      if (!is_due) continue;
      turn.aimed->note_tried(*aimed);
      ++turn.progress.aimed;
      turn.progress.unjudged.push_back(aimed->number);
      return Ticket{i, aimed->number};
    }
    return std::nullopt;
  }

  std::optional<Ticket> take(double searched) {
    const std::scoped_lock lock(mutex_);
    if (stopped_ || interrupted) return std::nullopt;
    if (left_over_taken_ < left_over_.size()) return left_over_[left_over_taken_++];
    if (std::optional<Ticket> aimed = take_aimed(searched)) return aimed;
    if (is_out_of_time(searched)) return std::nullopt;
    std::optional<size_t> chosen;
    for (size_t i = 0; i < turns_.size(); ++i) {
      if (is_out_of_cases(turns_[i])) continue;
      if (!chosen || turns_[i].seconds < turns_[*chosen].seconds) chosen = i;
    }
    if (!chosen) return std::nullopt;
    Progress& progress = turns_[*chosen].progress;
    progress.unjudged.push_back(progress.next);
    progress.next += plan_.shard.count;
    return Ticket{*chosen, progress.unjudged.back()};
  }

  // Returns whether a checkpoint is due.
  bool record(const Ticket& ticket, const Verdict& verdict, double seconds, Job& job) {
    const std::scoped_lock lock(mutex_);
    Turn& turn = turns_[ticket.subject];
    std::erase(turn.progress.unjudged, ticket.index);
    std::erase(turn.progress.unsettled, ticket.index);
    if (verdict.has_failed()) turn.progress.unsettled.push_back(ticket.index);
    if (ticket.is_counted) return false;
    turn.tally.add(verdict);
    if (ticket.c) turn.tally.cover(*ticket.c, plan_.subjects[ticket.subject]->schema(), verdict);
    if (turn.aimed && AimedCases::is_aimed(ticket.index) &&
        verdict.result == Verdict::Result::left_out)
      turn.aimed->note_left_out(ticket.size_class);
    turn.seconds += seconds * (is_unanswered(turn.tally) ? kUnansweredDiscount : 1);
    // A case that was not answered says nothing of what its size costs.
    turn.limiter.record(ticket.size_class, verdict.outputs.empty() ? 0 : ticket.elements, seconds);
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
  std::vector<Turn> turns_;
  double searched_before_;
  // The cases that a stopped run had in hand.
  std::vector<Ticket> left_over_;
  size_t left_over_taken_ = 0;
  Stopwatch since_checkpoint_;
  // The operators and conditions of the crashes and hangs found so far.
  std::vector<std::pair<std::string, Conditions>> deaths_;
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
