// Parts of a CANN install. Each passes its calls on to the software NPU, but for what a macro
// changes. One of RUNTIME and OPERATOR is defined.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PASS_ON(name) ((__typeof__(&name))dlsym(dlopen(SIM, RTLD_LAZY), #name))

#ifdef RUNTIME
const char* aclrtGetSocName(void) {
  return getenv("SOC") ? getenv("SOC") : PASS_ON(aclrtGetSocName)();
}

// The card never recovers from its first fault, in any process.
int aclrtSynchronizeStream(void* stream) {
  const int status = PASS_ON(aclrtSynchronizeStream)(stream);
  const char* scar = getenv("SCAR");
  if (scar && status) fclose(fopen(scar, "w"));
  return scar && access(scar, F_OK) == 0 ? 507035 : status;
}

const char* aclGetRecentErrMsg(void) {
  return getenv("MESSAGE") ? getenv("MESSAGE") : PASS_ON(aclGetRecentErrMsg)();
}

int aclDestroyTensor(void* tensor) {
  return getenv("LEAK") ? 0 : PASS_ON(aclDestroyTensor)(tensor);
}
#endif

#ifdef OPERATOR
// Anti-quant alone.
int aclnnAscendAntiQuantGetWorkspaceSize(void* x, void* scale, void* offset, int64_t dtype,
                                         _Bool sqrt_mode, void* y, uint64_t* bytes, void** plan) {
  if (getenv("STATUS")) return atoi(getenv("STATUS"));
  if (getenv("LOG")) {
    FILE* log = fopen(getenv("LOG"), "w");
    fputs(getenv("ASCEND_CUSTOM_OPP_PATH"), log);
    fclose(log);
  }
  const int status = PASS_ON(aclnnAscendAntiQuantGetWorkspaceSize)(x, scale, offset, dtype,
                                                                   sqrt_mode, y, bytes, plan);
  if (getenv("WORKSPACE")) *bytes = atoll(getenv("WORKSPACE"));
  return status;
}

#ifndef FIRST_PHASE_ONLY
int aclnnAscendAntiQuant(void* workspace, uint64_t bytes, void* plan, void* stream) {
  return PASS_ON(aclnnAscendAntiQuant)(workspace, bytes, plan, stream);
}
#endif
#endif
