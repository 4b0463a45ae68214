#pragma once

#include <fmt/format.h>

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace opsieve {

// A few values by name, kept in the order given: files and reports list arguments as declared.
template <class T, class Key = std::string>
class Named {
 public:
  using Entry = std::pair<Key, T>;
  using Name = std::conditional_t<std::is_same_v<Key, std::string>, std::string_view, const Key&>;

  Named() = default;
  Named(std::initializer_list<Entry> entries) : entries_(entries) {}

  const T* find(Name name) const { return find_in(entries_, name); }
  T* find(Name name) { return find_in(entries_, name); }
  bool contains(Name name) const { return find(name) != nullptr; }
  const T& at(Name name) const { return present(find(name), name); }
  T& at(Name name) { return present(find(name), name); }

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

  std::vector<Key> names() const {
    std::vector<Key> result;
    result.reserve(size());
    for (const Entry& entry : entries_) result.push_back(entry.first);
    return result;
  }

 private:
  static constexpr size_t kUsualSize = 6;

  template <class Entries>
  static auto find_in(Entries& entries, Name name) -> decltype(&entries[0].second) {
    for (auto& entry : entries) {
      if (entry.first == name) return &entry.second;
    }
    return nullptr;
  }

  template <class U>
  static U& present(U* value, Name name) {
    if (value == nullptr) throw std::out_of_range(fmt::format("nothing is named {}", name));
    return *value;
  }

  std::vector<Entry> entries_;
};

}  // namespace opsieve
