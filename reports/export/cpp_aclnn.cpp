// An exported C++ program's calls of aclnn.

#include "adapters/install.h"
#include "core/util/words.h"
#include "operators/aclnn_binding.h"
#include "operators/aclnn_call.h"
#include "operators/built_in.h"
#include "reports/export/cpp_callee.h"
#include "reports/export/literals.h"
#include "reports/finding_text.h"

namespace opsieve {
namespace {

using operators::AclnnArgument;
using operators::Operand;

constexpr int64_t kHugePageBytes = 2 << 20;

// What Buffer::upload in embedded/aclnn.cpp takes for this many bytes.
int64_t guarded_bytes(int64_t size) { return (size + 127) / 64 * 64 + 2048; }

template <class Number>
std::string c_array(std::string_view maker, const std::vector<Number>& numbers) {
  const auto spell = [](Number number) { return c_number(number); };
  return fmt::format("call.{}({{{}}})", maker, join(transformed(numbers, spell), ", "));
}

// The package's header comes first. A finding has the header of where it was found.
std::optional<operators::Prototype> prototype_for(const Reproduction& reproduction,
                                                  const std::string& function) {
  const std::string* package = reproduction.device.options.find("package");
  if (package != nullptr) {
    auto prototype = operators::find_prototype(operators::headers_of_package(*package), function);
    if (prototype) return prototype;
  }
  if (const Finding* finding = reproduction.finding()) {
    if (const std::string* recorded = finding->device.facts.find("prototype." + function))
      return operators::prototype_in(operators::tokens_of(*recorded), function, "the finding");
  }
  if (package != nullptr || reproduction.device.kind == "sim") return std::nullopt;
  return operators::find_prototype(operators::headers_of_cann(), function);
}

class AclnnCallee final : public CppCallee {
 public:
  explicit AclnnCallee(const Reproduction& reproduction) : CppCallee(reproduction) {
    if (!reproduction.signature) return;
    declared_ = operators::read_aclnn_bindings(reproduction.signature->aclnn_bindings);
    for (operators::Function& binding : declared_)
      settle_types(binding, prototype_for(reproduction, binding.names.front()));
  }

  std::vector<std::string> instructions() const override {
    const DeviceSpec& device = reproduction_.device;
    std::vector<std::string> lines = {"With CANN:",
                                      "  g++ repro.cpp -o repro -L$ASCEND_HOME_PATH/lib64 "
                                      "-lascendcl -lnnopbase -lopapi && ./repro "
                                      "[CARD]"};
    if (const std::string* package = device.options.find("package")) {
      lines.push_back("For your own package, put this before -lopapi:");
      lines.push_back("  " + shell_word(*package + "/op_api/lib/libcust_opapi.so"));
    }
    if (device.kind != "sim") return lines;
    const Named<std::string_view> variables = {{"chip", "OPSIEVE_SIM_CHIP"},
                                               {"fault", "OPSIEVE_SIM_FAULTS"},
                                               {"variant", "OPSIEVE_SIM_VARIANTS"}};
    std::string run;
    for (const auto& [key, variable] : variables) {
      if (const std::string* value = device.options.find(key))
        run += fmt::format("{}={} ", variable, shell_word(*value));
    }
    const std::string folder = shell_word(module_folder().string());
    lines.insert(
        lines.end(),
        {"With the software NPU:",
         fmt::format("  g++ repro.cpp -o repro -L{0} -Wl,-rpath,{0} -lopsieve_sim", folder),
         fmt::format("  {}./repro", run)});
    return lines;
  }

  std::string_view harness() const override { return "aclnn.cpp"; }

