#pragma once

#include <vector>

#include "core/tensor.h"

// A case, the reference and the comparison know a list of tensors as one tensor, and a tensor in
// the NZ format by its logical shape. Only adapters take them apart.
namespace opsieve {

struct Passing {
  bool is_list = false;
  // The rows of each member. With none, the members are the slices along the first axis.
  Shape rows;
  bool is_nz = false;
};

// Views. A tensor that cannot be cut so, as in an invalid call, is its own only member.
std::vector<Tensor> members_of(const Tensor& tensor, const Passing& passing);

// A dense copy of [..., K, N] as [..., N1, K1, 16, C], padded with zeros. C elements are 32 bytes.
Tensor to_nz(const Tensor& matrices);
void copy_from_nz(const Tensor& nz, const Tensor& matrices);

}  // namespace opsieve
