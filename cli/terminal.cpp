#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "core/util/lists.h"

namespace opsieve {
namespace {

constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "32";
constexpr std::string_view kYellow = "33";
constexpr std::string_view kBold = "1";

using Style = std::pair<std::string_view, std::string_view>;
constexpr Style kLineStarts[] = {
    {"FAIL ", kRed},           {"failed ", kRed},        {"opsieve: ", kRed},
    {"ok ", kGreen},           {"fixed: ", kGreen},      {"known ", kYellow},
    {"known: ", kYellow},      {"skipped ", kYellow},    {"missing ", kYellow},
    {"incomplete: ", kYellow}, {"  only when: ", kBold}, {"  or when: ", kBold}};
constexpr Style kLineEnds[] = {{" no verdict", kYellow},
                               {" no findings", kGreen},
                               {" no new findings", kGreen},
                               {" finding", kRed},
                               {" findings", kRed}};

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) == 1 && variable("TERM") != "dumb";
}

std::string painted(std::string_view text, std::string_view style) {
  return fmt::format("\033[{}m{}\033[0m", style, text);
}

std::string in_colour(const std::string& line) {
  for (const auto& [start, style] : kLineStarts) {
    if (line.starts_with(start)) return painted(start, style) + line.substr(start.size());
  }
  const size_t outcome = line.rfind(" s: ");
  if (outcome == std::string::npos) return line;
  const std::string words = split(line.substr(outcome + 4), ';').front();
  for (const auto& [end, style] : kLineEnds) {
    if ((" " + words).ends_with(end))
      return line.substr(0, outcome + 4) + painted(words, style) +
             line.substr(outcome + 4 + words.size());
  }
  return line;
}

}  // namespace

void show(std::FILE* stream, std::string_view text) {
  show_passing("");
  std::string shown(text);
  if (is_terminal(stream) && variable("NO_COLOR").empty()) {
    std::vector<std::string> lines = split(text, '\n');
    for (std::string& line : lines) line = in_colour(line);
    shown = join(lines, "\n");
  }
  std::fwrite(shown.data(), 1, shown.size(), stream);
  std::fflush(stream);
}

bool show_passing(std::string_view line) {
  if (!is_terminal(stderr)) return false;
  fmt::print(stderr, "\r\033[K{}", line);
  return true;
}

}  // namespace opsieve
