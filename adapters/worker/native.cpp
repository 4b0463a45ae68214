#include "adapters/worker/native.h"

#include <pthread.h>

#include <algorithm>
#include <new>

#include "adapters/loaded_code.h"
#include "adapters/worker/channel.h"
#include "adapters/worker/spin_wait.h"
#include "adapters/worker/wire.h"

namespace opsieve::worker {
namespace {

using Status = Outcome::Status;

// Every message from the worker starts with one of these.
enum class Heading : uint8_t { fine, input_error, device_error };

// Where the elements of an output are.
enum class Location : uint8_t { argument, buffer, message };

void write_tensor(Writer& out, const Tensor& tensor, const Arena& arena) {
  out(tensor.dtype, tensor.shape, tensor.strides, tensor.offset, tensor.storage_bytes,
      arena.place_of(tensor.storage.get()));
}

Tensor read_tensor(Reader& in, const Arena& arena) {
  Tensor tensor;
  in(tensor.dtype, tensor.shape, tensor.strides, tensor.offset, tensor.storage_bytes);
  tensor.storage = {std::shared_ptr<void>(), arena.address(in.get<Arena::Place>())};
  return tensor;
}

std::string write_call(const Call& call, const Arena& arena) {
  Writer out;
  out(arena.geometry(), call.op, call.attributes, call.poison, call.at_guard_page);
  out(call.inputs.size());
  for (const auto& [name, input] : call.inputs) write_tensor(out(name), input, arena);
  out(call.outputs.size());
  for (const auto& [name, output] : call.outputs) {
    write_tensor(out(name, output.in_place), output.buffer.value(), arena);
  }
  return out.bytes();
}

Call read_call(Reader in, Arena& arena) {
  arena.map(in.get<Arena::Geometry>());
  Call call;
  in(call.op, call.attributes, call.poison, call.at_guard_page);
  for (auto left = in.get<size_t>(); left > 0; --left) {
    const auto name = in.get<std::string>();
    call.inputs.set(name, read_tensor(in, arena));
  }
  for (auto left = in.get<size_t>(); left > 0; --left) {
    const auto name = in.get<std::string>();
    const bool in_place = in.get<bool>();
    const Tensor buffer = read_tensor(in, arena);
    call.outputs.set(name, {buffer.dtype, buffer.shape, in_place, buffer});
  }
  return call;
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.data() == b.data() && a.strides == b.strides;
}

void write_output(Writer& out, const std::string& name, const Tensor& output, const Call& staged) {
  const OutputSpec* spec = staged.outputs.find(name);
  if (spec == nullptr || spec->dtype != output.dtype || spec->shape != output.shape) {
    out(Location::message, output.dtype, output.shape);
    out.append(output.dense().data(), output.count() * size_of(output.dtype));
  } else if (spec->in_place && is_same_view(output, staged.input(name))) {
    out(Location::argument);
  } else {
    if (!is_same_view(output, *spec->buffer)) spec->buffer->copy_from(output);
    out(Location::buffer);
  }
}

Tensor read_output(Reader& in, const std::string& name, const Call& staged) {
  const auto location = in.get<Location>();
  if (location != Location::message) {
    const OutputSpec* spec = staged.outputs.find(name);
    if (spec != nullptr && location == Location::buffer) return spec->buffer.value();
    if (spec != nullptr && spec->in_place) return staged.input(name);
    throw InputError("{:?} is no output", name);
  }
  const auto dtype = in.get<DType>();
  const auto shape = in.get<Shape>();
  const std::string_view bytes = in.take(element_count(shape) * size_of(dtype));
  Tensor output = Tensor::empty(dtype, shape);
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(output.data()));
  return output;
}

std::string write_outcome(const Outcome& outcome, const Call& staged) {
  Writer out;
  out(Heading::fine, outcome.status, outcome.message, outcome.memory_faults, outcome.device_faulted,
      outcome.is_inexpressible, outcome.outputs.size());
  for (const auto& [name, output] : outcome.outputs) write_output(out(name), name, output, staged);
  return out.bytes();
}

class NativeProtocol final : public Protocol {
 public:
  NativeProtocol(std::string module, std::string spec)
      : module_(std::move(module)), spec_(std::move(spec)) {}

