#include "reports/html_finding.h"

#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/finding_text.h"

namespace opsieve {
namespace {

constexpr int64_t kWidestMap = 512;
constexpr int64_t kTallestMap = 256;
constexpr int64_t kLargestCell = 28;

std::string class_name(size_t error_class) {
  if (error_class == kErrorClasses - 1) return "NaN or infinite";
  if (error_class == kErrorClassLimits.size())
    return fmt::format("over {}", kErrorClassLimits.back());
  return fmt::format("up to {}", kErrorClassLimits[error_class]);
}

// As "columns 64 to 127", for the cells from `first` to before `end`.
std::string range_of(std::string_view noun, int64_t first, int64_t end, int64_t per_cell,
                     int64_t all) {
  const int64_t last = std::min(end * per_cell, all) - 1;
  if (first * per_cell == last) return fmt::format("{} {}", noun, with_commas(last));
  return fmt::format("{}s {} to {}", noun, with_commas(first * per_cell), with_commas(last));
}

Markup rectangle(std::string_view style, int64_t x, int64_t y, int64_t width, int64_t height,
                 const Markup& content) {
  return tag("rect",
             {{"class", std::string(style)},
              {"x", std::to_string(x)},
              {"y", std::to_string(y)},
              {"width", std::to_string(width)},
              {"height", std::to_string(height)}},
             content);
}

Markup grid_lines(int64_t rows, int64_t columns) {
  std::string path;
  for (int64_t y = 1; y < rows; ++y) path += fmt::format("M0 {}h{}", y, columns);
  for (int64_t x = 1; x < columns; ++x) path += fmt::format("M{} 0v{}", x, rows);
  return tag("path", {{"d", path}}, {});
}

Markup drawing(const ErrorMap& map) {
  const int64_t rows = std::max<int64_t>(std::ssize(map.cells), 1);
  int64_t columns = 1;
  for (const std::string& row : map.cells) columns = std::max(columns, std::ssize(row));
  Markup shapes = rectangle("right", 0, 0, columns, rows, {});
  for (int64_t y = 0; y < std::ssize(map.cells); ++y) {
    const std::string& row = map.cells[y];
    for (size_t x = 0, end = 0; x < row.size(); x = end) {
      end = std::min(row.find_first_not_of(row[x], x), row.size());
      if (row[x] == kRightCell) continue;
      const auto first = static_cast<int64_t>(x);
      const auto past = static_cast<int64_t>(end);
      const std::string where =
          fmt::format("{}, {}: {}", range_of("row", y, y + 1, map.rows_per_cell, map.rows()),
                      range_of("column", first, past, map.columns_per_cell, map.columns()),
                      class_name(row[x] - '0'));
      shapes += rectangle(fmt::format("wrong e{}", row[x]), first, y, past - first, 1,
                          tag("title", where));
    }
  }
  const int64_t cell =
      std::clamp<int64_t>(std::min(kWidestMap / columns, kTallestMap / rows), 1, kLargestCell);
  // A single row is drawn tall enough to see.
  const int64_t height = std::max(rows * cell, kLargestCell);
  return tag("svg",
             {{"role", "img"},
              {"aria-label", describe_error(map)},
              {"viewBox", fmt::format("0 0 {} {}", columns, rows)},
              {"preserveAspectRatio", "none"},
              {"width", std::to_string(columns * cell)},
              {"height", std::to_string(height)}},
             shapes + grid_lines(rows, columns));
}

Markup histogram(const ErrorMap& map) {
  Rows rows;
  for (size_t i = 0; i < kErrorClasses; ++i) {
    if (map.right[i] + map.wrong[i] == 0) continue;
    const std::string style = map.wrong[i] > 0 ? fmt::format("swatch e{}", i) : "swatch right";
    rows.push_back({styled("span", style, {}) + class_name(i), with_commas(map.right[i]),
                    with_commas(map.wrong[i])});
  }
  return table("numbers ulps", {"Error in ULP", "Allowed", "Wrong"}, rows);
}

// The map of an output's wrong elements, beside a count of its elements by their error.
Markup error_figure(const ErrorMap& map, std::string_view of_which_case) {
  std::string axes =
      fmt::format("{} by {}", plural(map.rows(), "row"), plural(map.columns(), "column"));
  if (map.rows_per_cell * map.columns_per_cell > 1) {
    axes += fmt::format("; each cell shows the worst of {} by {} elements",
                        with_commas(map.rows_per_cell), with_commas(map.columns_per_cell));
  }
  const Markup caption =
      tag("b", of_which_case) + ": " +
      tag("code", fmt::format("{} {}{}", map.output, map.dtype, format_shape(map.shape))) + ", " +
      describe_error(map);
  const Markup picture = styled("div", "map", drawing(map) + styled("p", "faint", axes));
  return tag("figure",
             tag("figcaption", caption) + styled("div", "beside", picture + histogram(map)));
}

std::string case_label(const Finding& finding, size_t measurement) {
  if (measurement == 0) return "This case";
  return fmt::format("A larger case, of {}",
                     plural(finding.measurements[measurement].input_elements, "input element"));
}

Markup tolerance_cell(const ToleranceResult* answer) {
  if (answer == nullptr) return {};
  constexpr std::string_view kWords[] = {"lets it pass", "needs a benchmark device", "catches it"};
  return styled("span", name_of(*answer), kWords[static_cast<size_t>(*answer)]);
}

Markup tolerance_table(const Finding& finding) {
  if (finding.measurements.empty()) return {};
  std::vector<Markup> headings = {"Vendor's rule"};
  for (size_t i = 0; i < finding.measurements.size(); ++i)
    headings.emplace_back(case_label(finding, i));
  Rows rows;
  for (const std::string& rule : finding.measurements.front().tolerances.names()) {
    std::vector<Markup>& row = rows.emplace_back(1, rule);
    for (const Measurement& each : finding.measurements)
      row.push_back(tolerance_cell(each.tolerances.find(rule)));
  }
  return table("tolerances", headings, rows);
}

}  // namespace

Markup finding_article(const Finding& finding, const Catalog& catalog, const std::string& anchor) {
  const FindingText finding_text = text_of(finding, catalog);
  Markup body = tag("h3", finding_text.title) + "\n" +
                tag("pre", join(finding_text.arguments, "\n")) +
                styled("pre", "evidence", finding_text.evidence) + "\n";
  if (!finding_text.earlier_calls.empty())
    body += tag("pre", join(finding_text.earlier_calls, "\n"));
  Rows facts;
  for (const auto& [label, text] : finding_text.facts) facts.push_back({label, text});
  for (const std::string& remark : finding_text.remarks) facts.push_back({"note", remark});
  facts.push_back({"vendor tolerances", finding_text.tolerances});
  if (!finding_text.history.empty()) facts.push_back({"search", finding_text.history});
  body += table("facts", {}, facts);
  for (size_t i = 0; i < finding.measurements.size(); ++i) {
    if (const auto& map = finding.measurements[i].errors)
      body += error_figure(*map, case_label(finding, i)) + "\n";
  }
  body += tolerance_table(finding);
  if (!finding_text.replay_command.empty())
    body += styled("pre", "command", finding_text.replay_command);
  return tag("article", {{"id", anchor}}, body) + "\n";
}

}  // namespace opsieve
