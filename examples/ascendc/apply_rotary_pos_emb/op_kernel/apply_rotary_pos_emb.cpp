// The rotary position embedding, in place, with the 950's registers:
// v = v * cos + rot(v) * sin, where rot swaps the two parts of a pair and negates the new first.
#include "apply_rotary_pos_emb_tiling.h"
#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint32_t kLanes = GetVecLen() / sizeof(float);

struct Tile {
  __ubuf__ float* result;
  __ubuf__ float* heads;
  __ubuf__ float* cos;
  __ubuf__ float* sin;
  uint16_t rows;
  uint32_t width;
  uint32_t pitch;
  uint32_t table_pitch;  // 0 if one row of cos and sin serves every head.
  int32_t part;
};

__aicore__ inline __ubuf__ float* AddressOf(const LocalTensor<float>& tensor) {
  return (__ubuf__ float*)tensor.GetPhyAddr();  // NOLINT(performance-no-int-to-ptr)
}

__simd_vf__ inline void Rotate(Tile tile) {
  Reg::RegTensor<int32_t> column, part, one, parity, behind, ahead, partner;
  Reg::RegTensor<float> own, other, negated, cos, sin;
  Reg::MaskReg is_second;
  Reg::Duplicate(part, tile.part);
  Reg::Duplicate(one, 1);
  uint32_t remaining = tile.width;
  const uint16_t vectors = CeilDivision(tile.width, kLanes);
  for (uint16_t vector = 0; vector < vectors; ++vector) {
    Reg::MaskReg mask = Reg::UpdateMask<float>(remaining);
    const uint32_t first = vector * kLanes;
    Reg::Arange(column, first);
    Reg::Div(parity, column, part, mask);
    Reg::And(parity, parity, one, mask);
    Reg::Compares<int32_t, CMPMODE::EQ>(is_second, parity, 1, mask);
    Reg::Sub(behind, column, part, mask);
    Reg::Add(ahead, column, part, mask);
    Reg::Select(partner, behind, ahead, is_second);
    auto& indices = reinterpret_cast<Reg::RegTensor<uint32_t>&>(partner);
    for (uint16_t row = 0; row < tile.rows; ++row) {
      Reg::LoadAlign(own, tile.heads + row * tile.pitch + first);
      Reg::LoadAlign(cos, tile.cos + row * tile.table_pitch + first);
      Reg::LoadAlign(sin, tile.sin + row * tile.table_pitch + first);
      Reg::Gather(other, tile.heads + row * tile.pitch, indices, mask);
      Reg::Neg(negated, other, mask);
      Reg::Select(other, other, negated, is_second);
      Reg::Mul(own, own, cos, mask);
      Reg::Mul(other, other, sin, mask);
      Reg::Add(own, own, other, mask);
      Reg::StoreAlign(tile.result + row * tile.pitch + first, own, mask);
    }
  }
}

