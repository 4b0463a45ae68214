// The parts of Ascend C that the model leaves out. A kernel that uses one fails to compile, with a
// message that says why.
#pragma once

#include "language.h"

#define OPSIEVE_NO_CUBE __attribute__((unavailable("opsieve does not model the cube core")))
#define OPSIEVE_NO_SIMT __attribute__((unavailable("opsieve does not model SIMT")))
#define OPSIEVE_REFUSE(Name, reason)              \
  template <typename... Arguments>                \
  reason int Name(const Arguments&...);           \
  template <auto, auto..., typename... Arguments> \
  reason int Name(const Arguments&...);

#define __cube__ OPSIEVE_NO_CUBE
#define __simt_vf__ OPSIEVE_NO_SIMT
#define __simt_callee__ OPSIEVE_NO_SIMT
#define LAUNCH_BOUND(threads)
#define __launch_bounds__(threads)
#define REGIST_MATMUL_OBJ(...) static_assert(false, "opsieve does not model the cube core")

namespace AscendC {

OPSIEVE_REFUSE(Mmad, OPSIEVE_NO_CUBE)
OPSIEVE_REFUSE(LoadData, OPSIEVE_NO_CUBE)
OPSIEVE_REFUSE(Fixpipe, OPSIEVE_NO_CUBE)
OPSIEVE_REFUSE(GetHcclContext, __attribute__((unavailable("opsieve does not model HCCL"))))
OPSIEVE_REFUSE(GetUintDivMagicAndShift, OPSIEVE_NO_SIMT)
struct OPSIEVE_NO_CUBE MmadParams;
struct OPSIEVE_NO_CUBE LoadData2DParams;
struct OPSIEVE_NO_CUBE Nd2NzParams;
template <auto, auto, typename, auto...>
struct OPSIEVE_NO_CUBE MatmulType;
template <typename...>
struct OPSIEVE_NO_CUBE Matmul;
template <typename...>
struct OPSIEVE_NO_CUBE MatmulImpl;

namespace Simt {
OPSIEVE_REFUSE(VF_CALL, OPSIEVE_NO_SIMT)
OPSIEVE_REFUSE(UintDiv, OPSIEVE_NO_SIMT)
OPSIEVE_REFUSE(Dim3, OPSIEVE_NO_SIMT)
OPSIEVE_REFUSE(GetThreadIdx, OPSIEVE_NO_SIMT)
OPSIEVE_REFUSE(GetThreadNum, OPSIEVE_NO_SIMT)
OPSIEVE_REFUSE(GetBlockIdx, OPSIEVE_NO_SIMT)
OPSIEVE_REFUSE(GetBlockNum, OPSIEVE_NO_SIMT)
}  // namespace Simt

}  // namespace AscendC

namespace matmul = AscendC;

#undef OPSIEVE_REFUSE
