#include "core/case_file/npy.h"

#include <fmt/ranges.h>

#include <cstring>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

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

// The text of one entry of the header's Python dictionary, which is never evaluated.
std::string header_entry(std::string header, std::string_view key) {
  std::erase(header, ' ');
  const std::string label = fmt::format("'{}':", key);
  const size_t found = header.find(label);
  if (found == std::string::npos) throw InputError("its header lacks {}", key);
  header.erase(0, found + label.size());
  const size_t end = header.starts_with('(') ? header.find(')') + 1 : header.find_first_of(",}");
  std::erase(header.erase(std::min(end, header.size())), '\'');
  return header;
}

}  // namespace

std::string to_npy(const Tensor& tensor) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                   type_code(tensor.dtype), shape_tuple(tensor.shape));
  const size_t preamble = kMagic.size() + 4;
  header.append(63 - (preamble + header.size()) % 64, ' ').push_back('\n');
  std::string bytes(kMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  bytes.append(reinterpret_cast<const char*>(tensor.dense().data()),
               tensor.count() * size_of(tensor.dtype));
  return bytes;
}

Tensor from_npy(std::string_view bytes, DType dtype, const Shape& shape) {
  if (!bytes.starts_with(kMagic) || bytes.size() < 12) throw InputError("is not a .npy file");
  const size_t length_bytes = bytes[kMagic.size()] == 1 ? 2 : 4;
  uint32_t header_length = 0;
  std::memcpy(&header_length, bytes.data() + kMagic.size() + 2, length_bytes);
  bytes.remove_prefix(kMagic.size() + 2 + length_bytes);
  if (header_length > bytes.size()) throw InputError("is cut short in its header");
  const std::string header(bytes.substr(0, header_length));
  bytes.remove_prefix(header_length);

  // ml_dtypes saves its types as raw bytes.
  const std::string type = header_entry(header, "descr");
  const bool is_raw =
      type_code(dtype)[1] == 'u' && type.ends_with(fmt::format("V{}", size_of(dtype)));
  if (type != type_code(dtype) && !is_raw) {
    throw InputError("holds {:?}, but {} is stored as {:?}", type, dtype, type_code(dtype));
  }
  if (const std::string found = header_entry(header, "shape"); found != shape_tuple(shape)) {
    throw InputError("has the shape {:?}, but the tensor's is {}", found, format_shape(shape));
  }
  const size_t expected = element_count(shape) * size_of(dtype);
  if (bytes.size() != expected) {
    throw InputError("has {} bytes of data, but its shape needs {}", bytes.size(), expected);
  }
  Tensor tensor = Tensor::empty(dtype, shape);
  if (expected > 0) std::memcpy(tensor.data(), bytes.data(), expected);
  if (header_entry(header, "fortran_order") == "True") {
    const Shape reversed = dense_strides({shape.rbegin(), shape.rend()});
    tensor.strides.assign(reversed.rbegin(), reversed.rend());
  }
  return tensor.dense();
}

}  // namespace opsieve
