#pragma once

#include <cstddef>
#include <cstdint>

#include "operators/acl_types.h"

// The part of CANN's C interface that opsieve uses. The adapter takes the types of these functions
// and finds them at run time; the software NPU defines them. The operators' own functions are not
// here: their bindings list their parameters.

struct aclTensor;
struct aclTensorList;
struct aclScalar;
struct aclScalarList;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclOpExecutor;

namespace opsieve::acl {

// aclError and aclnnStatus.
using Status = int32_t;

inline constexpr Status kSuccess = 0;
inline constexpr Status kInvalidParameter = 100000;
inline constexpr Status kNotInitialised = 100001;
inline constexpr Status kAlreadyInitialised = 100002;
inline constexpr Status kAlreadyFinalised = 100037;
inline constexpr Status kInvalidRuntimeParameter = 107000;
inline constexpr Status kInvalidDevice = 107001;
inline constexpr Status kNoContext = 107002;
inline constexpr Status kNullArgument = 161001;
inline constexpr Status kInvalidArgument = 161002;
inline constexpr Status kOutOfDeviceMemory = 207001;
inline constexpr Status kNoDevice = 207004;
inline constexpr Status kVectorCoreTimeout = 507034;
inline constexpr Status kVectorCoreException = 507035;
inline constexpr Status kTilingRefused = 561002;
inline constexpr Status kNoKernel = 561003;

enum class Copy : int32_t { host_to_device = 1, device_to_host = 2 };

inline constexpr int32_t kHugePagesFirst = 0;
inline constexpr int32_t kDeterministicOption = 0;
inline constexpr int32_t kOverflowToInfinity = 1;
inline constexpr size_t kVersionBytes = 128;

// Every operator's second phase.
using Enqueue = Status(void* workspace, uint64_t workspace_bytes, aclOpExecutor* executor,
                       void* stream);

#pragma GCC visibility push(default)
extern "C" {

Status aclInit(const char* config_path);
Status aclFinalize();
const char* aclGetRecentErrMsg();
Status aclsysGetVersionStr(char* package, char* version);

Status aclrtGetDeviceCount(uint32_t* count);
Status aclrtSetDevice(int32_t device);
Status aclrtResetDevice(int32_t device);
Status aclrtResetDeviceForce(int32_t device);
const char* aclrtGetSocName();
Status aclrtSetSysParamOpt(int32_t option, int64_t value);
Status aclrtCtxSetSysParamOpt(int32_t option, int64_t value);
Status aclrtSetDeviceSatMode(int32_t mode);
Status aclrtSetOpExecuteTimeOut(uint32_t seconds);

Status aclrtCreateStream(void** stream);
Status aclrtDestroyStream(void* stream);
Status aclrtDestroyStreamForce(void* stream);
Status aclrtSynchronizeStream(void* stream);

Status aclrtMalloc(void** address, size_t bytes, int32_t policy);
Status aclrtFree(void* address);
Status aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, Copy kind);
Status aclrtMemset(void* address, size_t room, int32_t value, size_t bytes);

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, Type type, const int64_t* strides,
                           int64_t offset, Format format, const int64_t* storage_shape,
                           uint64_t storage_rank, void* storage);
Status aclDestroyTensor(const aclTensor* tensor);
// Destroying a list destroys its members.
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count);
Status aclDestroyTensorList(const aclTensorList* list);
aclScalar* aclCreateScalar(void* value, Type type);
Status aclDestroyScalar(const aclScalar* scalar);
aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count);
Status aclDestroyScalarList(const aclScalarList* list);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count);
Status aclDestroyIntArray(const aclIntArray* array);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count);
Status aclDestroyFloatArray(const aclFloatArray* array);
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count);
Status aclDestroyBoolArray(const aclBoolArray* array);
Status aclDestroyAclOpExecutor(aclOpExecutor* executor);
}
#pragma GCC visibility pop

}  // namespace opsieve::acl
