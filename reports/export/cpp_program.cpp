#include <fmt/ranges.h>

#include <cstring>

#include "adapters/install.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "operators/aclnn_binding.h"
#include "operators/aclnn_call.h"
#include "operators/built_in.h"
#include "reports/export/exports.h"
#include "reports/export/literals.h"
#include "reports/finding_text.h"

namespace opsieve {
namespace {

using operators::AclnnArgument;
using operators::Operand;
using Step = Reproduction::Step;

constexpr int64_t kHugePageBytes = 2 << 20;
constexpr size_t kMostItemsInAList = 1000;
constexpr size_t kItemsOnALine = 8;
constexpr int kSecondsForAHang = 30;
constexpr int kSecondsOtherwise = 600;

constexpr std::string_view kLegend =
    "// The case.\n"
    "//   add(name, use, type, format, shape, strides, offset, storage shape, {{bits, times}, "
    "...})\n"
    "//   expect({{low, high, also, times}, ...})\n";

// What Buffer::upload in embedded/harness.cpp takes for this many bytes.
int64_t guarded_bytes(int64_t size) { return (size + 127) / 64 * 64 + 2048; }

std::string braced(const Shape& numbers) { return fmt::format("{{{}}}", fmt::join(numbers, ", ")); }

std::string type_name(DType dtype) { return fmt::format("k_{}", dtype); }

std::string type_definition(DType dtype) {
  const int64_t exponent_bits =
      is_float(dtype) ? 8 * size_of(dtype) - format_of(dtype).precision : 0;
  return fmt::format("constexpr Type {} = {{{}, {}, {}}};\n", type_name(dtype),
                     static_cast<int32_t>(operators::acl_type_of(dtype)), size_of(dtype),
                     exponent_bits);
}

// Each item is the fields of one struct. A compiler is slow on long lists, and quick on text.
std::string list_of(const std::vector<std::string>& items, std::string_view reader) {
  if (items.size() > kMostItemsInAList) {
    std::string lines;
    for (size_t i = 0; i < items.size(); ++i)
      lines += (i % kItemsOnALine == 0 ? "\"\n      \" " : " ") + join(split(items[i], ','), "");
    return fmt::format("{}(\"{}\")", reader, lines);
  }
  std::vector<std::string> structs;
  structs.reserve(items.size());
  for (const std::string& item : items) {
    std::string fields = item;
    // The C library has a function called nan.
    for (size_t at = 0; (at = fields.find("nan,", at)) != std::string::npos;)
      fields.insert(at + 3, "_");
    structs.push_back("{" + fields + "}");
  }
  return bracketed("{}", structs, "  ");
}

std::string storage_of(const Operand& operand) {
  const Tensor& tensor = *operand.tensor;
  const int64_t size = size_of(tensor.dtype);
  const int64_t count = tensor.storage_bytes / size;
  if (is_one_of(operand.use, {Operand::Use::written, Operand::Use::ignored}))
    return fmt::format("{{{{~0ULL, {}}}}}", count);
  const auto bits_at = [&](int64_t i) {
    uint64_t bits = 0;
    std::memcpy(&bits, tensor.storage.get() + i * size, size);
    return bits;
  };
  std::vector<std::string> items;
  for (const auto& [bits, times] : repeats_of(
           count, [&](int64_t i) { return bits_at(i) == bits_at(i - 1); },
           [&](int64_t i) { return fmt::format("{:#x}", bits_at(i)); })) {
    items.push_back(fmt::format("{}, {}", bits, times));
  }
  return list_of(items, "bits_in");
}

std::string bounds_of(const AllowedValues& allowed) {
  const auto text_at = [&](int64_t i) {
    return fmt::format("{}, {}, {}", exact_number(allowed.low[i]), exact_number(allowed.high[i]),
                       allowed.also[i]);
  };
  const auto repeats_last = [&](int64_t i) {
    const auto same = [&](const std::vector<double>& ends) {
      return ends[i] == ends[i - 1] || (std::isnan(ends[i]) && std::isnan(ends[i - 1]));
    };
    return same(allowed.low) && same(allowed.high) && allowed.also[i] == allowed.also[i - 1];
  };
  std::vector<std::string> items;
  for (const auto& [text, times] : repeats_of(std::ssize(allowed.low), repeats_last, text_at))
    items.push_back(fmt::format("{}, {}", text, times));
  return list_of(items, "bounds_in");
}

std::string c_number(double number) { return std::isnan(number) ? "nan_" : exact_number(number); }
std::string c_number(float number) { return fmt::format("float({})", c_number(double{number})); }
std::string c_number(uint8_t truth) { return std::to_string(truth); }
std::string c_number(int64_t number) {
  return number == INT64_MIN ? "INT64_MIN" : std::to_string(number);
}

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

class Program {
 public:
  explicit Program(const Reproduction& reproduction) : reproduction_(reproduction) {
    if (!reproduction.signature) return;
    declared_ = operators::read_aclnn_bindings(reproduction.signature->aclnn_bindings);
    for (operators::Function& binding : declared_)
      settle_types(binding, prototype_for(reproduction, binding.names.front()));
  }

