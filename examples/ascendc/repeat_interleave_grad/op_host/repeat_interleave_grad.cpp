// The definition and the tiling of the gradient of torch.repeat_interleave.
#include <algorithm>

#include "log/log.h"
#include "register/op_def_registry.h"
#include "repeat_interleave_grad_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
namespace {

constexpr int64_t kTileElements = 8192;
constexpr int64_t kMostTileWidth = 4096;
constexpr int64_t kMostTileRows = 255;  // An instruction's repeats.
constexpr int64_t kLeastCoreElements = 1024;
constexpr int64_t kSlotBytes = 32;

int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

ge::graphStatus refuse([[maybe_unused]] gert::TilingContext* context, const char* reason) {
  OP_LOGE(context, "%s", reason);
  return ge::GRAPH_FAILED;
}

ge::graphStatus tile(gert::TilingContext* context) {
  const gert::Shape& grad = context->GetInputShape(0)->GetStorageShape();
  const gert::Shape& result = context->GetOutputShape(0)->GetStorageShape();
  const int64_t counts = context->GetInputShape(1)->GetStorageShape().GetShapeSize();
  const auto rank = static_cast<int64_t>(grad.GetDimNum());
  int64_t axis = *context->GetAttrs()->GetInt(0);
  if (axis < -rank || axis >= rank) return refuse(context, "axis is not an axis of y_grad");
  if (axis < 0) axis += rank;
  if (result.GetDimNum() != grad.GetDimNum()) return refuse(context, "the ranks differ");

  int64_t batches = 1;
  int64_t width = 1;
  for (int64_t i = 0; i < rank; ++i) {
    if (i != axis && grad[i] != result[i]) return refuse(context, "the shapes differ off the axis");
    if (i < axis) batches *= grad[i];
    if (i > axis) width *= grad[i];
  }
  const int64_t groups = result[axis];
  if (counts != 1 && counts != groups) return refuse(context, "repeats has the wrong length");
  if (result.GetShapeSize() == 0) return refuse(context, "the result is empty");

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const int64_t work = grad.GetShapeSize() + result.GetShapeSize();
  const int64_t cores = std::clamp<int64_t>(work / kLeastCoreElements, 1, platform.GetCoreNumAiv());
  const int64_t core_batches = ceil_div(batches, cores);
  const int64_t batch_shares = ceil_div(batches, core_batches);
  const int64_t core_groups = ceil_div(groups, cores / batch_shares);
  const int64_t group_shares = ceil_div(groups, core_groups);
  // A row of a tile is whole blocks, in 16 bits and in 32.
  const int64_t tile_width = std::min(ceil_div(width, 16) * 16, kMostTileWidth);

  RepeatGradTiling tiling;
  tiling.set_batches(batches);
  tiling.set_rows(grad[axis]);
  tiling.set_groups(groups);
  tiling.set_width(width);
  tiling.set_core_batches(core_batches);
  tiling.set_core_groups(core_groups);
  tiling.set_group_shares(group_shares);
  tiling.set_tile_rows(std::min(kTileElements / tile_width, kMostTileRows));
  tiling.set_tile_width(tile_width);
  const bool is_int64 = context->GetInputDesc(1)->GetDataType() == ge::DT_INT64;
  tiling.set_count_bytes(counts == 1 ? 0 : is_int64 ? 8 : 4);
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
  data->SetDataSize(tiling.GetDataSize());

  const ge::DataType dtype = context->GetInputDesc(0)->GetDataType();
  context->SetTilingKey(dtype == ge::DT_FLOAT ? 0 : dtype == ge::DT_FLOAT16 ? 1 : 2);
  context->SetBlockDim(batch_shares * group_shares);
  const int64_t slots = batch_shares * group_shares;
  context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + slots * kSlotBytes;
  return ge::GRAPH_SUCCESS;
}

}  // namespace
}  // namespace optiling

namespace ops {

class RepeatInterleaveGrad : public OpDef {
 public:
  explicit RepeatInterleaveGrad(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> floats = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16,
                                              ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
    const std::vector<ge::DataType> integers = {ge::DT_INT32, ge::DT_INT32, ge::DT_INT32,
                                                ge::DT_INT64, ge::DT_INT64, ge::DT_INT64};
    const std::vector<ge::Format> formats(floats.size(), ge::FORMAT_ND);
    Input("y_grad").ParamType(REQUIRED).DataType(floats).Format(formats);
    Input("repeats").ParamType(REQUIRED).DataType(integers).Format(formats);
    Output("x_grad").ParamType(REQUIRED).DataType(floats).Format(formats);
    Attr("axis").AttrType(OPTIONAL).Int(-1);
    AICore().SetTiling(optiling::tile);
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend950");
  }
};

OP_ADD(RepeatInterleaveGrad);

}  // namespace ops
