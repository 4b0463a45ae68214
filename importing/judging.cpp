#include "importing/judging.h"

#include <map>

#include "campaign/clock.h"
#include "campaign/explain/remarks.h"
#include "core/util/lists.h"
#include "importing/dump.h"
#include "importing/importer.h"
#include "reports/terminal_text.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;
using Result = Replayed::Result;

// A finding stores a model's tensors, so it may be large.
constexpr int64_t kMostFindingsPerOperator = 20;

// With no device to ask, only calls that differ in nothing but their values are taken for one bug.
std::string group_key_of(const Call& call, const std::vector<Failure>& failures) {
  std::string text = call.op;
  for (const auto& [name, input] : call.inputs)
    text += fmt::format(" {} {}{}", name, input.dtype, format_shape(input.shape));
  for (const auto& [name, value] : call.attributes) text += " " + format_value(value);
  for (const Failure& failure : failures)
    text += fmt::format(" {} {} {}", name_of(failure.check), failure.part, failure.damage_text());
  return text;
}

class Judging {
 public:
  Judging(const Intake& intake, const JudgingPlan& plan, const Judge& judge, Recording& recording,
          RunSummary& summary)
      : intake_(intake),
        plan_(plan),
        judge_(judge),
        recording_(recording),
        summary_(summary),
        files_(intake.python, intake.max_bytes) {}

  std::vector<FileProblem> run() && {
    std::vector<fs::path> paths = intake_.paths;
    for (fs::path& path : paths) {
      if (is_one_of(path.filename().string(), {"case.json", "manifest.json"}))
        path = path.has_parent_path() ? path.parent_path() : ".";
    }
    visit_sources(paths, intake_.python,
                  {[this](const Entry& entry) { on_entry(entry); },
                   [this](const FileProblem& problem) { problems_.push_back(problem); },
                   [this](const fs::path& folder) { return takes_folder(folder); }});
    plan_.print(describe_other_files(problems_) + describe_other_functions(unknown_calls_));
    return std::move(problems_);
  }

 private:
  bool is_done() const { return plan_.fail_fast && summary_.new_findings() > 0; }

  bool takes_folder(const fs::path& folder) {
    std::error_code ignored;
    if (is_done()) return true;
    if (!is_dump_folder(folder))
      return !contains(intake_.paths, folder) && fs::equivalent(folder, plan_.out, ignored);
    try {
      judge(read_dump_folder(folder, intake_.catalog, files_));
    } catch (const InputError& error) {
      problems_.push_back({.reason = error.what()});
    }
    return true;
  }

  void on_entry(const Entry& entry) {
    if (is_done()) return;
    Record record = Record::of(entry);
    const Convention* convention = finder_.look_up(entry, record);
    if (convention == nullptr && !record.op.empty())
      return report(entry.origin(), "", Result::skipped, record.reason);
    if (convention == nullptr) {
      summary_.replayed.push_back({entry.origin(), "", Result::skipped, record.reason});
      return unknown_calls_.push_back(std::move(record));
    }
    const Subject& subject = intake_.catalog.at(convention->op);
    std::optional<Dump> dump;
    try {
      dump = read_dumped_entry(entry, *convention, subject, files_);
    } catch (const BadTensorFile& error) {
      return problems_.push_back({.reason = error.what()});
    } catch (const InputError& error) {
      return leave_out(entry.origin(), subject.name(), error.what());
    }
    judge(*dump);
  }

  void report(const std::string& origin, const std::string& op, Result result,
              const std::string& reason) {
    summary_.replayed.push_back({origin, op, result, reason});
    plan_.print(describe(summary_.replayed.back()));
  }

  void leave_out(const std::string& origin, const std::string& op, const std::string& reason) {
    summary_.tally(op).add(Verdict{Verdict::Result::left_out});
    report(origin, op, Result::skipped, reason);
  }

  // Zeros stand for the outputs that a dump lacks, so nothing that involves them counts.
  static Verdict verdict_on(const Dump& dump, const Judge& judge) {
    Extras extras;
    for (const Invariant& invariant : judge.subject_of(dump.c).invariants) {
      if (!invariant.calls_again) extras.invariants.push_back(&invariant);
    }
    Verdict verdict = judge.judge(dump.c, extras);
    if (dump.gaps.empty()) return verdict;
    std::erase_if(verdict.failures,
                  [&](const Failure& failure) { return !dump.outputs.contains(failure.part); });
    if (verdict.has_failed() && verdict.failures.empty()) verdict.result = Verdict::Result::passed;
    verdict.sharpness = {};
    return verdict;
  }

