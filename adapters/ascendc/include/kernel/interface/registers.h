// The 950's registers and their masks.
#pragma once

#include "operands.h"

template <auto kFunction, typename... Arguments>
void asc_vf_call(Arguments&&... arguments) {
  kFunction(arguments...);
}

namespace AscendC {

using ::asc_vf_call;
template <auto kFunction, typename... Arguments>
void VF_CALL(Arguments&&... arguments) {
  kFunction(arguments...);
}

namespace Reg {

struct DefaultType {};
struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1};
inline constexpr RegTrait RegTraitNumTwo{2};

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart { LOWEST, HIGHEST };
enum class MaskPattern {
  ALL,
  VL1,
  VL2,
  VL3,
  VL4,
  VL8,
  VL16,
  VL32,
  VL64,
  VL128,
  M3,
  M4,
  H,
  Q,
  ALLF = 15
};

// Every RegTensor has the same layout, since kernels cast references between them.
template <typename T, const RegTrait& kTrait = RegTraitNumOne>
struct RegTensor {
  using ActualT = T;
  static constexpr RegTrait trait = kTrait;
  static constexpr int REG_NUM = kTrait.REG_NUM;
  mutable sieve::Vector vector;
};

struct MaskReg {
  sieve::Predicate predicate;
};

template <typename T, MaskPattern kPattern = MaskPattern::ALL,
          const RegTrait& kTrait = RegTraitNumOne>
MaskReg CreateMask() {
  constexpr uint32_t kLanes = kTrait.REG_NUM * sieve::kVectorBytes / sizeof(T);
  constexpr uint32_t kCounts[] = {kLanes, 1,   2,      3,      4,          8,          16, 32,
                                  64,     128, kLanes, kLanes, kLanes / 2, kLanes / 4, 0,  0};
  MaskReg mask;
  sieve::make_predicate(mask.predicate, kLanes, kCounts[static_cast<int>(kPattern)],
                        kPattern == MaskPattern::M3   ? 3
                        : kPattern == MaskPattern::M4 ? 4
                                                      : 1);
  return mask;
}

template <typename T, const RegTrait& kTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& remaining) {
  constexpr uint32_t kLanes = kTrait.REG_NUM * sieve::kVectorBytes / sizeof(T);
  MaskReg mask;
  sieve::make_predicate(mask.predicate, kLanes, remaining);
  remaining = remaining < kLanes ? 0 : remaining - kLanes;
  return mask;
}

#define OPSIEVE_MASK_LOGIC(Name, op)                                                              \
  inline void Name(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask) {       \
    sieve::combine_predicates(sieve::Op::op, dst.predicate, a.predicate, b.predicate,             \
                              mask.predicate);                                                    \
  }                                                                                               \
  inline void Mask##Name(MaskReg& dst, const MaskReg& a, const MaskReg& b, const MaskReg& mask) { \
    Name(dst, a, b, mask);                                                                        \
  }
OPSIEVE_MASK_LOGIC(And, kAnd)
OPSIEVE_MASK_LOGIC(Or, kOr)
OPSIEVE_MASK_LOGIC(Xor, kXor)
#undef OPSIEVE_MASK_LOGIC

inline void Not(MaskReg& dst, const MaskReg& src, const MaskReg& mask) {
  sieve::combine_predicates(sieve::Op::kNot, dst.predicate, src.predicate, src.predicate,
                            mask.predicate);
}
inline void MaskNot(MaskReg& dst, const MaskReg& src, const MaskReg& mask) { Not(dst, src, mask); }
inline void Move(MaskReg& dst, const MaskReg& src) { dst = src; }
inline void Move(MaskReg& dst, const MaskReg& src, const MaskReg& mask) {
  And(dst, src, src, mask);
}

#define OPSIEVE_MASK_RESIZE(Name, packs)                                                         \
  template <HighLowPart kPart = HighLowPart::LOWEST>                                             \
  void Name(MaskReg& dst, const MaskReg& src) {                                                  \
    sieve::resize_predicate(dst.predicate, src.predicate, packs, kPart == HighLowPart::HIGHEST); \
  }
OPSIEVE_MASK_RESIZE(Pack, true)
OPSIEVE_MASK_RESIZE(MaskPack, true)
OPSIEVE_MASK_RESIZE(UnPack, false)
OPSIEVE_MASK_RESIZE(MaskUnPack, false)
#undef OPSIEVE_MASK_RESIZE

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace opsieve::ascendc {

template <typename T, const AscendC::Reg::RegTrait& kTrait>
Register held(const AscendC::Reg::RegTensor<T, kTrait>& tensor) {
  return {kTypeOf<T>, &tensor.vector, kTrait.REG_NUM * kVectorBytes};
}

// A scalar for each lane of a register of this kind.
template <typename Tensor, typename Value>
Register each_lane(const Value& value) {
  using T = typename Tensor::ActualT;
  return {kTypeOf<T>, nullptr, kVectorBytes, to_bits(static_cast<T>(value))};
}

}  // namespace opsieve::ascendc