  std::string write() {
    std::string calls;
    std::string test;
    for (const Step& step : reproduction_.earlier_steps) {
      const std::string name =
          fmt::format("earlier_call_{}", &step - reproduction_.earlier_steps.data() + 1);
      calls += fmt::format("// The device keeps something from this call.\nvoid {}() {{\n{}}}\n\n",
                           name, statements_of(step, false));
      test += fmt::format("  {}();\n", name);
    }
    calls += fmt::format("void the_call() {{\n{}}}\n\n", statements_of(reproduction_.step, true));
    const int64_t repetitions = reproduction_.repetitions();
    test += repetitions > 1
                ? fmt::format("  for (int i = 0; i < {}; ++i) the_call();\n", repetitions)
                : "  the_call();\n";
    return fmt::format("{}\n{}\nextern \"C\" {{\n{}}}\n\n{}{}\n{}void test() {{\n{}}}\n",
                       embedded_file("harness.cpp"), kLegend, join(prototypes_, ""), settings(),
                       join(types_, ""), calls, test);
  }

 private:
  bool has_option(std::string_view key, std::string_view value) const {
    const std::string* given = reproduction_.device.options.find(key);
    return given != nullptr && *given == value;
  }

  std::string settings() const {
    return fmt::format(
        "const size_t kArenaBytes = {};\nconst bool kGuardsPadding = {};\n"
        "const int kSeconds = {};\n",
        (most_bytes_ / kHugePageBytes + 1) * kHugePageBytes, has_option("padding", "guarded"),
        reproduction_.fails(Check::timeout) ? kSecondsForAHang : kSecondsOtherwise);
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

  // A name from an operator file may be a word of C++ or of the harness.
  std::string variable_of(std::string_view tensor) const {
    return fmt::format("{}{}", reproduction_.signature ? "tensor_" : "", tensor);
  }

  std::string type_and_bits(const operators::Scalar& scalar) {
    add_once(types_, type_definition(scalar.dtype));
    return fmt::format("{}, {:#x}", type_name(scalar.dtype), scalar.bits);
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
    add_once(types_, type_definition(tensor.dtype));
    const operators::TensorDescription d = operators::describe(
        operand, has_option("storage", "shaped") ? operators::StorageShape::shaped
                                                 : operators::StorageShape::flat);
    return fmt::format("  Buffer& {} = call.add(\"{}\", {}, {}, {}, {}, {}, {}, {}, {}{});\n",
                       variable_of(operand.name), operand.name,
                       kUses[static_cast<size_t>(operand.use)], type_name(tensor.dtype),
                       static_cast<int32_t>(d.format), braced(d.shape), braced(d.strides), d.offset,
                       braced(d.storage_shape), storage_of(operand),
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
                 function, without_last_comma(bracketed("()", types, ""))));
    return fmt::format("{}GetWorkspaceSize{}", function,
                       without_last_comma(bracketed("()", expressions, "  ")));
  }

  static std::string without_last_comma(const std::string& list) {
    const size_t comma = list.rfind(",\n");
    return comma == std::string::npos ? list : list.substr(0, comma) + ")";
  }

  std::string statements_of(const Step& step, bool is_judged) {
    const Call& call = step.call;
    check_export_size(call);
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
    return text + (is_judged ? verdict(function)
                             : fmt::format("  if (!refuses(status)) call.run({});\n", function));
  }

  std::string verdict(std::string_view function) const {
    const Step& step = reproduction_.step;
    if (step.validity == Validity::meaningless) {
      return "  if (refuses(status)) return;\n"
             "  std::puts(\"the first phase takes a call that has no meaning\");\n  end(1);\n";
    }
    std::string text = step.validity == Validity::documented
                           ? "  must(status, \"the first phase\");\n"
                           : "  // This case is not documented, so it may be refused.\n"
                             "  if (refuses(status)) return;\n";
    text += fmt::format("  call.run({});\n  call.expect_nothing_else_written();\n", function);
    for (const auto& [name, allowed] : reproduction_.allowed())
      text += fmt::format("  {}.expect({});\n", variable_of(name), bounds_of(allowed));
    if (!reproduction_.fails(Check::nondeterministic)) return text;
    for (const auto& [name, spec] : step.call.outputs) {
      text += fmt::format(
          "  static const Bytes first_{0} = {0}.after;\n"
          "  for (size_t at : {0}.places())\n"
          "    must(std::memcmp(&{0}.after[at], &first_{0}[at], {0}.type.size), \"{1} has other "
          "bits\");\n",
          variable_of(name), name);
    }
    return text;
  }

  const Reproduction& reproduction_;
  std::vector<operators::Function> declared_;
  std::vector<std::string> prototypes_;
  std::vector<std::string> types_;
  int64_t most_bytes_ = 0;
};

std::vector<std::string> instructions(const DeviceSpec& device) {
  std::vector<std::string> lines = {
      "",
      fmt::format("Exported by opsieve {}, which it does not need. The case is at the end.",
                  OPSIEVE_VERSION),
      "It exits with 0 if the operator is right, and with 2 if it cannot start. With CANN:",
      "  g++ repro.cpp -o repro -L$ASCEND_HOME_PATH/lib64 -lascendcl -lnnopbase -lopapi && ./repro "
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
  lines.insert(lines.end(),
               {"With the software NPU:",
                fmt::format("  g++ repro.cpp -o repro -L{0} -Wl,-rpath,{0} -lopsieve_sim", folder),
                fmt::format("  {}./repro", run)});
  return lines;
}

}  // namespace

std::string cpp_program(const Reproduction& reproduction) {
  reproduction.check_failure_is_visible();
  std::string source = comment("//", reproduction.introduction()) +
                       comment("//", instructions(reproduction.device)) + "\n" +
                       Program(reproduction).write();
  check_export_size(source);
  return source;
}

}  // namespace opsieve
