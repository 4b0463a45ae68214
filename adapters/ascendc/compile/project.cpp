#include "adapters/ascendc/compile/project.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "adapters/ascendc/compile/cache.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "operators/c_tokens.h"

namespace opsieve::ascendc {
namespace {

constexpr int64_t kMostBytesOfASource = 1 << 26;

// What the precompiled headers declare comes under many names in CANN. Each becomes an empty file.
// These stand in for the files of the same name in the user's folders, which would collide.
constexpr std::string_view kHostHeaderEndings[] = {"log/log.h", "util/math_util.h",
                                                   "util/platform_util.h", "util/shape_util.h",
                                                   "util/opbase_export.h"};
// These are only for what the user's folders lack.
constexpr std::string_view kHostHeaderStarts[] = {
    "register/", "exe_graph/", "graph/",         "platform/", "tiling/",  "runtime/",
    "base/",     "toolchain/", "kernel_tiling/", "ascendc/",  "securec.h"};
constexpr std::string_view kKernelHeaderStarts[] = {
    "kernel_", "ascendc/", "lib/", "basic_api/", "adv_api/", "impl/", "utils/std/", "simt_api/"};

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string text_of(const fs::path& file) { return read_file(file, kMostBytesOfASource); }

// As the 35 of op_host/arch35/tiling.cpp or op_host/tiling_arch35.cpp. Empty if it names none.
std::string architecture_in(const fs::path& file, const fs::path& folder) {
  const std::string path = file.lexically_relative(folder).string();
  const size_t at = path.rfind("arch");
  const std::string number = at != std::string::npos ? path.substr(at + 4, 2) : "";
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  return std::ranges::count_if(number, is_digit) == 2 ? number : "";
}

bool is_for_another_chip(const fs::path& file, const fs::path& folder, Chip chip) {
  const std::string number = architecture_in(file, folder);
  return !number.empty() &&
         (chip == Chip::k950 ? number != "35" : !is_one_of(number, {"22", "32"}));
}

bool registers_tiling(std::string_view text) {
  return has_text(text, "IMPL_OP_OPTILING") || has_text(text, "SetTiling(");
}

// The operator gives the outputs' shapes, and opsieve does the work of the aclnn function.
bool is_unneeded(const fs::path& file, std::string_view text) {
  if (registers_tiling(text) || has_text(text, "OP_ADD")) return false;
  return file.parent_path().filename() == "op_api" || has_text(text, "\"opdev/") ||
         has_text(text, "IMPL_OP_INFERSHAPE");
}

// Whatever #if they stand under.
std::vector<std::string> names_included_by(std::string_view text) {
  std::vector<std::string> names;
  for (size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
    std::string_view line = text.substr(at + 1, text.find('\n', at) - at - 1);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const size_t open = line.find_first_of("\"<");
    if (!line.starts_with("include") || open == std::string_view::npos) continue;
    names.emplace_back(line.substr(open + 1, line.find_first_of("\">", open + 1) - open - 1));
  }
  return names;
}

// Follows the includes of a project's files.
class IncludeWalk {
 public:
  IncludeWalk(const Project& project, Side side, std::vector<fs::path> own_folders)
      : project_(project), side_(side), own_folders_(std::move(own_folders)) {}

  void add(const fs::path& file) {
    const auto [entry, is_new] = sources_.texts.try_emplace(canonical(file));
    if (!is_new) return;
    entry->second = text_of(file);
    for (const std::string& name : names_included_by(entry->second)) {
      if (const auto found = resolve(name, entry->first.parent_path())) add(*found);
    }
  }

  Sources finish() {
    std::string key = join(empty_headers_, "\n");
    for (const auto& [name, folder] : siblings_)
      key += fmt::format("\n{} {}", name, folder.string());
    const fs::path made = cached("includes", key, [&](const fs::path& folder) {
      create_directories(folder / "flat/.self/.below");
      for (const std::string& name : empty_headers_)
        write_file_unsynced(folder / "empty" / name, "");
      for (const auto& [name, target] : siblings_)
        create_directory_symlink(target, folder / "flat" / name);
      return std::vector<fs::path>();
    });
    const std::vector<fs::path> generated = {made / "empty", made / "flat/.self",
                                             made / "flat/.self/.below"};
    sources_.include_folders = own_folders_ + generated + project_.include_folders;
    return std::move(sources_);
  }

 private:
  static std::optional<fs::path> find_in(const std::vector<fs::path>& folders,
                                         const fs::path& name) {
    std::error_code ignored;
    for (const fs::path& folder : folders) {
      if (is_regular_file(folder / name, ignored)) return folder / name;
    }
    return std::nullopt;
  }

