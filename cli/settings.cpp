#include "cli/settings.h"

#include <algorithm>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "adapters/device_spec.h"
#include "cli/operators.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostBytes = 1 << 20;

// The settings can name code to run, so none are taken from a folder above that anyone may write
// in, such as /tmp, or from above the project.
fs::path find_upward() {
  std::error_code error;
  fs::path up;
  for (fs::path folder = fs::current_path(error); !error; folder = folder.parent_path()) {
    const bool is_open_to_all =
        (fs::status(folder, error).permissions() & fs::perms::others_write) != fs::perms::none;
    if (is_open_to_all && !up.empty()) break;
    if (fs::exists(folder / "opsieve.toml", error)) return up / "opsieve.toml";
    if (fs::exists(folder / ".git", error) || folder == folder.parent_path()) break;
    up /= "..";
  }
  return {};
}

std::string from_folder(const fs::path& folder, const std::string& path) {
  return path == "-" || path.empty() ? path : (folder / path).string();
}

// A bare name is looked up on PATH.
std::string program_from(const fs::path& folder, const std::string& name) {
  return contains(name, '/') ? from_folder(folder, name) : name;
}

std::string option_from(const fs::path& folder, const std::string& kind, const std::string& key,
                        const std::string& value) {
  if (key == "package") return from_folder(folder, value);
  if (is_one_of(key, {"python", "library"})) return program_from(folder, value);
  if (kind != "ascendc") return value;
  if (key == "compiler") return program_from(folder, value);
  if (!is_one_of(key, {"include", "source"})) return value;
  const auto moved = [&](const std::string& path) { return from_folder(folder, path); };
  return join(transformed(split(value, ':'), moved), ":");
}

std::string device_from(const fs::path& folder, const std::string& text) {
  const DeviceSpec spec = DeviceSpec::parse(text);
  const bool is_a_path = spec.names_a_file() || spec.kind == "ascendc";
  std::string moved = spec.kind;
  if (!spec.argument.empty())
    moved += ":" + (is_a_path ? from_folder(folder, spec.argument) : spec.argument);
  for (const auto& [key, value] : spec.options)
    moved += fmt::format(",{}={}", key, option_from(folder, spec.kind, key, value));
  return moved;
}

std::string value_from(const fs::path& folder, const std::string& key, const std::string& value) {
  if (key == "device") return device_from(folder, value);
  if (key == "python") return program_from(folder, value);
  const bool is_path = is_one_of(key, {"out", "known", "around", "json", "junit", "html"}) ||
                       (key == "operators" && is_operator_file(value));
  return is_path ? from_folder(folder, value) : value;
}

std::string text_of(const toml::node& node) {
  if (const auto* text = node.as_string()) {
    if (contains(text->get(), '\0')) throw InputError("holds a NUL character");
    return text->get();
  }
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* truth = node.as_boolean()) return truth->get() ? "true" : "false";
  throw InputError("must be text, a number, true or false, or a list of those");
}

Setting read_setting(const fs::path& file, std::string_view table, std::string_view key,
                     const toml::node& node) {
  Setting setting{.table = std::string(table),
                  .key = std::string(key),
                  .is_truth = node.is_boolean(),
                  .place = fmt::format("{}:{}: {}{}{}", file.string(), node.source().begin.line,
                                       table, table.empty() ? "" : ".", key)};
  std::ranges::replace(setting.key, '_', '-');
  try {
    const auto add = [&](const toml::node& item) {
      setting.values.push_back(value_from(file.parent_path(), setting.key, text_of(item)));
    };
    if (const toml::array* list = node.as_array()) {
      std::for_each(list->begin(), list->end(), add);
    } else {
      add(node);
    }
  } catch (const InputError& error) {
    throw InputError("{}: {}", setting.place, error.what());
  }
  return setting;
}

toml::table parse(const fs::path& file) {
  const std::string text = read_file(file, kMostBytes);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    throw InputError("{}: is UTF-16, and TOML must be saved as UTF-8", file.string());
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError("{}:{}:{}: {}", file.string(), error.source().begin.line,
                     error.source().begin.column, error.description());
  }
}

}  // namespace

std::optional<Settings> read_settings(const fs::path& file) {
  Settings settings{file.empty() ? find_upward() : file};
  if (settings.file.empty()) return std::nullopt;
  const toml::table document = parse(settings.file);
  for (const auto& [key, node] : document) {
    const toml::table* table = node.as_table();
    if (table == nullptr) {
      settings.lines.push_back(read_setting(settings.file, "", key.str(), node));
      continue;
    }
    for (const auto& [inner_key, inner] : *table)
      settings.lines.push_back(read_setting(settings.file, key.str(), inner_key.str(), inner));
  }
  return settings;
}

}  // namespace opsieve
