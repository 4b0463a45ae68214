#include "reference/plain/grouped_sums.h"

#include <algorithm>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/plain/grouped_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "core/util/simd-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace opsieve::grouped::HWY_NAMESPACE {
namespace hn = simd::HWY_NAMESPACE;

using D = hn::CappedTag<float, 16>;
using U = hn::RebindToUnsigned<D>;
using V = hn::Vec<D>;
constexpr D d;
constexpr auto kWidth = static_cast<int64_t>(hn::MaxLanes(d));
// With four rows, the sums of three vectors and their operands just fill the registers of AVX2.
constexpr int64_t kTileVectors = std::min<int64_t>(3, Tile::kMostColumns / kWidth);

// A Sum in each lane.
struct Sums {
  HWY_INLINE void add(V group) {
    const V magnitude = hn::Abs(group);
    const auto bits = hn::BitCast(U(), magnitude);
    const V without_lowest_bit = hn::BitCast(d, bits & (bits - hn::Set(U(), 1)));
    const auto is_power_of_two = hn::And(magnitude, hn::Inf(d)) == magnitude;
    const V lowest_bit = magnitude - hn::IfThenZeroElse(is_power_of_two, without_lowest_bit);
    value += group;
    size += magnitude;
    grain = hn::Min(grain, hn::IfThenElse(magnitude == hn::Zero(d), grain, lowest_bit));
  }

  V value;
  V size;
  V grain;
};

// The lanes past the end of the block are zero.
HWY_INLINE V load(const Floats& x, int64_t i) {
  const V lanes = hn::Load(d, x.data() + i);
  return HWY_LIKELY(i + kWidth <= x.size) ? lanes
                                          : hn::IfThenElseZero(hn::FirstN(d, x.size - i), lanes);
}

void add_all_lanes(const Floats& terms, Sum& sum) {
  Sums sums{hn::Zero(d), hn::Zero(d), hn::Inf(d)};
  // Shorter groups let the processor work on several at once.
  constexpr int64_t kStep = kGroupSize / 4 * kWidth;
  for (int64_t begin = 0; begin < terms.size; begin += kStep) {
    V group = hn::Zero(d);
    for (int64_t i = begin; i < std::min(begin + kStep, terms.size); i += kWidth)
      group += load(terms, i);
    sums.add(group);
  }
  sum = {sum.value + hn::ReduceSum(d, sums.value), sum.size + hn::ReduceSum(d, sums.size),
         std::min(sum.grain, hn::ReduceMin(d, sums.grain))};
}

int64_t count_nonzeros_lanes(const Floats& x) {
  auto count = hn::Zero(U());
  for (int64_t i = 0; i < x.size; i += kWidth)
    count -= hn::BitCast(U(), hn::VecFromMask(d, load(x, i) != hn::Zero(d)));
  return hn::ReduceSum(U(), count);
}

int64_t tile_width_lanes() { return kTileVectors * kWidth; }

void add_products_lanes(const DotProducts::Rows& rows, int64_t first, Tile& tile) {
  constexpr int64_t kRows = DotProducts::kRowsAtOnce;
  for (int64_t begin = 0; begin < rows[0].size; begin += kGroupSize) {
    V groups[kRows][kTileVectors];
    for (auto& row : groups) {
      for (V& group : row) group = hn::Zero(d);
    }
    for (int64_t i = begin, end = std::min(begin + kGroupSize, rows[0].size); i < end; ++i) {
      HWY_UNROLL(4)
      for (int64_t r = 0; r < kRows; ++r) {
        const V x = hn::Set(d, rows[r].lanes[i]);
        HWY_UNROLL(3)
        for (int64_t k = 0; k < kTileVectors; ++k)
          groups[r][k] = hn::MulAdd(x, hn::Load(d, &tile.elements[i][k * kWidth]), groups[r][k]);
      }
    }
    HWY_UNROLL(4)
    for (int64_t r = 0; r < kRows; ++r) {
      HWY_UNROLL(3)
      for (int64_t k = 0; k < kTileVectors; ++k) {
        float* const value = &tile.values[first + r][k * kWidth];
        float* const size = &tile.sizes[first + r][k * kWidth];
        float* const grain = &tile.grains[first + r][k * kWidth];
        Sums sums{hn::Load(d, value), hn::Load(d, size), hn::Load(d, grain)};
        sums.add(groups[r][k]);
        hn::Store(sums.value, d, value);
        hn::Store(sums.size, d, size);
        hn::Store(sums.grain, d, grain);
      }
    }
  }
}

}  // namespace opsieve::grouped::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "core/util/simd.h"

namespace opsieve::grouped {

void add_all(const Floats& terms, Sum& sum) { OPSIEVE_DISPATCH(add_all_lanes)(terms, sum); }

int64_t count_nonzeros(const Floats& x) { return OPSIEVE_DISPATCH(count_nonzeros_lanes)(x); }

DotProducts::DotProducts(int64_t columns)
    : width_(OPSIEVE_DISPATCH(tile_width_lanes)()), tiles_((columns + width_ - 1) / width_) {
  for (Tile& tile : tiles_) {
    for (Tile::Row& row : tile.grains) row.fill(Sum().grain);
  }
}

void DotProducts::set_column(int64_t column, const Floats& block) {
  Tile& tile = tiles_[column / width_];
  const int64_t lane = column % width_;
  for (int64_t i = 0; i < block.size; ++i) tile.elements[i][lane] = block.lanes[i];
}

void DotProducts::add(int64_t first, const Rows& rows) {
  for (Tile& tile : tiles_) OPSIEVE_DISPATCH(add_products_lanes)(rows, first, tile);
}

Sum DotProducts::at(int64_t row, int64_t column) const {
  const Tile& tile = tiles_[column / width_];
  const int64_t lane = column % width_;
  return {tile.values[row][lane], tile.sizes[row][lane], tile.grains[row][lane]};
}

}  // namespace opsieve::grouped
#endif
