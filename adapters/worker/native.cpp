#include "adapters/worker/native.h"

#include <pthread.h>

#include <algorithm>
#include <new>

#include "adapters/loaded_code.h"
#include "adapters/worker/channel.h"
#include "adapters/worker/wire.h"

namespace opsieve::worker {
namespace {

using Status = Outcome::Status;

// Every message from the worker starts with one of these.
enum class Heading : uint8_t { fine, input_error, device_error };

// And every message to it with one of these.
enum class Request : uint8_t { run, plan };

// Where the elements of an output are.
enum class Location : uint8_t { argument, buffer, message };

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.data() == b.data() && a.strides == b.strides;
}

void write_output(Wire& out, const std::string& name, const Tensor& output, const Call& staged) {
  const OutputSpec* spec = staged.outputs.find(name);
  if (spec == nullptr || spec->dtype != output.dtype || spec->shape != output.shape) {
    out(Location::message, output.dtype, output.shape,
        std::string(reinterpret_cast<const char*>(output.dense().data()),
                    output.count() * size_of(output.dtype)));
  } else if (spec->in_place && is_same_view(output, staged.input(name))) {
    out(Location::argument);
  } else {
    if (!is_same_view(output, *spec->buffer)) spec->buffer->copy_from(output);
    out(Location::buffer);
  }
}

Tensor read_output(Wire& in, const std::string& name, const Call& staged) {
  const auto location = in.read<Location>();
  if (location != Location::message) {
    const OutputSpec* spec = staged.outputs.find(name);
    if (spec != nullptr && location == Location::buffer) return spec->buffer.value();
    if (spec != nullptr && spec->in_place) return staged.input(name);
    throw InputError("{:?} is no output", name);
  }
  const auto dtype = in.read<DType>();
  const auto shape = in.read<Shape>();
  const auto bytes = in.read<std::string>();
  if (std::ssize(bytes) != element_count(shape) * size_of(dtype))
    throw InputError("a message is cut short");
  Tensor output = Tensor::empty(dtype, shape);
  std::ranges::copy(bytes, reinterpret_cast<char*>(output.data()));
  return output;
}

std::string write_outcome(const Outcome& outcome, const Call& staged,
                          const std::vector<CoveragePoint>& coverage) {
  Wire out;
  out(Heading::fine, outcome, coverage, outcome.outputs.size());
  for (const auto& [name, output] : outcome.outputs) write_output(out(name), name, output, staged);
  return out.written();
}

class NativeProtocol final : public Protocol {
 public:
  NativeProtocol(std::string module, DeviceSpec spec)
      : module_(std::move(module)), spec_(std::move(spec)) {}

  std::vector<std::string> arguments() const override {
    std::vector<std::string> words = {"native", module_, spec_.text};
    for (const auto& [op, bindings] : spec_.aclnn_bindings)
      words.insert(words.end(), {"aclnn", op, bindings});
    for (const auto& [op, signature] : spec_.signatures)
      words.insert(words.end(), {"signature", op, signature});
    return words;
  }

  DeviceInfo read_greeting(std::string_view message) override {
    Wire in(message);
    const auto heading = in.read<Heading>();
    if (heading == Heading::input_error) throw InputError("{}", in.read<std::string>());
    if (heading == Heading::device_error) throw DeviceError("{}", in.read<std::string>());
    return in.read<DeviceInfo>();
  }

  std::variant<std::string, Outcome> request(const Staging& staging) override {
    return Wire(&staging.arena())(Request::run, staging.arena().geometry(), staging.call())
        .written();
  }

  Outcome read_reply(std::string_view message, const Staging& staging) override {
    Wire in(message);
    if (in.read<Heading>() != Heading::fine) throw DeviceError("{}", in.read<std::string>());
    auto outcome = in.read<Outcome>();
    in(coverage_);
    for (auto left = in.read<size_t>(); left > 0; --left) {
      const auto name = in.read<std::string>();
      outcome.outputs.set(name, read_output(in, name, staging.call()));
    }
    return outcome;
  }

  std::string request_plan(const Call& outline) override {
    return Wire()(Request::plan, outline).written();
  }

  std::optional<Plan> read_plan(std::string_view message) override {
    Wire in(message);
    if (in.read<Heading>() != Heading::fine) throw DeviceError("{}", in.read<std::string>());
    return in.read<bool>() ? std::optional(in.read<Plan>()) : std::nullopt;
  }

  std::vector<CoveragePoint> take_coverage() override { return std::exchange(coverage_, {}); }

 private:
  std::vector<CoveragePoint> coverage_;
  std::string module_;
  DeviceSpec spec_;
};

bool send(std::string_view message) { return send_all(kChannelFd, frame(message)); }

bool send(Heading heading, const std::exception& error) {
  return send(Wire()(heading, std::string(error.what())).written());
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

std::string answer_plan(Device& device, Wire request) {
  request.read<Request>();
  const std::optional<Plan> plan = device.plan(request.read<Call>());
  return Wire()(Heading::fine, plan.has_value(), plan.value_or(Plan())).written();
}

void answer_calls(Device& device, LoadedLibraries& libraries) {
  static Arena arena{FileDescriptor(kArenaFd)};
  pthread_atfork(nullptr, nullptr, [] { arena.stop_sharing(); });
  const pid_t self = getpid();
  FrameReader reader;
  SpinWait spin_wait;
  for (std::string request; !(request = receive(reader, spin_wait)).empty();) {
    Wire in(request, &arena);
    if (in.read<Request>() == Request::plan) {
      if (!send(answer_plan(device, Wire(request)))) return;
      continue;
    }
    arena.map(in.read<Arena::Geometry>());
    const auto staged = in.read<Call>();
    const Outcome outcome = run_catching(device, staged);
    // A child that the kernel forked may come back here too.
    if (getpid() != self) _exit(0);
    libraries.log_new_ones();
    if (!send(write_outcome(outcome, staged, device.take_coverage()))) return;
  }
}

}  // namespace

std::unique_ptr<Protocol> native_protocol(std::string module, DeviceSpec spec) {
  return std::make_unique<NativeProtocol>(std::move(module), std::move(spec));
}

void say_still_compiling() { send(""); }

int serve(const std::function<std::unique_ptr<Device>()>& open) noexcept {
  std::unique_ptr<Device> device;
  try {
    LoadedLibraries libraries;
    device = open();
    libraries.log_new_ones();
    if (send(Wire()(Heading::fine, device->info()).written())) answer_calls(*device, libraries);
    return 0;
  } catch (const InputError& error) {
    send(Heading::input_error, error);
  } catch (const std::exception& error) {
    send(Heading::device_error, error);
  }
  return 1;
}

}  // namespace opsieve::worker
