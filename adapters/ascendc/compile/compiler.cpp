#include "adapters/ascendc/compile/compiler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "adapters/ascendc/compile/cache.h"
#include "adapters/install.h"
#include "core/util/descriptor.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve::ascendc {
namespace {

constexpr size_t kMostLinesShown = 24;
constexpr size_t kLongestLineShown = 240;

// The error is that of posix_spawn, or 0 if the program ran.
std::pair<int, Compiler::Result> run_program(const Words& words) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {errno, {}};
  const FileDescriptor from_program(ends[0]);
  std::vector<char*> arguments =
      transformed(words, [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  arguments.push_back(nullptr);
  // Its messages are read, so they must be in English.
  std::string locale = "LC_ALL=C";
  std::vector<char*> variables = {locale.data()};
  for (char** each = environ; *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("LC_ALL=")) variables.push_back(*each);
  }
  variables.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) return {error, {}};
  std::string output;
  std::array<char, 4096> piece{};
  for (ssize_t got = 0; (got = read(from_program.get(), piece.data(), piece.size())) != 0;) {
    if (got > 0) output.append(piece.data(), got);
  }
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return {0, {status != 0, std::move(output)}};
}

// Empty if the line has no such text.
std::string between(std::string_view text, std::string_view before, std::string_view after) {
  const size_t start = text.find(before);
  if (start == std::string_view::npos) return "";
  text.remove_prefix(start + before.size());
  const size_t end = text.find(after);
  return std::string(end == std::string_view::npos ? "" : text.substr(0, end));
}

// As Clang and as GCC word it.
Words names_in(const Words& lines,
               std::initializer_list<std::pair<const char*, const char*>> forms) {
  Words names;
  for (const std::string& line : lines) {
    for (const auto& [before, after] : forms) {
      if (const std::string name = between(line, before, after); !name.empty())
        add_once(names, name);
    }
  }
  return names;
}

std::string describe_failure(std::string_view what, const std::string& output) {
  Words lines = split(output, '\n');
  std::erase(lines, "");
  const Words headers = names_in(
      lines, {{"fatal error: '", "' file not found"}, {"fatal error: ", ": No such file"}});
  const Words names = names_in(lines, {{"undeclared identifier '", "'"},
                                       {"no member named '", "'"},
                                       {"no template named '", "'"},
                                       {"no type named '", "'"},
                                       {"unknown type name '", "'"},
                                       {"has no member named '", "'"},
                                       {"error: there are no arguments to '", "'"},
                                       {"error: '", "' was not declared"},
                                       {"error: '", "' has not been declared"},
                                       {"error: '", "' is not a member of"},
                                       {"error: '", "' does not name a type"}});
  std::string text = fmt::format("{} does not compile", what);
  if (!headers.empty()) {
    text += fmt::format(": {} was not found. Give its folder as include=DIR", join(headers, ", "));
  } else if (!names.empty()) {
    text += fmt::format(": neither the project nor opsieve's model of Ascend C has {}",
                        join(names, ", "));
  }
  for (size_t i = 0; i < std::min(lines.size(), kMostLinesShown); ++i)
    text += "\n" + lines[i].substr(0, kLongestLineShown);
  if (lines.size() > kMostLinesShown)
    text += fmt::format("\n... and {} more lines", lines.size() - kMostLinesShown);
  return text;
}

std::vector<Words> compilers_to_try(const std::string& name, Side side) {
  if (!name.empty()) return {{name}};
  const char* variable = std::getenv("CXX");
  // It may have several words, as "ccache g++" has.
  Words words = split(variable != nullptr ? variable : "", ' ');
  std::erase(words, "");
  if (!words.empty()) return {words};
  if (side == Side::host) return {{"c++"}, {"clang++"}};
  return {{"clang++"}, {"c++"}};
}

}  // namespace

Compiler::Compiler(const std::string& name, Side side, Chip chip) : side_(side), chip_(chip) {
  std::pair<int, Result> ran;
  for (const Words& command : compilers_to_try(name, side)) {
    command_ = command;
    ran = run_program(command + Words{"-x", "c++", "-dM", "-E", "/dev/null"});
    if (ran.first != ENOENT) break;
  }
  const auto& [error, macros] = ran;
  if (error != 0 || macros.has_failed) {
    throw DeviceError(
        "the C++ compiler {} does not run: {}\nInstall Clang or GCC, or name one as "
        "compiler=PROGRAM",
        join(command_, " "), error != 0 ? std::generic_category().message(error) : macros.output);
  }
  const auto macro = [&](std::string_view wanted) {
    return between(macros.output, fmt::format("#define {} ", wanted), "\n");
  };
  is_clang_ = !macro("__clang__").empty();
  const std::string major = macro(is_clang_ ? "__clang_major__" : "__GNUC__");
  version_ = fmt::format("{} {}.{}.{}", is_clang_ ? "clang" : "gcc", major,
                         macro(is_clang_ ? "__clang_minor__" : "__GNUC_MINOR__"),
                         macro(is_clang_ ? "__clang_patchlevel__" : "__GNUC_PATCHLEVEL__"));
  build_ = macro("__VERSION__");
  can_fill_variables_ = is_clang_ || (major.size() > 1 && major >= "12");
}

