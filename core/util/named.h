#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opsieve {

// A few values by name, kept in the order given: files and reports list arguments as declared.
template <class T>
class Named {
 public:
  using Entry = std::pair<std::string, T>;

  Named() = default;
  Named(std::initializer_list<Entry> entries) : entries_(entries) {}

  const T* find(std::string_view name) const { return find_in(entries_, name); }
  T* find(std::string_view name) { return find_in(entries_, name); }
  bool contains(std::string_view name) const { return find(name) != nullptr; }
  const T& at(std::string_view name) const { return present(find(name), name); }
  T& at(std::string_view name) { return present(find(name), name); }

  T& set(std::string_view name, T value) {
    if (T* existing = find(name)) return *existing = std::move(value);
    if (entries_.capacity() == 0) entries_.reserve(kUsualSize);
    return entries_.emplace_back(name, std::move(value)).second;
  }

  void erase(std::string_view name) {
    std::erase_if(entries_, [key = std::string(name)](const Entry& e) { return e.first == key; });
  }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  auto begin() { return entries_.begin(); }
  auto end() { return entries_.end(); }
  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Named&) const = default;

  std::vector<std::string> names() const {
    std::vector<std::string> result;
    result.reserve(size());
    for (const Entry& entry : entries_) result.push_back(entry.first);
    return result;
  }

 private:
  static constexpr size_t kUsualSize = 6;

  template <class Entries>
  static auto find_in(Entries& entries, std::string_view name) -> decltype(&entries[0].second) {
    for (auto& entry : entries) {
      if (entry.first == name) return &entry.second;
    }
    return nullptr;
  }

  template <class U>
  static U& present(U* value, std::string_view name) {
    if (value == nullptr) throw std::out_of_range("nothing is named " + std::string(name));
    return *value;
  }

  std::vector<Entry> entries_;
};

}  // namespace opsieve
