// The device ascendc:PATH: a project's own tiling and kernel, compiled for this CPU and run on the
// modelled chip.
#include "core/device.h"

#include <dlfcn.h>

#include <chrono>
#include <future>

#include "adapters/ascendc/device/global_memory.h"
#include "adapters/ascendc/device/kernels.h"
#include "adapters/ascendc/device/tiling.h"
#include "adapters/loaded_code.h"
#include "adapters/module.h"
#include "core/util/error.h"

namespace opsieve::ascendc {
namespace {

using Status = Outcome::Status;

constexpr auto kTimeBetweenSignsOfCompiling = std::chrono::milliseconds(20);
// A size like this has wrapped around or was never set. It must not pass for a lack of memory.
constexpr uint64_t kImpossibleWorkspaceBytes = uint64_t{1} << 48;
constexpr uint32_t kMostBlocks = 65535;

std::vector<fs::path> paths_in(const DeviceSpec& spec, std::string_view option) {
  if (!spec.options.contains(option)) return {};
  return transformed(split(spec.option(option), ':'), [&](const std::string& name) {
    std::error_code error;
    fs::path path = fs::canonical(name, error);
    if (error)
      throw InputError("device {:?}: {}: {:?}: {}", spec.text, option, name, error.message());
    return path;
  });
}

// Whether the option has the second of its two values. The first is the default.
bool is_second(const DeviceSpec& spec, std::string_view option, const std::string& first,
               const std::string& second) {
  const std::string value = spec.option(option, first);
  if (value != first && value != second)
    throw InputError("device {:?}: {} is {} or {}, not {:?}", spec.text, option, first, second,
                     value);
  return value == second;
}

Project project_of(const DeviceSpec& spec) {
  spec.allow_only({"chip", "include", "source", "op", "compiler", "auto_sync"});
  if (spec.argument.empty())
    throw InputError("device {:?}: name the project's folder, as ascendc:FOLDER", spec.text);
  for (const char* part : {"op_host", "op_kernel"}) {
    if (std::error_code ignored; !fs::is_directory(fs::path(spec.argument) / part, ignored))
      throw InputError("device {:?}: there is no folder {}", spec.text,
                       (fs::path(spec.argument) / part).string());
  }
  return {fs::canonical(spec.argument), paths_in(spec, "include"), paths_in(spec, "source"),
          is_second(spec, "chip", "a2", "950") ? Chip::k950 : Chip::kA2};
}

// Kernels are not linked with the machine, so that every build of opsieve can use one cache.
void export_the_machine() {
  Dl_info machine{};
  dladdr(reinterpret_cast<void*>(&launch), &machine);
  dlopen(machine.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

std::string describe_dtypes(const abi::OperatorDefinition& definition, const Arguments& arguments) {
  std::vector<std::string> parts;
  for (size_t place = 0; place < arguments.tensors.size(); ++place) {
    if (const auto& operands = arguments.tensors[place]; !operands.empty())
      parts.push_back(
          fmt::format("{} {}", tensor_at(definition, place).name, operands.front().tensor->dtype));
  }
  return join(parts, ", ");
}

// The same call gets the same order of cores, so a finding replays.
uint64_t seed_for(const Call& call) {
  uint64_t seed = call.poison;
  for (const auto& [name, input] : call.inputs) {
    for (const int64_t extent : input.shape) seed = (seed ^ extent) * 0x9e3779b97f4a7c15 + 1;
  }
  return seed;
}

class AscendCDevice final : public Device {
 public:
  explicit AscendCDevice(const DeviceSpec& spec)
      : spec_(spec),
        project_(project_of(spec)),
        has_own_aclnn_(project_.has_own_aclnn()),
        auto_sync_(!is_second(spec, "auto_sync", "on", "off")),
        host_compiler_(spec.option("compiler"), Side::host, project_.chip),
        kernel_compiler_(spec.option("compiler"), Side::kernel, project_.chip),
        info_{.spec = spec.text,
              .target = project_.chip == Chip::k950 ? "950" : "a2",
              .facts = {{"compiler.host", host_compiler_.version()},
                        {"compiler.kernel", kernel_compiler_.version()}},
              .takes_output_buffers = true,
              .can_plan = true} {
    export_the_machine();
    patiently([&] { host_ = HostLibrary::of(project_, host_compiler_); });
    for (const fs::path& file : host_.source_files) log_loaded_code(file);
    if (host_.description->operators.size() == 0)
      throw InputError("{}: no file of op_host has an OpDef with OP_ADD", spec.argument);
    std::vector<std::string> notices;
    for (const auto& [op, signature] : spec.signatures) {
      if (const abi::OperatorDefinition* definition = definition_for(op))
        bind(*definition, op, notices);
    }
    if (operators_.empty()) {
      throw InputError(
          "{}: no operator of this run is named like its {}. Name one operator, or an operator "
          "file{}",
          spec.argument, list_definitions(),
          host_.description->operators.size() > 1 ? ", and choose the OpDef with op=NAME" : "");
    }
    const auto name_of_entry = [](const auto& entry) { return entry.first; };
    info_.facts.set(kOperatorsFact, join(transformed(operators_, name_of_entry), " "));
    if (has_own_aclnn_) {
      notices.emplace_back(
          "op_api does not run here, and may hold checks, so no invalid case is sent");
      info_.skipped_checks = {"accepted-invalid"};
    }
    info_.notice = join(notices, "\n");
  }

  const DeviceInfo& info() const override { return info_; }
  double seconds_compiling() const override { return seconds_compiling_; }

  Outcome run(const Call& call) override {
    const auto found = operators_.find(call.op);
    if (found == operators_.end()) return Outcome::lack("the project has no OpDef for it");
    BoundOperator& op = found->second;
    const auto is_empty = [](const auto& output) {
      return element_count(output.second.shape) == 0;
    };
    if (!op.definition.launches_when_empty && std::ranges::all_of(call.outputs, is_empty))
      return Outcome::inexpressible("aclnn launches nothing if every output is empty");
    std::variant<Arguments, Outcome> bound = op.binding.arguments_for(call);
    if (auto* outcome = std::get_if<Outcome>(&bound)) return std::move(*outcome);
    auto& arguments = std::get<Arguments>(bound);
    if (const auto dtypes = listed_dtypes(op.definition, arguments))
      return tile_and_launch(op, call, arguments, *dtypes);
    const std::string listed = describe_dtypes(op.definition, arguments);
    return has_own_aclnn_
               ? Outcome::inexpressible("only op_api could convert these dtypes: " + listed)
               : Outcome::refusal("the OpDef does not list these dtypes\n" + listed);
  }

  std::optional<Plan> plan(const Call& outline) override {
    const auto found = operators_.find(outline.op);
    if (found == operators_.end()) return std::nullopt;
    const BoundOperator& op = found->second;
    const std::variant<Arguments, Outcome> bound = op.binding.arguments_for(outline);
    const auto* arguments = std::get_if<Arguments>(&bound);
    if (arguments == nullptr || !listed_dtypes(op.definition, *arguments)) return std::nullopt;
    return plan_by_tiling(host_, op.definition, *arguments);
  }

  std::vector<CoveragePoint> take_coverage() override {
    std::vector<CoveragePoint> points;
    for (auto& [name, op] : operators_) op.kernels.take_coverage(points);
    return points;
  }

 private:
  struct BoundOperator {
    const abi::OperatorDefinition& definition;
    Binding binding;
    Kernels kernels;
  };

  void patiently(const std::function<void()>& step) {
    const auto start = std::chrono::steady_clock::now();
    std::future<void> done = std::async(std::launch::async, step);
    while (done.wait_for(kTimeBetweenSignsOfCompiling) != std::future_status::ready)
      spec_.while_compiling();
    spec_.while_compiling();
    seconds_compiling_ +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    done.get();
  }

  std::string list_definitions() const {
    const auto type_of = [](const abi::OperatorDefinition& each) { return std::string(each.type); };
    return "OpDef " + join(transformed(host_.description->operators, type_of), " or ");
  }

  // Null if the project does not have the operator.
  const abi::OperatorDefinition* definition_for(const std::string& op) const {
    const std::string chosen = spec_.option("op");
    std::vector<const abi::OperatorDefinition*> candidates;
    for (const abi::OperatorDefinition& each : host_.description->operators) {
      if (chosen.empty() || plain_name(chosen) == plain_name(each.type))
        candidates.push_back(&each);
    }
    if (candidates.empty())
      throw InputError("device {:?}: op: the project has only the {}", spec_.text,
                       list_definitions());
    for (const abi::OperatorDefinition* each : candidates) {
      if (is_named_after(*each, op)) return each;
    }
    return candidates.size() == 1 && spec_.signatures.size() == 1 ? candidates.front() : nullptr;
  }

  void bind(const abi::OperatorDefinition& definition, const std::string& op,
            std::vector<std::string>& notices) {
    const auto socs =
        transformed(definition.socs, [](const char* soc) { return std::string(soc); });
    if (!contains(socs, soc_of(project_.chip)) &&
        !(project_.chip == Chip::kA2 && contains(socs, "ascend910_93"))) {
      throw InputError("{}: {} has no AddConfig(\"{}\"), which chip={} stands for", spec_.argument,
                       definition.type, soc_of(project_.chip), info_.target);
    }
    if (!definition.has_tiling)
      throw InputError(
          "{}: no file of op_host registers a tiling function for {}. Name the one that does as "
          "source=FILE",
          spec_.argument, definition.type);
    const std::string* aclnn = spec_.aclnn_bindings.find(op);
    const BoundOperator& bound =
        operators_
            .emplace(
                op,
                BoundOperator{definition,
                              Binding(definition, op, spec_.signatures.at(op),
                                      aclnn != nullptr ? *aclnn : "[]"),
                              Kernels(
                                  KernelBuilder(project_, kernel_compiler_, host_, definition),
                                  [this](const std::function<void()>& step) { patiently(step); },
                                  [this](const fs::path& file) { return shown(file); })})
            .first->second;
    for (const auto& [file, text] : bound.kernels.sources().texts) log_loaded_code(file);
    info_.facts.set("library." + op,
                    fmt::format("{} in {}", definition.type, project_.folder.filename().string()));
    if (const auto& pairs = bound.binding.pairs_by_order(); !pairs.empty())
      notices.push_back(fmt::format("{}: by their order, {}", definition.type, join(pairs, ", ")));
  }

  // As the user would type it.
  std::string shown(const fs::path& file) const {
    const fs::path relative = file.lexically_relative(project_.folder);
    return *relative.begin() == ".." ? file : (spec_.argument / relative).lexically_normal();
  }

  Outcome tile_and_launch(BoundOperator& op, const Call& call, Arguments& arguments,
                          const std::vector<int32_t>& dtypes) {
    if (std::ranges::any_of(op.definition.outputs, &abi::TensorDefinition::has_computed_shape))
      return Outcome::lack("the model has no outputs whose shapes the kernel computes");
    GlobalMemory memory(op.definition, arguments);
    const abi::Tiling& tiling = call_tiling(host_, op.definition, arguments);
    if (std::optional<Outcome> failure = failure_of(tiling)) return std::move(*failure);
    const KernelLibrary* kernel = op.kernels.prepare(dtypes, tiling.key);
    if (kernel == nullptr) {
      return Outcome::refusal(fmt::format("the kernel has no code for the tiling key {}{}{}",
                                          tiling.key, *tiling.message != '\0' ? "\n" : "",
                                          tiling.message));
    }
    memory.append({"workspace", workspace_.with_room_for(tiling.workspace_bytes),
                   tiling.workspace_bytes, Region::Role::kWorkspace, false});
    memory.append({"tiling", const_cast<uint8_t*>(tiling.data.items), tiling.data.size(),
                   Region::Role::kTiling});
    const std::optional<Report> report =
        launch({kernel->entry, static_cast<void*>(memory.addresses().data()), project_.chip,
                static_cast<int>(tiling.cores), memory.regions(), seed_for(call), auto_sync_});
    return report ? outcome_of(*report, op, tiling) : Outcome::answer(memory.take_outputs(call));
  }

  std::optional<Outcome> failure_of(const abi::Tiling& tiling) const {
    using enum abi::Tiling::Status;
    const std::string message = tiling.message;
    if (tiling.status == lacks_function) {
      throw DeviceError(
          "{}: the tiling function needs {}, which no compiled file defines. Name its file as "
          "source=FILE",
          spec_.argument, message);
    }
    if (tiling.status == refused)
      return Outcome::refusal(message.empty() ? "the tiling function failed" : message);
    if (tiling.status != done)
      return Outcome{Status::crashed, "the tiling function threw an exception: " + message};
    if (tiling.cores == 0 || tiling.cores > kMostBlocks)
      return Outcome::refusal(fmt::format("the tiling function asks for {} cores", tiling.cores));
    if (tiling.workspace_bytes >= kImpossibleWorkspaceBytes) {
      return Outcome::refusal(
          fmt::format("the tiling function asks for a workspace that no card can have\n{} bytes",
                      tiling.workspace_bytes));
    }
    return std::nullopt;
  }

  Outcome outcome_of(const Report& report, const BoundOperator& op,
                     const abi::Tiling& tiling) const {
    std::error_code ignored;
    const fs::path file = fs::canonical(report.file, ignored);
    const auto source = op.kernels.sources().texts.find(file);
    const bool has_line = source != op.kernels.sources().texts.end() && report.line > 0;
    std::string message = has_line
                              ? fmt::format("{}:{}: {}", shown(file), report.line, report.message)
                              : report.message;
    if (report.kind == Report::Kind::kUnsupported) throw DeviceError("{}", message);
    Violation violation{name_of(report.kind)};
    if (has_line) {
      violation.place =
          fmt::format("{}:{}", file.lexically_relative(project_.folder).string(), report.line);
      message += fmt::format("\n{:>5} | {}", report.line, line_of(source->second, report.line));
    }
    message += fmt::format("\n  on core {} of {}, with the tiling key {}", report.core,
                           tiling.cores, tiling.key);
    return {.status = Status::crashed,
            .message = std::move(message),
            .violation = std::move(violation)};
  }

  // Without the spaces around it.
  static std::string_view line_of(std::string_view text, int line) {
    while (--line > 0) text.remove_prefix(text.find('\n') + 1);
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_first_of("\r\n"));
  }

  DeviceSpec spec_;
  Project project_;
  bool has_own_aclnn_;
  bool auto_sync_;
  Compiler host_compiler_;
  Compiler kernel_compiler_;
  DeviceInfo info_;
  HostLibrary host_;
  std::map<std::string, BoundOperator> operators_;
  Workspace workspace_;
  double seconds_compiling_ = 0;
};

}  // namespace
}  // namespace opsieve::ascendc

extern "C" [[gnu::visibility("default")]] opsieve::OpenFromModule opsieve_open_device;

opsieve::Device* opsieve_open_device(const opsieve::DeviceSpec& spec) {
  return new opsieve::ascendc::AscendCDevice(spec);
}
