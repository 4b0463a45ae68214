// Sorting. A sorted list is of 8-byte records, each a score and an index.
#pragma once

#include "operands.h"

namespace AscendC {

template <typename T>
uint32_t GetSortLen(uint32_t records) {
  return records * (8 / sizeof(T));
}
template <typename T>
uint32_t GetSortOffset(uint32_t records) {
  return GetSortLen<T>(records);
}

// On these chips the scores need no preparing.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
  concat = src;
}

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
            const LocalTensor<uint32_t>& indices, int32_t repeats, OPSIEVE_AT) {
  sieve::sort_runs(dst.place, sieve::tensor(scores), indices.place, repeats, 32, at(__func__));
}

template <typename T, bool kIsFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& scores,
          const LocalTensor<uint32_t>& indices, const LocalTensor<T>&, int32_t repeats,
          OPSIEVE_AT) {
  sieve::sort_runs(dst.place, sieve::tensor(scores), indices.place, kIsFullSort ? 1 : repeats,
                   kIsFullSort ? 32 * repeats : 32, at(__func__));
}

template <typename T>
void Extract(const LocalTensor<T>& scores, const LocalTensor<uint32_t>& indices,
             const LocalTensor<T>& sorted, int32_t repeats, OPSIEVE_AT) {
  sieve::split_records(sieve::tensor(scores), indices.place, sorted.place, 32 * repeats,
                       at(__func__));
}

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                 const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}
  LocalTensor<T> src1;
  LocalTensor<T> src2;
  LocalTensor<T> src3;
  LocalTensor<T> src4;
};

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t lengths[4], bool stops, uint16_t valid, uint16_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops),
        validBit(valid),
        repeatTimes(repeats) {}
  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth) {
  const uint64_t counts = sieve::vector_result(sieve::Setting::kMergedCounts);
  first = counts;
  second = counts >> 16;
  third = counts >> 32;
  fourth = counts >> 48;
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& info,
             OPSIEVE_AT) {
  const sieve::Local lists[] = {src.src1.place, src.src2.place, src.src3.place, src.src4.place};
  sieve::merge_lists(sieve::tensor(dst), lists, info.elementLengths,
                     __builtin_popcount(info.validBit & 15), info.ifExhaustedSuspension,
                     info.repeatTimes, at(__func__));
}
template <typename T, bool kStops = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const uint16_t lengths[4],
             uint32_t taken[4], uint16_t valid, int32_t repeats, OPSIEVE_AT) {
  MrgSort(dst, src, MrgSort4Info(lengths, kStops, valid, repeats), at);
  for (int i = 0; kStops && i < 4; ++i) {
    taken[i] = static_cast<uint16_t>(sieve::vector_result(sieve::Setting::kMergedCounts) >> 16 * i);
  }
}

}  // namespace AscendC
