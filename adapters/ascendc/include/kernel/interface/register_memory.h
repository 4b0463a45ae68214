// The 950's functions that load and store registers. Each also has an older name, which begins
// with DataCopy.
#pragma once

#include "registers.h"

namespace AscendC::Reg {

// The tables below are in the order of these.
// clang-format off
enum class LoadDist {
  DIST_NORM, DIST_BRC_B8, DIST_BRC_B16, DIST_BRC_B32, DIST_BLK, DIST_US_B8, DIST_US_B16,
  DIST_E2B_B16, DIST_E2B_B32, DIST_DS_B8, DIST_DS_B16, DIST_UNPACK_B8, DIST_UNPACK_B16,
  DIST_UNPACK_B32, DIST_UNPACK4_B8, DIST_DINTLV_B8, DIST_DINTLV_B16, DIST_DINTLV_B32,
};
enum class StoreDist {
  DIST_NORM, DIST_NORM_B8, DIST_NORM_B16, DIST_NORM_B32, DIST_FIRST_ELEMENT_B8,
  DIST_FIRST_ELEMENT_B16, DIST_FIRST_ELEMENT_B32, DIST_PACK_B16, DIST_PACK_B32, DIST_PACK_B64,
  DIST_PACK4_B32, DIST_INTLV_B8, DIST_INTLV_B16, DIST_INTLV_B32,
};
// clang-format on
enum class MaskDist { DIST_NORM, DIST_US, DIST_DS, DIST_PACK };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode { DATA_BLOCK_COPY };
enum class MemType { VEC_STORE, VEC_LOAD, SCALAR_STORE, SCALAR_LOAD, VEC_ALL, SCALAR_ALL };

struct UnalignReg {
  sieve::PendingStore pending;
};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
  uint32_t bytes = 0;
};

template <typename T>
AddrReg CreateAddrReg(uint16_t i, uint32_t i_stride, uint16_t j = 0, uint32_t j_stride = 0,
                      uint16_t k = 0, uint32_t k_stride = 0, uint16_t l = 0,
                      uint32_t l_stride = 0) {
  return {(i * i_stride + j * j_stride + k * k_stride + l * l_stride) * uint32_t{sizeof(T)}};
}

// The model runs the loads and stores of a vector function in order.
template <MemType, MemType>
void LocalMemBar() {}

}  // namespace AscendC::Reg

