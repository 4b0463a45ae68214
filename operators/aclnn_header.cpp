#include "operators/aclnn_header.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/util/error.h"
#include "core/util/named.h"
#include "core/util/words.h"

namespace opsieve::operators {
namespace {

CParameter c_parameter_of(Tokens tokens) {
  static const Named<std::string> kSpellings = {
      {"int", "int32_t"},  {"unsigned", "uint32_t"}, {"unsigned int", "uint32_t"},
      {"long", "int64_t"}, {"long long", "int64_t"}, {"size_t", "uint64_t"},
      {"_Bool", "bool"}};
  CParameter parameter;
  std::vector<std::string> kept;
  for (const std::string& token : tokens) {
    if (token == "=") break;
    if (token == "const" && !contains(kept, "*")) parameter.is_const = true;
    if (!is_one_of(token, {"const", "struct"})) kept.push_back(token);
  }
  if (kept.size() > 1 && is_word(kept.back()) && !is_one_of(kept.back(), {"int", "long"})) {
    parameter.name = kept.back();
    kept.pop_back();
  }
  for (const std::string& token : kept)
    parameter.type += (is_word(token) && !parameter.type.empty() ? " " : "") + token;
  if (const std::string* usual = kSpellings.find(parameter.type)) parameter.type = *usual;
  return parameter;
}

}  // namespace

std::optional<Prototype> prototype_in(Tokens tokens, const std::string& function,
                                      const std::string& origin) {
  const std::string first_phase = function + "GetWorkspaceSize";
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const bool follows_a_type = is_word(tokens[i - 1]) && tokens[i - 1] != "return";
    if (tokens[i] != first_phase || tokens[i + 1] != "(" || !follows_a_type) continue;
    std::vector<CParameter> all =
        transformed(items_in_brackets(tokens.subspan(i + 1)), c_parameter_of);
    if (all.size() < 2 || all[all.size() - 2].type != "uint64_t*" ||
        all.back().type != "aclOpExecutor**") {
      throw InputError("{}: {} does not end with uint64_t* and aclOpExecutor**", origin,
                       first_phase);
    }
    all.resize(all.size() - 2);
    return Prototype{origin, std::move(all)};
  }
  return std::nullopt;
}

std::optional<Prototype> find_prototype(const std::filesystem::path& path,
                                        const std::string& function) {
  std::vector<std::filesystem::path> headers = source_files(path, "aclnn", ".h");
  // CANN has a thousand, and most functions are in the one that is named after them.
  const std::string lower = lower_case(function);
  std::stable_partition(headers.begin(), headers.end(), [&](const std::filesystem::path& header) {
    return lower.starts_with(join(split(header.stem().string(), '_'), ""));
  });
  for (const std::filesystem::path& header : headers) {
    const auto tokens = tokens_if_it_has(header, function + "GetWorkspaceSize");
    if (auto prototype = prototype_in(tokens, function, header)) return prototype;
  }
  return std::nullopt;
}

std::string declaration_of(const Prototype& prototype, const std::string& function) {
  std::string listed;
  for (const CParameter& each : prototype.parameters)
    listed += fmt::format("{}{}{}, ", each.type, each.name.empty() ? "" : " ", each.name);
  return fmt::format("aclnnStatus {}GetWorkspaceSize({}uint64_t*, aclOpExecutor**)", function,
                     listed);
}

std::filesystem::path cann_home() {
  const char* home = std::getenv("ASCEND_HOME_PATH");
  if (home != nullptr && *home != '\0') return home;
  for (const char* usual : {"/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest"}) {
    if (access(usual, F_OK) == 0) return usual;
  }
  return {};
}

std::filesystem::path headers_of_package(const std::filesystem::path& package) {
  return package / "op_api/include";
}

std::filesystem::path headers_of_cann() {
  const std::filesystem::path home = cann_home();
  return home.empty() ? home : home / "include/aclnnop";
}

}  // namespace opsieve::operators
