#include <algorithm>

#include "core/util/lists.h"
#include "reports/markup.h"
#include "reports/reports.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

struct Counts {
  int64_t tests = 0;
  int64_t failures = 0;
  int64_t errors = 0;
  int64_t skipped = 0;

  Markup::Attributes attributes(std::string_view name, double seconds) const {
    return {{"name", std::string(name)},
            {"tests", std::to_string(tests)},
            {"failures", std::to_string(failures)},
            {"errors", std::to_string(errors)},
            {"skipped", std::to_string(skipped)},
            {"time", fmt::format("{:.3f}", seconds)}};
  }
};

class Suite {
 public:
  Suite(std::string_view name, Counts& total) : name_(name), total_(total) {}

  void pass(const std::string& test) { add(test, nullptr, {}); }
  void skip(const std::string& test, const std::string& why) {
    add(test, &Counts::skipped, tag("skipped", {{"message", why}}, {}));
  }
  void err(const std::string& test, const std::string& why) {
    add(test, &Counts::errors, tag("error", {{"message", why}}, why));
  }
  void fail(const std::string& test, const Failure& failure, const std::string& text) {
    const Markup::Attributes attributes = {{"message", failure.evidence},
                                           {"type", std::string(name_of(failure.check))}};
    add(test, &Counts::failures, tag("failure", attributes, text));
  }

  bool empty() const { return counts_.tests == 0; }
  Markup markup(const Markup& properties, double seconds) const {
    return tag("testsuite", counts_.attributes(name_, seconds), "\n" + properties + tests_) + "\n";
  }

 private:
  void add(const std::string& test, int64_t Counts::* kind, const Markup& outcome) {
    for (Counts* counts : {&counts_, &total_}) {
      ++counts->tests;
      if (kind != nullptr) ++(counts->*kind);
    }
    tests_ += tag("testcase", {{"classname", "opsieve." + name_}, {"name", test}}, outcome) + "\n";
  }

  std::string name_;
  Counts counts_;
  Counts& total_;
  Markup tests_;
};

Markup properties_of(const RunSummary& summary, const Tally* tally) {
  Markup list;
  const auto add = [&](const std::string& name, const std::string& value) {
    list += tag("property", {{"name", name}, {"value", value}}, {}) + "\n";
  };
  add("opsieve", OPSIEVE_VERSION);
  add("device", summary.device.spec);
  add("target", std::string(name_of(summary.target.chip)));
  if (summary.seed) add("seed", std::to_string(*summary.seed));
  for (const auto& [name, fact] : summary.device.facts) add(name, fact);
  if (tally != nullptr) add("cases", std::to_string(tally->judged()));
  return tag("properties", "\n" + list) + "\n";
}

void add_stored_cases(const RunSummary& summary, const std::string& op, Suite& suite) {
  for (const Replayed& each : summary.replayed) {
    if (each.op != op) continue;
    switch (each.result) {
      case Replayed::Result::ok: suite.pass(each.file); break;
      case Replayed::Result::known: suite.skip(each.file, "known: " + each.reason); break;
      case Replayed::Result::skipped: suite.skip(each.file, each.reason); break;
      case Replayed::Result::failed: break;  // its finding is the test that fails
    }
  }
}

// Names hold no counts, so that a CI page can follow a test from run to run.
void add_tests(const RunSummary& summary, const std::string& op, const Catalog& catalog,
               Suite& suite) {
  bool has_failed = false;
  for (const Finding& finding : summary.findings) {
    if (finding.minimal.op != op || finding.is_known) continue;
    suite.fail(finding.file, finding.failure, describe(finding, catalog));
    has_failed = true;
  }
  add_stored_cases(summary, op, suite);
  const Tally* tally = summary.operators.find(op);
  std::vector<std::string> untested;
  for (const Shortfall& each : shortfalls_of(summary)) {
    if (each.op == op) untested.push_back(describe(each));
  }
  if (!untested.empty()) suite.err("tested", join(untested, "\n"));
  if (summary.parts.empty() && !suite.empty()) return;
  if (tally != nullptr && !has_failed && untested.empty()) {
    if (summary.was_interrupted || !summary.device_error.empty()) {
      suite.skip("search", "the search stopped early");
    } else if (tally->answers() > 0) {
      suite.pass("search");
    } else {
      suite.skip("search", "no answer was judged");
    }
  }
  for (const Finding& finding : summary.findings) {
    if (finding.minimal.op == op && finding.is_known)
      suite.skip(finding.file, "known: " + finding.failure.evidence);
  }
  for (const Finding& finding : summary.fixed) {
    if (finding.minimal.op == op) suite.pass(finding.file);
  }
}

}  // namespace

std::string junit_report(const RunSummary& summary, const Catalog& catalog) {
  std::vector<std::string> operators = summary.operators.names();
  for (const Finding& finding : summary.findings) add_once(operators, finding.minimal.op);
  Counts total;
  Markup suites = "\n";
  for (const std::string& op : operators) {
    Suite suite(op, total);
    add_tests(summary, op, catalog, suite);
    // Operators get equal time.
    suites += suite.markup(properties_of(summary, summary.operators.find(op)),
                           summary.seconds / static_cast<double>(operators.size()));
  }
  Suite run("run", total);
  Named<std::string> errors;
  for (const Shortfall& each : shortfalls_of(summary)) {
    if (!each.op.empty()) continue;
    const std::string_view test = each.cause == Shortfall::Cause::device_error     ? "device"
                                  : each.cause == Shortfall::Cause::nothing_judged ? "judged"
                                                                                   : "complete";
    errors.set(test, errors.contains(test) ? errors.at(test) + "; " + each.message : each.message);
  }
  for (const auto& [test, message] : errors) run.err(test, message);
  if (!run.empty()) suites += run.markup(properties_of(summary, nullptr), 0);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         tag("testsuites", total.attributes("opsieve", summary.seconds), suites).source() + "\n";
}

}  // namespace opsieve
