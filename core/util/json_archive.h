#pragma once

#include <concepts>
#include <utility>

#include "core/util/json.h"

namespace opsieve {

// Reads a value from JSON or writes it, by one list of its fields. That list is a function, here
// called a format:
//
//   void rate_fields(JsonArchive& io, Rate& rate) {
//     io.required("failures", rate.failures);
//     io.optional("calls", rate.calls);
//   }
//
// The format of an element also serves a list, a Named or an optional of such elements.
class JsonArchive {
 public:
  // The format of booleans, numbers and text.
  struct Plain {
    template <class T>
      requires std::is_arithmetic_v<T> || std::same_as<T, std::string>
    void operator()(JsonArchive& io, T& value) const {
      if constexpr (std::same_as<T, bool>) {
        if (!io.is_reading()) return io.write(Json(value));
        value = io.source().scalar() == Value(true);
        io.check(value || io.source().scalar() == Value(false), "must be true or false");
      } else if constexpr (std::integral<T>) {
        io.is_reading() ? void(value = io.source().integer()) : io.write(Json(int64_t(value)));
      } else if constexpr (std::floating_point<T>) {
        io.is_reading() ? void(value = io.source().number()) : io.write(Json(value));
      } else {
        io.is_reading() ? void(value = io.source().text()) : io.write(Json(value));
      }
    }
  };

  // `value` is a copy, so a format may change it while writing too.
  template <class T, class Format>
  static Json to_json(T value, const Format& format) {
    return written(value, format);
  }
  // Throws InputError, naming the field. Unknown keys are let through: a later release may add
  // some.
  template <class T, class Format>
  static void read(const Field& field, T& value, const Format& format) {
    JsonArchive io;
    io.source_ = &field;
    io.transfer(value, format);
  }

  template <class T, class Format = Plain>
  void required(std::string_view key, T& value, const Format& format = {}) {
    if (is_reading()) return read(source_->at(key), value, format);
    json_.set(key, written(value, format));
  }
  // Always written, but the file of an earlier release may lack it.
  template <class T, class Format = Plain>
  void optional(std::string_view key, T& value, const Format& format = {}) {
    if (!lacks(key)) required(key, value, format);
  }
  // Written only if `is_written`, and read if it is there.
  template <class T, class Format = Plain>
  void only_if(bool is_written, std::string_view key, T& value, const Format& format = {}) {
    if (is_written || is_reading()) optional(key, value, format);
  }
  template <class T, class Format = Plain>
  void unless_empty(std::string_view key, T& value, const Format& format = {}) {
    only_if(!value.empty(), key, value, format);
  }
  // For a value that follows from the others. `compute` is called only when writing.
  template <class Compute, class Format = Plain>
  void derived(std::string_view key, const Compute& compute, const Format& format = {}) {
    if (!is_reading()) json_.set(key, to_json(compute(), format));
  }

  // A value that is stored as `text`. `parse` throws InputError.
  template <class T, class Parse>
  void as_text(T& value, std::string_view text, const Parse& parse) {
    if (!is_reading()) return write(Json(std::string(text)));
    const std::string given = source_->text();
    value = source_->blame([&] { return parse(given); });
  }

  // These fail only when reading. The second blames one field of this object.
  void check(bool holds, std::string_view cause) const {
    if (is_reading() && !holds) source_->fail(cause);
  }
  void check(bool holds, std::string_view key, std::string_view cause) const {
    if (is_reading() && !holds) source_->at(key).fail(cause);
  }

  bool is_reading() const { return source_ != nullptr; }
  bool lacks(std::string_view key) const { return is_reading() && !source_->find(key); }
  // For a format that reads and writes its value by other means.
  const Field& source() const { return *source_; }
  void write(Json json) { json_ = std::move(json); }

 private:
  template <class T, class Format>
  static Json written(T& value, const Format& format) {
    JsonArchive io;
    io.transfer(value, format);
    return std::move(io.json_);
  }

  template <class T, class Format>
  void transfer(T& value, const Format& format) {
    if constexpr (std::invocable<Format, JsonArchive&, T&>) {
      format(*this, value);
    } else {
      transfer_elements(value, format);
    }
  }

  template <class T, class Format>
  void transfer_elements(std::optional<T>& value, const Format& format) {
    if (is_reading()) value = T{};
    if (value) transfer(*value, format);
  }

  template <class T, class Format>
  void transfer_elements(Named<T>& members, const Format& format) {
    write(Json::object());
    if (is_reading()) {
      for (const auto& [name, field] : source_->members())
        read(field, members.set(name, {}), format);
    } else {
      for (auto& [name, member] : members) json_.set(name, written(member, format));
    }
  }

  template <std::ranges::contiguous_range List, class Format>
  void transfer_elements(List& items, const Format& format) {
    write(Json::array());
    if (is_reading()) {
      items.clear();
      for (const Field& field : source_->items()) {
        items.resize(items.size() + 1);
        read(field, items.back(), format);
      }
    } else {
      for (auto& item : items) json_.add(written(item, format));
    }
  }

  const Field* source_ = nullptr;
  Json json_;
};

}  // namespace opsieve
