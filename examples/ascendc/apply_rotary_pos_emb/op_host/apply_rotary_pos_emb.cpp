// The definition and the tiling of the rotary position embedding.
#include <algorithm>
#include <string>

#include "../op_kernel/apply_rotary_pos_emb_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
namespace {

constexpr int64_t kLayoutTnd = 4;
constexpr int64_t kMostWidth = 1024;
constexpr int64_t kTileElements = 4096;
constexpr int64_t kLeastCoreElements = 1024;

ge::graphStatus refuse([[maybe_unused]] gert::TilingContext* context, const char* reason) {
  OP_LOGE(context, "%s", reason);
  return ge::GRAPH_FAILED;
}

RopeTensor axes_of(const gert::Shape& shape) {
  const size_t rank = shape.GetDimNum();
  return {rank == 4 ? shape[0] : 1, shape[rank - 3], shape[rank - 2], shape[rank - 1]};
}

bool fits(const RopeTensor& cos, const RopeTensor& heads) {
  const auto broadcasts = [](int64_t from, int64_t to) { return from == 1 || from == to; };
  return broadcasts(cos.outer, heads.outer) && broadcasts(cos.middle, heads.middle) &&
         broadcasts(cos.inner, heads.inner) && cos.head_size <= heads.head_size;
}

ge::graphStatus tile(gert::TilingContext* context) {
  const int64_t layout = *context->GetAttrs()->GetInt(0);
  const std::string mode = context->GetAttrs()->GetStr(1);
  if (layout < 1 || layout > kLayoutTnd) return refuse(context, "the layout is unknown");
  const bool is_known = mode == "half" || mode == "quarter" || mode == "interleave";
  if (!is_known) return refuse(context, "the mode is unknown");
  const auto shape = [&](size_t input) { return context->GetInputShape(input)->GetStorageShape(); };
  const size_t rank = layout == kLayoutTnd ? 3 : 4;
  for (size_t input = 0; input < 4; ++input) {
    if (shape(input).GetDimNum() != rank) return refuse(context, "a rank is unlike the layout's");
    if (shape(input).GetShapeSize() == 0) return refuse(context, "an input is empty");
  }
  if (shape(2) != shape(3)) return refuse(context, "cos is shaped unlike sin");
  const RopeTensor query = axes_of(shape(0));
  const RopeTensor key = axes_of(shape(1));
  const RopeTensor cos = axes_of(shape(2));
  if (!fits(cos, query) || !fits(cos, key)) return refuse(context, "cos does not fit the heads");
  const int64_t width = cos.head_size;
  const int64_t parts = mode == "quarter" ? 4 : 2;
  if (width % parts != 0) return refuse(context, "cos does not divide into the mode's parts");
  if (width > kMostWidth) return refuse(context, "cos is wider than 1024");

  RopeTiling& tiling = *context->GetTilingData<RopeTiling>();
  tiling.query = query;
  tiling.key = key;
  tiling.outer_step = cos.outer == 1 ? 0 : cos.middle * cos.inner;
  tiling.middle_step = cos.middle == 1 ? 0 : cos.inner;
  tiling.inner_step = cos.inner == 1 ? 0 : 1;
  tiling.width = width;
  // Whole blocks, in 16 bits and in 32.
  tiling.pitch = (width + 15) / 16 * 16;
  tiling.part = mode == "interleave" ? 1 : width / parts;
  tiling.tile_rows = kTileElements / tiling.pitch;

  const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
  const int64_t work = shape(0).GetShapeSize() + shape(1).GetShapeSize();
  const ge::DataType dtype = context->GetInputDesc(0)->GetDataType();
  context->SetTilingKey(dtype == ge::DT_FLOAT ? 0 : dtype == ge::DT_FLOAT16 ? 1 : 2);
  context->SetBlockDim(std::clamp<int64_t>(work / kLeastCoreElements, 1, platform.GetCoreNumAiv()));
  context->GetWorkspaceSizes(1)[0] = 0;
  return ge::GRAPH_SUCCESS;
}

}  // namespace
}  // namespace optiling

namespace ops {

class ApplyRotaryPosEmb : public OpDef {
 public:
  explicit ApplyRotaryPosEmb(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> floats = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
    const std::vector<ge::Format> formats(floats.size(), ge::FORMAT_ND);
    for (const char* input : {"query", "key", "cos", "sin"}) {
      Input(input).ParamType(REQUIRED).DataType(floats).Format(formats);
    }
    // An output with an input's name is that input, written in place.
    for (const char* output : {"query", "key"}) {
      Output(output).ParamType(REQUIRED).DataType(floats).Format(formats);
    }
    Attr("layout").AttrType(OPTIONAL).Int(1);
    Attr("rotary_mode").AttrType(OPTIONAL).String("half");
    AICore().SetTiling(optiling::tile);
    AICore().AddConfig("ascend950");
  }
};

OP_ADD(ApplyRotaryPosEmb);

}  // namespace ops
