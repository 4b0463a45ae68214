"""A small project with what the examples lack: template tiling keys, DTYPE macros, an optional
input, attributes, and names that differ from those of its operator file."""

OPERATOR = """
import opsieve

op = opsieve.Operator("scale")
op.input("x", "[N]", ("f32", "f16"), values=(-8, 8))
op.input("bias", like="x", optional=True, values=(-8, 8))
op.attribute("factor", 2.0, -0.5)
op.output("y", like="x")
op.require("N <= 2000", "x.dtype == 'f32' or not bias")


@op.golden
def golden(x, bias, factor):
    return x * factor if bias is None else x * factor + bias
"""

KEY = """
#include "ascendc/host_api/tiling/template_argument.h"
struct ScaleTiling { uint32_t count; float factor; };
ASCENDC_TPL_ARGS_DECL(ScaleCustom,
    ASCENDC_TPL_UINT_DECL(kTerms, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 10, 20, 30));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(kTerms, ASCENDC_TPL_UI_LIST, 10, 20, 30)));
"""

HOST = """
#include "../op_kernel/key.h"
#include "register/op_def_registry.h"

// It lies in a file of another chip, which is not compiled.
ge::graphStatus tile_for_950(gert::TilingContext* context);

static ge::graphStatus tile(gert::TilingContext* context) {
  if (platform_ascendc::PlatformAscendC(context->GetPlatformInfo()).GetCoreNumAiv() == 64)
    return tile_for_950(context);
  *context->GetTilingData<ScaleTiling>() = {
      static_cast<uint32_t>(context->GetInputShape(0)->GetStorageShape().GetShapeSize()),
      *context->GetAttrs()->GetFloat(0)};
  ASCENDC_TPL_SEL_PARAM(context, context->GetOptionalInputShape(1) != nullptr ? 20 : 10);
  return context->SetBlockDim(1);
}

namespace ops {
struct ScaleCustom : OpDef {
  explicit ScaleCustom(const char* name) : OpDef(name) {
    Input("input").DataTypeList({ge::DT_FLOAT, ge::DT_FLOAT16});
    Input("bias").ParamType(OPTIONAL).Follow("input");
    Output("out").Follow("input");
    Attr("alpha").AttrType(REQUIRED).Float();
    Attr("unused").AttrType(OPTIONAL).Int(3);
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(ScaleCustom);
}
IMPL_OP_OPTILING(ScaleCustom).Tiling(tile);
"""

# As the vendor's build would find it.
HELPER = """
template <class T>
__aicore__ void load(const AscendC::LocalTensor<T>& to, GM_ADDR from, uint32_t count) {
  AscendC::GlobalTensor<T> global;
  global.SetGlobalBuffer((__gm__ T*)from);
  AscendC::DataCopyPad(to, global, AscendC::DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), {});
}
"""

KERNEL = """
#include "../helpers/load.h"
#include "kernel_operator.h"
#include "key.h"
using namespace AscendC;

template <int kTerms>
__global__ __aicore__ void scale_custom(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR, GM_ADDR data) {
  REGISTER_TILING_DEFAULT(ScaleTiling);
  GET_TILING_DATA(tiling, data);
  using T = DTYPE_INPUT;
  TPipe pipe;
  TBuf<> first, second;
  pipe.InitBuffer(first, 8192);
  pipe.InitBuffer(second, 8192);
  load(first.Get<T>(), x, tiling.count);
  if (kTerms == 20) load(second.Get<T>(), bias, tiling.count);
  PipeBarrier<PIPE_ALL>();
  Muls(first.Get<T>(), first.Get<T>(), T(tiling.factor), tiling.count);
  if (kTerms == 20) Add(first.Get<T>(), first.Get<T>(), second.Get<T>(), tiling.count);
  if (tiling.count > 2000) {
    Trap();
  }
  PipeBarrier<PIPE_ALL>();
  GlobalTensor<T> out;
  out.SetGlobalBuffer((__gm__ T*)y);
  DataCopyPad(out, first.Get<T>(), DataCopyExtParams(1, tiling.count * sizeof(T), 0, 0, 0));
}
"""

FILES = {
    "scale.py": OPERATOR,
    "scale/op_host/scale.cpp": HOST,
    "scale/op_host/arch35/tiling.cpp": "#error this is not for the A2\n",
    "scale/op_kernel/key.h": KEY,
    "scale/op_kernel/scale_custom.cpp": KERNEL,
    "helpers/op_kernel/load.h": HELPER,
}
