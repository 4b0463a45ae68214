#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <vector>

namespace opsieve {

// A vector of numbers that allocates nothing while it has at most kInline of them. Unlike a
// std::vector, it takes them along when it is moved, so pointers to them are lost.
template <class T, size_t kInline>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  SmallVector() = default;
  explicit SmallVector(size_t count, T value = {}) { resize(count, value); }
  template <std::forward_iterator Iterator>
  SmallVector(const Iterator& first, const Iterator& last)
      : SmallVector(std::distance(first, last)) {
    std::copy(first, last, begin());
  }
  SmallVector(std::initializer_list<T> list) : SmallVector(list.begin(), list.end()) {}
  // NOLINTBEGIN(google-explicit-constructor): attributes and libraries keep such lists in vectors.
  SmallVector(const std::vector<T>& list) : SmallVector(list.begin(), list.end()) {}
  operator std::vector<T>() const { return {begin(), end()}; }
  // NOLINTEND(google-explicit-constructor)

  size_t size() const { return inline_size_ + heap_.size(); }
  bool empty() const { return size() == 0; }
  T* data() { return heap_.empty() ? inline_.data() : heap_.data(); }
  const T* data() const { return heap_.empty() ? inline_.data() : heap_.data(); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  auto rbegin() { return std::reverse_iterator(end()); }
  auto rend() { return std::reverse_iterator(begin()); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }
  const T& front() const { return *begin(); }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  void resize(size_t count, T value = {}) {
    if (heap_.empty() && count <= kInline) {
      for (size_t i = inline_size_; i < count; ++i) inline_[i] = value;
      inline_size_ = count;
      return;
    }
    if (heap_.empty()) heap_.assign(begin(), end());
    inline_size_ = 0;
    heap_.resize(count, value);
  }
  void assign(size_t count, T value) { *this = SmallVector(count, value); }
  void clear() { resize(0); }
  void push_back(T value) { resize(size() + 1, value); }
  void pop_back() { resize(size() - 1); }

  template <std::forward_iterator Iterator>
  T* insert(const T* at, Iterator first, Iterator last) {
    const ptrdiff_t before = at - begin();
    const size_t old_size = size();
    std::copy(first, last, std::back_inserter(*this));
    std::rotate(begin() + before, begin() + old_size, end());
    return begin() + before;
  }
  T* insert(const T* at, T value) { return insert(at, &value, &value + 1); }
  T* erase(T* at) {
    const ptrdiff_t before = at - begin();
    std::copy(at + 1, end(), at);
    pop_back();
    return begin() + before;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator<(const SmallVector& a, const SmallVector& b) {
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
  }
  friend SmallVector operator+(SmallVector first, const SmallVector& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

 private:
  // The numbers are all in one of the two.
  std::array<T, kInline> inline_{};
  size_t inline_size_ = 0;
  std::vector<T> heap_;
};

}  // namespace opsieve
