#include "importing/library_functions.h"

#include "core/util/lists.h"

namespace opsieve::importing {
namespace {

using operators::StatedCall;

void flatten(StatedTensor* tensor) {
  if (tensor == nullptr || tensor->shape.size() == 1) return;
  if (!(storage_size({}, tensor->shape) < 0x1p53)) throw InputError("a tensor is too large");
  tensor->shape = {element_count(tensor->shape)};
  tensor->strides.clear();
}

// The library's operator takes an axis, and a list of counts.
void restate_repeat(StatedCall& call) {
  StatedTensor* repeats = call.inputs.find("repeats");
  if (repeats != nullptr && repeats->shape.empty()) flatten(repeats);
  if (call.attributes.contains("dim")) return;
  flatten(call.inputs.find("x"));
  call.attributes.set("dim", int64_t{0});
}

// Without div_mode, torch_npu turns every axis from -1 on into the last.
void restate_torch_quantize(StatedCall& call) {
  if (call.attributes.at("div_mode") == Value(false) && number_of(call.attributes.at("axis")) >= -1)
    call.attributes.set("axis", int64_t{-1});
}

// torch_npu leaves these outputs unwritten unless r1 and r2 require gradients.
void restate_rotary_gradient(StatedCall& call) {
  call.outputs.erase("dr1");
  call.outputs.erase("dr2");
}

Parameter read_parameter(const Field& field) {
  const std::vector<std::string> marks = field.at("marks").texts();
  Parameter parameter{.name = field.at("name").text(),
                      .aliases = field.at("aliases").texts(),
                      .is_ignored = contains(marks, "ignored"),
                      .is_tensor = contains(marks, "tensor")};
  if (const auto usual = field.find("default"); usual && !is_none(usual->scalar()))
    parameter.default_value = usual->scalar();
  int64_t code = 0;
  for (const std::string& text : field.at("codes").texts()) parameter.codes.set(text, code++);
  return parameter;
}

}  // namespace

std::vector<Convention> library_functions(const Python& python) {
  Reader reader(python);
  reader.ask("library", {});
  std::vector<Convention> all;
  for (const Field& field : reader.next().at("functions").items()) {
    const std::string op = field.at("operator").text();
    const std::string name = field.at("name").text();
    Function function{interface_of(name), {name}};
    for (const Field& each : field.at("parameters").items())
      function.parameters.push_back(read_parameter(each));
    if (op == "repeat_interleave") function.after_import = restate_repeat;
    if (name == "npu_quantize") function.after_import = restate_torch_quantize;
    if (name == "npu_rotary_mul_backward") function.after_import = restate_rotary_gradient;
    all.push_back({op, std::move(function)});
  }
  return all;
}

}  // namespace opsieve::importing
