#include "core/case_file/npy.h"

#include <fmt/ranges.h>

#include <cstring>

#include "core/layout.h"
#include "core/util/json.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

std::string type_code(DType dtype) {
  char kind = 'u';
  if (is_one_of(dtype, {DType::f16, DType::f32, DType::f64})) kind = 'f';
  if (is_one_of(dtype, {DType::int8, DType::int16, DType::int32, DType::int64})) kind = 'i';
  if (dtype == DType::boolean) kind = 'b';
  return fmt::format("{}{}{}", size_of(dtype) == 1 ? '|' : '<', kind, size_of(dtype));
}

std::string shape_tuple(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ","), shape.size() == 1 ? "," : "");
}

// The header is a Python dictionary, as {'descr': '<f4', 'fortran_order': False, 'shape': (3,), }.
// It differs from JSON only in a few letters and in its last commas.
std::string as_json(std::string_view header) {
  constexpr std::string_view kPython = "'()TF";
  constexpr std::string_view kJson = "\"[]tf";
  std::string json;
  for (const char c : header) {
    if (is_one_of(c, {')', '}'}) && json.ends_with(',')) json.pop_back();
    if (c != ' ') json += contains(kPython, c) ? kJson[kPython.find(c)] : c;
  }
  return json;
}

NpyHeader header_of(const Field& fields, size_t size) {
  if (!fields.at("descr").is_text()) fields.at("descr").fail("is no type of a tensor");
  NpyHeader header{fields.at("descr").text(), fields.at("shape").integers(), {}, size};
  const Shape& shape = header.shape;
  if (shape.size() > kMaxRank || std::ranges::any_of(shape, [](int64_t n) { return n < 0; }) ||
      storage_size({}, shape) > 0x1p53) {
    fields.at("shape").fail("is no shape of a tensor");
  }
  header.strides = dense_strides(shape);
  if (fields.at("fortran_order").scalar() == Value(true)) {
    const Shape reversed = dense_strides({shape.rbegin(), shape.rend()});
    header.strides = {reversed.rbegin(), reversed.rend()};
  }
  return header;
}

}  // namespace

std::string to_npy(const Tensor& tensor) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                   type_code(tensor.dtype), shape_tuple(tensor.shape));
  const size_t preamble = kNpyMagic.size() + 4;
  header.append(63 - (preamble + header.size()) % 64, ' ').push_back('\n');
  std::string bytes(kNpyMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  bytes.append(reinterpret_cast<const char*>(tensor.dense().data()),
               tensor.count() * size_of(tensor.dtype));
  return bytes;
}

NpyHeader read_npy_header(std::string_view bytes) {
  if (!bytes.starts_with(kNpyMagic)) throw InputError("is not a .npy file");
  // After the magic come two bytes of version, and the header's length.
  const size_t start = bytes.substr(kNpyMagic.size()).starts_with('\1') ? 10 : 12;
  uint32_t length = 0;
  if (bytes.size() >= start) std::memcpy(&length, &bytes[8], start - 8);
  if (start + length > bytes.size()) throw InputError("is cut short in its header");
  const std::string json = as_json(bytes.substr(start, length));
  return with_error_prefix([&] { return header_of(Field::parse(json), start + length); },
                           "has a bad header: ");
}

Tensor from_npy(std::string_view bytes, DType dtype, const Shape& shape) {
  const NpyHeader header = read_npy_header(bytes);
  bytes.remove_prefix(header.size);
  // ml_dtypes saves its types as raw bytes.
  const bool is_raw =
      type_code(dtype)[1] == 'u' && header.type.ends_with(fmt::format("V{}", size_of(dtype)));
  if (header.type != type_code(dtype) && !is_raw)
    throw InputError("holds {:?}, but {} is stored as {:?}", header.type, dtype, type_code(dtype));
  if (header.shape != shape) {
    throw InputError("has the shape {}, but the tensor's is {}", format_shape(header.shape),
                     format_shape(shape));
  }
  const size_t expected = element_count(shape) * size_of(dtype);
  if (bytes.size() != expected) {
    throw InputError("has {} bytes of data, but its shape needs {}", bytes.size(), expected);
  }
  Tensor tensor = Tensor::empty(dtype, shape);
  if (expected > 0) std::memcpy(tensor.data(), bytes.data(), expected);
  tensor.strides = header.strides;
  return tensor.dense();
}

}  // namespace opsieve
