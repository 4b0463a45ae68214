// An exported C++ program's calls of a plugin.

#include "adapters/plugin/arguments.h"
#include "core/util/words.h"
#include "reports/export/cpp_callee.h"
#include "reports/export/literals.h"

namespace opsieve {
namespace {

// A list of OpsieveAttribute.
std::string attributes_of(const Named<Value>& values) {
  plugin::AttributeList list;
  std::vector<std::string> items;
  for (const OpsieveAttribute* const* each = list.of(values); *each != nullptr; ++each) {
    const OpsieveAttribute& given = **each;
    if (given.kind == OPSIEVE_INT_LIST) {
      items.push_back(fmt::format("list_attribute({}, {})", c_string(given.name),
                                  braced({given.list, given.list + given.list_length})));
      continue;
    }
    items.push_back(fmt::format("attribute({}, {}, {}, {}, {})", c_string(given.name), given.kind,
                                c_number(given.integer), c_number(given.real),
                                c_string(given.text)));
  }
  return bracketed("{}", items, "  ");
}

class PluginCallee final : public CppCallee {
 public:
  explicit PluginCallee(const Reproduction& reproduction) : CppCallee(reproduction) {
    const DeviceSpec& device = reproduction.device;
    if (device.argument.empty())
      throw InputError("device {:?}: name the library, as plugin:LIB.so", device.text);
  }

  std::vector<std::string> instructions() const override {
    return {"It loads the plugin that you name, or else the one that is named below:",
            "  g++ repro.cpp -o repro -ldl && ./repro [LIB.so]"};
  }

  std::string_view harness() const override { return "plugin.cpp"; }

  Statements statements_of(const Call& call) override {
    std::string text = "  Call call;\n";
    for (const auto& [name, tensor] : call.inputs) {
      const OutputSpec* output = call.outputs.find(name);
      text += buffer_of(name, tensor, output != nullptr && output->in_place,
                        fmt::format("bytes_of({}, {})", storage_of(tensor), type_of(tensor.dtype)));
    }
    for (const auto& [name, output] : call.outputs) {
      if (output.in_place) continue;
      const Tensor tensor{output.dtype, output.shape, dense_strides(output.shape)};
      text += buffer_of(name, tensor, true,
                        fmt::format("Bytes({}, poison)", tensor.count() * size_of(tensor.dtype)));
    }
    text += fmt::format("  const int status = call.run({}, {}, {}, {});\n", c_string(call.op),
                        tensors_of(call.inputs.names()), attributes_of(call.attributes),
                        tensors_of(call.outputs.names()));
    return {text, "must_answer(status);"};
  }

  std::string definitions() const override {
    Named<Value> options;
    for (const auto& [key, value] : reproduction_.device.options) options.set(key, value);
    return fmt::format(
        "//   add(name, use, type, dtype, DLPack's dtype, shape, strides, offset, storage)\n"
        "//   bytes_of({{{{bits, times}}, ...}}, type)\n"
        "//   run(operator, inputs, attributes, outputs)\n\n"
        "const char* const kLibrary = {};\n"
        "std::vector<OpsieveAttribute> options() {{ return {}; }}\n",
        c_string(reproduction_.device.argument), attributes_of(options));
  }

 private:
  std::string buffer_of(const std::string& name, const Tensor& tensor, bool is_written,
                        const std::string& storage) {
    const DLDataType dl = plugin::dlpack_type_of(tensor.dtype);
    return fmt::format(
        "  Buffer& {} = call.add({}, {}, {}, \"{}\", {{{}, {}, {}}}, {}, {}, {}, {});\n",
        variable_of(name), c_string(name), is_written ? "kWritten" : "kRead", type_of(tensor.dtype),
        tensor.dtype, dl.code, dl.bits, dl.lanes, braced(tensor.shape), braced(tensor.strides),
        tensor.offset, storage);
  }

  std::string tensors_of(const std::vector<std::string>& names) const {
    const auto tensor = [&](const std::string& name) { return variable_of(name) + ".tensor"; };
    return bracketed("{}", transformed(names, tensor), "  ");
  }
};

}  // namespace

std::unique_ptr<CppCallee> plugin_callee(const Reproduction& reproduction) {
  return std::make_unique<PluginCallee>(reproduction);
}

}  // namespace opsieve
