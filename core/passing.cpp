#include "core/passing.h"

#include <cstring>
#include <numeric>

namespace opsieve {
namespace {

constexpr int64_t kFractalRows = 16;
constexpr int64_t kFractalRowBytes = 32;

Tensor without_padding(const Tensor& padded, const Tensor& like) {
  return padded.slice(-2, 0, like.size(-2)).slice(-1, 0, like.size(-1));
}

}  // namespace

std::vector<Tensor> members_of(const Tensor& tensor, const Passing& passing) {
  if (!passing.is_list || tensor.rank() == 0) return {tensor};
  const Shape& rows = passing.rows;
  std::vector<Tensor> members;
  if (rows.empty()) {
    for (int64_t i = 0; i < tensor.size(0); ++i) members.push_back(tensor.select(0, i));
    return members;
  }
  const auto fits = [&](int64_t count) { return count >= 0 && count <= tensor.size(0); };
  if (!std::ranges::all_of(rows, fits) ||
      std::accumulate(rows.begin(), rows.end(), int64_t{0}) != tensor.size(0)) {
    return {tensor};
  }
  int64_t first = 0;
  for (const int64_t count : rows) {
    members.push_back(tensor.slice(0, first, count));
    first += count;
  }
  return members;
}

Tensor to_nz(const Tensor& matrices) {
  const int64_t width = kFractalRowBytes / size_of(matrices.dtype);
  const int64_t down = (matrices.size(-2) + kFractalRows - 1) / kFractalRows;
  const int64_t across = (matrices.size(-1) + width - 1) / width;
  const Tensor padded = Tensor::empty(
      matrices.dtype, leading(matrices.shape, 2) + Shape{down * kFractalRows, across * width});
  std::memset(padded.data(), 0, padded.storage_bytes);
  without_padding(padded, matrices).copy_from(matrices);
  const Tensor tiles =
      padded.unflatten(-1, {across, width}).unflatten(-3, {down, kFractalRows}).move_axis(-2, -4);
  return tiles.reshape(tiles.shape);
}

void copy_from_nz(const Tensor& nz, const Tensor& matrices) {
  const Shape padded =
      leading(nz.shape, 4) + Shape{nz.size(-3) * nz.size(-2), nz.size(-4) * nz.size(-1)};
  matrices.copy_from(without_padding(nz.move_axis(-4, -2).reshape(padded), matrices));
}

}  // namespace opsieve
