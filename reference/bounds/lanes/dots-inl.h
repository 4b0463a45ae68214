// Dot products of rows that are exact.

// Highway includes this once for each of its targets.
#if defined(OPSIEVE_LANES_DOTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSIEVE_LANES_DOTS_INL_H
#undef OPSIEVE_LANES_DOTS_INL_H
#else
#define OPSIEVE_LANES_DOTS_INL_H
#endif

#include "reference/bounds/lanes/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsieve::lanes::HWY_NAMESPACE {

inline RowFacts row_facts_lanes(double* row, int64_t count, double* sizes) {
  V largest = all(0);
  Always is_nonzero;
  for (int64_t i = count; i % kWidth != 0; ++i) row[i] = 0;
  for (int64_t i = 0; i < count; i += kWidth) {
    const V size = hn::Abs(load(row, i));
    store(size, sizes, i);
    largest = hn::Max(largest, size);
    is_nonzero.note(size != all(0), count - i);
  }
  if (is_nonzero.held()) return {hn::ReduceMax(d, largest), count, Mask::first(count)};
  Mask nonzero;
  for (int64_t i = 0; i < count; i += kWidth) mark(load(sizes, i) != all(0), nonzero, i);
  return {hn::ReduceMax(d, largest), nonzero.count(), nonzero};
}

inline double grain_lanes(const double* sizes, int64_t count) {
  V grain = hn::Inf(d);
  for (int64_t i = 0; i < count; i += kWidth) grain = hn::Min(grain, grain_of(load(sizes, i)));
  return hn::ReduceMin(d, grain);
}

// With four rows, these sums and their operands just fill the registers of AVX2.
constexpr size_t kTileColumns = 3;

template <size_t kRows>
HWY_INLINE void dots_of_rows(const double* const* rows, std::span<const double* const> columns,
                             int64_t count, double* sums) {
  for (size_t first = 0; first < columns.size(); first += kTileColumns) {
    // A last tile that is too narrow repeats a column.
    std::array<size_t, kTileColumns> at{};
    for (size_t k = 0; k < kTileColumns; ++k) at[k] = HWY_MIN(first + k, columns.size() - 1);
    V tile[kRows][kTileColumns];
    for (auto& row : tile) row[0] = row[1] = row[2] = all(0);
    for (int64_t i = 0; i < count; i += kWidth) {
      const V w[] = {load(columns[at[0]], i), load(columns[at[1]], i), load(columns[at[2]], i)};
      HWY_UNROLL(4)
      for (size_t r = 0; r < kRows; ++r) {
        const V x = load(rows[r], i);
        for (size_t k = 0; k < kTileColumns; ++k) tile[r][k] = hn::MulAdd(x, w[k], tile[r][k]);
      }
    }
    HWY_UNROLL(4)
    for (size_t r = 0; r < kRows; ++r) {
      for (size_t k = 0; k < kTileColumns; ++k)
        sums[r * columns.size() + at[k]] = hn::ReduceSum(d, tile[r][k]);
    }
  }
}

inline void dots_lanes(std::span<const double* const> rows, std::span<const double* const> columns,
                       int64_t count, double* sums) {
  size_t r = 0;
  for (; r + 4 <= rows.size(); r += 4)
    dots_of_rows<4>(&rows[r], columns, count, sums + r * columns.size());
  for (; r < rows.size(); ++r) dots_of_rows<1>(&rows[r], columns, count, sums + r * columns.size());
}

}  // namespace opsieve::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
