#include <set>

#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "reports/export/exports.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::string_view name;
  // These three are for a format that is one file of text. The others are folders of tensors.
  std::string (*write)(const Reproduction&) = nullptr;
  std::string_view extension;
  FileKind kind{};
};

constexpr Format kFormats[] = {{"python", python_test, "py", FileKind::python_test},
                               {"cpp", cpp_program, "cpp", FileKind::cpp_program},
                               {"npy"},
                               {"bin"},
                               {"markdown", markdown_report, "md", FileKind::bug_report}};

// Without --format, it goes by the ending of --out.
Format format_of(const Arguments& arguments) {
  std::string name =
      arguments.format.empty() ? split(arguments.exported, '.').back() : arguments.format;
  if (is_one_of(name, {"c++", "cc"})) name = "cpp";
  std::vector<std::string_view> names;
  for (const Format& format : kFormats) {
    if (name == format.name || (!name.empty() && name == format.extension)) return format;
    names.push_back(format.name);
  }
  if (arguments.format.empty()) throw InputError("--format: give one of {}", join(names, ", "));
  throw InputError("--format: {:?} is not a format{}; the formats are {}", name,
                   did_you_mean(name, names), join(names, ", "));
}

Reproduction reproduction_of(CaseInput input, const Arguments& arguments,
                             const Operators& operators) {
  const Named<Signature> signatures = operators.signatures_of({input.c.op});
  std::string device = input.finding ? input.finding->device.spec : "";
  if (!arguments.devices.empty()) device = arguments.devices.front();
  if (device.empty() || device == kDumpDevice) device = signatures.empty() ? "aclnn" : "python";
  check_kind(DeviceSpec::parse(device));
  const Target target =
      target_for(arguments, input.finding ? input.finding->target : Target::of(Chip::generic));
  Reproduction reproduction{std::move(input), operators.catalog(), DeviceSpec::parse(device),
                            target};
  if (!signatures.empty()) reproduction.signature = signatures.begin()->second;
  reproduction.make_steps(arguments.max_bytes);
  return reproduction;
}

// What the export of a file is called within a folder.
std::string name_for(const fs::path& file, const Format& format) {
  if (format.write == nullptr) return file.stem();
  // As Python can import it, and pytest finds it.
  const std::string stem = join(split(join(split(file.stem().string(), '-'), "_"), '.'), "_");
  return fmt::format("{}{}.{}", format.name == "python" ? "test_" : "", stem, format.extension);
}

// One for each input. "-" is stdout.
std::vector<std::string> places_for(const std::vector<CaseInput>& inputs, const std::string& out,
                                    const Format& format) {
  std::error_code ignored;
  const bool is_folder = out.ends_with('/') || fs::is_directory(out, ignored);
  const bool is_of_tensors = format.write == nullptr;
  if (is_of_tensors && out == "-") throw InputError("--out: {} needs a folder", format.name);
  if (inputs.size() == 1 && is_of_tensors && !out.empty()) return {out};
  if (!is_of_tensors && !is_folder) {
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

void write_export(const Format& format, const Reproduction& reproduction, const std::string& out) {
  if (format.write == nullptr) {
    write_tensor_folder(reproduction, format.name, out);
  } else {
    if (out != "-") check_replaceable(out, format.kind);
    write_output(out, format.write(reproduction));
  }
  if (out != "-") show(stdout, printable(out) + "\n");
}

}  // namespace

int export_command(const Arguments& arguments) {
  const Format format = format_of(arguments);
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