template <typename T>
class Rope {
 public:
  __aicore__ Rope(GM_ADDR cos, GM_ADDR sin, const RopeTiling& tiling)
      : tiling_(tiling), tile_elements_(tiling.tile_rows * tiling.pitch) {
    cos_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(cos));
    sin_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(sin));
    // An input buffer has a tile each of the heads, cos and sin.
    pipe_.InitBuffer(inputs_, 2, 3 * tile_elements_ * sizeof(T));
    pipe_.InitBuffer(results_, 2, tile_elements_ * sizeof(T));
    pipe_.InitBuffer(floats_, 4 * tile_elements_ * sizeof(float));
  }

  // The cores take the tiles in turn.
  __aicore__ void Process(GM_ADDR address, const RopeTensor& shape) {
    GlobalTensor<T> heads;
    heads.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    const int64_t line_tiles = (shape.inner + tiling_.tile_rows - 1) / tiling_.tile_rows;
    const int64_t tiles = shape.outer * shape.middle * line_tiles;
    for (int64_t tile = GetBlockIdx(); tile < tiles; tile += GetBlockNum()) {
      const int64_t line = tile / line_tiles;
      const int64_t inner = tile % line_tiles * tiling_.tile_rows;
      const uint32_t rows = min(shape.inner - inner, int64_t{tiling_.tile_rows});
      const int64_t table_row = line / shape.middle * tiling_.outer_step +
                                line % shape.middle * tiling_.middle_step +
                                inner * tiling_.inner_step;
      const GlobalTensor<T> first = heads[(line * shape.inner + inner) * shape.head_size];
      const uint32_t head_gap = (shape.head_size - tiling_.width) * sizeof(T);
      CopyIn(first, head_gap, table_row * tiling_.width, rows);
      Compute(rows);
      CopyOut(first, head_gap, rows);
    }
  }

 private:
  __aicore__ uint32_t TableRows(uint32_t rows) const { return tiling_.inner_step == 0 ? 1 : rows; }
  __aicore__ uint32_t RowBytes() const { return tiling_.width * sizeof(T); }
  __aicore__ uint32_t RowGap() const {
    return (tiling_.pitch - tiling_.width) * sizeof(T) / ONE_BLK_SIZE;
  }

  __aicore__ void CopyIn(const GlobalTensor<T>& heads, uint32_t head_gap, int64_t table_offset,
                         uint32_t rows) {
    const LocalTensor<T> inputs = inputs_.AllocTensor<T>();
    const DataCopyExtParams head_rows(rows, RowBytes(), head_gap, RowGap(), 0);
    const DataCopyExtParams table_rows(TableRows(rows), RowBytes(), 0, RowGap(), 0);
    DataCopyPad(inputs, heads, head_rows, {});
    DataCopyPad(inputs[tile_elements_], cos_[table_offset], table_rows, {});
    DataCopyPad(inputs[2 * tile_elements_], sin_[table_offset], table_rows, {});
    inputs_.EnQue(inputs);
  }

  // One of the three tiles of an input buffer, in f32.
  __aicore__ __ubuf__ float* Widen(const LocalTensor<T>& inputs, uint32_t index, uint32_t rows) {
    const uint32_t offset = index * tile_elements_;
    LocalTensor<float> wide = inputs[offset].template ReinterpretCast<float>();
    if constexpr (sizeof(T) == 2) {
      wide = floats_.Get<float>()[offset];
      Cast(wide, inputs[offset], RoundMode::CAST_NONE, rows * tiling_.pitch);
    }
    return AddressOf(wide);
  }

  __aicore__ void Compute(uint32_t rows) {
    LocalTensor<T> inputs = inputs_.DeQue<T>();
    const LocalTensor<T> results = results_.AllocTensor<T>();
    const LocalTensor<float> wide = sizeof(T) == 2 ? floats_.Get<float>()[3 * tile_elements_]
                                                   : results.template ReinterpretCast<float>();
    Tile tile;
    tile.result = AddressOf(wide);
    tile.heads = Widen(inputs, 0, rows);
    tile.cos = Widen(inputs, 1, TableRows(rows));
    tile.sin = Widen(inputs, 2, TableRows(rows));
    tile.rows = rows;
    tile.width = tiling_.width;
    tile.pitch = tiling_.pitch;
    tile.table_pitch = tiling_.inner_step * tiling_.pitch;
    tile.part = tiling_.part;
    asc_vf_call<Rotate>(tile);
    if constexpr (sizeof(T) == 2) Cast(results, wide, RoundMode::CAST_RINT, rows * tiling_.pitch);
    results_.EnQue(results);
    inputs_.FreeTensor(inputs);
  }

  __aicore__ void CopyOut(const GlobalTensor<T>& heads, uint32_t head_gap, uint32_t rows) {
    LocalTensor<T> results = results_.DeQue<T>();
    DataCopyPad(heads, results, DataCopyExtParams(rows, RowBytes(), RowGap(), head_gap, 0));
    results_.FreeTensor(results);
  }

  const RopeTiling& tiling_;
  const uint32_t tile_elements_;
  GlobalTensor<T> cos_;
  GlobalTensor<T> sin_;
  TPipe pipe_;
  TQue<TPosition::VECIN, 1> inputs_;
  TQue<TPosition::VECOUT, 1> results_;
  TBuf<TPosition::VECCALC> floats_;
};

template <typename T>
__aicore__ void Run(GM_ADDR query, GM_ADDR key, GM_ADDR cos, GM_ADDR sin,
                    const RopeTiling& tiling) {
  Rope<T> rope(cos, sin, tiling);
  rope.Process(query, tiling.query);
  rope.Process(key, tiling.key);
}

}  // namespace

extern "C" __global__ __aicore__ void apply_rotary_pos_emb(GM_ADDR query, GM_ADDR key, GM_ADDR cos,
                                                           GM_ADDR sin, GM_ADDR /*query_out*/,
                                                           GM_ADDR /*key_out*/,
                                                           GM_ADDR /*workspace*/,
                                                           GM_ADDR tiling_data) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  REGISTER_TILING_DEFAULT(RopeTiling);
  GET_TILING_DATA(tiling, tiling_data);
  if (TILING_KEY_IS(0)) {
    Run<float>(query, key, cos, sin, tiling);
  } else if (TILING_KEY_IS(1)) {
    Run<half>(query, key, cos, sin, tiling);
  } else if (TILING_KEY_IS(2)) {
    Run<bfloat16_t>(query, key, cos, sin, tiling);
  }
}
