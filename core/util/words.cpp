#include "core/util/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "core/util/lists.h"
#include "core/value.h"

namespace opsieve {
namespace {

// The comparison takes time in the product of two lengths.
constexpr size_t kLongestName = 64;
constexpr size_t kShortestPart = 4;

std::string folded(std::string_view name) {
  std::string letters = lower_case(std::string(name));
  std::erase_if(letters, [](char c) { return c == '-' || c == '_'; });
  return letters;
}

// The letters to add, drop, change or swap.
size_t edits_between(const std::string& a, const std::string& b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(edits[0].begin(), edits[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    edits[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                              edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits[a.size()][b.size()];
}

}  // namespace

std::string plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           contains(std::string_view("_-+=:,./@%"), c);
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + join(split(text, '\''), "'\\''") + "'";
}

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& names) {
  if (word.size() > kLongestName) return "";
  const std::string wanted = folded(word);
  std::string_view best;
  size_t fewest = SIZE_MAX;
  for (const std::string_view name : names) {
    if (name.size() > kLongestName) continue;
    const std::string candidate = folded(name);
    const size_t edits = edits_between(wanted, candidate);
    const bool is_part =
        wanted.size() >= kShortestPart && candidate.find(wanted) != std::string::npos;
    if (edits < fewest && (3 * edits <= std::max(wanted.size(), candidate.size()) || is_part)) {
      best = name;
      fewest = edits;
    }
  }
  return best.empty() ? "" : fmt::format(" (did you mean {}?)", best);
}

}  // namespace opsieve
