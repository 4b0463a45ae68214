#include "reports/export/python_callee.h"

#include <filesystem>

#include "core/util/files.h"
#include "core/util/lists.h"
#include "operators/built_in.h"
#include "reports/export/literals.h"
#include "reports/export/python_values.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

std::string place_of(const DeviceSpec& device) {
  if (device.kind == "aten") return device.argument.empty() ? "cpu" : device.argument;
  if (device.kind == "torch") return device.argument;
  if (device.kind == "aclnn" && !device.argument.empty()) return "npu:" + device.argument;
  if (const std::string* to = device.options.find("to")) return *to;
  const bool is_own_module = !device.argument.empty() && device.argument != "torch_npu";
  return device.kind == "python" && is_own_module ? "cpu" : "";
}

std::string loading(const std::string& name) {
  const bool is_file = name.ends_with(".py") || contains(name, '/');
  const std::string place = is_file ? fs::absolute(name).lexically_normal().string() : name;
  return fmt::format("kernels = load(os.environ.get(\"TEST_KERNELS\", {}))\n",
                     python_string(place));
}

// Whether the file may use what opsieve has for narrow dtypes and the NZ format.
bool uses_storage(const std::string& file) {
  std::error_code ignored;
  const std::string code = fs::is_regular_file(file, ignored) ? read_file(file, INT64_MAX) : "";
  return std::ranges::any_of(
      split("pack( _nz( int4x2 e2m1x2 e1m2x2 e8m0 hifloat8", ' '),
      [&](const std::string& word) { return code.find(word) != std::string::npos; });
}

// The definitions of opsieve/storage.py, for the stand-in of declare.py.
std::string storage_definitions() {
  const std::string source = embedded_file("storage.py");
  return source.substr(source.find("class dtype")) +
         "\n\nsys.modules[\"opsieve\"].configure_mock(\n"
         "    pack=pack, unpack=unpack, to_nz=to_nz, from_nz=from_nz, **NPU_DTYPES\n)\n";
}

std::string expression_for(const operators::Argument& argument, const Call& call) {
  const Passing* passing = call.passing.find(argument.name);
  std::string whole = python_argument(argument);
  if (passing == nullptr || !passing->is_list || !call.inputs.contains(argument.name)) return whole;
  const Tensor& tensor = call.input(argument.name);
  if (!passing->rows.empty() && members_of(tensor, *passing).size() == passing->rows.size())
    return fmt::format("list({}.split({}))", whole, format_shape(passing->rows));
  return fmt::format(fmt::runtime(passing->rows.empty() && tensor.rank() > 0 ? "list({})" : "[{}]"),
                     whole);
}

}  // namespace

PythonCallee::PythonCallee(const Reproduction& reproduction)
    : reproduction_(reproduction),
      is_aten_(reproduction.device.kind == "aten"),
      is_torch_npu_(!is_aten_ && (reproduction.device.kind != "python" ||
                                  reproduction.device.argument == "torch_npu")),
      to_(place_of(reproduction.device)) {
  const DeviceSpec& device = reproduction.device;
  if (reproduction.signature) {
    find_declared_kernel(*reproduction.signature);
  } else if (device.kind == "python" && !is_torch_npu_) {
    if (device.argument.empty())
      throw InputError("--device: name a file or a module, as in python:my_kernel.py");
    define(embedded_file("load.py"));
    define(loading(device.argument));
  }
}

void PythonCallee::find_declared_kernel(const Signature& signature) {
  const DeviceSpec& device = reproduction_.device;
  const std::string& op = reproduction_.input.c.op;
  const bool is_shipped = reproduction_.catalog.at(op).schema().file.empty();
  const std::string module = device.kind == "python" && !is_torch_npu_ ? device.argument : "";
  const std::string* function = device.options.find("function");
  std::error_code ignored;
  const bool is_its_file = module.empty() || fs::equivalent(module, signature.file, ignored);
  if (is_its_file && function == nullptr && is_shipped) {
    is_shipped_kernel_ = true;
    // The reader has no library, so the test takes the kernel along.
    return define(signature.kernel_source);
  }
  const bool is_of_torch_npu = is_torch_npu_ && function != nullptr;
  if (!is_of_torch_npu) {
    define(embedded_file("load.py"));
    define(embedded_file("declare.py"));
    if (uses_storage(is_its_file ? signature.file : module)) define(storage_definitions());
    if (!signature.imported_source.empty()) {
      define(embedded_file("provide.py"));
      define(signature.imported_source);
    }
    define(loading(is_its_file ? signature.file : module));
  }
  if (function != nullptr) {
    definitions_.push_back(fmt::format("kernel = getattr({}, {})\n",
                                       is_of_torch_npu ? "torch_npu" : "kernels",
                                       python_string(*function)));
  } else {
    definitions_.back() += fmt::format(
        "kernel = DECLARED.get({0}) or getattr(kernels, {0}, None) or getattr(kernels, {1})\n",
        python_string(op), python_string("npu_" + op));
  }
  define(embedded_file("call.py"));
}

