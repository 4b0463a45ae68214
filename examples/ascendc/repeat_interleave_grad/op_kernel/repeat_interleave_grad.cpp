// The gradient of torch.repeat_interleave: each row of the result is the sum of a group of rows.
#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint32_t kChunkCounts = 256;
// Each core has one block of the workspace, for the number of rows in its groups.
constexpr uint32_t kSlotBytes = 32;
constexpr uint32_t kSlotWords = kSlotBytes / sizeof(int64_t);

template <typename T, typename Tiling>
class RepeatGrad {
 public:
  __aicore__ RepeatGrad(GM_ADDR grad, GM_ADDR repeats, GM_ADDR result, GM_ADDR workspace,
                        const Tiling& tiling)
      : tiling_(tiling) {
    grad_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(grad));
    repeats_.SetGlobalBuffer(repeats);
    result_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(result));
    slots_.SetGlobalBuffer(reinterpret_cast<__gm__ int64_t*>(GetUserWorkspace(workspace)));
    const uint32_t tile_elements = tiling.tile_rows * tiling.tile_width;
    pipe_.InitBuffer(rows_in_, 2, tile_elements * sizeof(T));
    pipe_.InitBuffer(sum_out_, 2, tiling.tile_width * sizeof(T));
    pipe_.InitBuffer(wide_rows_, tile_elements * sizeof(float));
    pipe_.InitBuffer(sum_, tiling.tile_width * sizeof(float));
    pipe_.InitBuffer(counts_, kChunkCounts * sizeof(int64_t));
    pipe_.InitBuffer(totals_, tiling.group_shares * kSlotBytes);
    share_ = GetBlockIdx() % tiling.group_shares;
    first_group_ = share_ * tiling.core_groups;
    end_group_ = min(first_group_ + tiling.core_groups, tiling.groups);
  }

  __aicore__ void Process() {
    const int64_t first_row = FirstRow();
    const int64_t first_batch = GetBlockIdx() / tiling_.group_shares * tiling_.core_batches;
    const int64_t end_batch = min(first_batch + tiling_.core_batches, tiling_.batches);
    for (int64_t batch = first_batch; batch < end_batch; ++batch) {
      int64_t row = batch * tiling_.rows + first_row;
      for (int64_t group = first_group_; group < end_group_; ++group) {
        const int64_t count = CountOf(group);
        for (int64_t column = 0; column < tiling_.width; column += tiling_.tile_width) {
          const uint32_t width = min(tiling_.width - column, int64_t{tiling_.tile_width});
          SumGroup(row * tiling_.width + column, count, width);
          CopyOut((batch * tiling_.groups + group) * tiling_.width + column, width);
        }
        row += count;
      }
    }
  }

 private:
  template <HardEvent kEvent>
  __aicore__ void Wait() {
    const TEventID event = pipe_.FetchEventID(kEvent);
    SetFlag<kEvent>(event);
    WaitFlag<kEvent>(event);
  }

  // The groups must be asked for in order, since their counts are loaded in chunks.
  __aicore__ int64_t CountOf(int64_t group) {
    const uint32_t bytes = tiling_.count_bytes;
    if (bytes == 0) return tiling_.rows / tiling_.groups;
    const uint32_t index = (group - first_group_) % kChunkCounts;
    if (index == 0) {
      const uint32_t chunk = min(end_group_ - group, int64_t{kChunkCounts});
      const DataCopyExtParams params(1, chunk * bytes, 0, 0, 0);
      Wait<HardEvent::S_MTE2>();
      DataCopyPad(counts_.Get<uint8_t>(), repeats_[group * bytes], params, {});
      Wait<HardEvent::MTE2_S>();
    }
    if (bytes == sizeof(int32_t)) return counts_.Get<int32_t>().GetValue(index);
    return counts_.Get<int64_t>().GetValue(index);
  }

  // The cores of a batch tell each other how many rows their groups have.
  __aicore__ int64_t FirstRow() {
    if (tiling_.count_bytes == 0) return first_group_ * CountOf(0);
    if (tiling_.group_shares == 1) return 0;
    int64_t own_rows = 0;
    for (int64_t group = first_group_; group < end_group_; ++group) own_rows += CountOf(group);
    const LocalTensor<int64_t> totals = totals_.Get<int64_t>();
    totals.SetValue(0, own_rows);
    Wait<HardEvent::S_MTE3>();
    DataCopy(slots_[GetBlockIdx() * kSlotWords], totals, kSlotWords);
    SyncAll();
    DataCopy(totals, slots_[(GetBlockIdx() - share_) * kSlotWords], share_ * kSlotWords);
    Wait<HardEvent::MTE2_S>();
    int64_t row = 0;
    for (uint32_t other = 0; other < share_; ++other) row += totals.GetValue(other * kSlotWords);
    return row;
  }

  __aicore__ void SumGroup(int64_t offset, int64_t count, uint32_t width) {
    Duplicate(sum_.Get<float>(), 0.0f, width);
    for (int64_t done = 0; done < count; done += tiling_.tile_rows) {
      const uint32_t rows = min(count - done, int64_t{tiling_.tile_rows});
      CopyIn(offset + done * tiling_.width, rows, width);
      AddRows(rows, width);
    }
  }

  __aicore__ void CopyIn(int64_t offset, uint32_t rows, uint32_t width) {
    const LocalTensor<T> tile = rows_in_.AllocTensor<T>();
    const uint32_t source_gap = (tiling_.width - width) * sizeof(T);
    const uint32_t tile_gap = (tiling_.tile_width - width) * sizeof(T) / ONE_BLK_SIZE;
    const DataCopyExtParams params(rows, width * sizeof(T), source_gap, tile_gap, 0);
    DataCopyPad(tile, grad_[offset], params, {});
    rows_in_.EnQue(tile);
  }

  __aicore__ void AddRows(uint32_t rows, uint32_t width) {
    LocalTensor<T> tile = rows_in_.DeQue<T>();
    LocalTensor<float> wide = tile.template ReinterpretCast<float>();
    const LocalTensor<float> sum = sum_.Get<float>();
    const uint32_t pitch = tiling_.tile_width;
    if constexpr (sizeof(T) == 2) {
      wide = wide_rows_.Get<float>();
      Cast(wide, tile, RoundMode::CAST_NONE, (rows - 1) * pitch + width);
    }
    PipeBarrier<PIPE_V>();
    if (pitch <= ONE_REPEAT_BYTE_SIZE / sizeof(float)) {
      // Each repeat adds one row to the same sum.
      const uint8_t stride = pitch * sizeof(float) / ONE_BLK_SIZE;
      Add(sum, wide, sum, width, rows, {1, 1, 1, 0, stride, 0});
    } else {
      for (uint32_t row = 0; row < rows; ++row) {
        Add(sum, wide[row * pitch], sum, width);
        PipeBarrier<PIPE_V>();
      }
    }
    rows_in_.FreeTensor(tile);
  }

  __aicore__ void CopyOut(int64_t offset, uint32_t width) {
    LocalTensor<T> rounded = sum_out_.AllocTensor<T>();
    PipeBarrier<PIPE_V>();
    if constexpr (sizeof(T) == 2) {
      Cast(rounded, sum_.Get<float>(), RoundMode::CAST_RINT, width);
    } else {
      Adds(rounded, sum_.Get<float>(), 0.0f, width);
    }
    sum_out_.EnQue(rounded);
    rounded = sum_out_.DeQue<T>();
    DataCopyPad(result_[offset], rounded, DataCopyExtParams(1, width * sizeof(T), 0, 0, 0));
    sum_out_.FreeTensor(rounded);
  }

  const Tiling& tiling_;
  GlobalTensor<T> grad_;
  GlobalTensor<uint8_t> repeats_;
  GlobalTensor<T> result_;
  GlobalTensor<int64_t> slots_;
  TPipe pipe_;
  TQue<TPosition::VECIN, 1> rows_in_;
  TQue<TPosition::VECOUT, 1> sum_out_;
  TBuf<TPosition::VECCALC> wide_rows_;
  TBuf<TPosition::VECCALC> sum_;
  TBuf<TPosition::VECCALC> counts_;
  TBuf<TPosition::VECCALC> totals_;
  int64_t share_;
  int64_t first_group_;
  int64_t end_group_;
};

}  // namespace

extern "C" __global__ __aicore__ void repeat_interleave_grad(GM_ADDR y_grad, GM_ADDR repeats,
                                                             GM_ADDR x_grad, GM_ADDR workspace,
                                                             GM_ADDR tiling_data) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  GET_TILING_DATA(tiling, tiling_data);
  using Tiling = decltype(tiling);
  if (TILING_KEY_IS(0)) {
    RepeatGrad<float, Tiling>(y_grad, repeats, x_grad, workspace, tiling).Process();
  } else if (TILING_KEY_IS(1)) {
    RepeatGrad<half, Tiling>(y_grad, repeats, x_grad, workspace, tiling).Process();
  } else if (TILING_KEY_IS(2)) {
    RepeatGrad<bfloat16_t, Tiling>(y_grad, repeats, x_grad, workspace, tiling).Process();
  }
}
