#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/util/lists.h"

namespace opsieve {

// A few values by name, kept in the order given: files and reports list arguments as declared.
template <class T, class Key = std::string>
class Named {
 public:
  using Entry = std::pair<Key, T>;
  using Name = std::conditional_t<std::is_same_v<Key, std::string>, std::string_view, const Key&>;

  Named() = default;
  Named(std::initializer_list<Entry> entries) : entries_(entries) {}

  const T* find(Name name) const {
    const auto found = std::ranges::find(entries_, name, &Entry::first);
    return found != entries_.end() ? &found->second : nullptr;
  }
  const T& at(Name name) const {
    if (const T* value = find(name)) return *value;
    throw std::out_of_range(fmt::format("nothing is named {}", name));
  }
  T* find(Name name) { return const_cast<T*>(std::as_const(*this).find(name)); }
  T& at(Name name) { return const_cast<T&>(std::as_const(*this).at(name)); }
  bool contains(Name name) const { return find(name) != nullptr; }

  T& set(Name name, T value) {
    if (T* existing = find(name)) return *existing = std::move(value);
    if (entries_.capacity() == 0) entries_.reserve(kUsualSize);
    return entries_.emplace_back(name, std::move(value)).second;
  }

  void erase(Name name) {
    std::erase_if(entries_, [key = Key(name)](const Entry& e) { return e.first == key; });
  }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Named&) const = default;

  std::vector<Key> names() const { return transformed(entries_, &Entry::first); }

 private:
  static constexpr size_t kUsualSize = 6;

  std::vector<Entry> entries_;
};

}  // namespace opsieve
