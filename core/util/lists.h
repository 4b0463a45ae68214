#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace opsieve {

template <class List, class T>
bool contains(const List& list, const T& value) {
  return std::find(std::begin(list), std::end(list), value) != std::end(list);
}

template <class T>
bool is_one_of(const T& value, std::initializer_list<std::type_identity_t<T>> options) {
  return contains(options, value);
}

template <class T>
void add_once(std::vector<T>& list, const std::type_identity_t<T>& value) {
  if (!contains(list, value)) list.push_back(value);
}

template <class T>
std::vector<T> operator+(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The list of function(item), for each item in turn.
template <class List, class Function>
auto transformed(const List& list, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(list)))>> results;
  results.reserve(std::size(list));
  for (const auto& item : list) results.push_back(std::invoke(function, item));
  return results;
}

template <class List>
std::string join(const List& words, std::string_view separator) {
  std::string text;
  bool first = true;
  for (const auto& word : words) {
    if (!first) text += separator;
    text += word;
    first = false;
  }
  return text;
}

inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

}  // namespace opsieve