Compiler::Setup Compiler::set_up() const {
  const fs::path headers = header_folder();
  // The model does the arithmetic, so optimising would only make the build slow, and lines inexact.
  Words flags = {"-std=gnu++17",
                 "-O0",
                 "-g1",
                 "-gdwarf-4",
                 "-w",
                 "-fPIC",
                 "-fvisibility=hidden",
                 "-fno-strict-aliasing",
                 "-ffp-contract=off",
                 "-Wno-narrowing"};
  flags = flags + (is_clang_ ? Words{"-Wno-missing-template-arg-list-after-template-kw",
                                     "-Wno-non-pod-varargs", "-Wno-register", "-ferror-limit=40"}
                             : Words{"-fpermissive", "-fmax-errors=40"});
  // A variable that is read before it is set then gives the same result every time.
  if (can_fill_variables_) flags.emplace_back("-ftrivial-auto-var-init=pattern");
  std::string prelude = "#include \"host/host.h\"\n";
  if (side_ == Side::host) {
    flags.push_back("-I" + (headers / "host/by_name").string());
  } else {
    flags = flags + Words{chip_ == Chip::k950 ? "-D__NPU_ARCH__=3510" : "-D__NPU_ARCH__=2201",
                          "-I" + (headers / "kernel").string()};
    prelude = "#include \"kernel_operator.h\"\n#include \"both/kernel_tiling.h\"\n";
  }
  flags = flags + Words{"-idirafter", headers};
  const std::string identity = join(command_ + Words{version_, build_, prelude} + flags, "\n");
  const fs::path made = cached("prelude", identity, [&](const fs::path& folder) {
    write_file_unsynced(folder / "prelude.h", prelude);
    run(flags + Words{"-c", "-x", "c++-header", folder / "prelude.h", "-o",
                      folder / "prelude.h.gch", "-MD", "-MF", folder / "rule"},
        "opsieve's own header");
    return files_in_rule(folder / "rule");
  });
  return {flags + Words{"-include", made / "prelude.h"}, made / "prelude.h.gch", identity};
}

Compiler::Result Compiler::try_run(const Words& arguments) const {
  auto [error, result] = run_program(command_ + arguments);
  if (error != 0)
    throw DeviceError("{}: {}", command_.front(), std::generic_category().message(error));
  return std::move(result);
}

void Compiler::run(const Words& arguments, std::string_view what) const {
  const Result result = try_run(arguments);
  if (result.has_failed) throw DeviceError("{}", describe_failure(what, result.output));
}

Compiler::Counted Compiler::compile_counted(const Setup& setup, const Sources& sources,
                                            const Words& arguments, const fs::path& folder,
                                            std::string_view what) const {
  const fs::path assembly = folder / "code.s";
  const char* hooks = is_clang_ ? "-fsanitize-coverage=bb,no-prune,trace-pc,trace-cmp"
                                : "-fsanitize-coverage=trace-pc,trace-cmp";
  run(setup.flags + include_flags(sources) + arguments +
          Words{hooks, "-S", "-o", assembly, "-MMD", "-MF", folder / "rule"},
      what);
  CountedAssembly counted = with_counters(read_product(assembly), [&](const std::string& file) {
    std::error_code ignored;
    const fs::path real = fs::canonical(file, ignored);
    return sources.texts.contains(real) ? real.string() : "";
  });
  write_file_unsynced(assembly, counted.text);
  return {assembly, std::move(counted.lines),
          files_in_rule(folder / "rule") + std::vector{setup.precompiled}};
}

fs::path header_folder() {
  std::error_code error;
  const fs::path folder = module_folder() / "ascendc";
  fs::path real = canonical(folder, error);
  if (error) throw DeviceError("{}: {}", folder.string(), error.message());
  return real;
}

Words include_flags(const Sources& sources) {
  return transformed(sources.include_folders,
                     [](const fs::path& folder) { return "-I" + folder.string(); });
}

std::vector<fs::path> files_in_rule(const fs::path& file) {
  const std::string rule = read_product(file);
  Words names(1);
  for (size_t i = rule.find(": ") + 1; i < rule.size(); ++i) {
    const std::string_view pair = std::string_view(rule).substr(i, 2);
    if (is_one_of<std::string_view>(pair, {"\\ ", "\\#", "$$"})) {
      names.back() += rule[++i];
    } else if (pair == "\\\n" || rule[i] == ' ' || rule[i] == '\n') {
      names.emplace_back();
    } else {
      names.back() += rule[i];
    }
  }
  std::erase(names, "");
  return transformed(names, [](const std::string& name) { return fs::absolute(name); });
}

std::string read_product(const fs::path& file) { return read_file(file, int64_t{1} << 32); }

void* load_library(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw DeviceError("{}", dlerror());
  return library;
}

}  // namespace opsieve::ascendc
