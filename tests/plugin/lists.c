/* y = factors[0] * x[i] + factors[1], for int4 pairs x. FAULT leaves out the sign of an int4. */

#include <opsieve/plugin.h>
#include <stdlib.h>

static OpsieveStatus run(const OpsieveCall* call, void* state) {
  const OpsieveTensor* x = opsieve_tensor(call->inputs, "x");
  const OpsieveAttribute* factors = opsieve_attribute(call->attributes, "factors");
  const unsigned char* pairs = opsieve_data(x);
  float* y = opsieve_data(call->outputs[0]);
  (void)state;
  if (factors->kind != OPSIEVE_INT_LIST || factors->list_length != 2 || x->dl.ndim != 2 ||
      strcmp(x->dtype, "int4x2") != 0 || x->dl.dtype.bits != 4 || x->dl.dtype.lanes != 2) {
    return opsieve_fail(call, OPSIEVE_REFUSED, "the call is not as declared");
  }
  for (int64_t i = 0; i < 2 * x->dl.shape[0] * x->dl.shape[1]; ++i) {
    const int code = pairs[i / 2] >> 4 * (i % 2) & 15;
    const int64_t value = code < 8 || getenv("FAULT") != NULL ? code : code - 16;
    y[i] = (float)(factors->list[0] * value + factors->list[1]);
  }
  return OPSIEVE_OK;
}

const OpsievePlugin* opsieve_plugin(const OpsieveHost* host) {
  static const OpsievePlugin plugin = {.version = OPSIEVE_PLUGIN_VERSION, .run = run};
  (void)host;
  return &plugin;
}