  Statements statements_of(const Call& call) override {
    const operators::Function& binding = binding_of(call);
    const std::string_view function = name_to_call(binding, call.op);
    const auto older = encode_for_aclnn(call, binding, function, operators::kOlderDialect);
    const auto newer = encode_for_aclnn(call, binding, function, operators::kNewerDialect);
    const auto& encoded = older.index() == 0 ? older : newer;
    if (const auto* obstacle = std::get_if<operators::Inexpressible>(&encoded))
      throw InputError("{}: try --format python", obstacle->reason);
    std::string text;
    int64_t bytes = 0;
    for (const Operand* operand : operands_in(std::get<0>(encoded))) {
      text += buffer_of(*operand);
      bytes += guarded_bytes(operand->tensor->storage_bytes);
    }
    most_bytes_ = std::max(most_bytes_, bytes);
    text.insert(0, fmt::format("  Call call({});\n", bytes));
    const std::string attempt = first_phase(binding, function, std::get<0>(encoded));
    const std::string retry =
        newer.index() == 0 ? first_phase(binding, function, std::get<0>(newer)) : attempt;
    text += fmt::format("  int status = {};\n", attempt);
    if (retry != attempt) {
      text += fmt::format(
          "  // Since 9.1, CANN refuses the call above and takes this one for it.\n"
          "  if (refuses(status)) status = {};\n",
          retry);
    }
    return {text, "must(status, \"the first phase\");", fmt::format("call.run({});", function)};
  }

  std::string definitions() const override {
    return fmt::format(
        "//   add(name, use, type, format, shape, strides, offset, storage shape, {{{{bits, "
        "times}}, "
        "...}})\n\nextern \"C\" {{\n{}}}\n\n"
        "const size_t kArenaBytes = {};\nconst bool kGuardsPadding = {};\n",
        join(prototypes_, ""), (most_bytes_ / kHugePageBytes + 1) * kHugePageBytes,
        has_option("padding", "guarded"));
  }

 private:
  bool has_option(std::string_view key, std::string_view value) const {
    const std::string* given = reproduction_.device.options.find(key);
    return given != nullptr && *given == value;
  }

  // The one that the finding ran, if it says, and otherwise the newest.
  std::string_view name_to_call(const operators::Function& function, const std::string& op) const {
    const Finding* finding = reproduction_.finding();
    const std::string* ran =
        finding != nullptr ? finding->device.facts.find("library." + op) : nullptr;
    for (const std::string& name : function.names) {
      if (ran != nullptr && ran->starts_with(name + " ")) return name;
    }
    return function.names.front();
  }

  const operators::Function& binding_of(const Call& call) const {
    const bool is_from_file = reproduction_.signature && call.op == reproduction_.input.c.op;
    const operators::Function* binding = is_from_file
                                             ? binding_for(declared_, call)
                                             : function_of(call.op, operators::Interface::cann);
    if (binding != nullptr) return *binding;
    throw InputError(
        "opsieve knows no aclnn function for this call of {}: name one with op.aclnn, or use "
        "--format python",
        call.op);
  }

  std::string type_and_bits(const operators::Scalar& scalar) {
    return fmt::format("{}, {:#x}", type_of(scalar.dtype), scalar.bits);
  }

