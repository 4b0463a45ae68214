#include "adapters/open.h"

#include "adapters/device_spec.h"
#include "adapters/guard/in_process.h"
#include "adapters/module.h"
#include "adapters/python/device.h"
#include "adapters/worker/native.h"
#include "adapters/worker/supervisor.h"
#include "core/util/json.h"
#include "operators/built_in.h"

namespace opsieve {

std::unique_ptr<Device> open_device(std::string_view text, const DeviceOptions& options) {
  static const Named<std::string> kModules = {{"aclnn", "libopsieve_aclnn.so"},
                                              {"sim", "libopsieve_aclnn.so"},
                                              {"auto", "libopsieve_aclnn.so"},
                                              {"aten", kTorchModule},
                                              {"torch", kTorchModule},
                                              {"plugin", "libopsieve_plugin.so"},
                                              {"ascendc", "libopsieve_ascendc.so"}};
  DeviceSpec spec = DeviceSpec::parse(text);
  check_kind(spec);
  if (spec.kind == "python") return python::open(spec, options);
  const std::string& module = kModules.at(spec.kind);
  std::vector<std::string> names = options.operators;
  if (names.empty())
    names = transformed(operators::built_in(), [](const auto& each) { return each.schema.name; });
  for (const std::string& op : names) spec.signatures.set(op, "");
  for (const auto& [op, signature] : options.signatures) {
    spec.aclnn_bindings.set(op, signature.aclnn_bindings);
    Json lists = Json::object();
    lists.set("arguments", Json::array_of(signature.arguments));
    lists.set("results", Json::array_of(signature.results));
    lists.set("attributes", Json::array_of(signature.attributes));
    lists.set("dtype_attributes", Json::array_of(signature.dtype_attributes));
    spec.signatures.set(op, lists.text());
  }
  if (options.in_process) return guard_in_process(open_from_module(module, spec));
  return worker::supervise(spec.text, worker::native_protocol(module, spec), options);
}

}  // namespace opsieve
