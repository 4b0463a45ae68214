// How an instruction of the memory interface walks over its tensors: in repeats of 256 bytes.
#pragma once

#include "adapters/ascendc/machine/vector/lanes.h"

namespace opsieve::ascendc {

class Repeats {
 public:
  // Issues the instruction, and uses or sets the core's mask. A repeat has the lanes that
  // 256 bytes of `widest` have.
  Repeats(const Extent& extent, Type widest, const Site& at);
  // For the instructions that work on every lane, whatever the mask.
  void ignore_mask(bool keeps_part);

  int64_t count() const { return count_; }
  int lanes() const { return lanes_; }
  const LaneSet& active(int64_t repeat) const { return repeat + 1 == count_ ? last_ : each_; }

  // Fills the active lanes of `vector`, unless the operand is a scalar.
  Register load(const Operand& operand, int64_t repeat, Vector& vector) const;
  void store(const Operand& target, int64_t repeat, const Vector& vector) const;

 private:
  template <typename Move>
  void for_each_piece(const Operand& operand, int64_t repeat, Move move) const;

  int lanes_;
  int64_t count_ = 0;
  bool is_contiguous_;
  LaneSet each_;
  LaneSet last_;
};

inline Extent first_elements(uint64_t count) { return {Extent::Form::kCount, count}; }

}  // namespace opsieve::ascendc
