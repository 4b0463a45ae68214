#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "adapters/guard/arena.h"
#include "core/device.h"

namespace opsieve::worker {

// Values as bytes, between two programs of one build. A Wire either writes the values that it is
// called with or reads into them, so one list of a type's fields serves both ends. A tensor's
// elements do not travel: they lie in the arena. Without an arena, tensors have no memory.
class Wire {
 public:
  // For writing.
  explicit Wire(const Arena* arena = nullptr) : arena_(arena) { written_.reserve(kUsualBytes); }
  // For reading. It throws InputError where the bytes run out.
  explicit Wire(std::string_view bytes, const Arena* arena = nullptr)
      : arena_(arena), is_reading_(true), unread_(bytes) {}

  template <class... Values>
  Wire& operator()(Values&&... values) {
    (transfer(const_cast<std::remove_cvref_t<Values>&>(values)), ...);
    return *this;
  }

  template <class T>
  T read() {
    T value{};
    transfer(value);
    return value;
  }

  const std::string& written() const { return written_; }

 private:
  static constexpr size_t kUsualBytes = 1000;

  std::string_view take(size_t size) {
    if (size > unread_.size()) throw InputError("a message is cut short");
    return std::exchange(unread_, unread_.substr(size)).substr(0, size);
  }

  // Writes the number and returns it, or returns the one that was read.
  size_t number(size_t value) {
    transfer(value);
    return value;
  }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void transfer(T& value) {
    char* bytes = reinterpret_cast<char*>(&value);
    is_reading_ ? void(take(sizeof value).copy(bytes, sizeof value))
                : void(written_.append(bytes, sizeof value));
  }
  void transfer(std::string& text) {
    const size_t size = number(text.size());
    is_reading_ ? text = take(size) : written_ += text;
  }
  template <size_t kIndex = 0>
  void transfer(Value& value, size_t index) {
    if constexpr (kIndex < std::variant_size_v<Value>) {
      if (index != kIndex) return transfer<kIndex + 1>(value, index);
      transfer(is_reading_ ? value.emplace<kIndex>() : std::get<kIndex>(value));
    }
  }
  void transfer(Value& value) { transfer(value, number(value.index())); }
  template <class T>
  void transfer(std::vector<T>& list) {
    for (size_t i = 0, size = number(list.size()); i < size; ++i)
      transfer(is_reading_ ? list.emplace_back() : list[i]);
  }
  void transfer(Shape& shape) {
    for (size_t i = 0, size = number(shape.size()); i < size; ++i)
      is_reading_ ? shape.push_back(read<int64_t>()) : transfer(shape[i]);
  }
  template <class T>
  void transfer(Named<T>& named) {
    const size_t size = number(named.size());
    for (auto& [name, item] : named) (*this)(name, item);
    for (size_t i = 0; is_reading_ && i < size; ++i) transfer(named.set(read<std::string>(), {}));
  }

  void transfer(Tensor& t) {
    (*this)(t.dtype, t.shape, t.strides, t.offset, t.storage_bytes);
    if (arena_ == nullptr) return;
    Arena::Place place = is_reading_ ? Arena::Place() : arena_->place_of(t.storage.get());
    transfer(place);
    if (is_reading_) t.storage = {std::shared_ptr<void>(), arena_->address(place)};
  }
  void transfer(OutputSpec& spec) {
    (*this)(spec.dtype, spec.shape, spec.in_place,
            is_reading_ ? spec.buffer.emplace() : spec.buffer.value());
  }
  void transfer(Call& call) {
    (*this)(call.op, call.inputs, call.attributes, call.outputs, call.poison, call.at_guard_page,
            call.passing);
  }
  void transfer(Passing& passing) { (*this)(passing.is_list, passing.rows, passing.is_nz); }
  void transfer(MemoryFault& fault) { (*this)(fault.kind, fault.tensor, fault.detail); }
  // Without its outputs, which may lie anywhere.
  void transfer(Outcome& o) {
    (*this)(o.status, o.message, o.memory_faults, o.device_faulted, o.is_inexpressible,
            o.violation.rule, o.violation.place);
  }
  void transfer(Plan& plan) { (*this)(plan.key, plan.path, plan.numbers); }
  void transfer(CoveragePoint& point) { (*this)(point.file, point.number, point.is_reached); }
  void transfer(DeviceInfo& info) {
    // Stops compiling when DeviceInfo gains a field.
    auto& [spec, target, facts, unsupported, notice, buffers, host, can_plan, where, skipped,
           profile, recompiled_for] = info;
    (*this)(spec, target, facts, unsupported, notice, buffers, host, can_plan, where, skipped,
            profile, recompiled_for);
  }

  const Arena* arena_;
  bool is_reading_ = false;
  std::string_view unread_;
  std::string written_;
};

}  // namespace opsieve::worker
