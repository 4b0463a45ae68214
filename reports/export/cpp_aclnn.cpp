// An exported C++ program's calls of aclnn.

#include <cmath>
#include <numeric>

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

// The elements of an operand that is written, as the harness goes through them: the number of each
// in the whole output, or -1 for padding.
std::vector<int64_t> elements_of(const Tensor& numbers, const Operand& operand) {
  const std::vector<double> own = numbers.values();
  if (!operand.is_nz) return {own.begin(), own.end()};
  const Tensor& nz = operand.tensor.value();
  const int64_t height = nz.size(-3) * nz.size(-2);
  const int64_t width = nz.size(-4) * nz.size(-1);
  std::vector<int64_t> padded(nz.count(), -1);
  for (int64_t i = 0; i < std::ssize(own); ++i) {
    const int64_t row = i / numbers.size(-1);
    const int64_t matrix = row / numbers.size(-2);
    padded[(matrix * height + row % numbers.size(-2)) * width + i % numbers.size(-1)] =
        static_cast<int64_t>(own[i]);
  }
  return padded;
}

AllowedValues selected(const AllowedValues& all, const std::vector<int64_t>& elements) {
  AllowedValues some;
  for (const int64_t i : elements) {
    some.low.push_back(i < 0 ? -HUGE_VAL : all.low[i]);
    some.high.push_back(i < 0 ? HUGE_VAL : all.high[i]);
    some.also.push_back(i < 0 ? AllowedValues::kAlsoNaN : all.also[i]);
  }
  return some;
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
    operands_.clear();
    Named<int64_t> members;
    for (const Operand* operand : operands_in(std::get<0>(encoded))) {
      text += buffer_of(*operand, next_variable(*operand, members));
      operands_.push_back(*operand);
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

  Named<AllowedValues> buffers_of(const Call& call, const std::string& output,
                                  const AllowedValues& allowed) const override {
    const Passing* passing = call.passing.find(output);
    if (passing == nullptr) return CppCallee::buffers_of(call, output, allowed);
    const OutputSpec& spec = call.outputs.at(output);
    std::vector<double> numbers(element_count(spec.shape));
    std::iota(numbers.begin(), numbers.end(), 0.0);
    const auto parts = members_of(Tensor::of(DType::f64, spec.shape, numbers), *passing);
    auto part = parts.begin();
    Named<int64_t> members;
    Named<AllowedValues> buffers;
    for (const Operand& operand : operands_) {
      if (operand.name != output) continue;
      buffers.set(next_variable(operand, members),
                  selected(allowed, elements_of(*part++, operand)));
    }
    return buffers;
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
  // `members` counts the operands of each name so far, since those of a list share theirs.
  std::string next_variable(const Operand& operand, Named<int64_t>& members) const {
    const std::string name(operand.name);
    const int64_t index = members.set(name, members.contains(name) ? members.at(name) + 1 : 0);
    return (index > 0 ? fmt::format("member{}_", index) : "") + variable_of(name);
  }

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
      Named<int64_t> members;
      std::vector<std::string> addresses;
      for (const Operand& member : *list) addresses.push_back("&" + next_variable(member, members));
      return {"aclTensorList*", "call.list({" + join(addresses, ", ") + "})"};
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

  std::string buffer_of(const Operand& operand, const std::string& variable) {
    constexpr std::string_view kUses[] = {"kRead", "kWritten", "kWritten", "kScratch"};
    const Tensor& tensor = *operand.tensor;
    const std::string storage =
        is_one_of(operand.use, {Operand::Use::written, Operand::Use::ignored})
            ? fmt::format("{{{{~0ULL, {}}}}}", tensor.storage_bytes / size_of(tensor.dtype))
            : storage_of(tensor);
    const operators::TensorDescription d = operators::describe(
        operand, has_option("storage", "shaped") ? operators::StorageShape::shaped
                                                 : operators::StorageShape::flat);
    std::string view;
    if (operand.use != Operand::Use::read && (operand.is_nz || is_pair(tensor.dtype))) {
      // Row by row, where NZ stores columns of tiles.
      const Tensor rows = operand.is_nz ? tensor.move_axis(-4, -2) : tensor;
      view = fmt::format("  {}.view({}, {}, {});\n", variable, braced(rows.shape),
                         braced(rows.strides), rows.offset);
    }
    return fmt::format("  Buffer& {} = call.add(\"{}\", {}, {}, {}, {}, {}, {}, {}, {}{});\n{}",
                       variable, operand.name, kUses[static_cast<size_t>(operand.use)],
                       type_of(tensor.dtype), static_cast<int32_t>(d.format), braced(d.shape),
                       braced(d.strides), d.offset, braced(d.storage_shape), storage,
                       d.skipped_bytes > 0 ? fmt::format(", {}", d.skipped_bytes) : "", view);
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
  // Of the last call.
  std::vector<Operand> operands_;
  int64_t most_bytes_ = 0;
};

}  // namespace

std::unique_ptr<CppCallee> aclnn_callee(const Reproduction& reproduction) {
  return std::make_unique<AclnnCallee>(reproduction);
}

}  // namespace opsieve
