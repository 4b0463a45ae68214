#include <future>

#include "adapters/install.h"
#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/results.h"
#include "core/util/json_archive.h"
#include "core/util/lists.h"
#include "properties/generate/generate.h"
#include "reports/terminal_text.h"

namespace opsieve {
namespace {

constexpr int64_t kCasesToTry = 12;
constexpr int64_t kMostBytesToTry = 1 << 16;
// Any of the library's operators shows whether Python and torch work.
constexpr std::string_view kOperatorFromAFile = "rms_norm";

struct Diagnosis {
  std::string name;
  bool is_usable = false;
  Named<std::string> facts;
  // Those that gave an answer, right or wrong.
  std::vector<std::string> operators;
  // What is missing, or what else is worth knowing.
  std::string detail;
  std::string remedy;
};

bool gives_an_answer(const Judge& judge, const Subject& subject, std::string& why_not) {
  const Scope scope{judge.config().target.chip, {}, false, kMostBytesToTry};
  for (int64_t index = 0; index < kCasesToTry; ++index) {
    const std::optional<Case> c = nth_case(subject, scope, 0, index);
    if (!c) continue;
    const Verdict verdict = judge.judge(*c, {});
    if (!verdict.outputs.empty()) return true;
    why_not = verdict.has_failed() ? verdict.failures.front().evidence : verdict.message;
    // Another try would only wait as long again.
    if (verdict.find({Check::timeout}) != nullptr) break;
  }
  return false;
}

void try_operators(const Arguments& arguments, const std::string& spec, Diagnosis& diagnosis) {
  const Operators operators(arguments);
  std::vector<std::string> names = operators.named();
  for (const Subject& subject : operators.catalog()) {
    if (arguments.operators.empty()) names.push_back(subject.name());
  }
  const std::unique_ptr<Device> device = open_device(
      operators.device_for(spec, names), {.python = arguments.python,
                                          .operators = names,
                                          .signatures = operators.signatures_of(names)});
  const DeviceInfo& info = device->info();
  diagnosis.facts = info.facts;
  const Judge judge(operators.catalog(), *device,
                    {Target::of(parse_chip(info.target.empty() ? "generic" : info.target))});
  std::vector<std::string> lines = {info.notice};
  for (const std::string& name : names) {
    if (std::string why; gives_an_answer(judge, operators.catalog().at(name), why)) {
      diagnosis.operators.push_back(name);
    } else {
      lines.push_back(fmt::format("no answer for {}: {}", name, why.substr(0, why.find('\n'))));
    }
  }
  std::erase(lines, "");
  diagnosis.is_usable = !diagnosis.operators.empty();
  diagnosis.detail = join(lines, "\n");
}

// Without the device's name, and of a Python traceback only the last line.
std::string shortened(std::string message, const std::string& spec) {
  if (message.starts_with(spec + ": ")) message.erase(0, spec.size() + 2);
  const bool has_traceback = message.find("Traceback (most recent call last)") != std::string::npos;
  return has_traceback ? message.substr(message.rfind('\n') + 1) : message;
}

Diagnosis diagnose(Arguments arguments, const std::string& spec, std::string remedy) {
  Diagnosis diagnosis{spec};
  arguments.devices = {spec};
  if (spec == "python" && arguments.operators.empty())
    arguments.operators.emplace_back(kOperatorFromAFile);
  try {
    try_operators(arguments, spec, diagnosis);
  } catch (const Error& error) {
    diagnosis.detail = shortened(error.what(), spec);
  }
  if (!diagnosis.is_usable) diagnosis.remedy = std::move(remedy);
  return diagnosis;
}

Diagnosis diagnose_plugins() {
  std::error_code ignored;
  const std::filesystem::path module = module_folder() / "libopsieve_plugin.so";
  const bool is_there = exists(module, ignored);
  return {.name = "plugin",
          .is_usable = is_there,
          .detail = is_there ? "try yours with: opsieve doctor --device plugin:LIB.so"
                             : module.string() + " is not there"};
}

Diagnosis diagnose_fuzzing() {
  try {
    return {.name = "fuzz", .is_usable = true, .detail = find_fuzz_target().string()};
  } catch (const DeviceError& error) {
    return {.name = "fuzz", .detail = error.what()};
  }
}

std::vector<Diagnosis> diagnose_all(const Arguments& arguments) {
  const Named<std::string> usual = {
      {"aclnn", ""},
      {"sim", ""},
      {"python:torch_npu", "name the interpreter that has torch_npu with --python PATH"},
      {"python", "name an interpreter of 3.9 or later that has torch with --python PATH"},
      {"torch:npu", ""},
      {"aten:cpu", ""}};
  Arguments built_in = arguments;
  built_in.operators.clear();
  // All at once, since each may take seconds to import its libraries.
  std::vector<std::future<Diagnosis>> running;
  running.reserve(arguments.devices.size() + usual.size());
  for (const std::string& spec : arguments.devices)
    running.push_back(std::async(std::launch::async, diagnose, arguments, spec, ""));
  for (const auto& [spec, remedy] : usual) {
    if (arguments.names_devices || contains(arguments.devices, spec)) continue;
    running.push_back(std::async(std::launch::async, diagnose, built_in, spec, remedy));
  }
  std::vector<Diagnosis> all;
  all.reserve(running.size() + 2);
  for (auto& each : running) all.push_back(each.get());
  if (!arguments.names_devices) all.insert(all.end(), {diagnose_plugins(), diagnose_fuzzing()});
  return all;
}

std::string describe(const Diagnosis& diagnosis) {
  std::vector<std::string> lines = {fmt::format("{:<7} {}{}",
                                                diagnosis.is_usable ? "ok" : "missing",
                                                diagnosis.name, describe_facts(diagnosis.facts))};
  if (!diagnosis.operators.empty()) lines.push_back("answers " + join(diagnosis.operators, ", "));
  lines.insert(lines.end(), {diagnosis.detail, diagnosis.remedy});
  std::erase(lines, "");
  return printable(join(lines, "\n"), "          ") + "\n";
}

void diagnosis_fields(JsonArchive& io, Diagnosis& diagnosis) {
  io.required("usable", diagnosis.is_usable);
  io.required("facts", diagnosis.facts);
  io.required("operators", diagnosis.operators);
  io.required("detail", diagnosis.detail);
  io.required("remedy", diagnosis.remedy);
}

}  // namespace

int doctor_command(const Arguments& arguments) {
  check_reports_writable(arguments, FileKind::device_list);
  print_text(arguments, printable(fmt::format("opsieve {} in {}\n", OPSIEVE_VERSION,
                                              program_folder().string())) +
                            describe_settings(arguments));
  Json devices = Json::object();
  bool are_the_chosen_usable = true;
  for (const Diagnosis& diagnosis : diagnose_all(arguments)) {
    print_text(arguments, describe(diagnosis));
    devices.set(diagnosis.name, JsonArchive::to_json(diagnosis, diagnosis_fields));
    if (contains(arguments.devices, diagnosis.name)) are_the_chosen_usable &= diagnosis.is_usable;
  }
  write_json(arguments,
             Json::object().set("version", OPSIEVE_VERSION).set("devices", std::move(devices)));
  return are_the_chosen_usable ? kNothingFound : kNoVerdict;
}

}  // namespace opsieve
