#include "adapters/guard/staging.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

namespace opsieve {
namespace {

using Bytes = std::span<std::byte>;
using Kind = MemoryFault::Kind;

// What DLPack promises, and more than any vector load needs.
constexpr int64_t kAlignment = 256;

// The band after a large tensor is wide enough for one row too many.
constexpr int64_t kWidestBandBytes = 65536;

int64_t bytes_with_band(int64_t bytes) {
  const int64_t band = std::clamp(bytes, Staging::kBandBytes, kWidestBandBytes);
  return (bytes + band + kAlignment - 1) / kAlignment * kAlignment;
}

Tensor outline_of(const OutputSpec& output) {
  const int64_t bytes = element_count(output.shape) * size_of(output.dtype);
  return {output.dtype, output.shape, dense_strides(output.shape), 0, nullptr, bytes};
}

Bytes storage_of(const Tensor& tensor) {
  return {tensor.storage.get(), static_cast<size_t>(tensor.storage_bytes)};
}

void fill(Bytes bytes, uint8_t value) { std::memset(bytes.data(), value, bytes.size()); }

bool has_gaps(const Tensor& tensor) {
  return !tensor.is_dense() || tensor.count() * size_of(tensor.dtype) != tensor.storage_bytes;
}

// A second view of the storage would find it empty.
bool can_be_lent(const Tensor& input, const Call& call) {
  const auto is_a_view = [&](const auto& other) { return other.second.storage == input.storage; };
  return refill_of(input) != nullptr && std::ranges::count_if(call.inputs, is_a_view) == 1;
}

void fill_elements(const Tensor& tensor, uint8_t value) {
  const Tensor element = Tensor::empty(tensor.dtype, {});
  fill(storage_of(element), value);
  tensor.copy_from(element.expand(tensor.shape));
}

// How many bytes or elements have changed, and the positions of the first and the last.
struct Change {
  int64_t count = 0;
  int64_t first = 0;
  int64_t last = 0;
};

template <class HasChanged>
Change find_change(int64_t size, HasChanged has_changed) {
  Change change;
  for (int64_t i = 0; i < size; ++i) {
    if (!has_changed(i)) continue;
    if (change.count++ == 0) change.first = i;
    change.last = i;
  }
  return change;
}

std::optional<Change> change_in(Bytes bytes, uint8_t expected) {
  if (bytes.empty() || (bytes[0] == std::byte{expected} &&
                        std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0)) {
    return std::nullopt;
  }
  return find_change(std::ssize(bytes), [&](int64_t i) { return bytes[i] != std::byte{expected}; });
}

std::optional<Change> change_in(Bytes bytes, Bytes expected) {
  if (bytes.empty() || std::memcmp(bytes.data(), expected.data(), bytes.size()) == 0)
    return std::nullopt;
  return find_change(std::ssize(bytes), [&](int64_t i) { return bytes[i] != expected[i]; });
}

std::string describe_changed_elements(const Tensor& before, const Tensor& after) {
  const Tensor old_values = before.dense();
  const Tensor new_values = after.dense();
  const int64_t size = size_of(before.dtype);
  const auto [changed, first, last] = find_change(before.count(), [&](int64_t i) {
    return std::memcmp(old_values.data() + i * size, new_values.data() + i * size, size) != 0;
  });
  return fmt::format("element {} changed from {} to {} ({} of {} elements changed)",
                     format_shape(coordinates_of(first, before.shape)),
                     format_number(before.dtype, before.at(first)),
                     format_number(before.dtype, after.at(first)), with_commas(changed),
                     with_commas(before.count()));
}

}  // namespace

Staging::Staging(Arena& arena, const Call& call, const DeviceInfo& device,
                 std::string_view lone_at_page)
    : arena_(arena),
      staged_(call),
      inspects_(device.uses_host_memory || device.takes_output_buffers) {
  std::vector<int64_t> needs;
  needs.reserve(call.inputs.size() + call.outputs.size());
  for (const auto& [name, input] : call.inputs) needs.push_back(input.storage_bytes);
  for (const auto& [name, output] : call.outputs) needs.push_back(outline_of(output).storage_bytes);
  for (int64_t& bytes : needs) bytes = kBandBytes + bytes_with_band(bytes);
  arena.reserve(needs);

  staged_.at_guard_page = call.at_guard_page && device.uses_host_memory && lone_at_page.empty();
  const auto at_page = [&](std::string_view name) {
    return staged_.at_guard_page || name == lone_at_page;
  };
  guarded_.reserve(needs.size());
  for (const auto& [name, input] : call.inputs) {
    const OutputSpec* output = call.outputs.find(name);
    const bool is_written = output != nullptr && output->in_place;
    const Tensor& copy =
        staged_.inputs.set(name, place(name, input, is_written ? nullptr : &input, at_page(name)));
    if (is_written && has_gaps(input)) {
      fill(storage_of(copy), fence());
      copy.copy_from(input);
    } else if (!is_written && can_be_lent(input, call)) {
      guarded_.back().lease = std::make_unique<SharedMemoryLease>(input, copy.storage.get());
    } else if (input.storage_bytes > 0) {
      std::memcpy(copy.storage.get(), input.storage.get(), input.storage_bytes);
    }
  }
  for (auto& [name, output] : staged_.outputs) {
    output.buffer = place(name, outline_of(output), nullptr, at_page(name));
    if (device.takes_output_buffers) fill(storage_of(*output.buffer), call.poison);
  }
  forbid_input_bands(true);
}

// Under ASan, a kernel in this process that reads them is reported even if its result is right.
void Staging::forbid_input_bands(bool forbidden) const {
  for (const Guarded& guarded : guarded_) {
    if (guarded.original == nullptr) continue;
    std::byte* start = guarded.tensor.storage.get();
    for ([[maybe_unused]] const Bytes band :
         {Bytes(start - kBandBytes, kBandBytes),
          Bytes(start + guarded.tensor.storage_bytes, guarded.bytes_after)}) {
      ASAN_UNPOISON_MEMORY_REGION(band.data(), band.size());
      if (forbidden) ASAN_POISON_MEMORY_REGION(band.data(), band.size());
    }
  }
}

Tensor Staging::place(const std::string& name, Tensor tensor, const Tensor* original,
                      bool at_page) {
  const int64_t before_end = at_page ? tensor.storage_bytes : bytes_with_band(tensor.storage_bytes);
  std::byte* start = arena_.address({std::ssize(guarded_), before_end});
  tensor.storage = {std::shared_ptr<void>(), start};
  const uint8_t band = original != nullptr ? kFirstPoison : fence();
  const int64_t bytes_after = before_end - tensor.storage_bytes;
  std::memset(start - kBandBytes, band, kBandBytes);
  std::memset(start + tensor.storage_bytes, band, bytes_after);
  guarded_.push_back({name, tensor, original, band, bytes_after});
  return tensor;
}

void Staging::inspect(const Guarded& guarded, std::vector<MemoryFault>& faults) const {
  const Tensor& tensor = guarded.tensor;
  const Bytes storage = storage_of(tensor);
  const auto overrun = [&](const Change& change, std::string_view where) {
    faults.push_back(
        {Kind::overrun, guarded.name,
         fmt::format("{} byte{} changed, {}", change.count, change.count == 1 ? "" : "s", where)});
  };
  const Bytes after(storage.data() + storage.size(), guarded.bytes_after);
  if (const auto change = change_in(after, guarded.band)) {
    overrun(*change, fmt::format("from {} bytes past its end", change->first));
  }
  if (const auto change = change_in({storage.data() - kBandBytes, kBandBytes}, guarded.band)) {
    overrun(*change, fmt::format("up to {} bytes before its start", kBandBytes - 1 - change->last));
  }

  // Once the elements are put back, what still differs lies between them.
  std::optional<Change> in_gaps;
  if (const Tensor* original = guarded.original) {
    if (guarded.lease ? guarded.lease->end() : !change_in(storage, storage_of(*original))) return;
    if (!identical(*original, tensor)) {
      faults.push_back(
          {Kind::input_changed, guarded.name, describe_changed_elements(*original, tensor)});
      tensor.copy_from(*original);
    }
    in_gaps = change_in(storage, storage_of(*original));
  } else if (has_gaps(tensor)) {
    fill_elements(tensor, guarded.band);
    in_gaps = change_in(storage, guarded.band);
  }
  if (in_gaps) {
    overrun(*in_gaps,
            fmt::format("in the gaps of the view, from byte {} of its storage", in_gaps->first));
  }
}

// Only a call that is large enough for a lease is worth the page faults.
bool Staging::can_be_moved(const Tensor& output, const Outcome& outcome) const {
  const auto is_its_buffer = [&](const Guarded& each) {
    return each.original == nullptr && !has_gaps(each.tensor) && output.is_dense() &&
           each.tensor.data() == output.data() &&
           each.tensor.storage_bytes == output.count() * size_of(output.dtype);
  };
  const auto is_in_its_slot = [&](const auto& other) {
    const std::byte* start = other.second.storage.get();
    return arena_.contains(start) &&
           arena_.place_of(start).slot == arena_.place_of(output.data()).slot;
  };
  return std::ranges::any_of(guarded_, [](const Guarded& each) { return each.lease != nullptr; }) &&
         std::ranges::any_of(guarded_, is_its_buffer) &&
         std::ranges::count_if(outcome.outputs, is_in_its_slot) == 1;
}

Outcome Staging::finish(Outcome outcome) const {
  forbid_input_bands(false);
  for (auto& [name, output] : outcome.outputs) {
    if (!arena_.contains(output.storage.get())) continue;
    const Tensor copy = Tensor::empty(output.dtype, output.shape);
    if (can_be_moved(output, outcome)) {
      move_out_of_shared(output.data(), copy);
    } else {
      copy.copy_from(output);
    }
    output = copy;
  }
  if (inspects_ && outcome.status == Outcome::Status::answered) {
    for (const Guarded& guarded : guarded_) inspect(guarded, outcome.memory_faults);
  }
  // A stray write that lands on an input is an overrun first.
  std::stable_partition(outcome.memory_faults.begin(), outcome.memory_faults.end(),
                        [](const MemoryFault& fault) { return fault.kind == Kind::overrun; });
  return outcome;
}

Call given_to(const DeviceInfo& device, Call staged) {
  for (auto& [name, output] : staged.outputs) {
    if (output.in_place || !device.takes_output_buffers) output.buffer.reset();
  }
  return staged;
}

DeviceInfo with_memory_checks(DeviceInfo device) {
  std::erase_if(device.unsupported_checks, [&](const std::string& check) {
    if (check == "unwritten") return device.takes_output_buffers;
    return device.uses_host_memory && (check == "overrun" || check == "input-changed");
  });
  return device;
}

}  // namespace opsieve
