#include "adapters/python/protocol.h"

#include <fmt/ranges.h>

#include "adapters/install.h"
#include "adapters/soc.h"
#include "adapters/torch_errors.h"
#include "core/util/json.h"
#include "core/util/lists.h"
#include "operators/built_in.h"

namespace opsieve::python {
namespace {

using Status = Outcome::Status;

// The package is found without PYTHONPATH, which the device's own children would inherit. The
// working folder is taken off the path, where a file of the user's could hide one of Python's.
constexpr std::string_view kBootstrap =
    "import sys; sys.path[:] = [sys.argv[1]] + [p for p in sys.path if p]; "
    "from opsieve.worker.server import main; main(*sys.argv[2:])";

// Requests are written as text, since building a Json takes longer than a small kernel does.

std::string describe(const Tensor& tensor, const Arena& arena) {
  const Arena::Place place = arena.place_of(tensor.storage.get());
  return fmt::format(R"([[{},{},{}],"{}",[{}],[{}],{}])", place.slot, place.before_end,
                     tensor.storage_bytes, operators::torch_dtype_of(tensor.dtype).name,
                     fmt::join(tensor.shape, ","), fmt::join(tensor.strides, ","), tensor.offset);
}

std::string describe(const operators::Argument& argument) {
  if (const auto* input = std::get_if<operators::InputTensor>(&argument.value))
    return fmt::format(R"(["input","{}"])", input->name);
  if (const auto* dtype = std::get_if<operators::TorchDType>(&argument.value))
    return fmt::format(R"(["dtype","{}"])", dtype->name);
  const auto& value = std::get<Value>(argument.value);
  // As text, since JSON has no NaN and does not tell 5.0 from 5.
  if (const auto* real = std::get_if<double>(&value))
    return fmt::format(R"(["float","{}"])", *real);
  return fmt::format(R"(["plain",{}])", Json(value).text());
}

template <class List, class Describe>
std::string listed(const List& items, Describe describe_one) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : ",").append(describe_one(item));
  return text;
}

// Where a result is. One that is misshapen is judged by its outline alone, and has no elements.
std::optional<Tensor> read_result(const Field& field, const std::string& name, const Call& staged) {
  if (field.is_text()) {
    return field.text() == "argument" ? staged.input(name) : staged.outputs.at(name).buffer;
  }
  const std::optional<DType> dtype = parse_dtype(field.at("dtype").text());
  const Shape shape = field.at("shape").integers();
  if (!dtype || std::ssize(shape) > kMaxRank) return std::nullopt;
  return Tensor::of(*dtype, {}, {0}).expand(shape);
}

Outcome read_answer(const Field& reply, const Call& staged) {
  Outcome outcome;
  for (const auto& [name, field] : reply.at("outputs").members()) {
    const std::optional<Tensor> result = read_result(field, name, staged);
    if (!result) continue;
    const bool in_place = staged.outputs.at(name).in_place;
    outcome.outputs.set(name, in_place ? staged.input(name) : *result);
    const bool is_argument = field.is_text() && field.text() == "argument";
    if (in_place && !is_argument && !identical(*result, staged.input(name))) {
      outcome.outputs.set(returned_name(name), *result);
    }
  }
  for (const auto& [name, detail] : reply.at("overruns").members()) {
    outcome.memory_faults.push_back({MemoryFault::Kind::overrun, name, detail.text()});
  }
  for (const std::string& name : reply.at("reshaped").texts()) {
    if (staged.outputs.contains(name)) continue;
    outcome.memory_faults.push_back(
        {MemoryFault::Kind::input_changed, name, "its shape, strides or storage changed"});
  }
  return outcome;
}

class PythonProtocol final : public worker::Protocol {
 public:
  PythonProtocol(Settings settings, const operators::Dialect& dialect)
      : settings_(std::move(settings)), dialect_(dialect) {}

  std::vector<std::string> arguments() const override {
    const char* const kind = settings_.is_file          ? "file"
                             : settings_.is_torch_npu() ? "torch_npu"
                                                        : "module";
    std::vector<std::string> words = {kind, settings_.name, settings_.to, settings_.function};
    for (const auto& [op, signature] : settings_.signatures)
      words.insert(words.end(), {op, signature.file});
    return server_command(settings_.interpreter, words);
  }

