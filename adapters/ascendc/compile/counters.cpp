#include "adapters/ascendc/compile/counters.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <filesystem>
#include <map>

#include "core/util/lists.h"

namespace opsieve::ascendc {
namespace {

// A counter stops at 255. These use only what the call that they replace was free to change.
#ifdef __aarch64__
constexpr std::string_view kIncrement =
    "adrp x9, .Lopsieve_counters+{0}\nadd x9, x9, :lo12:.Lopsieve_counters+{0}\n"
    "ldrb w10, [x9]\ncmp w10, #255\ncinc w10, w10, ne\nstrb w10, [x9]\n";
#else
constexpr std::string_view kIncrement =
    "addb $1, .Lopsieve_counters+{0}(%rip)\nsbbb $0, .Lopsieve_counters+{0}(%rip)\n";
#endif

// The linker joins the files' counters, and marks the two ends.
constexpr std::string_view kCounters = R"(
.section opsieve_counters, "aw", %nobits
.Lopsieve_counters: .zero {}
.data
.balign 8
.hidden __start_opsieve_counters
.hidden __stop_opsieve_counters
.weak opsieve_counter_range
opsieve_counter_range: .quad __start_opsieve_counters, __stop_opsieve_counters
.text
.balign 4
)";

// The fuzz target defines these, and steers by them. Elsewhere they do nothing.
constexpr std::string_view kHookPrefix = "__sanitizer_cov_trace_";
constexpr std::string_view kComparisonHooks[] = {"cmp4", "cmp8", "const_cmp4", "const_cmp8"};

// Takes the first word off the text.
std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text.remove_prefix(word.size());
  return word;
}

// -1 if there is none.
int take_number(std::string_view& text) {
  const std::string_view word = take_word(text);
  int number = -1;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

// Of a .file directive, which has a name in quotes, and may have a folder before that.
std::string path_in(std::string_view text) {
  std::filesystem::path path;
  for (size_t i = text.find('"'); i < text.size(); i = text.find('"', i + 1)) {
    std::string part;
    for (++i; i < text.size() && text[i] != '"'; ++i) {
      int code = static_cast<unsigned char>(text[i]);
      if (code == '\\' && i + 3 < text.size()) {
        const char* digits = &text[++i];
        code = static_cast<unsigned char>(*digits);
        if (std::from_chars(digits, digits + 3, code, 8).ptr != digits) i += 2;
      }
      part += static_cast<char>(code);
    }
    path /= part;
  }
  return path;
}

class Rewriter {
 public:
  explicit Rewriter(const std::function<std::string(const std::string&)>& users_file)
      : users_file_(users_file) {}

  void take(std::string_view line) {
    std::string_view rest = line;
    const std::string_view first = take_word(rest);
    if (first == ".file") {
      if (const int number = take_number(rest); number >= 0)
        files_[number] = users_file_(path_in(rest));
    } else if (first == ".loc") {
      file_ = &files_[take_number(rest)];
      line_ = take_number(rest);
    } else if (first == ".size") {
      end_block();
    } else if (const size_t hook = rest.find(kHookPrefix);
               hook != std::string_view::npos && first[0] != '.') {
      const std::string_view name = rest.substr(hook + kHookPrefix.size());
      if (name.starts_with("pc")) return start_block();
      if (!is_in_users_code() || !contains(kComparisonHooks, name.substr(0, name.find('@'))))
        return;
    } else if (first == ".addrsig_sym" && hook != std::string_view::npos) {
      return;
    }
    // The line of a block's first instruction is given before that block's hook.
    if (!first.empty() && std::islower(static_cast<unsigned char>(first[0])) != 0) note_line();
    (is_in_block_ ? block_text_ : result_.text).append(line) += '\n';
  }

  CountedAssembly finish() {
    end_block();
    result_.text += fmt::format(kCounters, blocks_);
    for (const std::string_view hook : kComparisonHooks)
      result_.text +=
          fmt::format(".weak {0}{1}\n.type {0}{1}, %function\n{0}{1}: ret\n", kHookPrefix, hook);
    return std::move(result_);
  }

 private:
  bool is_in_users_code() const { return file_ != nullptr && !file_->empty() && line_ > 0; }

  void note_line() {
    if (!is_in_block_ || !is_in_users_code()) return;
    std::vector<BlockLine>& lines = result_.lines;
    if (!has_users_lines() || lines.back().line != line_) lines.push_back({blocks_, *file_, line_});
  }

  bool has_users_lines() const {
    return !result_.lines.empty() && result_.lines.back().block == blocks_;
  }

  void start_block() {
    end_block();
    is_in_block_ = true;
    note_line();
  }

  void end_block() {
    if (has_users_lines()) result_.text += fmt::format(kIncrement, blocks_++);
    result_.text += block_text_;
    block_text_.clear();
    is_in_block_ = false;
  }

  const std::function<std::string(const std::string&)>& users_file_;
  std::map<int, std::string> files_;
  const std::string* file_ = nullptr;
  int line_ = 0;
  size_t blocks_ = 0;
  bool is_in_block_ = false;
  std::string block_text_;
  CountedAssembly result_;
};

}  // namespace

CountedAssembly with_counters(std::string_view assembly,
                              const std::function<std::string(const std::string&)>& users_file) {
  Rewriter rewriter(users_file);
  while (!assembly.empty()) {
    const std::string_view line = assembly.substr(0, assembly.find('\n'));
    assembly.remove_prefix(std::min(line.size() + 1, assembly.size()));
    rewriter.take(line);
  }
  return rewriter.finish();
}

std::span<uint8_t> adopt_counters(void* library) {
  auto* const* range = static_cast<uint8_t**>(dlsym(library, "opsieve_counter_range"));
  const std::span<uint8_t> counters(range[0], range[1]);
  using Add = void(const void* begin, const void* end);
  auto* add_counters =
      reinterpret_cast<Add*>(dlsym(RTLD_DEFAULT, "__sanitizer_cov_8bit_counters_init"));
  auto* add_table = reinterpret_cast<Add*>(dlsym(RTLD_DEFAULT, "__sanitizer_cov_pcs_init"));
  if (add_counters == nullptr || add_table == nullptr || counters.empty()) return counters;
  add_counters(range[0], range[1]);
  // libFuzzer insists on an address and flags for each counter, and keeps the table.
  const auto* table = new uintptr_t[2 * counters.size()]();
  add_table(table, table + 2 * counters.size());
  return counters;
}

}  // namespace opsieve::ascendc
