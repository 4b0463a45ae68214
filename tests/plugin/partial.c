/* The example's kernels, less the part that the options take away:
 *
 *   lacks=DTYPE        is unsupported
 *   lacks=views        a first input that has gaps is unsupported
 *   lacks=all          every call is unsupported
 *   memory=N           a first input of more than N elements runs it out of memory
 *   zeros=N            a first input of more than N elements gives zeros
 *   milliseconds=N     each call takes that long
 *   where=CONDITION    is declared
 */

#define _POSIX_C_SOURCE 200809L

#include <stdlib.h>
#include <time.h>

#include "example.h"

static const OpsievePlugin* example;
static char lacks[32];
static char where[64];
static int64_t memory;
static int64_t zeros;
static int64_t milliseconds;

static int64_t elements_of(const DLTensor* tensor) {
  int64_t count = 1;
  for (int axis = 0; axis < tensor->ndim; ++axis) count *= tensor->shape[axis];
  return count;
}

static OpsieveStatus run(const OpsieveCall* call, void* state) {
  const struct timespec pause = {0, (long)milliseconds * 1000000};
  const OpsieveTensor* first = call->inputs[0];
  const int64_t elements = elements_of(&first->dl);
  const int has_gaps = first->storage_bytes > (size_t)(elements * first->dl.dtype.bits / 8);
  if (strcmp(lacks, "all") == 0 || strcmp(lacks, first->dtype) == 0 ||
      (strcmp(lacks, "views") == 0 && has_gaps && first->dl.byte_offset > 0))
    return opsieve_fail(call, OPSIEVE_UNSUPPORTED, "not written yet");
  if (elements > memory) return opsieve_fail(call, OPSIEVE_EXHAUSTED, "the card is full");
  if (milliseconds > 0) nanosleep(&pause, NULL);
  const OpsieveStatus status = example->run(call, state);
  if (status == OPSIEVE_OK && elements > zeros)
    memset(opsieve_data(call->outputs[0]), 0, call->outputs[0]->storage_bytes);
  return status;
}

static const char* option(const OpsieveHost* host, const char* name, const char* otherwise) {
  const OpsieveAttribute* given = opsieve_attribute(host->options, name);
  return given != NULL ? given->text : otherwise;
}

const OpsievePlugin* opsieve_plugin(const OpsieveHost* host) {
  static OpsievePlugin plugin;
  static const char* conditions[3];
  snprintf(lacks, sizeof lacks, "%s", option(host, "lacks", ""));
  snprintf(where, sizeof where, "%s", option(host, "where", ""));
  memory = atoll(option(host, "memory", "1000000000"));
  zeros = atoll(option(host, "zeros", "1000000000"));
  milliseconds = atoll(option(host, "milliseconds", "0"));
  example = open_example(host);
  plugin = *example;
  plugin.run = run;
  conditions[0] = example->where[0];
  conditions[1] = where[0] != 0 ? where : NULL;
  plugin.where = conditions;
  return &plugin;
}
