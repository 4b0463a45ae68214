#pragma once

#include "tests/aclnn/package/aclnn_tests.h"

#pragma GCC visibility push(default)
extern "C" {

// ys[i] = factors[0] * xs[i] @ weights[i] + factors[1], with NZ weights. `last` is a copy of the
// last weight, in NZ too. `codes` is copied, and `scales` is doubled.
aclnnStatus aclnnExpertsGetWorkspaceSize(const aclTensorList* xs, const aclTensorList* weights,
                                         const aclIntArray* factors, const aclTensor* codes,
                                         const aclTensor* scales, aclTensorList* ysOut,
                                         aclTensor* lastOut, aclTensor* copyOut,
                                         aclTensor* twiceOut, uint64_t* workspaceSize,
                                         aclOpExecutor** executor);
}
#pragma GCC visibility pop