  std::string caveats_of(const Dump& dump, const Judge& judge) const {
    std::vector<std::string> caveats = dump.gaps;
    const Target& target = judge.config().target;
    if (target.chip != summary_.target.chip || target.profile != summary_.target.profile) {
      caveats.push_back(fmt::format("held to its export's target {} and profile {}",
                                    name_of(target.chip), target.profile.text()));
    }
    if (dump.failed_check &&
        contains(recording_.info().unsupported_checks, name_of(*dump.failed_check))) {
      caveats.push_back(fmt::format("its finding is of the check {}, which a dump cannot show",
                                    name_of(*dump.failed_check)));
    }
    return join(caveats, "; ");
  }

  void judge(const Dump& dump) {
    const Subject& subject = judge_.subject_of(dump.c);
    CheckConfig config = judge_.config();
    if (dump.target && !plan_.has_target) config.target = *dump.target;
    if (!dump.gaps.empty()) config.skipped.push_back(Check::invariant);
    const Judge judge = judge_.held_to(std::move(config));
    const Call call = make_call(subject.op, dump.c, intake_.max_bytes);
    recording_.load(call, dump.outputs);
    Verdict verdict;
    try {
      verdict = verdict_on(dump, judge);
    } catch (const GoldenError&) {
      throw;
    } catch (const InputError& error) {
      // As when a golden's bounds would not fit in memory.
      return leave_out(dump.origin, dump.c.op, error.what());
    }
    summary_.seconds = watch_.seconds();
    if (verdict.has_failed() && !dump.doubt.empty())
      return leave_out(dump.origin, dump.c.op, dump.doubt);
    if (!verdict.has_failed() && verdict.result != Verdict::Result::passed) {
      return leave_out(dump.origin, dump.c.op,
                       !verdict.message.empty() ? verdict.message
                       : verdict.ruling.unchecked
                           ? "this chip is known not to check it (--unchecked)"
                           : "its check is skipped");
    }
    summary_.tally(dump.c.op).add(verdict);
    summary_.tally(dump.c.op).cover(dump.c, subject.schema(), verdict);
    if (!verdict.has_failed())
      return report(dump.origin, dump.c.op, Result::ok, caveats_of(dump, judge));

    const std::string group_key = group_key_of(call, verdict.failures);
    if (const auto earlier = findings_.find(group_key); earlier != findings_.end()) {
      Finding& finding = summary_.findings[earlier->second];
      ++finding.failing_cases;
      report(dump.origin, dump.c.op, Result::failed, "as " + finding.file.string());
    } else if (++count_[dump.c.op] > kMostFindingsPerOperator) {
      ++summary_.failures_not_pursued;
      report(dump.origin, dump.c.op, Result::failed, verdict.failures.front().evidence);
    } else {
      findings_[group_key] = summary_.findings.size();
      keep(dump, verdict, judge);
    }
  }

  void keep(const Dump& dump, const Verdict& verdict, const Judge& judge) {
    const bool is_invalid = verdict.ruling.validity == Validity::meaningless;
    Finding finding = Finding::of({dump.c, verdict.failures.front(), is_invalid}, judge);
    for (const Failure& failure : verdict.failures) add_once(finding.symptoms, failure);
    finding.remarks = dump.gaps;
    finding.remarks.insert(
        finding.remarks.begin(),
        "dumped in " + dump.origin + "; `opsieve minimize` shrinks it on a device");
    add_remarks(finding, judge);
    if (!dump.gaps.empty()) finding.measurements.clear();
    save(finding, plan_.out);
    plan_.print(describe(finding, intake_.catalog));
    summary_.replayed.push_back({dump.origin, dump.c.op, Result::failed, finding.file});
    summary_.findings.push_back(std::move(finding));
  }

  const Intake& intake_;
  const JudgingPlan& plan_;
  const Judge& judge_;
  Recording& recording_;
  RunSummary& summary_;
  TensorFiles files_;
  OperatorFinder finder_{intake_};
  Stopwatch watch_;
  std::vector<FileProblem> problems_;
  // The calls of functions that no operator here is.
  std::vector<Record> unknown_calls_;
  // By group key, the index of the finding in the summary.
  std::map<std::string, size_t> findings_;
  std::map<std::string, int64_t> count_;
};

}  // namespace

std::vector<FileProblem> judge_dumps(const Intake& intake, const JudgingPlan& plan,
                                     const Judge& judge, Recording& recording,
                                     RunSummary& summary) {
  return Judging(intake, plan, judge, recording, summary).run();
}

}  // namespace opsieve::importing
