#pragma once

#include <string>
#include <string_view>

#include "core/tensor.h"

namespace opsieve {

// NumPy's .npy format. The dtypes that NumPy lacks, such as bf16, are stored as unsigned integers
// that hold their bits.

std::string to_npy(const Tensor& tensor);
// The array must have this shape and dtype. Throws InputError otherwise.
Tensor from_npy(std::string_view bytes, DType dtype, const Shape& shape);

}  // namespace opsieve