  std::optional<fs::path> resolve(const std::string& name, const fs::path& beside) {
    if (auto own = find_in(std::vector{beside} + own_folders_, name)) return own;
    const bool is_plain = !has_text(name, "..") && !name.starts_with('/');
    const auto ends_so = [&](std::string_view end) {
      return ("/" + name).ends_with(fmt::format("/{}", end));
    };
    const auto starts_so = [&](std::string_view start) { return name.starts_with(start); };
    if (side_ == Side::kernel || std::ranges::none_of(kHostHeaderEndings, ends_so)) {
      if (auto found = find_in(project_.include_folders, name)) return found;
      if (!is_plain) return side_ == Side::kernel ? find_in_sibling(name) : std::nullopt;
      if (side_ == Side::host ? std::ranges::none_of(kHostHeaderStarts, starts_so)
                              : std::ranges::none_of(kKernelHeaderStarts, starts_so))
        return std::nullopt;
    }
    if (is_plain) empty_headers_.insert(name);
    return std::nullopt;
  }

  // The vendor's build puts each operator's op_kernel beside the others, under the operator's name.
  // So "../other/base.h" means other/op_kernel/base.h.
  std::optional<fs::path> find_in_sibling(std::string_view name) {
    while (name.starts_with("../")) name.remove_prefix(3);
    const size_t slash = name.find('/');
    if (slash == std::string_view::npos || name[0] == '.') return std::nullopt;
    const std::string sibling(name.substr(0, slash));
    std::vector<fs::path> folders = {project_.folder.parent_path() / sibling / "op_kernel"};
    for (const fs::path& folder : project_.include_folders) {
      folders.push_back(folder / sibling / "op_kernel");
      if (folder.filename() == sibling) folders.push_back(folder / "op_kernel");
    }
    for (const fs::path& folder : folders) {
      if (auto found = find_in({folder}, name.substr(slash + 1))) {
        siblings_.emplace(sibling, folder);
        return found;
      }
    }
    return std::nullopt;
  }

  const Project& project_;
  Side side_;
  std::vector<fs::path> own_folders_;
  std::set<std::string> empty_headers_;
  std::map<std::string, fs::path> siblings_;
  Sources sources_;
};

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(std::string(name));
  std::erase(plain, '_');
  return plain;
}

bool Sources::mention(std::string_view text) const {
  return std::ranges::any_of(texts, [&](const auto& file) { return has_text(file.second, text); });
}

std::vector<fs::path> Project::host_files() const {
  std::vector<fs::path> own;
  std::vector<fs::path> of_other_chips;
  bool has_tiling = false;
  for (const fs::path& root : std::vector{folder / "op_host"} + more_sources) {
    for (const fs::path& file : operators::source_files(root, "", ".cpp")) {
      const std::string text = text_of(file);
      if (file != root && is_unneeded(file, text)) continue;
      const bool is_own = !is_for_another_chip(file, root, chip);
      add_once(is_own ? own : of_other_chips, file);
      has_tiling = has_tiling || (is_own && registers_tiling(text));
    }
  }
  if (own.empty()) throw InputError("{}: it has no .cpp file", (folder / "op_host").string());
  // One chip's file may register the tiling function of them all.
  return has_tiling ? own : own + of_other_chips;
}

fs::path Project::kernel_file(std::string_view name) const {
  const fs::path root = folder / "op_kernel";
  std::vector<fs::path> files = operators::source_files(root, "", ".cpp");
  std::erase_if(files, [&](const fs::path& file) { return is_for_another_chip(file, root, chip); });
  std::ranges::stable_partition(
      files, [&](const fs::path& file) { return !architecture_in(file, root).empty(); });
  for (const fs::path& file : files) {
    if (plain_name(file.stem().string()) == plain_name(name)) return file;
  }
  std::erase_if(files, [](const fs::path& file) { return !has_text(text_of(file), "__global__"); });
  if (files.size() != 1)
    throw InputError("{}: no .cpp file is named after {}", root.string(), name);
  return files.front();
}

bool Project::has_own_aclnn() const {
  return is_directory(folder / "op_api") || is_directory(folder / "op_host/op_api");
}

Sources Project::sources_of(const std::vector<fs::path>& files, Side side) const {
  IncludeWalk walk(*this, side,
                   side == Side::host
                       ? std::vector{folder / "op_host", folder}
                       : std::vector{files.front().parent_path(), folder / "op_kernel"});
  for (const fs::path& file : files) walk.add(file);
  return walk.finish();
}

}  // namespace opsieve::ascendc
