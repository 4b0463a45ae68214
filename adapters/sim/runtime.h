#pragma once

#include <functional>
#include <string_view>

#include "adapters/sim/plan.h"

#pragma GCC visibility push(default)
namespace opsieve::sim {

// What an aclScalar, an aclIntArray, an aclFloatArray or an aclBoolArray stands for.
struct HostValues {
  Type type;
  std::vector<double> values;
};

// These throw Misuse unless the descriptor is alive.
const View& view_of(const aclTensor* tensor);
const std::vector<const aclTensor*>& tensors_of(const aclTensorList* list);
const std::vector<const aclScalar*>& scalars_of(const aclScalarList* list);
const HostValues& values_of(const aclScalar* scalar);
const HostValues& values_of(const aclIntArray* array);
const HostValues& values_of(const aclFloatArray* array);
const HostValues& values_of(const aclBoolArray* array);

// An operator's first phase. `build` validates the call and plans its kernels. `second_phase` is
// the one function that may run the executor.
Status first_phase(std::string_view second_phase, uint64_t* workspace_bytes,
                   aclOpExecutor** executor, const std::function<void(Plan&)>& build);
Status second_phase(std::string_view name, void* workspace, uint64_t bytes, aclOpExecutor* handle,
                    void* stream);

}  // namespace opsieve::sim
#pragma GCC visibility pop

// Exports the two phases of an operator. The first phase takes the parameters that come last here,
// and the two that every first phase ends with. It runs the statement `build`, which fills `plan`.
#define OPSIEVE_ACLNN_FUNCTION(name, build, ...)                                                 \
  extern "C" [[gnu::visibility("default")]] Status name##GetWorkspaceSize(                       \
      __VA_ARGS__, uint64_t* workspace_bytes, aclOpExecutor** executor) {                        \
    return first_phase(#name, workspace_bytes, executor, [&](Plan& plan) { (build); });          \
  }                                                                                              \
  extern "C" [[gnu::visibility("default")]] Status name(void* workspace, uint64_t bytes,         \
                                                        aclOpExecutor* executor, void* stream) { \
    return second_phase(#name, workspace, bytes, executor, stream);                              \
  }
