#include "importing/report.h"

#include <algorithm>
#include <array>
#include <map>

#include "campaign/clock.h"
#include "campaign/record/case_inputs.h"
#include "core/util/lists.h"
#include "reports/terminal_text.h"

namespace opsieve::importing {
namespace {

constexpr int64_t kMostOtherFilesShown = 10;

struct Counts {
  int64_t written = 0;
  int64_t already_there = 0;
  int64_t duplicates = 0;
  int64_t unusable = 0;

  void add(const Record& record) {
    const std::array by_status = {&written, &already_there, &duplicates, &unusable};
    ++*by_status.at(static_cast<size_t>(record.receipt.status));
  }

  void add_to(Json& json) const {
    json.set("written", written).set("already_there", already_there);
    json.set("duplicates", duplicates).set("unusable", unusable);
  }
};

Counts total_of(const ImportReport& report) {
  Counts total;
  for (const Record& record : report.records) total.add(record);
  return total;
}

std::map<std::string, Counts> by_operator(const ImportReport& report) {
  std::map<std::string, Counts> counts;
  for (const Record& record : report.records) {
    if (!record.op.empty()) counts[record.op].add(record);
  }
  return counts;
}

// A name with a newline in it must not pass for another line of the report.
std::string line_of(std::string_view text) {
  return join(split(printable(text), '\n'), "\\n") + "\n";
}

std::string counted(int64_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? one : several);
}

std::string describe_table(const ImportReport& report) {
  constexpr std::string_view kRow = "{:<{}} {:>9} {:>14} {:>11} {:>9}\n";
  const std::map<std::string, Counts> operators = by_operator(report);
  if (operators.empty()) return "";
  size_t width = 0;
  for (const auto& [op, counts] : operators) width = std::max(width, op.size());
  std::string text =
      fmt::format(kRow, "", width, "written", "already there", "duplicates", "unusable");
  for (const auto& [op, counts] : operators) {
    text +=
        fmt::format(kRow, op, width, with_commas(counts.written), with_commas(counts.already_there),
                    with_commas(counts.duplicates), with_commas(counts.unusable));
  }
  return text;
}

// Only the user can know whether such an attribute changes the result.
std::string describe_left_out(const std::vector<Record>& records) {
  std::map<std::pair<std::string, std::string>, int64_t> counts;
  for (const Record& record : records) {
    for (const std::string& name : record.left_out) ++counts[{record.op, name}];
  }
  std::string text;
  for (const auto& [names, count] : counts) {
    text +=
        line_of(fmt::format("warning: {} has no attribute {:?}, so it is left out of {}. If it "
                            "changes the result, the cases test other calls than the file does.",
                            names.first, names.second, counted(count, "entry", "entries")));
  }
  return text;
}

Json record_json(const Record& record) {
  Json json = Json::object();
  json.set("file", record.file).set("place", record.place).set("name", record.name);
  json.set("function", record.api).set("operator", record.op.empty() ? Value() : Value(record.op));
  constexpr std::array kStatuses = {"written", "already_there", "duplicate", "unusable"};
  json.set("status", kStatuses.at(static_cast<size_t>(record.receipt.status)));
  record.reason.empty() ? json.set("case", record.receipt.file) : json.set("reason", record.reason);
  if (!record.left_out.empty()) json.set("left_out", Json::array_of(record.left_out));
  return json;
}

Json problems_json(const std::vector<FileProblem>& problems, bool of_others) {
  Json list = Json::array();
  for (const FileProblem& problem : problems) {
    if (problem.is_other != of_others) continue;
    Json json = Json::object();
    json.set("file", problem.file.string()).set("reason", problem.reason);
    list.add(std::move(json));
  }
  return list;
}

}  // namespace

Record Record::of(const Entry& entry) { return {entry.file, entry.place, entry.name, entry.api}; }

int64_t ImportReport::usable() const { return std::ssize(records) - total_of(*this).unusable; }

std::string describe_other_functions(const std::vector<Record>& records) {
  std::map<std::string_view, std::pair<const Record*, int64_t>> functions;
  for (const Record& record : records) {
    if (record.op.empty() && !record.api.empty())
      ++functions.try_emplace(record.api, &record, 0).first->second.second;
  }
  std::string text;
  for (const auto& [api, seen] : functions) {
    const auto [first, count] = seen;
    text += line_of(fmt::format(
        "skipped {}: {}: {}{}", first->file, first->place, first->reason,
        count > 1 ? fmt::format(" (and {} like it)", counted(count - 1, "entry", "entries")) : ""));
  }
  if (text.empty()) return text;
  return text +
         "For a function of your own, name its operator file, and give --as FUNCTION=OP if "
         "the names differ.\n";
}

std::string describe_other_files(const std::vector<FileProblem>& problems) {
  std::string text;
  int64_t count = 0;
  for (const FileProblem& problem : problems) {
    if (problem.is_other && ++count <= kMostOtherFilesShown)
      text += line_of(fmt::format("passed over {}: {}", problem.file.string(), problem.reason));
  }
  if (count <= kMostOtherFilesShown) return text;
  return text + fmt::format("passed over {}\n",
                            counted(count - kMostOtherFilesShown, "more file", "more files"));
}

void check_files(const std::vector<FileProblem>& problems) {
  std::vector<std::string> lines;
  for (const FileProblem& problem : problems) {
    if (problem.is_other) continue;
    lines.push_back((problem.file.empty() ? "" : problem.file.string() + ": ") + problem.reason);
  }
  if (!lines.empty()) throw InputError("{}", join(lines, "\n"));
}

std::string describe(const ImportReport& report) {
  std::string text =
      describe_other_files(report.problems) + describe_other_functions(report.records);
  for (const Record& record : report.records) {
    if (record.reason.empty() || (record.op.empty() && !record.api.empty())) continue;
    const bool has_name = !record.name.empty() && record.name != record.place;
    text += line_of(fmt::format("skipped {}: {}{}: {}", record.file, record.place,
                                has_name ? " (" + record.name + ")" : "", record.reason));
  }
  text += describe_left_out(report.records);
  if (!text.empty()) text += "\n";
  const Counts total = total_of(report);
  text += describe_table(report);
  text += line_of(fmt::format("{} read: {} written to {}, {} already there, {}, {} unusable",
                              counted(std::ssize(report.records), "entry", "entries"),
                              counted(total.written, "case", "cases"), report.out.string(),
                              with_commas(total.already_there),
                              counted(total.duplicates, "duplicate", "duplicates"),
                              with_commas(total.unusable)));
  return text + (interrupted ? "interrupted\n" : "");
}

Json report_json(const ImportReport& report) {
  Json operators = Json::object();
  for (const auto& [op, counts] : by_operator(report)) {
    Json each = Json::object();
    counts.add_to(each);
    operators.set(op, std::move(each));
  }
  Json entries = Json::array();
  for (const Record& record : report.records) entries.add(record_json(record));
  Json json = Json::object();
  json.set(kImportReportKey, int64_t{1}).set("version", OPSIEVE_VERSION);
  total_of(report).add_to(json);
  json.set("interrupted", interrupted.load()).set("operators", std::move(operators));
  json.set("bad_files", problems_json(report.problems, false));
  json.set("other_files", problems_json(report.problems, true)).set("entries", std::move(entries));
  return json;
}

}  // namespace opsieve::importing
