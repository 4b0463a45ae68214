#pragma once

#include <string>
#include <string_view>

#include "core/tensor.h"

namespace opsieve {

// NumPy's .npy format. The dtypes that NumPy lacks, such as bf16, are stored as unsigned integers
// that hold their bits.

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  // NumPy's code, as "<f4".
  std::string type;
  Shape shape;
  Shape strides;
  // In bytes. The elements follow.
  size_t size = 0;
};

// From the first bytes of a file. Throws InputError.
NpyHeader read_npy_header(std::string_view bytes);

std::string to_npy(const Tensor& tensor);
// The array must have this shape and dtype. Throws InputError otherwise.
Tensor from_npy(std::string_view bytes, DType dtype, const Shape& shape);

}  // namespace opsieve
