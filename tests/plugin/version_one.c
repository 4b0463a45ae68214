/* A plugin as version 1 laid it out, without the header: a built one must keep working. */

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
  const char* name;
  const char* dtype;
  void* data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  size_t storage_bytes;
} Tensor;

typedef struct {
  const char* name;
  int32_t kind;
  int64_t integer;
  double real;
  const char* text;
} Attribute;

typedef struct {
  const char* op;
  const Tensor** inputs;
  const Attribute** attributes;
  const Tensor** outputs;
  char* message;
  size_t capacity;
} Call;

typedef struct {
  uint32_t version;
  int32_t (*run)(const Call*, void*);
  const char* name;
  const char **where, **skip;
  const char *profile, *target;
  void* state;
  void (*close)(void*);
} Plugin;

static int32_t run(const Call* call, void* state) {
  const Tensor* x = call->inputs[0];
  snprintf(call->message, call->capacity, "%s: %s %s %d axes +%d, %s=%s, %s", (const char*)state,
           call->op, x->dtype, x->ndim, (int)x->byte_offset, call->attributes[0]->name,
           call->attributes[0]->text, call->outputs[0]->name);
  return 2;
}

__attribute__((visibility("default"))) const Plugin* opsieve_plugin(const void* host) {
  static const Plugin plugin = {1, run, "old", NULL, NULL, "eager", "950", "seen", NULL};
  (void)host;
  return &plugin;
}