  DeviceInfo read_greeting(std::string_view message) override {
    const Field greeting = Field::parse(message);
    if (const auto error = greeting.find("input_error")) throw InputError("{}", error->text());
    if (const auto error = greeting.find("device_error"))
      throw DeviceError("{} cannot start:\n{}", settings_.spec, error->text());
    DeviceInfo info{.spec = settings_.spec,
                    .takes_output_buffers = true,
                    .uses_host_memory = !std::get<bool>(greeting.at("moves_tensors").scalar()),
                    .where = greeting.at("where").texts(),
                    .skipped_checks = greeting.at("skip").texts(),
                    .profile = greeting.at("profile").text(),
                    .recompiled_for = greeting.at("recompiled_for").texts()};
    for (const auto& [name, fact] : greeting.at("facts").members())
      info.facts.set(name, fact.text());
    // Operator files' own kernels meet the limits of the card that they run on. They need not be
    // the vendor's kernels, so neither its rounding nor its promise of equal bits is assumed.
    const std::string* card = info.facts.find("card");
    if (settings_.name.empty() && card != nullptr && !target_of_soc(*card).empty()) {
      info.target = target_of_soc(*card);
      if (info.profile.empty()) info.profile = "generic";
      info.skipped_checks.emplace_back("nondeterministic");
    }
    if (settings_.is_torch_npu() && info.uses_host_memory) {
      info.notice = "this torch_npu has no npu device, so tensors stay on the CPU";
    }
    return info;
  }

  std::variant<std::string, Outcome> request(const Staging& staging) override {
    const Call& call = staging.call();
    const Signature* signature = signature_for(call.op);
    const auto encoded = signature != nullptr ? operators::encode_for_torch(call, *signature)
                                              : operators::encode_for_torch(call, dialect_);
    if (const auto* obstacle = std::get_if<operators::Inexpressible>(&encoded))
      return Outcome::inexpressible(obstacle->reason);
    const auto& torch_call = std::get<operators::TorchCall>(encoded);

    const Arena& arena = staging.arena();
    const auto input = [&](const auto& entry) {
      return fmt::format(R"("{}":{})", entry.first, describe(entry.second, arena));
    };
    const auto positional = [](const auto& argument) { return describe(argument); };
    const auto keyword = [](const auto& argument) {
      return fmt::format(R"("{}":{})", argument.name, describe(argument));
    };
    const auto result = [&](const operators::Result& each) -> std::string {
      const OutputSpec* output = call.outputs.find(each.output);
      if (output == nullptr) return "null";
      return fmt::format(R"(["{}",{}])", each.output, describe(output->buffer.value(), arena));
    };
    std::vector<std::string> lists;
    for (const auto& [name, passing] : call.passing) {
      if (passing.is_list) lists.push_back(fmt::format(R"("{}":{})", name, passing.rows));
    }
    return fmt::format(
        R"({{"function":"{}","declared":{},"slot_bytes":{},"poison":{},"fence":{},"inputs":{{{}}},)"
        R"("positional":[{}],"keywords":{{{}}},"results":[{}],"lists":{{{}}}}})",
        torch_call.function, signature != nullptr, arena.geometry().slot_bytes, call.poison,
        staging.fence(), listed(call.inputs, input), listed(torch_call.positional, positional),
        listed(torch_call.keywords, keyword), listed(torch_call.results, result), join(lists, ","));
  }

  Outcome read_reply(std::string_view message, const Staging& staging) override {
    const Field reply = Field::parse(message);
    const std::string status = reply.at("status").text();
    if (status == "answered") return read_answer(reply, staging.call());
    const std::string text = reply.at("message").text();
    if (status == "unsupported") return Outcome::lack(text);
    if (status == "exhausted") return {Status::exhausted, text};
    if (status == "crashed") return {Status::crashed, text};
    Outcome outcome = outcome_of_error(text);
    if (status == "faulted" && !outcome.device_faulted) {
      return {.status = Status::crashed, .message = outcome.message, .device_faulted = true};
    }
    return outcome;
  }

  // faulthandler's report is cut down to the device's own frames.
  bool is_noise(std::string_view line) const override {
    return line.starts_with("Fatal Python error:") || line.starts_with("Extension modules:") ||
           line.starts_with("  File \"" + package_folder()) ||
           line.starts_with("  File \"<string>\", line 1 ") ||
           line.starts_with("  Binary file \"") || line.starts_with("Current thread's C stack");
  }

 private:
  // Null if the call follows torch_npu's convention, as it does for another file's functions even
  // where an operator file has taken a built-in operator's place.
  const Signature* signature_for(const std::string& op) const {
    const Signature* signature = settings_.signatures.find(op);
    if (signature == nullptr || settings_.name.empty() ||
        function_of(op, operators::Interface::torch) == nullptr)
      return signature;
    std::error_code ignored;
    return std::filesystem::equivalent(settings_.name, signature->file, ignored) ? signature
                                                                                 : nullptr;
  }

  Settings settings_;
  const operators::Dialect& dialect_;
};

}  // namespace

std::vector<std::string> server_command(const std::string& interpreter,
                                        const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {"fork-server", interpreter, "-c", std::string(kBootstrap),
                                    package_folder()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

std::unique_ptr<worker::Protocol> protocol(Settings settings, const operators::Dialect& dialect) {
  return std::make_unique<PythonProtocol>(std::move(settings), dialect);
}

}  // namespace opsieve::python
