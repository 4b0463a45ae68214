#include "importing/conventions.h"

#include "core/util/lists.h"
#include "core/util/words.h"
#include "operators/built_in.h"

namespace opsieve::importing {
namespace {

// The function without its module or prefix: "npuswiglu.backward" for NPU.npu_swiglu.backward.
std::string key_of(std::string_view api) {
  std::vector<std::string> parts = split(squeezed(api), '.');
  const bool is_backward = parts.size() > 1 && parts.back() == "backward";
  if (is_backward) parts.pop_back();
  // The dispatcher adds the overload's name.
  if (parts.size() > 1 && is_one_of(parts.back(), {"default", "selfint", "selftensor"}))
    parts.pop_back();
  std::string_view name = parts.back();
  if (name.starts_with("aclnn")) name.remove_prefix(5);
  return std::string(name) + (is_backward ? ".backward" : "");
}

// PyTorch's functions have a module before their name, or start with npu.
Interface interface_of(std::string_view api) {
  return contains(api, '.') || squeezed(api).starts_with("npu") ? Interface::torch
                                                                : Interface::cann;
}

Parameter read_parameter(const Field& field) {
  const std::vector<std::string> marks = field.at("marks").texts();
  Parameter parameter{.name = field.at("name").text(),
                      .aliases = field.at("aliases").texts(),
                      .is_ignored = contains(marks, "ignored"),
                      .is_tensor = contains(marks, "tensor")};
  if (const auto usual = field.find("default"); usual && !is_none(usual->value()))
    parameter.default_value = usual->value();
  int64_t code = 0;
  for (const std::string& text : field.at("codes").texts()) parameter.codes.set(text, code++);
  return parameter;
}

// The BINDINGS of each of the library's operator files. It needs no torch.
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
    add_library_hook(op, function);
    all.push_back({op, std::move(function)});
  }
  return all;
}

}  // namespace

Conventions::Conventions(Python python) : python_(std::move(python)) {
  for (const operators::Description& each : operators::built_in()) {
    for (const Function& function : each.functions) add_unless_known({each.schema.name, function});
  }
}

void Conventions::add_unless_known(const Convention& convention) const {
  const Function& function = convention.function;
  for (const std::vector<std::string>* names : {&function.names, &function.aliases}) {
    for (const std::string& name : *names)
      by_name_.try_emplace({function.interface, key_of(name)}, convention);
  }
}

void Conventions::add(const std::string& op, const std::vector<std::string>& arguments) {
  std::vector<std::string> keys = {squeezed(op), "npu" + squeezed(op)};
  if (constexpr std::string_view kSuffix = "backward"; keys[0].ends_with(kSuffix)) {
    const std::string forward = keys[0].substr(0, keys[0].size() - kSuffix.size());
    keys.insert(keys.end(),
                {forward + "grad", forward + ".backward", "npu" + forward + ".backward"});
  }
  for (const Interface interface : {Interface::torch, Interface::cann}) {
    Convention convention{op, {interface}, true};
    for (const std::string& name : arguments) convention.function.parameters.push_back({name});
    for (const std::string& key : keys) by_name_[{interface, key}] = convention;
  }
}

bool Conventions::add_name(std::string_view api, std::string_view known) {
  // A dump puts a module before a name that the user gives without one.
  bool has_found = false;
  for (const Interface interface : {Interface::torch, Interface::cann}) {
    const Convention* found = find(known, interface);
    for (auto each = by_name_.begin(); found == nullptr && each != by_name_.end(); ++each) {
      if (each->first.first == interface && each->second.op == known) found = &each->second;
    }
    if (found == nullptr) found = find(known);
    if (found == nullptr) continue;
    by_name_[{interface, key_of(api)}] = Convention(*found);
    has_found = true;
  }
  return has_found;
}

const Convention* Conventions::find(std::string_view api) const {
  return find(api, interface_of(api));
}

const Convention* Conventions::find(std::string_view api, Interface interface) const {
  const auto found = by_name_.find({interface, key_of(api)});
  if (found != by_name_.end()) return &found->second;
  if (!python_) return nullptr;
  for (const Convention& each : library_functions(*python_)) add_unless_known(each);
  python_.reset();
  return find(api, interface);
}

std::string squeezed(std::string_view name) {
  std::string text = lower_case(std::string(name));
  std::erase(text, '_');
  return text;
}

}  // namespace opsieve::importing
