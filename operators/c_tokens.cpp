#include "operators/c_tokens.h"

#include <algorithm>

#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve::operators {
namespace {

constexpr int64_t kMostBytesOfSource = 1 << 24;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_letter(char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// Up to and with the first `end` that no backslash escapes.
size_t length_through(std::string_view text, char end) {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == end) return i + 1;
    if (text[i] == '\\') i += text.substr(i + 1).starts_with("\r\n") ? 2 : 1;
  }
  return text.size();
}

size_t length_of_token(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//") || text[0] == '#') return length_through(text, '\n');
  if (text[0] == '"' || text[0] == '\'') return length_through(text, text[0]);
  const bool is_number = is_digit(text[0]);
  if (!is_number && !is_letter(text[0])) return 1;
  size_t i = 1;
  for (; i < text.size(); ++i) {
    const bool is_sign = is_one_of(text[i], {'-', '+'}) && is_one_of(text[i - 1], {'e', 'E'});
    const bool is_of_number = is_number && (is_sign || is_one_of(text[i], {'.', '\''}));
    if (!is_letter(text[i]) && !is_digit(text[i]) && !is_of_number) break;
  }
  return i;
}

}  // namespace

std::vector<std::string> tokens_of(std::string_view source) {
  std::vector<std::string> tokens;
  while (!source.empty()) {
    const std::string_view token = source.substr(0, length_of_token(source));
    source.remove_prefix(token.size());
    const bool is_blank = static_cast<unsigned char>(token[0]) <= ' ';
    if (!is_blank && token[0] != '#' && !token.starts_with("//") && !token.starts_with("/*"))
      tokens.emplace_back(token);
  }
  return tokens;
}

bool is_word(std::string_view token) { return !token.empty() && is_letter(token[0]); }

std::vector<Tokens> items_in_brackets(Tokens tokens) {
  std::vector<Tokens> items;
  size_t start = 1;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (is_one_of(tokens[i][0], {'(', '{', '['})) ++depth;
    if (is_one_of(tokens[i][0], {')', '}', ']'})) --depth;
    if (depth <= 0 || (depth == 1 && tokens[i] == ",")) {
      if (i > start) items.push_back(tokens.subspan(start, i - start));
      start = i + 1;
    }
    if (depth <= 0) break;
  }
  return items;
}

std::vector<std::filesystem::path> source_files(const std::filesystem::path& path,
                                                std::string_view start, std::string_view end) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_regular_file(path, error)) return {path};
  std::vector<fs::path> files;
  fs::recursive_directory_iterator each(path, fs::directory_options::skip_permission_denied, error);
  for (; !error && each != fs::recursive_directory_iterator(); each.increment(error)) {
    const std::string name = each->path().filename();
    std::error_code broken_link;
    if (name.starts_with(start) && name.ends_with(end) && each->is_regular_file(broken_link))
      files.push_back(each->path());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> tokens_if_it_has(const std::filesystem::path& file,
                                          std::string_view word) {
  const std::string source = read_file(file, kMostBytesOfSource);
  return tokens_of(source.find(word) != std::string::npos ? std::string_view(source) : "");
}

}  // namespace opsieve::operators