PythonCallee::Invocation PythonCallee::invoke_declared(const Call& call) const {
  const operators::TorchCall encoded = operators::encode_for_torch(call, *reproduction_.signature);
  std::vector<std::string> arguments;
  arguments.reserve(encoded.keywords.size());
  for (const operators::Argument& argument : encoded.keywords) {
    arguments.push_back((is_shipped_kernel_ ? "" : python_string(argument.name) + ": ") +
                        expression_for(argument, call));
  }
  const std::string listed = join(arguments, ", ");
  return {is_shipped_kernel_ ? "kernel(" + listed + ")" : "call(kernel, {" + listed + "})",
          encoded.results};
}

PythonCallee::Invocation PythonCallee::invoke(const Call& call) {
  if (reproduction_.signature) {
    if (call.op == reproduction_.input.c.op) return invoke_declared(call);
    throw InputError("the finding needs an earlier call of another operator, {}", call.op);
  }
  const operators::Function* binding = function_of(call.op, operators::Interface::torch);
  const std::string helper = binding != nullptr ? binding->autograd_helper : "";
  if (is_aten_ && helper.empty()) {
    throw InputError(
        "on aten, {} is opsieve's own composition, which Python cannot call: name the function "
        "to test, as with --device python:torch_npu",
        call.op);
  }
  const auto older = encode_for_torch(call, operators::Dialect{.has_dtype_codes = is_torch_npu_});
  const auto newer = is_torch_npu_ ? encode_for_torch(call, operators::kNewerDialect) : older;
  const auto& encoded = older.index() == 0 ? older : newer;
  if (const auto* obstacle = std::get_if<operators::Inexpressible>(&encoded))
    throw InputError("{}: try --format cpp", obstacle->reason);
  const auto& torch_call = std::get<operators::TorchCall>(encoded);
  const std::string function = (is_torch_npu_ ? "torch_npu." : "kernels.") + torch_call.function;
  const std::string arguments = format_arguments(torch_call, python_argument);
  if (!helper.empty() && !allocates_in_python()) {
    define(embedded_file(helper + ".py"));
    return {fmt::format("{}({})", helper, arguments), torch_call.results};
  }
  // The test cannot know which dialect the reader's install speaks.
  if (newer.index() == 0 && format_call(std::get<0>(newer)) != format_call(torch_call)) {
    define(embedded_file("unclamped.py"));
    return {fmt::format("unclamped({}, {})", function, arguments), torch_call.results};
  }
  return {fmt::format("{}({})", function, arguments), torch_call.results};
}

std::string PythonCallee::default_device() const {
  return to_.empty() ? R"("npu" if hasattr(torch, "npu") else "cpu")" : python_string(to_);
}

std::string PythonCallee::imports() const {
  std::string text = "import torch\n";
  if (is_shipped_kernel_ && definitions().find("F.") != std::string::npos)
    text += "import torch.nn.functional as F\n";
  if (is_shipped_kernel_) text += "from torch import Tensor\n";
  const std::string blocking =
      "\n# Without its task queue, an error belongs to the call that raises it.\n"
      "os.environ.setdefault(\"ASCEND_LAUNCH_BLOCKING\", \"1\")\n";
  if (is_torch_npu_ || to_.starts_with("npu")) return blocking + text + "import torch_npu\n";
  if (!to_.empty()) return "\n" + text;
  return blocking + text + "\nwith contextlib.suppress(ImportError):\n    import torch_npu\n";
}

std::string PythonCallee::definitions() const {
  std::string text;
  for (const std::string& definition : definitions_) text += "\n\n" + definition;
  return text;
}

void PythonCallee::define(const std::string& source) { add_once(definitions_, source); }

}  // namespace opsieve
