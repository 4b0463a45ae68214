#include <set>

#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/session.h"
#include "cli/status.h"
#include "cli/terminal.h"
#include "core/util/lists.h"
#include "core/util/spelling.h"
#include "core/util/words.h"
#include "reports/export/exports.h"
#include "reports/terminal_text.h"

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

Reproduction reproduction_of(CaseInput input, const Arguments& arguments,
                             const Operators& operators) {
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

bool is_of_tensors(const std::string& format) { return is_one_of(format, {"npy", "bin"}); }

// What the export of a file is called within a folder.
std::string name_for(const fs::path& file, const std::string& format) {
  if (is_of_tensors(format)) return file.stem();
  // As Python can import it, and pytest finds it.
  const std::string stem = join(split(join(split(file.stem().string(), '-'), "_"), '.'), "_");
  return format == "python" ? "test_" + stem + ".py" : stem + (format == "cpp" ? ".cpp" : ".md");
}

// One for each input. "-" is stdout.
std::vector<std::string> places_for(const std::vector<CaseInput>& inputs, const std::string& out,
                                    const std::string& format) {
  std::error_code ignored;
  const bool is_folder = out.ends_with('/') || fs::is_directory(out, ignored);
  if (is_of_tensors(format) && out == "-") throw InputError("--out: {} needs a folder", format);
  if (inputs.size() == 1 && is_of_tensors(format) && !out.empty()) return {out};
  if (!is_of_tensors(format) && !is_folder) {
    if (inputs.size() == 1) return {out.empty() ? "-" : out};
    throw InputError("--out: for {}, name a folder, as in tests/",
                     plural(std::ssize(inputs), "case"));
  }
  std::vector<std::string> places;
  std::set<std::string> taken;
  for (const CaseInput& input : inputs) {
    if (!taken.insert(places.emplace_back(fs::path(out) / name_for(input.file, format))).second)
      throw InputError("{}: another case would also be {}", input.file.string(), places.back());
  }
  return places;
}

void write_export(const std::string& format, const Reproduction& reproduction,
                  const std::string& out) {
  if (is_of_tensors(format)) {
    write_tensor_folder(reproduction, format == "npy" ? ArrayFormat::npy : ArrayFormat::bin, out);
  } else {
    if (out != "-") {
      check_replaceable(out, format == "python" ? FileKind::python_test
                             : format == "cpp"  ? FileKind::cpp_program
                                                : FileKind::bug_report);
    }
    write_output(out, format == "python" ? python_test(reproduction)
                      : format == "cpp"  ? cpp_program(reproduction)
                                         : markdown_report(reproduction));
  }
  if (out != "-") show(stdout, printable(out) + "\n");
}

}  // namespace

int export_command(const Arguments& arguments) {
  const std::string format = format_of(arguments);
  if (arguments.devices.size() > 1) throw InputError("--device: export takes one device");
  const Operators operators(arguments);
  const std::vector<CaseInput> inputs =
      read_case_inputs(arguments.paths, operators.catalog(), {.max_bytes = arguments.max_bytes});
  if (inputs.empty()) throw InputError("{}: holds no case", arguments.paths.front().string());
  const std::vector<std::string> places = places_for(inputs, arguments.exported, format);
  // One that cannot be exported does not stop the others.
  std::vector<std::string> errors;
  for (size_t i = 0; i < inputs.size(); ++i) {
    try {
      write_export(format, reproduction_of(inputs[i], arguments, operators), places[i]);
    } catch (const InputError& error) {
      errors.push_back(fmt::format("{}: {}", inputs[i].file.string(), error.what()));
    }
  }
  if (!errors.empty()) throw InputError("{}", join(errors, "\n"));
  return kNothingFound;
}

}  // namespace opsieve