  std::vector<std::string> arguments() const override { return {"native", module_, spec_}; }

  DeviceInfo read_greeting(std::string_view message) override {
    Reader in(message);
    const auto heading = in.get<Heading>();
    if (heading == Heading::input_error) throw InputError("{}", in.get<std::string>());
    if (heading == Heading::device_error) throw DeviceError("{}", in.get<std::string>());
    return in.get<DeviceInfo>();
  }

  std::variant<std::string, Outcome> request(const Staging& staging) override {
    return write_call(staging.call(), staging.arena());
  }

  Outcome read_reply(std::string_view message, const Staging& staging) override {
    Reader in(message);
    if (in.get<Heading>() != Heading::fine) throw DeviceError("{}", in.get<std::string>());
    Outcome outcome;
    in(outcome.status, outcome.message, outcome.memory_faults, outcome.device_faulted,
       outcome.is_inexpressible);
    for (auto left = in.get<size_t>(); left > 0; --left) {
      const auto name = in.get<std::string>();
      outcome.outputs.set(name, read_output(in, name, staging.call()));
    }
    return outcome;
  }

 private:
  std::string module_;
  std::string spec_;
};

bool send(std::string_view message) { return send_all(kChannelFd, frame(message)); }

bool send(Heading heading, const std::exception& error) {
  return send(Writer()(heading, std::string(error.what())).bytes());
}

// Empty when it is time to end.
std::string receive(FrameReader& reader, SpinWait& spin_wait) {
  pollfd channel{kChannelFd, POLLIN};
  while (true) {
    if (std::optional<std::string> message = reader.next()) return std::move(*message);
    spin_wait.wait({&channel, 1}, -1);
    if (!reader.read_from(kChannelFd)) return "";
  }
}

Outcome run_catching(Device& device, const Call& staged) {
  try {
    return device.run(given_to(device.info(), staged));
  } catch (const DeviceError&) {
    throw;
  } catch (const std::bad_alloc&) {
    return {Status::exhausted, "out of memory"};
  } catch (const std::exception& error) {
    return {Status::crashed, fmt::format("uncaught exception: {}", error.what())};
  }
}

void answer_calls(Device& device, LoadedLibraries& libraries) {
  static Arena arena{FileDescriptor(kArenaFd)};
  pthread_atfork(nullptr, nullptr, [] { arena.stop_sharing(); });
  const pid_t self = getpid();
  FrameReader reader;
  SpinWait spin_wait;
  for (std::string request; !(request = receive(reader, spin_wait)).empty();) {
    const Call staged = read_call(Reader(request), arena);
    const Outcome outcome = run_catching(device, staged);
    // A child that the kernel forked may come back here too.
    if (getpid() != self) _exit(0);
    libraries.log_new_ones();
    if (!send(write_outcome(outcome, staged))) return;
  }
}

}  // namespace

std::unique_ptr<Protocol> native_protocol(std::string module, std::string spec) {
  return std::make_unique<NativeProtocol>(std::move(module), std::move(spec));
}

int serve(const std::function<std::unique_ptr<Device>()>& open) noexcept {
  std::unique_ptr<Device> device;
  try {
    LoadedLibraries libraries;
    device = open();
    libraries.log_new_ones();
    if (send(Writer()(Heading::fine, device->info()).bytes())) answer_calls(*device, libraries);
    return 0;
  } catch (const InputError& error) {
    send(Heading::input_error, error);
  } catch (const std::exception& error) {
    send(Heading::device_error, error);
  }
  return 1;
}

}  // namespace opsieve::worker
