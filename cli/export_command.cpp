#include "campaign/report.h"
#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/session.h"
#include "cli/status.h"
#include "cli/terminal.h"
#include "core/lists.h"
#include "core/spelling.h"
#include "exporting/exports.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// Without --format, it goes by the ending of --out.
std::string format_of(const Arguments& arguments) {
  const std::vector<std::string_view> formats = {"python", "cpp", "npy", "bin", "markdown"};
  const Named<std::string> others = {
      {"py", "python"}, {"c++", "cpp"}, {"cc", "cpp"}, {"md", "markdown"}};
  std::string format = arguments.format;
  if (format.empty()) format = split(arguments.exported, '.').back();
  if (const std::string* known = others.find(format)) format = *known;
  if (contains(formats, format)) return format;
  if (arguments.format.empty()) throw InputError("--format: give one of {}", join(formats, ", "));
  throw InputError("--format: {:?} is not a format{}; the formats are {}", format,
                   did_you_mean(format, formats), join(formats, ", "));
}

Reproduction reproduction_of(const Arguments& arguments, const Operators& operators) {
  const fs::path& file = arguments.paths.front();
  if (arguments.devices.size() > 1) throw InputError("--device: export takes one device");
  std::vector<CaseInput> inputs =
      read_case_inputs({file}, operators.catalog(), {.max_bytes = arguments.max_bytes});
  if (inputs.size() != 1) {
    throw InputError("{}: holds {}, and export takes one", file.string(),
                     plural(std::ssize(inputs), "case"));
  }
  CaseInput& input = inputs.front();
  Named<Signature> signatures = operators.signatures_of({input.c.op});
  std::string device = input.finding ? input.finding->device.spec : "";
  if (!arguments.devices.empty()) device = arguments.devices.front();
  if (device.empty() || device == kDumpDevice) device = signatures.empty() ? "aclnn" : "python";
  check_kind(DeviceSpec::parse(device));
  const Target target =
      target_for(arguments, input.finding ? input.finding->target : Target::of(Chip::generic));
  return {std::move(input), operators.catalog(),   DeviceSpec::parse(device),
          target,           std::move(signatures), arguments.max_bytes};
}

void write_source(const Arguments& arguments, const std::string& format,
                  const Reproduction& reproduction) {
  const fs::path& file = reproduction.input().file;
  std::string out = arguments.exported.empty() ? "-" : arguments.exported;
  std::error_code ignored;
  if (out.ends_with('/') || fs::is_directory(out, ignored)) {
    // As Python can import it, and pytest finds it.
    const std::string stem = join(split(file.stem().string(), '-'), "_");
    out = fs::path(out) /
          (format == "python" ? "test_" + stem + ".py" : stem + (format == "cpp" ? ".cpp" : ".md"));
  }
  std::vector<fs::path> sources(arguments.operators.begin(), arguments.operators.end());
  sources.insert(sources.end(), {file, reproduction.device().argument});
  for (const fs::path& source : sources) {
    if (fs::equivalent(out, source, ignored))
      throw InputError("--out: {} is what is being exported", out);
  }
  std::string text;
  try {
    text = format == "python" ? python_test(reproduction)
           : format == "cpp"  ? cpp_program(reproduction)
                              : markdown_report(reproduction);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
  write_output(out, text);
  if (out != "-") show(stdout, printable(out) + "\n");
}

}  // namespace

int export_command(const Arguments& arguments) {
  const std::string format = format_of(arguments);
  const Operators operators(arguments);
  const Reproduction reproduction = reproduction_of(arguments, operators);
  if (!is_one_of(format, {"npy", "bin"})) {
    write_source(arguments, format, reproduction);
    return kNothingFound;
  }
  const fs::path folder =
      arguments.exported.empty() ? reproduction.input().file.stem() : fs::path(arguments.exported);
  write_tensor_folder(reproduction, format == "npy" ? ArrayFormat::npy : ArrayFormat::bin, folder);
  show(stdout, printable(folder.string()) + "\n");
  return kNothingFound;
}

}  // namespace opsieve
