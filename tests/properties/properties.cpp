// A rapidcheck property for each operator and for each of its invariants. docs/internals/testing.md
// lists the variables that choose the device, the accepted findings, the seed and the number of
// cases.

#include <gtest/gtest.h>

#include <cctype>
#include <cstdlib>

#include "campaign/search/case_runner.h"
#include "campaign/shrink/case_gen.h"
#include "cli/session.h"
#include "core/util/files.h"
#include "properties/generate/generate.h"
#include "reports/terminal_text.h"

namespace opsieve {

namespace {

// Larger cases are for `opsieve check`, which shares its time between sizes.
constexpr int64_t kMostBytes = 16 << 20;
constexpr double kSecondsToShrink = 5;

std::string variable(const char* name, std::string_view otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != 0 ? value : std::string(otherwise);
}

// Started once, for all the tests of this process.
Session& session() {
  static const std::unique_ptr<Session> kSession = [] {
    Arguments arguments{.command = "check", .devices = {variable("OPSIEVE_DEVICE", "sim")}};
    arguments.out = std::filesystem::absolute(variable("OPSIEVE_OUT", "findings"));
    if (!variable("OPSIEVE_KNOWN").empty()) arguments.known = {variable("OPSIEVE_KNOWN")};
    auto started = std::make_unique<Session>(arguments);
    std::vector<std::string> operators;
    for (const Subject& subject : started->catalog()) operators.push_back(subject.name());
    started->start(operators);
    return started;
  }();
  return *kSession;
}

class Property : public testing::Test {
 public:
  Property(std::string op, std::string invariant)
      : op_(std::move(op)), invariant_(std::move(invariant)) {}

  void TestBody() override {
    const Subject& subject = session().catalog().at(op_);
    Scope scope = session().scope_of(subject);
    scope.max_bytes = std::min(scope.max_bytes, kMostBytes);
    const rc::Gen<Case> cases = cases_of(subject, scope);
    CaseRunner runner(session().judges().front());
    const auto property = [&] {
      const Case c = *cases;
      if (finding_ != nullptr) return fail_if_same_bug(c);
      invariant_.empty() ? agrees(runner, c) : obeys(subject, c);
    };
    // rapidcheck prints the counterexample that its own shrinking ends at.
    if (!rc::check(op_ + "." + invariant_, property)) FAIL() << message_;
    for (const Shortfall& each : shortfalls_of(op_, tally_, true))
      ADD_FAILURE() << "no verdict: " << describe(each);
    if (HasFailure() || applied_ > 0) return;
    // A device may lack an operator, or declare that it takes none of a law's cases.
    GTEST_SKIP() << "no case that the device answered could test this";
  }

 private:
  void fail_unless_known(const Judge& judge, const Case& c, const Verdict& verdict,
                         const std::vector<Case>& history = {}) {
    if (!verdict.has_failed()) return;
    const Finding* finding = session().triage().resolve(judge, c, verdict, history);
    if (finding != nullptr && finding->is_known) return;
    message_ = verdict.failures.front().evidence;
    if (finding != nullptr) {
      finding_ = finding;
      to_shrink_.emplace(kSecondsToShrink);
      message_ = fmt::format("{}\nThe minimal case, saved as {}:\n{}", finding->failure.evidence,
                             finding->file.string(), read_file(finding->file, kMaxCaseFileBytes));
    }
    RC_FAIL(verdict.failures.front().evidence);
  }

  // For the cases that rapidcheck tries as it shrinks. Another failure must not take this one's
  // place.
  void fail_if_same_bug(const Case& c) const {
    if (to_shrink_->is_spent()) return;
    const Probe probe(session().judges().front(), finding_->failing());
    const ProbeResult probed = probe.in(finding_->circumstances).run(c);
    if (probed.fails()) RC_FAIL(probed.failure.evidence);
  }

  void agrees(CaseRunner& runner, const Case& c) {
    const Verdict verdict = runner.run(c, turn_++);
    tally_.add(verdict);
    tally_.cover(c, session().catalog().at(op_).schema(), verdict);
    applied_ += verdict.result == Verdict::Result::passed ? 1 : 0;
    if (verdict.has_failed())
      fail_unless_known(session().judges().front(), c, verdict, runner.history());
  }

  void obeys(const Subject& subject, const Case& c) {
    const Judge& judge = session().judges().front();
    const Extras law = Extras::to_see(subject, {Check::invariant, std::string(invariant_)});
    const Judge without_reference = judge.skipping(Check::value);
    Verdict verdict = without_reference.judge(c, law);
    applied_ += std::ssize(verdict.invariants);
    if (verdict.find({Check::invariant, invariant_}) == nullptr) return;
    // An accepted finding of wrong values also excuses the laws that those break.
    const SortedFailures full = session().triage().sort(judge, c, judge.judge(c, law));
    if (!full.unexplained.empty() || full.owners.empty() || !full.owners.front()->is_known)
      fail_unless_known(without_reference, c, verdict);
  }

  std::string op_;
  std::string invariant_;
  int64_t turn_ = 0;
  int64_t applied_ = 0;
  Tally tally_;
  // These are set by the first failure.
  const Finding* finding_ = nullptr;
  std::optional<Budget> to_shrink_;
  std::string message_;
};

// The properties of an operator that the device lacks are skipped, and they must not all be.
TEST(Property_device, answers_some_operator) {
  constexpr int64_t kCasesToTry = 50;
  for (const Subject& subject : session().catalog()) {
    Scope scope = session().scope_of(subject);
    scope.max_bytes = std::min(scope.max_bytes, kMostBytes);
    for (int64_t index = 0; index < kCasesToTry; ++index) {
      const std::optional<Case> c = nth_case(subject, scope, 0, index);
      if (!c) continue;
      const Verdict verdict = session().judges().front().judge(*c, {});
      if (!verdict.outputs.empty() || verdict.has_failed()) return;
    }
  }
  FAIL() << "no verdict: the device answers none of the operators";
}

void add_test(const std::string& op, const std::string& invariant) {
  std::string name = invariant.empty() ? "agrees_with_the_reference" : invariant;
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return !std::isalnum(c); }, '_');
  testing::RegisterTest(("Property_" + op).c_str(), name.c_str(), nullptr, nullptr, __FILE__,
                        __LINE__, [=]() -> Property* { return new Property(op, invariant); });
}

}  // namespace
}  // namespace opsieve

int main(int argc, char** argv) {
  using namespace opsieve;
  // A later setting wins, so the user's come last.
  setenv("RC_PARAMS", ("seed=1 max_success=300 " + variable("RC_PARAMS")).c_str(), 1);
  for (const Subject& subject : Catalog::built_in()) {
    add_test(subject.name(), "");
    for (const Invariant& invariant : subject.invariants) add_test(subject.name(), invariant.name);
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
