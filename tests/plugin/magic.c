/* The example's kernels, with a tiling that goes wrong at one pair of sizes that nothing hints at.
 */

#include "example.h"

static const OpsievePlugin* example;

static OpsieveStatus run(const OpsieveCall* call, void* state) {
  const OpsieveStatus status = example->run(call, state);
  const DLTensor* result = &call->outputs[0]->dl;
  if (status != OPSIEVE_OK || result->ndim != 2) return status;
  const int64_t row_bytes = result->shape[1] * (result->dtype.bits / 8);
  if (row_bytes == 5556 && result->shape[0] == 23) memset(opsieve_data(call->outputs[0]), 0x55, 4);
  return status;
}

const OpsievePlugin* opsieve_plugin(const OpsieveHost* host) {
  static OpsievePlugin plugin;
  example = open_example(host);
  plugin = *example;
  plugin.run = run;
  return &plugin;
}
