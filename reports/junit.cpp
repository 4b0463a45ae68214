#include <algorithm>

#include "core/util/lists.h"
#include "reports/markup.h"
#include "reports/reports.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

struct Test {
  std::string name;
  // The element that says how it ended: "skipped", "error" or "failure". Empty if it passed.
  std::string_view outcome;
  Markup::Attributes attributes;
  std::string text;
};

Test skipped_test(const std::string& name, const std::string& why) {
  return {name, "skipped", {{"message", why}}};
}

Test error_test(const std::string& name, const std::string& why) {
  return {name, "error", {{"message", why}}, why};
}

Markup::Attributes totals_of(const std::string& name, const std::vector<Test>& tests,
                             double seconds) {
  const auto count = [&](std::string_view outcome) {
    return std::to_string(std::ranges::count(tests, outcome, &Test::outcome));
  };
  return {{"name", name},
          {"tests", std::to_string(tests.size())},
          {"failures", count("failure")},
          {"errors", count("error")},
          {"skipped", count("skipped")},
          {"time", fmt::format("{:.3f}", seconds)}};
}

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

// Names hold no counts, so that a CI page can follow a test from run to run.
std::vector<Test> tests_of(const RunSummary& summary, const std::string& op,
                           const Catalog& catalog) {
  std::vector<Test> tests;
  for (const Finding& finding : summary.findings) {
    if (finding.minimal.op != op || finding.is_known) continue;
    const std::string check(name_of(finding.failure.check));
    tests.push_back({finding.file,
                     "failure",
                     {{"message", finding.failure.evidence}, {"type", check}},
                     describe(finding, catalog)});
  }
  const bool has_failed = !tests.empty();
  // A stored case that failed is there already, as its finding.
  for (const auto& [file, of_op, result, reason] : summary.replayed) {
    if (of_op != op) continue;
    if (result == Replayed::Result::ok) tests.push_back({file});
    if (result == Replayed::Result::known) tests.push_back(skipped_test(file, "known: " + reason));
    if (result == Replayed::Result::skipped) tests.push_back(skipped_test(file, reason));
  }
  std::vector<std::string> untested;
  for (const Shortfall& each : shortfalls_of(summary)) {
    if (each.op == op) untested.push_back(describe(each));
  }
  if (!untested.empty()) tests.push_back(error_test("tested", join(untested, "\n")));
  if (summary.parts.empty() && !tests.empty()) return tests;
  if (const Tally* tally = summary.operators.find(op);
      tally != nullptr && !has_failed && untested.empty()) {
    const bool has_stopped = summary.was_interrupted || !summary.device_error.empty();
    tests.push_back(has_stopped             ? skipped_test("search", "the search stopped early")
                    : tally->answers() == 0 ? skipped_test("search", "no answer was judged")
                                            : Test{"search"});
  }
  for (const Finding& finding : summary.findings) {
    if (finding.minimal.op == op && finding.is_known)
      tests.push_back(skipped_test(finding.file, "known: " + finding.failure.evidence));
  }
  for (const Finding& finding : summary.fixed) {
    if (finding.minimal.op == op) tests.push_back({finding.file});
  }
  return tests;
}

// An error for each kind of shortfall that is about no one operator.
std::vector<Test> tests_of_the_run(const RunSummary& summary) {
  std::vector<Test> tests;
  for (const Shortfall& each : shortfalls_of(summary)) {
    if (!each.op.empty()) continue;
    const std::string name = each.cause == Shortfall::Cause::device_error     ? "device"
                             : each.cause == Shortfall::Cause::nothing_judged ? "judged"
                                                                              : "complete";
    // Those of one kind come together.
    if (!tests.empty() && tests.back().name == name) {
      tests.back() = error_test(name, tests.back().text + "; " + each.message);
    } else {
      tests.push_back(error_test(name, each.message));
    }
  }
  return tests;
}

}  // namespace

std::string junit_report(const RunSummary& summary, const Catalog& catalog) {
  std::vector<Test> all;
  Markup suites = "\n";
  const auto add_suite = [&](const std::string& name, const std::vector<Test>& tests,
                             double seconds) {
    Markup body = "\n" + properties_of(summary, summary.operators.find(name));
    for (const Test& test : tests) {
      body += tag("testcase", {{"classname", "opsieve." + name}, {"name", test.name}},
                  test.outcome.empty() ? Markup() : tag(test.outcome, test.attributes, test.text)) +
              "\n";
      all.push_back(test);
    }
    suites += tag("testsuite", totals_of(name, tests, seconds), body) + "\n";
  };
  std::vector<std::string> operators = summary.operators.names();
  for (const Finding& finding : summary.findings) add_once(operators, finding.minimal.op);
  // Operators get equal time.
  for (const std::string& op : operators)
    add_suite(op, tests_of(summary, op, catalog),
              summary.seconds / static_cast<double>(operators.size()));
  if (const std::vector<Test> tests = tests_of_the_run(summary); !tests.empty())
    add_suite("run", tests, 0);
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
         tag("testsuites", totals_of("opsieve", all, summary.seconds), suites).source() + "\n";
}

}  // namespace opsieve
