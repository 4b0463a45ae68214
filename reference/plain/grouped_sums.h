#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "reference/plain/floats.h"

// Vector code for long sums in f32. Up to kGroupSize terms are added to each other first, and then
// that group is added to the sum.
namespace opsieve::grouped {

inline constexpr int64_t kGroupSize = 64;

struct Sum {
  float value = 0;
  // The sum of the groups' magnitudes.
  float size = 0;
  // The greatest power of two that divides every group.
  float grain = INFINITY;
};

void add_all(const Floats& terms, Sum& sum);
int64_t count_nonzeros(const Floats& x);

// Some columns of a matrix, each in a lane, and their sums with each row.
struct alignas(64) Tile {
  static constexpr int64_t kMostColumns = 32;
  using Row = std::array<float, kMostColumns>;

  std::array<Row, kBlockSize> elements{};
  std::array<Row, kBlockSize> values{};
  std::array<Row, kBlockSize> sizes{};
  std::array<Row, kBlockSize> grains;
};

// The dot product of each row with each column, a block of their elements at a time.
class DotProducts {
 public:
  static constexpr int64_t kRowsAtOnce = 4;
  using Rows = std::array<Floats, kRowsAtOnce>;

  // For up to kBlockSize rows.
  explicit DotProducts(int64_t columns);

  void set_column(int64_t column, const Floats& block);
  // Multiplies the block of each column by that of each row from `first`, which is a multiple of
  // kRowsAtOnce. The first row gives the size.
  void add(int64_t first, const Rows& rows);
  Sum at(int64_t row, int64_t column) const;

 private:
  int64_t width_;
  std::vector<Tile> tiles_;
};

}  // namespace opsieve::grouped
