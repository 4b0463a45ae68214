#include "adapters/plugin/arguments.h"

#include <algorithm>

namespace opsieve::plugin {
namespace {

// DLPack's codes, which the header in Debian 12 is too old to name.
constexpr int kBoolCode = 6;
constexpr int kE4m3fnCode = 10;
constexpr int kE5m2Code = 12;
constexpr int kE8m0Code = 14;
constexpr int kE2m1Code = 17;

}  // namespace

DLDataType dlpack_type_of(DType dtype) {
  const auto scalar = [&](int code) {
    return DLDataType{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};
  };
  switch (dtype) {
    case DType::f32:
    case DType::f16:
    case DType::f64: return scalar(kDLFloat);
    case DType::bf16: return scalar(kDLBfloat);
    case DType::int8:
    case DType::int16:
    case DType::int32:
    case DType::int64: return scalar(kDLInt);
    case DType::uint8: return scalar(kDLUInt);
    case DType::boolean: return scalar(kBoolCode);
    case DType::e5m2: return scalar(kE5m2Code);
    case DType::e4m3fn: return scalar(kE4m3fnCode);
    case DType::int4x2: return {kDLInt, 4, 2};
    case DType::e8m0: return scalar(kE8m0Code);
    case DType::e2m1x2: return {kE2m1Code, 4, 2};
    case DType::e1m2x2:
    case DType::hifloat8: break;
  }
  return scalar(kDLOpaqueHandle);
}

namespace {

OpsieveAttribute attribute_of(const std::string& name, const Value& value) {
  OpsieveAttribute attribute{.name = name.c_str(), .kind = OPSIEVE_NONE, .text = ""};
  if (const auto* truth = std::get_if<bool>(&value)) {
    attribute.kind = OPSIEVE_BOOL;
    attribute.integer = *truth ? 1 : 0;
  } else if (const auto* integer = std::get_if<int64_t>(&value)) {
    attribute.kind = OPSIEVE_INT;
    attribute.integer = *integer;
  } else if (const auto* real = std::get_if<double>(&value)) {
    attribute.kind = OPSIEVE_REAL;
    attribute.real = *real;
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    attribute.kind = OPSIEVE_TEXT;
    attribute.text = text->c_str();
  } else if (const auto* list = std::get_if<Integers>(&value)) {
    attribute.kind = OPSIEVE_INT_LIST;
    attribute.list = list->data();
    attribute.list_length = list->size();
  }
  return attribute;
}

}  // namespace

const OpsieveTensor* const* TensorList::of(const Named<Tensor>& tensors) {
  // One to spare, so that no shape is null even at rank 0.
  size_t extents = 1;
  for (const auto& [name, tensor] : tensors) extents += 2 * tensor.shape.size();
  extents_.resize(extents);
  int64_t* next = extents_.data();
  items_.clear();
  for (const auto& [name, tensor] : tensors) {
    int64_t* shape = next;
    int64_t* strides = std::copy(tensor.shape.begin(), tensor.shape.end(), shape);
    next = std::copy(tensor.strides.begin(), tensor.strides.end(), strides);
    items_.push_back(
        {.name = name.c_str(),
         // The names are string literals, so they end in a NUL.
         .dtype = name_of(tensor.dtype).data(),  // NOLINT(*-stringview-data-usage)
         .dl = {.data = tensor.storage.get(),
                .device = {kDLCPU, 0},
                .ndim = tensor.rank(),
                .dtype = dlpack_type_of(tensor.dtype),
                .shape = shape,
                .strides = strides,
                .byte_offset = static_cast<uint64_t>(tensor.offset * size_of(tensor.dtype))},
         .storage_bytes = static_cast<size_t>(tensor.storage_bytes)});
  }
  return pointers();
}

const OpsieveAttribute* const* AttributeList::of(const Named<Value>& attributes) {
  items_.clear();
  for (const auto& [name, value] : attributes) items_.push_back(attribute_of(name, value));
  return pointers();
}

OpsieveMessage MessageBuffer::cleared() {
  text_[0] = '\0';
  return {text_.data(), text_.size()};
}

std::string MessageBuffer::text() const {
  if (text_[0] == '\0') return "the plugin gave no reason";
  return {text_.begin(), std::find(text_.begin(), text_.end(), '\0')};
}

}  // namespace opsieve::plugin
