#pragma once

#include "adapters/aclnn/abi.h"

using aclnnStatus = opsieve::acl::Status;
using aclDataType = opsieve::acl::Type;

#pragma GCC visibility push(default)
extern "C" {

// y = alpha * (weights[0] * xs[0] + weights[1] * xs[1] + ...). The total has no factors.
aclnnStatus aclnnBlendGetWorkspaceSize(const aclTensorList* xs, const aclIntArray* weights,
                                       const aclScalar* alpha, aclTensor* yOut,
                                       aclTensor* totalOutOptional, uint64_t* workspaceSize,
                                       aclOpExecutor** executor);

/* Takes every other kind of argument. x becomes gain * x + bias. The first of `seen` gets the
   numbers that the call was given, and the second is -1, 0, 1 and so on, in int32. */
aclnnStatus aclnnEchoGetWorkspaceSize(aclTensor* xRef, const aclTensor* biasOptional, float gain,
                                      double shift, int8_t small, int axis, uint64_t count,
                                      bool flag, const char* word, aclDataType dtype, int64_t mode,
                                      const aclScalar* limitOptional, const aclFloatArray* reals,
                                      const aclBoolArray* truths, const aclIntArray* shape,
                                      const aclIntArray* groups, int64_t length, float last,
                                      const aclIntArray* unusedOptional, aclTensorList* seenOut,
                                      uint64_t* workspaceSize, aclOpExecutor** executor);

// More reals and more integers than registers hold. `seen` gets them, then each scalar with its
// type.
aclnnStatus aclnnSpillGetWorkspaceSize(const aclTensor* x, float a, double b, float c, double d,
                                       float e, double f, float g, double h, float i, double j,
                                       uint8_t k, int16_t l, uint16_t m, uint32_t n, int32_t o,
                                       int8_t p, bool q, float r, const aclScalarList* scalars,
                                       const aclScalarList* narrow, aclTensor* seenOut,
                                       uint64_t* workspaceSize, aclOpExecutor** executor);

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma, double epsilon,
                                         const aclTensor* yOut, const aclTensor* rstdOut,
                                         uint64_t* workspaceSize, aclOpExecutor** executor);
}
#pragma GCC visibility pop
