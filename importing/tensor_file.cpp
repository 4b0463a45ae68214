#include "importing/tensor_file.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/layout.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;

// A file may hold a wider dtype, or the storage that a view was cut from.
constexpr double kMostTimesTheLimit = 4;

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
  const bool numpy_lacks_it = is_float8(wanted) || is_one_of(wanted, {DType::bf16, DType::int4x2});
  for (const std::string_view kind : {"uint", "int", "void"}) {
    if (numpy_lacks_it && type == fmt::format("{}{}", kind, 8 * size_of(wanted))) return wanted;
  }
  const std::optional<DType> stored = parse_dtype(type);
  if (stored == wanted) return wanted;
  if (!stored || is_integer(*stored) != is_integer(wanted) || size_of(*stored) <= size_of(wanted))
    throw InputError("holds {}, but the tensor is {}", type, wanted);
  return *stored;
}

// A value that would have to be rounded was never the tensor's.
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

Tensor read_view(const fs::path& file, const Field& found, DType dtype, int64_t max_bytes) {
  const DType stored = stored_dtype(found.at("type").text(), dtype);
  const Shape shape = found.at("shape").integers();
  const Shape strides = found.at("strides").integers();
  if (element_count(shape) == 0) return Tensor::empty(dtype, shape);
  const int64_t width = size_of(stored);
  const int64_t offset = found.at("offset").integer();
  double span = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    span += static_cast<double>(shape[axis] - 1) * static_cast<double>(strides[axis]);
  if ((offset + span) * width > found.at("bytes").number()) throw InputError("is cut short");
  check_size(span * width, kMostTimesTheLimit * max_bytes);
  Tensor view = read_elements(file, found.at("start").integer() + offset * width, stored,
                              static_cast<int64_t>(span));
  if (found.at("is_big_endian").scalar() == Value(true)) {
    for (int64_t i = 0; i < view.count(); ++i)
      std::reverse(view.data() + i * width, view.data() + (i + 1) * width);
  }
  view.shape = shape;
  view.strides = strides;
  return narrowed(view.dense(), dtype);
}

}  // namespace

Field TensorFiles::describe(const fs::path& file) {
  reader_.ask("array", file);
  Field found = reader_.next();
  if (const std::optional<Field> error = found.find("error")) throw InputError("{}", error->text());
  return found;
}

Tensor TensorFiles::read(const fs::path& file, DType dtype, const Shape& shape) {
  try {
    check_size(storage_size({}, shape) * size_of(dtype), static_cast<double>(max_bytes_));
    if (is_raw(file)) return read_raw(file, dtype, shape);
    const Field found = describe(file);
    const Shape own = found.at("shape").integers();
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
    return describe(file).at("shape").integers();
  } catch (const InputError& error) {
    throw BadTensorFile("{}: {}", file.string(), error.what());
  }
}

}  // namespace opsieve::importing