  // The type that goes with it, and the expression.
  std::pair<std::string_view, std::string> parameter_of(const AclnnArgument& argument) {
    if (const auto* operand = std::get_if<Operand>(&argument))
      return {"aclTensor*", operand->tensor ? variable_of(operand->name) + ".tensor" : "nullptr"};
    if (const auto* list = std::get_if<std::vector<Operand>>(&argument)) {
      const auto address = [&](const Operand& member) { return "&" + variable_of(member.name); };
      return {"aclTensorList*", "call.list({" + join(transformed(*list, address), ", ") + "})"};
    }
    if (const auto* scalar = std::get_if<operators::Scalar>(&argument))
      return {"aclScalar*", "call.scalar(" + type_and_bits(*scalar) + ")"};
    if (const auto* scalars = std::get_if<std::vector<operators::Scalar>>(&argument)) {
      const auto pair = [&](const auto& scalar) { return "{" + type_and_bits(scalar) + "}"; };
      return {"aclScalarList*", "call.scalars({" + join(transformed(*scalars, pair), ", ") + "})"};
    }
    if (const auto* ints = std::get_if<std::vector<int64_t>>(&argument))
      return {"aclIntArray*", c_array("ints", *ints)};
    if (const auto* floats = std::get_if<std::vector<float>>(&argument))
      return {"aclFloatArray*", c_array("floats", *floats)};
    if (const auto* truths = std::get_if<std::vector<uint8_t>>(&argument))
      return {"aclBoolArray*", c_array("bools", *truths)};
    if (const auto* text = std::get_if<std::string>(&argument))
      return {"char*", fmt::format("&std::string({})[0]", c_string(*text))};
    if (const auto* truth = std::get_if<bool>(&argument))
      return {"bool", *truth ? "true" : "false"};
    if (const auto* real = std::get_if<double>(&argument)) return {"double", c_number(*real)};
    if (const auto* real = std::get_if<float>(&argument)) return {"float", c_number(*real)};
    const auto widened = []<class Argument>(const Argument& each) {
      if constexpr (std::is_integral_v<Argument>) return static_cast<int64_t>(each);
      return int64_t{0};
    };
    return {"int64_t", c_number(std::visit(widened, argument))};
  }

  std::string buffer_of(const Operand& operand) {
    constexpr std::string_view kUses[] = {"kRead", "kWritten", "kWritten", "kScratch"};
    const Tensor& tensor = *operand.tensor;
    const std::string storage =
        is_one_of(operand.use, {Operand::Use::written, Operand::Use::ignored})
            ? fmt::format("{{{{~0ULL, {}}}}}", tensor.storage_bytes / size_of(tensor.dtype))
            : storage_of(tensor);
    const operators::TensorDescription d = operators::describe(
        operand, has_option("storage", "shaped") ? operators::StorageShape::shaped
                                                 : operators::StorageShape::flat);
    return fmt::format("  Buffer& {} = call.add(\"{}\", {}, {}, {}, {}, {}, {}, {}, {}{});\n",
                       variable_of(operand.name), operand.name,
                       kUses[static_cast<size_t>(operand.use)], type_of(tensor.dtype),
                       static_cast<int32_t>(d.format), braced(d.shape), braced(d.strides), d.offset,
                       braced(d.storage_shape), storage,
                       d.skipped_bytes > 0 ? fmt::format(", {}", d.skipped_bytes) : "");
  }

  std::string first_phase(const operators::Function& binding, std::string_view function,
                          const std::vector<AclnnArgument>& arguments) {
    std::vector<std::string> types;
    std::vector<std::string> expressions;
    for (const AclnnArgument& argument : arguments) {
      const auto [type, expression] = parameter_of(argument);
      // A null pointer and a narrow integer do not show their types.
      const std::vector<std::string>& stated = binding.parameters[types.size()].c_types;
      types.emplace_back(stated.empty()                    ? type
                         : stated.front() == "aclDataType" ? std::string_view("int32_t")
                                                           : std::string_view(stated.front()));
      expressions.push_back(expression);
    }
    types.insert(types.end(), {"uint64_t*", "aclOpExecutor**"});
    expressions.insert(expressions.end(), {"&call.workspace_bytes", "&call.executor"});
    add_once(prototypes_,
             fmt::format(
                 "int {0}GetWorkspaceSize{1};\nint {0}(void*, uint64_t, aclOpExecutor*, void*);\n",
                 function, c_arguments(types, "")));
    return fmt::format("{}GetWorkspaceSize{}", function, c_arguments(expressions, "  "));
  }

  std::vector<operators::Function> declared_;
  std::vector<std::string> prototypes_;
  int64_t most_bytes_ = 0;
};

}  // namespace

std::unique_ptr<CppCallee> aclnn_callee(const Reproduction& reproduction) {
  return std::make_unique<AclnnCallee>(reproduction);
}

}  // namespace opsieve
