#include "core/device.h"

#include <dlfcn.h>
#include <opsieve/plugin.h>

#include <cstring>
#include <filesystem>

#include "adapters/module.h"
#include "adapters/plugin/arguments.h"
#include "core/util/error.h"

namespace opsieve::plugin {
namespace {

namespace fs = std::filesystem;

using Entry = decltype(opsieve_plugin);

std::string_view hint_for(std::string_view load_error) {
  for (const std::string_view prefix : {"__asan_", "__ubsan_", "__sanitizer_", "__sancov_"}) {
    if (load_error.find(prefix) == std::string_view::npos) continue;
    return "\nA plugin that is built with a sanitizer runs under `opsieve fuzz`, or under the "
           "sanitizer build of the program, build/sanitize/bin/opsieve.";
  }
  return "";
}

Entry* load(const DeviceSpec& spec, const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) {
    throw DeviceError("{}: {}: {}", spec.text, file.string(),
                      error ? error.message() : "it is not a file");
  }
  // Bound now, or a missing symbol would look like a crash of the kernel. Never closed: libFuzzer
  // keeps pointers to its counters.
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    const std::string cause = dlerror();
    throw DeviceError("{}: {}{}", spec.text, cause, hint_for(cause));
  }
  void* entry = dlsym(library, "opsieve_plugin");
  if (entry == nullptr) {
    throw DeviceError("{}: it exports no opsieve_plugin; include <opsieve/plugin.h> and define it",
                      spec.text);
  }
  return reinterpret_cast<Entry*>(entry);
}

const OpsievePlugin& start(const DeviceSpec& spec, Entry* entry) {
  Named<Value> options;
  for (const auto& [key, value] : spec.options) {
    if (key.starts_with("opsieve")) {
      throw InputError("device {:?}: options that start with \"opsieve\" are reserved", spec.text);
    }
    options.set(key, value);
  }
  AttributeList list;
  MessageBuffer message;
  const OpsieveHost host{OPSIEVE_PLUGIN_VERSION, list.of(options), message.cleared()};
  const OpsievePlugin* plugin = nullptr;
  try {
    plugin = entry(&host);
  } catch (const std::exception& error) {
    opsieve_say(host.message, error.what());
  }
  if (plugin == nullptr) throw DeviceError("{}: it cannot start: {}", spec.text, message.text());
  if (plugin->version == 0) {
    throw DeviceError("{}: its version is 0; set it to OPSIEVE_PLUGIN_VERSION", spec.text);
  }
  if (plugin->version > OPSIEVE_PLUGIN_VERSION) {
    throw DeviceError(
        "{}: it is built for version {} of plugin.h, and this opsieve knows up to {}; upgrade "
        "opsieve, or rebuild the plugin with this one's header",
        spec.text, plugin->version, OPSIEVE_PLUGIN_VERSION);
  }
  if (plugin->run == nullptr) throw DeviceError("{}: its run is null", spec.text);
  return *plugin;
}

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::vector<std::string> texts_of(const char* const* list) {
  std::vector<std::string> texts;
  while (list != nullptr && *list != nullptr) texts.emplace_back(*list++);
  return texts;
}

Tensor memory_for(const Call& call, const std::string& name, const OutputSpec& output) {
  if (output.in_place) return call.input(name);
  if (output.buffer) return *output.buffer;
  Tensor tensor = Tensor::empty(output.dtype, output.shape);
  std::memset(tensor.storage.get(), call.poison, tensor.storage_bytes);
  return tensor;
}

Outcome fault(std::string why) {
  return {.status = Outcome::Status::crashed, .message = std::move(why), .device_faulted = true};
}

class PluginDevice final : public Device {
 public:
  PluginDevice(const DeviceSpec& spec, const fs::path& file)
      : plugin_(start(spec, load(spec, file))),
        info_{.spec = spec.text,
              .target = text_of(plugin_.target),
              .unsupported_checks = {"overrun", "input-changed", "crash", "timeout"},
              .takes_output_buffers = true,
              .uses_host_memory = true,
              .where = texts_of(plugin_.where),
              .skipped_checks = texts_of(plugin_.skip),
              .profile = text_of(plugin_.profile)} {
    if (plugin_.name != nullptr) info_.facts.set("plugin", plugin_.name);
    info_.facts.set("library", file.string());
  }

  PluginDevice(const PluginDevice&) = delete;
  PluginDevice& operator=(const PluginDevice&) = delete;

  ~PluginDevice() override {
    if (plugin_.close != nullptr) plugin_.close(plugin_.state);
  }

  const DeviceInfo& info() const override { return info_; }

  Outcome run(const Call& call) override {
    Named<Tensor> outputs;
    for (const auto& [name, output] : call.outputs) {
      outputs.set(name, memory_for(call, name, output));
    }
    const OpsieveCall view{call.op.c_str(), inputs_.of(call.inputs),
                           attributes_.of(call.attributes), outputs_.of(outputs),
                           message_.cleared()};
    OpsieveStatus status = OPSIEVE_OK;
    try {
      status = plugin_.run(&view, plugin_.state);
    } catch (const std::bad_alloc&) {
      return {Outcome::Status::exhausted, "the plugin ran out of memory"};
    } catch (const std::exception& error) {
      return fault(fmt::format("uncaught exception: {}", error.what()));
    }
    switch (status) {
      case OPSIEVE_OK: return Outcome::answer(std::move(outputs));
      case OPSIEVE_REFUSED: return Outcome::refusal(message_.text());
      case OPSIEVE_UNSUPPORTED: return Outcome::lack(message_.text());
      case OPSIEVE_EXHAUSTED: return {Outcome::Status::exhausted, message_.text()};
      case OPSIEVE_FAULTED: return fault(message_.text());
      default:
        throw DeviceError("{}: run returned {} for {}, which is no OpsieveStatus", info_.spec,
                          status, call.op);
    }
  }

 private:
  const OpsievePlugin& plugin_;
  DeviceInfo info_;
  TensorList inputs_;
  AttributeList attributes_;
  TensorList outputs_;
  MessageBuffer message_;
};

}  // namespace
}  // namespace opsieve::plugin

extern "C" [[gnu::visibility("default")]] opsieve::OpenFromModule opsieve_open_device;

opsieve::Device* opsieve_open_device(const opsieve::DeviceSpec& spec) {
  if (spec.argument.empty()) {
    throw opsieve::InputError("device {:?}: name the library, as plugin:LIB.so", spec.text);
  }
  // A bare name is a file here, and not a name for the loader to search for.
  return new opsieve::plugin::PluginDevice(spec, std::filesystem::absolute(spec.argument));
}
