#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor.h"
#include "core/util/error.h"
#include "core/util/named.h"
#include "core/value.h"

namespace opsieve {

// One value of a parsed JSON document. It knows its own path, so that every InputError names the
// field: "tensors.x.shape[1]: must be a whole number, not "4"".
class Field {
 public:
  // Takes a byte-order mark, UTF-16 and comments. Refuses a repeated key and deep nesting.
  static Field parse(std::string_view text);

  bool is_list() const;
  bool is_text() const;

  // Fails unless this is an object with no other keys.
  void allow_only(const std::vector<std::string_view>& keys) const;
  Field at(std::string_view key) const;
  std::optional<Field> find(std::string_view key) const;
  Named<Field> members() const;
  size_t size() const;
  Field operator[](size_t index) const;
  std::vector<Field> items() const;
  // None if the key is missing.
  std::vector<Field> items_at(std::string_view key) const;

  std::string text() const;
  int64_t integer() const;
  // A number, "nan", "inf" or "-inf".
  double number() const;
  Value scalar() const;
  // That, or a list of whole numbers.
  Value value() const;
  Shape integers() const;
  std::vector<std::string> texts() const;

  [[noreturn]] void fail(std::string_view cause) const;
  // Runs `read`, and puts this field's path before whatever it objects to.
  template <class Read>
  auto blame(Read read) const {
    return with_error_prefix(read, "{}{}", path_, path_.empty() ? "" : ": ");
  }
  // The same, for objections that start with the name of a field inside this one.
  template <class Read>
  auto blame_inside(Read read) const {
    return with_error_prefix(read, "{}{}", path_, path_.empty() ? "" : ".");
  }

 private:
  using Node = nlohmann::ordered_json;

  Field(std::shared_ptr<const Node> node, std::string path);
  Field child(const Node& node, std::string_view step) const;
  void require(bool holds, std::string_view description) const;

  std::shared_ptr<const Node> node_;
  std::string path_;
};

// JSON to be written. Only json.cpp includes the library, which is slow to compile.
class Json {
 public:
  Json();  // null
  // Non-finite numbers are written as text.
  explicit Json(const Value& value);
  static Json object();
  static Json array();
  template <class List>
  static Json array_of(const List& values) {
    Json list = array();
    for (const auto& value : values) list.add(Value(value));
    return list;
  }

  Json(Json&&) noexcept;
  Json& operator=(Json&&) noexcept;
  ~Json();

  Json& set(std::string_view key, Json value);
  Json& set(std::string_view key, const Value& value) { return set(key, Json(value)); }
  Json& add(Json value);
  Json& add(const Value& value) { return add(Json(value)); }

  // Indented, with whatever fits on one line kept there, and a newline at the end.
  std::string text() const;

 private:
  explicit Json(std::unique_ptr<nlohmann::ordered_json> node);

  std::unique_ptr<nlohmann::ordered_json> node_;
};

}  // namespace opsieve
