#include "adapters/torch/backend.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/full.h>
#include <c10/core/DeviceGuard.h>
#include <torch/csrc/api/include/torch/version.h>

#include <charconv>
#include <cstring>

#include "adapters/torch/library.h"
#include "adapters/torch/tensors.h"
#include "adapters/torch_errors.h"
#include "core/util/error.h"

namespace opsieve::libtorch {
namespace {

using Status = Outcome::Status;

std::string text_of(const std::exception& error) {
  const auto* torch_error = dynamic_cast<const c10::Error*>(&error);
  return torch_error != nullptr ? torch_error->what_without_backtrace() : error.what();
}

// Empty if `work` throws nothing.
std::optional<Outcome> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const c10::NotImplementedError& error) {
    return Outcome::lack(text_of(error));
  } catch (const c10::OutOfMemoryError& error) {
    return Outcome{Status::exhausted, text_of(error)};
  } catch (const std::bad_alloc&) {
    return Outcome{Status::exhausted, "the host ran out of memory"};
  } catch (const std::exception& error) {
    return outcome_of_error(text_of(error));
  }
}

// A chip's target demands equal bits from equal calls, which some kernels give only on request.
// This is a template because PyTorch 2.1 lacks the second setting.
template <class Context>
void ask_for_deterministic_kernels(Context& context) {
  context.setDeterministicAlgorithms(true, /*warn_only=*/true);
  // Or new tensors would be filled, which hides an output that a kernel does not write.
  if constexpr (requires { context.setDeterministicFillUninitializedMemory(false); }) {
    context.setDeterministicFillUninitializedMemory(false);
  }
}

// The N of "npu:N".
int card_of(const DeviceSpec& spec, std::string_view name) {
  const size_t colon = name.find(':');
  if (colon == std::string_view::npos) return 0;
  int8_t card = 0;
  const auto [end, error] = std::from_chars(&name[colon] + 1, name.data() + name.size(), card);
  if (error != std::errc() || end != name.data() + name.size() || card < 0) {
    throw InputError("device {:?}: {:?} is not a card's number, from 0 to 127", spec.text,
                     name.substr(colon + 1));
  }
  return card;
}

// `after` is the same view as `before`, of a copy of its storage that a kernel has had.
std::optional<MemoryFault> stray_write(const std::string& name, const Tensor& before,
                                       const Tensor& after, bool in_place) {
  const auto differs = [&](const Tensor& copy) {
    return before.storage_bytes > 0 &&
           std::memcmp(copy.storage.get(), before.storage.get(), before.storage_bytes) != 0;
  };
  if (!differs(after)) return std::nullopt;
  if (!in_place && !identical(before, after)) {
    return MemoryFault{MemoryFault::Kind::input_changed, name, "its elements changed"};
  }
  const Tensor gaps = after.clone();
  gaps.copy_from(before);
  if (!differs(gaps)) return std::nullopt;
  return MemoryFault{MemoryFault::Kind::overrun, name, "its storage changed outside its elements"};
}

}  // namespace

Backend::Backend(const DeviceSpec& spec, std::string_view default_device)
    : info_{.spec = spec.text, .facts = {{"torch", TORCH_VERSION}}} {
  try {
    start(spec, spec.argument.empty() ? std::string(default_device) : spec.argument);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    const std::string cause = text_of(error);
    // PyTorch follows a missing kernel with a page on its dispatcher, but CANN's cause comes last.
    const bool is_short = dynamic_cast<const c10::NotImplementedError*>(&error) == nullptr;
    throw DeviceError("{}: {}", spec.text, is_short ? cause : cause.substr(0, cause.find(". ")));
  }
  info_.uses_host_memory = device_.is_cpu();
  info_.unsupported_checks = {"unwritten", "overrun", "crash", "timeout"};
  if (device_.is_cpu()) info_.unsupported_checks.emplace_back("input-changed");
}

void Backend::start(const DeviceSpec& spec, const std::string& name) {
  const int card = card_of(spec, name);
  const bool is_npu = name == "npu" || name.starts_with("npu:");
  const std::optional<Library> library = Library::load(spec, is_npu);
  if (library) info_.facts.set("library", library->path());
  if (is_npu) {
    if (c10::get_privateuse1_backend() != "npu") {
      throw DeviceError(
          "{}: {} registers no npu backend; if its kernels are for the CPU, use {}:cpu", spec.text,
          library->path(), spec.kind);
    }
    library->start_npu(card);
    ask_for_deterministic_kernels(at::globalContext());
    if (const std::string soc = library->soc(); !soc.empty()) info_.facts.set("soc", soc);
  }
  device_ = at::Device(name);
  if (!device_.is_cpu()) device_.set_index(static_cast<c10::DeviceIndex>(card));
  // Fails now if this libtorch lacks the backend, or the backend holds no data.
  canary_ = at::full({1}, 1).to(device_);
  canary_.cpu();
}

// Kernels allocate their own outputs. An accelerator's allocator hands out the blocks that were
// just freed, so what a kernel leaves unwritten is then poison and not an earlier answer.
void Backend::poison_free_memory(const Call& call) const {
  std::vector<at::Tensor> blocks;
  for (const auto& [name, output] : call.outputs) {
    if (output.in_place) continue;
    const int64_t bytes = element_count(output.shape) * size_of(output.dtype);
    blocks.push_back(at::full({bytes}, call.poison, at::kByte).to(device_));
  }
}

Outcome Backend::diagnose(Outcome failure) const {
  if (failure.device_faulted) return failure;
  const std::optional<Outcome> fault = failure_of([&] { canary_.cpu(); });
  if (!fault || fault->status == Status::exhausted) return failure;
  return {.status = fault->status == Status::timed_out ? Status::timed_out : Status::crashed,
          .message = fault->message + "\nafter: " + failure.message,
          .device_faulted = true};
}

Outcome Backend::run(const Call& call, const Kernel& kernel) const {
  // How a sum is split over threads changes its last bits, and a finding must replay anywhere.
  if (at::get_num_threads() != 1) at::set_num_threads(1);
  Outcome outcome;
  bool is_in_kernel = false;
  std::optional<Outcome> failure = failure_of([&] {
    const c10::DeviceGuard on_device(device_);
    Tensors storages;
    Tensors inputs;
    for (const auto& [name, input] : call.inputs) {
      inputs.set(name, view_of(storages.set(name, storage_on(device_, input)), input));
    }
    if (!device_.is_cpu()) poison_free_memory(call);

    is_in_kernel = true;
    const Tensors outputs = kernel(inputs);
    is_in_kernel = false;

    canary_.cpu();
    for (const auto& [name, output] : outputs) {
      if (std::optional<Tensor> host = from_torch(output)) outcome.outputs.set(name, *host);
    }
    if (device_.is_cpu()) return;
    for (const auto& [name, before] : call.inputs) {
      Tensor after = before;
      after.storage = from_torch(storages.at(name)).value().storage;
      const OutputSpec* output = call.outputs.find(name);
      if (auto fault = stray_write(name, before, after, output != nullptr && output->in_place)) {
        outcome.memory_faults.push_back(*std::move(fault));
      }
    }
  });
  if (!failure) return outcome;
  // A copy that fails, as of a dtype that the chip lacks, is not the operator's refusal.
  if (!is_in_kernel && failure->status == Status::refused) {
    failure = Outcome::inexpressible("a tensor cannot be moved: " + failure->message);
  }
  return diagnose(*std::move(failure));
}

}  // namespace opsieve::libtorch
