#pragma once

#include <opsieve/plugin.h>

#include <array>
#include <string>
#include <vector>

#include "core/tensor.h"
#include "core/util/named.h"
#include "core/value.h"

// opsieve's values as a plugin sees them.
namespace opsieve::plugin {

DLDataType dlpack_type_of(DType dtype);

// A list that ends in null. It points into the values that it was last given, and keeps its memory
// from call to call.
template <class Item>
class List {
 protected:
  const Item* const* pointers() {
    pointers_.clear();
    for (const Item& item : items_) pointers_.push_back(&item);
    pointers_.push_back(nullptr);
    return pointers_.data();
  }

  std::vector<Item> items_;

 private:
  std::vector<const Item*> pointers_;
};

class TensorList : List<OpsieveTensor> {
 public:
  const OpsieveTensor* const* of(const Named<Tensor>& tensors);

 private:
  // DLPack's shapes and strides are writable, so the plugin gets copies.
  std::vector<int64_t> extents_;
};

class AttributeList : List<OpsieveAttribute> {
 public:
  const OpsieveAttribute* const* of(const Named<Value>& attributes);
};

class MessageBuffer {
 public:
  OpsieveMessage cleared();
  std::string text() const;

 private:
  std::array<char, 4096> text_{};
};

}  // namespace opsieve::plugin