namespace opsieve::ascendc {

constexpr Spread spread_of(AscendC::Reg::LoadDist distribution) {
  using Kind = Spread::Kind;
  constexpr Spread kSpreads[] = {
      {Kind::kPlain, 1, 1, 32},     {Kind::kFirst, 1, 1, 1},      {Kind::kFirst, 2, 1, 2},
      {Kind::kFirst, 4, 1, 4},      {Kind::kFirst, 32, 1, 32},    {Kind::kRepeat, 1, 2, 32},
      {Kind::kRepeat, 2, 2, 32},    {Kind::kRepeat, 2, 16, 16},   {Kind::kRepeat, 4, 8, 32},
      {Kind::kSkip, 1, 1, 32},      {Kind::kSkip, 2, 1, 32},      {Kind::kWiden, 1, 2, 32},
      {Kind::kWiden, 2, 2, 32},     {Kind::kWiden, 4, 2, 32},     {Kind::kWiden, 1, 4, 32},
      {Kind::kAlternate, 1, 1, 32}, {Kind::kAlternate, 2, 1, 32}, {Kind::kAlternate, 4, 1, 32}};
  return kSpreads[static_cast<int>(distribution)];
}

constexpr Spread spread_of(AscendC::Reg::StoreDist distribution, int element_bytes) {
  using Kind = Spread::Kind;
  const Spread spreads[] = {{Kind::kPlain, element_bytes, 1, 32},
                            {Kind::kPlain, 1, 1, 32},
                            {Kind::kPlain, 2, 1, 32},
                            {Kind::kPlain, 4, 1, 32},
                            {Kind::kFirst, 1, 1, 1},
                            {Kind::kFirst, 2, 1, 2},
                            {Kind::kFirst, 4, 1, 4},
                            {Kind::kWiden, 1, 2, 32},
                            {Kind::kWiden, 2, 2, 32},
                            {Kind::kWiden, 4, 2, 32},
                            {Kind::kWiden, 1, 4, 32},
                            {Kind::kAlternate, 1, 1, 32},
                            {Kind::kAlternate, 2, 1, 32},
                            {Kind::kAlternate, 4, 1, 32}};
  return spreads[static_cast<int>(distribution)];
}

template <typename T>
T* past_bytes(T* pointer, int32_t bytes) {
  return from_bits<T*>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

// Gives the address to use, and moves the pointer on if the mode says so.
template <AscendC::Reg::PostLiteral kMode, typename T>
T* step_bytes(T*& pointer, int32_t bytes) {
  T* const next = past_bytes(pointer, bytes);
  return kMode == AscendC::Reg::PostLiteral::POST_MODE_UPDATE ? std::exchange(pointer, next) : next;
}

template <typename Tensor>
using IfRegister = typename Tensor::ActualT;

constexpr int bytes_of(AscendC::Reg::MaskDist distribution) {
  using AscendC::Reg::MaskDist;
  return distribution == MaskDist::DIST_NORM ? 32 : distribution == MaskDist::DIST_DS ? 64 : 16;
}

}  // namespace opsieve::ascendc

namespace AscendC::Reg {

#define OPSIEVE_LOADS(Name)                                                                      \
  template <typename T, LoadDist kDist = LoadDist::DIST_NORM, typename U,                        \
            typename = sieve::IfRegister<U>>                                                     \
  void Name(U& dst, const T* src, AddrReg offset = {}, OPSIEVE_AT) {                             \
    constexpr sieve::Spread kSpread = sieve::spread_of(kDist);                                   \
    sieve::load_register(sieve::held(dst), {}, sieve::past_bytes(src, offset.bytes), kSpread,    \
                         at(__func__));                                                          \
  }                                                                                              \
  template <typename T, PostLiteral kPost, LoadDist kDist = LoadDist::DIST_NORM, typename U>     \
  void Name(U& dst, T*& src, int32_t step, OPSIEVE_AT) {                                         \
    Name<T, kDist>(dst, sieve::step_bytes<kPost>(src, step * sizeof(T)), AddrReg(), at);         \
  }                                                                                              \
  template <typename T, LoadDist kDist, typename U>                                              \
  void Name(U& even, U& odd, const T* src, AddrReg offset = {}, OPSIEVE_AT) {                    \
    sieve::load_register(sieve::held(even), sieve::held(odd),                                    \
                         sieve::past_bytes(src, offset.bytes), sieve::spread_of(kDist),          \
                         at(__func__));                                                          \
  }                                                                                              \
  template <typename T, PostLiteral kPost, LoadDist kDist, typename U>                           \
  void Name(U& even, U& odd, T*& src, int32_t step, OPSIEVE_AT) {                                \
    Name<T, kDist>(even, odd, sieve::step_bytes<kPost>(src, step * sizeof(T)), AddrReg(), at);   \
  }                                                                                              \
  template <typename T, DataCopyMode, typename U>                                                \
  void Name(U& dst, const T* src, uint32_t block_stride, const MaskReg& mask, OPSIEVE_AT) {      \
    sieve::move_blocks(true, sieve::held(dst), src, block_stride, mask.predicate, at(__func__)); \
  }                                                                                              \
  template <typename T, DataCopyMode kMode, PostLiteral kPost, typename U>                       \
  void Name(U& dst, T*& src, uint32_t block_stride, uint32_t blocks, const MaskReg& mask,        \
            OPSIEVE_AT) {                                                                        \
    Name<T, kMode>(dst, sieve::step_bytes<kPost>(src, blocks * 32), block_stride, mask, at);     \
  }                                                                                              \
  template <typename T, MaskDist kDist = MaskDist::DIST_NORM>                                    \
  void Name(MaskReg& dst, const T* src, AddrReg offset = {}, OPSIEVE_AT) {                       \
    sieve::move_predicate(true, dst.predicate, sieve::past_bytes(src, offset.bytes),             \
                          sieve::bytes_of(kDist), at(__func__));                                 \
  }

#define OPSIEVE_STORES(Name)                                                                      \
  template <typename T, StoreDist kDist = StoreDist::DIST_NORM, typename U>                       \
  void Name(T* dst, const U& src, const MaskReg& mask, OPSIEVE_AT) {                              \
    constexpr sieve::Spread kSpread = sieve::spread_of(kDist, sizeof(T));                         \
    sieve::store_register(dst, sieve::held(src), {}, kSpread, mask.predicate, at(__func__));      \
  }                                                                                               \
  template <typename T, StoreDist kDist = StoreDist::DIST_NORM, typename U>                       \
  void Name(T* dst, const U& src, AddrReg offset, const MaskReg& mask, OPSIEVE_AT) {              \
    Name<T, kDist>(sieve::past_bytes(dst, offset.bytes), src, mask, at);                          \
  }                                                                                               \
  template <typename T, PostLiteral kPost, StoreDist kDist = StoreDist::DIST_NORM, typename U>    \
  void Name(T*& dst, const U& src, int32_t step, const MaskReg& mask, OPSIEVE_AT) {               \
    Name<T, kDist>(sieve::step_bytes<kPost>(dst, step * sizeof(T)), src, mask, at);               \
  }                                                                                               \
  template <typename T, StoreDist kDist, typename U>                                              \
  void Name(T* dst, const U& even, const U& odd, const MaskReg& mask, OPSIEVE_AT) {               \
    sieve::store_register(dst, sieve::held(even), sieve::held(odd),                               \
                          sieve::spread_of(kDist, sizeof(T)), mask.predicate, at(__func__));      \
  }                                                                                               \
  template <typename T, DataCopyMode, typename U>                                                 \
  void Name(T* dst, const U& src, uint32_t block_stride, const MaskReg& mask, OPSIEVE_AT) {       \
    sieve::move_blocks(false, sieve::held(src), dst, block_stride, mask.predicate, at(__func__)); \
  }                                                                                               \
  template <typename T, DataCopyMode kMode, PostLiteral kPost, typename U>                        \
  void Name(T*& dst, const U& src, uint32_t block_stride, uint32_t blocks, const MaskReg& mask,   \
            OPSIEVE_AT) {                                                                         \
    Name<T, kMode>(sieve::step_bytes<kPost>(dst, blocks * 32), src, block_stride, mask, at);      \
  }                                                                                               \
  template <typename T, MaskDist kDist = MaskDist::DIST_NORM>                                     \
  void Name(T* dst, MaskReg src, AddrReg offset = {}, OPSIEVE_AT) {                               \
    sieve::move_predicate(false, src.predicate, sieve::past_bytes(dst, offset.bytes),             \
                          sieve::bytes_of(kDist), at(__func__));                                  \
  }

OPSIEVE_LOADS(LoadAlign)
OPSIEVE_LOADS(DataCopy)
OPSIEVE_STORES(StoreAlign)
OPSIEVE_STORES(DataCopy)
#undef OPSIEVE_STORES
#undef OPSIEVE_LOADS

template <typename T, typename U>
void Load(U& dst, const T* src, OPSIEVE_AT) {
  sieve::load_register(sieve::held(dst), {}, src, {sieve::Spread::Kind::kPlain, 1, 1, 1},
                       at(__func__));
}

// The model's loads need no first block, so the functions that fetch it do nothing.
#define OPSIEVE_UNALIGNED(LoadName, StoreName)                                                 \
  template <typename T>                                                                        \
  void LoadName##Pre(UnalignReg&, const T*, AddrReg = {}) {}                                   \
  template <typename T, typename U>                                                            \
  void LoadName(U& dst, UnalignReg&, const T* src, AddrReg offset = {}, uint32_t = 0,          \
                OPSIEVE_AT) {                                                                  \
    Load(dst, sieve::past_bytes(src, offset.bytes), at);                                       \
  }                                                                                            \
  template <typename T, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE, typename U>         \
  void LoadName(U& dst, UnalignReg&, T*& src, uint32_t step, OPSIEVE_AT) {                     \
    Load(dst, sieve::step_bytes<kPost>(src, step * sizeof(T)), at);                            \
  }                                                                                            \
  template <typename T, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE, typename U>         \
  void StoreName(T*& dst, const U& src, UnalignReg& rest, uint32_t count, OPSIEVE_AT) {        \
    sieve::store_unaligned(sieve::step_bytes<kPost>(dst, count * sizeof(T)), sieve::held(src), \
                           count * sizeof(T), rest.pending, at(__func__));                     \
  }                                                                                            \
  template <typename T, PostLiteral kPost = PostLiteral::POST_MODE_UPDATE>                     \
  void StoreName##Post(T*& dst, UnalignReg& rest, int32_t step, OPSIEVE_AT) {                  \
    sieve::flush_store(rest.pending, at(__func__));                                            \
    sieve::step_bytes<kPost>(dst, step * sizeof(T));                                           \
  }
OPSIEVE_UNALIGNED(LoadUnAlign, StoreUnAlign)
OPSIEVE_UNALIGNED(DataCopyUnAlign, DataCopyUnAlign)
#undef OPSIEVE_UNALIGNED

template <typename T, typename U>
void Store(T* dst, const U& src, uint32_t count = U::REG_NUM * sieve::kVectorBytes / sizeof(T),
           OPSIEVE_AT) {
  UnalignReg rest;
  StoreUnAlign(dst, src, rest, count, at);
  StoreUnAlignPost(dst, rest, 0, at);
}

#define OPSIEVE_INDEXED(GatherName, ScatterName)                                                \
  template <typename = DefaultType, typename T, typename = DefaultType, typename U, typename V> \
  void GatherName(U& dst, const T* base, const V& indices, const MaskReg& mask, OPSIEVE_AT) {   \
    sieve::move_by_indices(true, sieve::held(dst), base, sizeof(T), sieve::held(indices),       \
                           mask.predicate, at(__func__));                                       \
  }                                                                                             \
  template <typename T, typename = DefaultType, typename U, typename V>                         \
  void ScatterName(T* base, const U& src, const V& indices, const MaskReg& mask, OPSIEVE_AT) {  \
    sieve::move_by_indices(false, sieve::held(src), base, sizeof(T), sieve::held(indices),      \
                           mask.predicate, at(__func__));                                       \
  }
OPSIEVE_INDEXED(Gather, Scatter)
OPSIEVE_INDEXED(DataCopyGather, DataCopyScatter)
#undef OPSIEVE_INDEXED

}  // namespace AscendC::Reg
