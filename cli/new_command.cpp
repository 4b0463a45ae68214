#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/commands.h"
#include "cli/drafting/op_def.h"
#include "cli/results.h"
#include "cli/terminal.h"
#include "core/util/error.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

std::vector<drafting::Argument> read_arguments(const std::string& function,
                                               const std::filesystem::path& path) {
  if (path.empty())
    throw InputError("CANN was not found, so name a package, a header or an OpDef of {}", function);
  if (std::error_code error; !std::filesystem::exists(path, error))
    throw InputError("{}: does not exist", path.string());
  if (const auto prototype = operators::find_prototype(path, function))
    return drafting::arguments_of(*prototype, function);
  if (auto arguments = drafting::arguments_in_op_def(path, function)) return std::move(*arguments);
  throw InputError("{}: has neither a declaration of {}GetWorkspaceSize nor its OpDef",
                   path.string(), function);
}

// Fails if anything has this name, even a broken link.
void write_new_file(const std::filesystem::path& path, const std::string& text) {
  std::error_code shows_below;
  std::filesystem::create_directories(path.parent_path(), shows_below);
  std::FILE* file = std::fopen(path.c_str(), "wx");
  if (file == nullptr && errno == EEXIST)
    throw InputError("{}: exists already; give another name with --out", path.string());
  if (file == nullptr) throw InputError("{}: {}", path.string(), std::strerror(errno));
  const bool is_written = std::fputs(text.c_str(), file) >= 0;
  if (std::fclose(file) != 0 || !is_written)
    throw InputError("{}: {}", path.string(), std::strerror(errno));
}

}  // namespace

int new_command(const Arguments& arguments) {
  std::string function = arguments.function;
  if (function.ends_with("GetWorkspaceSize")) function.resize(function.rfind("GetWorkspaceSize"));
  if (!function.starts_with("aclnn") || function == "aclnn" ||
      operators::tokens_of(function) != std::vector{function}) {
    throw InputError("{:?} is not the name of an aclnn function, such as aclnnRmsNorm", function);
  }
  const std::filesystem::path path = arguments.declared_in.empty()
                                         ? operators::headers_of_cann()
                                         : std::filesystem::path(arguments.declared_in);
  const std::string text = drafting::operator_file(function, read_arguments(function, path));
  const std::string out = arguments.exported.empty() ? drafting::operator_name_for(function) + ".py"
                                                     : arguments.exported;
  if (out == "-") {
    write_output(out, text);
  } else {
    write_new_file(out, text);
    show(stdout, printable(out) + "\n");
  }
  return kNothingFound;
}

}  // namespace opsieve
