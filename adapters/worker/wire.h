#pragma once

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "core/device.h"
#include "core/util/error.h"

// Values as bytes, between two programs of one build. A Writer and a Reader are called alike, so
// one list of a type's fields serves both.
namespace opsieve::worker {

template <class Wire>
void fields(Wire& wire, MemoryFault& fault) {
  wire(fault.kind, fault.tensor, fault.detail);
}

template <class Wire>
void fields(Wire& wire, DeviceInfo& info) {
  // Stops compiling when DeviceInfo gains a field.
  auto& [spec, target, facts, unsupported, notice, buffers, host, where, skipped, profile,
         recompiled_for] = info;
  wire(spec, target, facts, unsupported, notice, buffers, host, where, skipped, profile,
       recompiled_for);
}

class Writer {
 public:
  template <class... Values>
  Writer& operator()(const Values&... values) {
    (write(values), ...);
    return *this;
  }

  void append(const void* data, size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }
  const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      append(&value, sizeof value);
    } else {
      fields(*this, const_cast<T&>(value));
    }
  }
  void write(const std::string& text) {
    write(text.size());
    append(text.data(), text.size());
  }
  void write(const Value& value) {
    write(value.index());
    std::visit([&](const auto& held) { write(held); }, value);
  }
  template <class T>
  void write(const std::vector<T>& list) {
    write(list.size());
    for (const T& item : list) write(item);
  }
  template <class T>
  void write(const Named<T>& named) {
    write(named.size());
    for (const auto& [name, item] : named) (*this)(name, item);
  }

  std::string bytes_;
};

// Throws InputError where the bytes run out.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

  template <class T>
  T get() {
    T value{};
    read(value);
    return value;
  }

  std::string_view take(size_t size) {
    if (size > bytes_.size()) throw InputError("a message is cut short");
    const std::string_view taken = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return taken;
  }

 private:
  template <class T>
  void read(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else {
      fields(*this, value);
    }
  }
  void read(std::string& text) { text = take(get<size_t>()); }
  void read(Value& value) { read_alternative<0>(value, get<size_t>()); }
  template <size_t kIndex>
  void read_alternative(Value& value, size_t index) {
    if constexpr (kIndex < std::variant_size_v<Value>) {
      index == kIndex ? read(value.emplace<kIndex>()) : read_alternative<kIndex + 1>(value, index);
    }
  }
  template <class T>
  void read(std::vector<T>& list) {
    for (auto left = get<size_t>(); left > 0; --left) read(list.emplace_back());
  }
  template <class T>
  void read(Named<T>& named) {
    for (auto left = get<size_t>(); left > 0; --left) read(named.set(get<std::string>(), {}));
  }

  std::string_view bytes_;
};

}  // namespace opsieve::worker
