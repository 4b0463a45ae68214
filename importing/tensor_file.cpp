#include "importing/tensor_file.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/case_file/npy.h"
#include "core/layout.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;

// A file may hold a wider dtype, or the storage that a view was cut from.
constexpr double kMostTimesTheLimit = 4;
constexpr size_t kLongestNpyHeader = 1 << 16;

bool is_raw(const fs::path& file) {
  return !is_one_of(lower_case(file.extension()), {".npy", ".pt", ".pth"});
}

void check_size(double bytes, double limit) {
  if (bytes > limit) {
    throw InputError("takes {:.3g} bytes, past the limit of {} (--max-bytes)", bytes,
                     with_commas(static_cast<int64_t>(limit)));
  }
}

Tensor read_elements(const fs::path& file, int64_t start, DType dtype, int64_t count) {
  Tensor elements = Tensor::empty(dtype, {count});
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw InputError("cannot read: {}", std::generic_category().message(errno));
  stream.seekg(start).read(reinterpret_cast<char*>(elements.data()), count * size_of(dtype));
  if (!stream) throw InputError("is cut short");
  return elements;
}

Tensor read_raw(const fs::path& file, DType dtype, const Shape& shape) {
  std::error_code error;
  const auto bytes = static_cast<int64_t>(fs::file_size(file, error));
  if (error) throw InputError("cannot read: {}", error.message());
  if (const int64_t needed = element_count(shape) * size_of(dtype); bytes != needed) {
    throw InputError("has {} bytes, but {}{} takes {}", with_commas(bytes), dtype,
                     format_shape(shape), with_commas(needed));
  }
  return read_elements(file, 0, dtype, element_count(shape)).reshape(shape);
}

// What the file's elements are read as.
DType stored_dtype(const std::string& type, DType wanted) {
  const bool numpy_lacks_it = is_float8(wanted) || is_pair(wanted) || wanted == DType::bf16;
  for (const std::string_view kind : {"uint", "int", "void"}) {
    if (numpy_lacks_it && type == fmt::format("{}{}", kind, 8 * size_of(wanted))) return wanted;
  }
  const std::optional<DType> stored = parse_dtype(type);
  if (stored == wanted) return wanted;
  if (!stored || is_integer(*stored) != is_integer(wanted) || size_of(*stored) <= size_of(wanted))
    throw InputError("holds {}, but the tensor is {}", type, wanted);
  return *stored;
}

// Refuses a value that the dtype cannot hold exactly, since no such tensor had it.
Tensor narrowed(const Tensor& wide, DType dtype) {
  if (wide.dtype == dtype) return wide;
  Tensor narrow = wide.to(dtype);
  for (int64_t i = 0; i < wide.count(); ++i) {
    if (const double value = wide.at(i); narrow.at(i) != value && !std::isnan(value)) {
      throw InputError("holds {}, but the tensor is {}, which has no value {}", wide.dtype, dtype,
                       format_number(wide.dtype, value));
    }
  }
  return narrow;
}

Tensor read_view(const fs::path& file, const StoredView& found, DType dtype, int64_t max_bytes) {
  const DType stored = stored_dtype(found.type, dtype);
  const Shape& shape = found.shape;
  if (element_count(shape) == 0) return Tensor::empty(dtype, shape);
  const int64_t width = size_of(stored);
  double span = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    span += static_cast<double>(shape[axis] - 1) * static_cast<double>(found.strides[axis]);
  if ((found.offset + span) * width > found.bytes) throw InputError("is cut short");
  check_size(span * width, kMostTimesTheLimit * max_bytes);
  Tensor view =
      read_elements(file, found.start + found.offset * width, stored, static_cast<int64_t>(span));
  if (found.is_big_endian) {
    for (int64_t i = 0; i < view.count(); ++i)
      std::reverse(view.data() + i * width, view.data() + (i + 1) * width);
  }
  view.shape = shape;
  view.strides = found.strides;
  return narrowed(view.dense(), dtype);
}

StoredView view_of(const NpyHeader& header, int64_t file_bytes) {
  static const Named<std::string> kinds = {
      {"f", "float"}, {"i", "int"}, {"u", "uint"}, {"V", "void"}, {"b", "bool"}};
  const std::string& code = header.type;
  const std::string* kind = code.size() == 3 ? kinds.find(code.substr(1, 1)) : nullptr;
  if (kind == nullptr || !is_one_of(code[2], {'1', '2', '4', '8'}))
    throw InputError("holds {:?}, which is no type of a tensor", code);
  const auto start = static_cast<int64_t>(header.size);
  return {*kind == "bool" ? *kind : *kind + std::to_string(8 * (code[2] - '0')),
          header.shape,
          header.strides,
          0,
          start,
          file_bytes - start,
          code[0] == '>'};
}

}  // namespace

StoredView TensorFiles::describe(const fs::path& file) {
  std::string head(kLongestNpyHeader, 0);
  std::error_code is_no_file;
  const auto bytes = static_cast<int64_t>(fs::file_size(file, is_no_file));
  if (!is_no_file) head.resize(std::ifstream(file).read(head.data(), head.size()).gcount());
  if (head.starts_with(kNpyMagic)) return view_of(read_npy_header(head), bytes);

  reader_.ask("array", file);
  const Field found = reader_.next();
  if (const std::optional<Field> error = found.find("error")) throw InputError("{}", error->text());
  return {found.at("type").text(),
          found.at("shape").integers(),
          found.at("strides").integers(),
          found.at("offset").integer(),
          found.at("start").integer(),
          found.at("bytes").integer(),
          found.at("is_big_endian").scalar() == Value(true)};
}

Tensor TensorFiles::read(const fs::path& file, DType dtype, const Shape& shape) {
  try {
    check_size(storage_size({}, shape) * size_of(dtype), static_cast<double>(max_bytes_));
    if (is_raw(file)) return read_raw(file, dtype, shape);
    const StoredView found = describe(file);
    const Shape& own = found.shape;
    const bool is_flat = (own.size() <= 1 || shape.size() <= 1) &&
                         storage_size({}, own) == storage_size({}, shape) &&
                         element_count(own) == element_count(shape);
    if (own != shape && !is_flat) {
      throw InputError("has the shape {}, but the tensor's is {}", format_shape(own),
                       format_shape(shape));
    }
    return read_view(file, found, dtype, max_bytes_).reshape(shape);
  } catch (const InputError& error) {
    throw BadTensorFile("{}: {}", file.string(), error.what());
  }
}

Shape TensorFiles::shape_in(const fs::path& file) {
  try {
    if (is_raw(file)) throw InputError("is raw, so its shape must be given");
    return describe(file).shape;
  } catch (const InputError& error) {
    throw BadTensorFile("{}: {}", file.string(), error.what());
  }
}

}  // namespace opsieve::importing
