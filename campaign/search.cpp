#include "campaign/search.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>

#include "campaign/clock.h"
#include "properties/generate.h"

namespace opsieve {
namespace {

constexpr double kProgressSeconds = 0.1;
// An operator of which the device has answered nothing yet gets this much less of the time.
constexpr double kUnansweredDiscount = 10;

class Search {
 public:
  Search(const SearchPlan& plan, Triage& triage, RunSummary& summary)
      : plan_(plan),
        triage_(triage),
        summary_(summary),
        turns_(plan.subjects.size(), {.next = plan.shard.index - 1}) {
    for (const Subject* subject : plan.subjects) summary.tally(subject->name());
  }

  void run(const std::vector<Judge>& judges) {
    std::vector<std::thread> others;
    for (size_t i = 1; i < judges.size(); ++i)
      others.emplace_back([&, i] { work_until_error(judges[i]); });
    work_until_error(judges.front());
    for (std::thread& thread : others) thread.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  struct Turn {
    int64_t next = 0;
    double seconds = 0;
  };

  struct Ticket {
    size_t subject;
    int64_t index;
  };

  void work_until_error(const Judge& judge) {
    try {
      work(judge);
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

  void work(const Judge& judge) {
    // This job's own clock, which stands still while it shrinks.
    double searched = 0;
    while (const std::optional<Ticket> ticket = take(searched)) {
      const Stopwatch watch;
      const Subject& subject = *plan_.subjects[ticket->subject];
      const std::optional<Case> c =
          nth_case(subject, plan_.scopes[ticket->subject], plan_.seed, ticket->index);
      const Verdict verdict =
          c ? judge_drawn(judge, *c, ticket->index) : Verdict{Verdict::Result::left_out};
      const double found_after = searched + watch.seconds();
      const bool is_unexplained =
          c && verdict.failure && triage_.join(judge, *c, verdict) == nullptr;
      searched += watch.seconds();
      record(*ticket, verdict, watch.seconds(), searched);
      if (is_unexplained && c) pursue(judge, *c, verdict, found_after);
    }
  }

  void pursue(const Judge& judge, const Case& c, const Verdict& verdict, double found_after) {
    const std::scoped_lock one_at_a_time(pursuit_);
    if (stopped_ && plan_.fail_fast) return;
    // Another job may have just made the finding that this failure belongs to.
    if (triage_.join(judge, c, verdict) != nullptr) return;
    if (triage_.pursue(judge, c, verdict, found_after) && plan_.fail_fast) stopped_ = true;
  }

  std::optional<Ticket> take(double searched) {
    const std::scoped_lock lock(mutex_);
    if (stopped_ || interrupted || (plan_.seconds && searched >= *plan_.seconds))
      return std::nullopt;
    std::optional<size_t> chosen;
    for (size_t i = 0; i < turns_.size(); ++i) {
      if (plan_.cases && turns_[i].next >= *plan_.cases) continue;
      if (!chosen || turns_[i].seconds < turns_[*chosen].seconds) chosen = i;
    }
    if (!chosen) return std::nullopt;
    const Ticket ticket{*chosen, turns_[*chosen].next};
    turns_[*chosen].next += plan_.shard.count;
    return ticket;
  }

  void record(const Ticket& ticket, const Verdict& verdict, double seconds, double searched) {
    const std::scoped_lock lock(mutex_);
    Tally& tally = summary_.tally(plan_.subjects[ticket.subject]->name());
    tally.add(verdict);
    const bool is_unanswered =
        tally.passed + tally.failed == 0 && tally.unsupported + tally.declined > 20;
    turns_[ticket.subject].seconds += seconds * (is_unanswered ? kUnansweredDiscount : 1);
    summary_.seconds = std::max(summary_.seconds, searched);
    if (plan_.on_progress && summary_.seconds >= last_progress_ + kProgressSeconds) {
      last_progress_ = summary_.seconds;
      plan_.on_progress(summary_.judged(), summary_.seconds);
    }
  }

  const SearchPlan& plan_;
  Triage& triage_;
  RunSummary& summary_;
  std::mutex mutex_;
  std::mutex pursuit_;
  std::vector<Turn> turns_;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr error_;
  double last_progress_ = 0;
};

}  // namespace

Verdict judge_drawn(const Judge& judge, const Case& c, int64_t turn) {
  try {
    return judge.judge(c, Extras::in_turn(judge.subject_of(c), turn));
  } catch (const InputError&) {
    return {Verdict::Result::left_out};  // its layouts or its outputs take it past --max-bytes
  }
}

void search(const SearchPlan& plan, const std::vector<Judge>& judges, Triage& triage,
            RunSummary& summary) {
  Search(plan, triage, summary).run(judges);
}

}  // namespace opsieve
