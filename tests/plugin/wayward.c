/* The example's kernels, with whatever its options ask for: a fault, a status or a declaration. */

#include <stdlib.h>

#include "example.h"

typedef struct {
  const OpsievePlugin* example;
  char fault[64];
  char status[64];
  char log[64];
  char where[64];
  char skip[64];
  char profile[64];
  char target[64];
} State;

static void log_tensors(FILE* log, const char* role, const OpsieveTensor* const* list) {
  for (; *list != NULL; ++list) {
    const DLTensor* dl = &(*list)->dl;
    fprintf(log, "%s %s %s %d/%d/%d", role, (*list)->name, (*list)->dtype, dl->dtype.code,
            dl->dtype.bits, dl->dtype.lanes);
    int is_empty = 0;
    for (int axis = 0; axis < dl->ndim; ++axis) {
      is_empty |= dl->shape[axis] == 0;
      fprintf(log, " %ld:%ld", (long)dl->shape[axis], (long)dl->strides[axis]);
    }
    fprintf(log, " +%lu first=%02x\n", (unsigned long)dl->byte_offset,
            is_empty ? 0 : *(unsigned char*)opsieve_data(*list));
  }
}

static void log_call(const char* path, const OpsieveCall* call) {
  FILE* log = fopen(path, "a");
  fprintf(log, "%s\n", call->op);
  log_tensors(log, "input", call->inputs);
  for (const OpsieveAttribute* const* a = call->attributes; *a != NULL; ++a) {
    fprintf(log, "%s %d %ld %g '%s'\n", (*a)->name, (*a)->kind, (long)(*a)->integer, (*a)->real,
            (*a)->text);
  }
  log_tensors(log, "output", call->outputs);
  fclose(log);
}

static size_t dense_bytes(const OpsieveTensor* tensor) {
  size_t bytes = tensor->dl.dtype.bits / 8;
  for (int axis = 0; axis < tensor->dl.ndim; ++axis) bytes *= (size_t)tensor->dl.shape[axis];
  return bytes;
}

/* The faults strike the repeat gradient, once its result is larger than a 32-byte block. */
static OpsieveStatus run(const OpsieveCall* call, void* opaque) {
  const State* state = opaque;
  if (*state->log) log_call(state->log, call);
  if (*state->status) return opsieve_fail(call, atoi(state->status), "as it was told to");

  const size_t bytes = dense_bytes(call->outputs[0]);
  char* result = opsieve_data(call->outputs[0]);
  const char* fault = bytes > 32 ? state->fault : "";
  char tail[4];
  if (*fault) memcpy(tail, result + bytes - sizeof tail, sizeof tail);
  const OpsieveStatus status = state->example->run(call, state->example->state);
  if (status != OPSIEVE_OK) return status;

  if (!strcmp(fault, "value")) memset(result, 0x42, 4);
  if (!strcmp(fault, "unwritten")) memcpy(result + bytes - sizeof tail, tail, sizeof tail);
  if (!strcmp(fault, "overrun")) result[-1] ^= 1;
  if (!strcmp(fault, "input-changed")) {
    *(char*)opsieve_data(opsieve_tensor(call->inputs, "self")) ^= 1;
  }
  if (!strcmp(fault, "reads-past")) *(volatile char*)tail = result[bytes];
  if (!strcmp(fault, "crash")) abort();
  return status;
}

static void close_plugin(void* opaque) {
  const State* state = opaque;
  FILE* log = *state->log ? fopen(state->log, "a") : NULL;
  if (log == NULL) return;
  fputs("closed\n", log);
  fclose(log);
}

/* Null if the option is not given. */
static const char* keep(const OpsieveHost* host, const char* key, char kept[64]) {
  const OpsieveAttribute* option = opsieve_attribute(host->options, key);
  if (option == NULL) return NULL;
  snprintf(kept, 64, "%s", option->text);
  return kept;
}

const OpsievePlugin* opsieve_plugin(const OpsieveHost* host) {
  static State state;
  static OpsievePlugin plugin;
  static const char* where[] = {"dtype!=f16", NULL, NULL};
  static const char* skip[] = {NULL, NULL};
  const OpsieveAttribute* version = opsieve_attribute(host->options, "version");
  if (opsieve_attribute(host->options, "fail") != NULL) {
    opsieve_say(host->message, "no card is plugged in");
    return NULL;
  }
  state.example = open_example(host);
  if (keep(host, "fault", state.fault) == NULL && getenv("FAULT") != NULL)
    snprintf(state.fault, sizeof state.fault, "%s", getenv("FAULT"));
  keep(host, "status", state.status);
  keep(host, "log", state.log);
  where[1] = keep(host, "where", state.where);
  skip[0] = keep(host, "skip", state.skip);
  plugin.version = version != NULL ? (uint32_t)atoi(version->text) : OPSIEVE_PLUGIN_VERSION;
  plugin.run = opsieve_attribute(host->options, "no_run") != NULL ? NULL : run;
  plugin.where = where;
  plugin.skip = skip;
  plugin.profile = keep(host, "profile", state.profile);
  plugin.target = keep(host, "target", state.target);
  plugin.state = &state;
  plugin.close = close_plugin;
  return &plugin;
}
