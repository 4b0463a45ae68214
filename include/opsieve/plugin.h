/* The interface of `opsieve check --device plugin:LIB.so`, for C99 and C++.
 *
 * A plugin is a shared library that defines opsieve_plugin(). It links nothing of opsieve's.
 * A built plugin works with every later release: structs only grow at their end, arrays hold
 * pointers to them, and opsieve uses no field that the plugin's version lacks.
 */
#ifndef OPSIEVE_PLUGIN_H
#define OPSIEVE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* In quotes, to find the copy that is installed beside this file. */
#include "dlpack/dlpack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*): this is C. */

#define OPSIEVE_PLUGIN_VERSION 1

typedef int32_t OpsieveStatus;
enum {
  OPSIEVE_OK = 0,          /* the outputs are written */
  OPSIEVE_REFUSED = 1,     /* the call is invalid */
  OPSIEVE_UNSUPPORTED = 2, /* the plugin lacks this operator or this kind of case: no finding */
  OPSIEVE_EXHAUSTED = 3,   /* it ran out of memory: no finding */
  OPSIEVE_FAULTED = 4      /* its device failed: a crash, and the process is replaced */
};

/* Room for the reason of a failure, as text that ends in a NUL. */
typedef struct OpsieveMessage {
  char* text;
  size_t capacity;
} OpsieveMessage;

typedef struct OpsieveTensor {
  const char* name;
  /* As in a case file: "f32", "bf16", "int8", "hifloat8"... It says the same as dl.dtype. */
  const char* dtype;
  /* In host memory. `data` is the start of the storage, and the first element lies `byte_offset`
   * after it. `strides` count elements, and are given for dense tensors too. */
  DLTensor dl;
  /* From dl.data. Copy this much to another device, and the same view works there. */
  size_t storage_bytes;
} OpsieveTensor;

enum {
  OPSIEVE_NONE = 0,
  OPSIEVE_BOOL = 1,
  OPSIEVE_INT = 2,
  OPSIEVE_REAL = 3,
  OPSIEVE_TEXT = 4,
  OPSIEVE_INT_LIST = 5
};

typedef struct OpsieveAttribute {
  const char* name;
  /* One of the above. It says which field holds the value; the others are 0, "" or NULL. */
  int32_t kind;
  int64_t integer; /* also a bool, as 0 or 1 */
  double real;
  const char* text; /* also a dtype, by its name */
  /* Read these only if kind is OPSIEVE_INT_LIST, since older releases have no such fields. */
  const int64_t* list;
  size_t list_length;
} OpsieveAttribute;

/* One call of an operator, with the names that `opsieve ops OP` prints. It may be invalid, and then
 * the shapes of its outputs are a guess. Each list ends in NULL. Nothing here outlives the call. */
typedef struct OpsieveCall {
  const char* op;
  /* An absent optional input is not listed. */
  const OpsieveTensor* const* inputs;
  /* Every attribute, defaults included. */
  const OpsieveAttribute* const* attributes;
  /* Dense and poisoned, except that an in-place output is the input of the same name. */
  const OpsieveTensor* const* outputs;
  OpsieveMessage message;
} OpsieveCall;

typedef struct OpsievePlugin {
  /* OPSIEVE_PLUGIN_VERSION. */
  uint32_t version;
  /* Calls come one at a time. The outputs must be complete when it returns. */
  OpsieveStatus (*run)(const OpsieveCall* call, void* state);

  /* Each of the rest may be NULL. */

  /* For reports, as "my kernels 2.1". */
  const char* name;
  /* As --where and --skip would say, in lists that end in NULL. */
  const char* const* where;
  const char* const* skip;
  /* The defaults of --profile and --target. */
  const char* profile;
  const char* target;
  /* Passed to `run` and `close`. */
  void* state;
  /* Frees what opsieve_plugin() made. A process that is killed does not get to call it. */
  void (*close)(void* state);
} OpsievePlugin;

typedef struct OpsieveHost {
  /* The newest version that this opsieve knows. */
  uint32_t version;
  /* What follows the file in plugin:LIB.so,key=value..., as text, in a list that ends in NULL.
   * Keys that start with "opsieve" are reserved. */
  const OpsieveAttribute* const* options;
  OpsieveMessage message;
} OpsieveHost;

/* Define this. It is called before the first case, in each process that runs cases. The result must
 * stay valid until `close`, but `host` does not. If the plugin cannot start, it writes why in
 * host->message and returns NULL. */
__attribute__((visibility("default"))) const OpsievePlugin* opsieve_plugin(const OpsieveHost* host);

/* These two return NULL if the list has nothing of that name. */

static inline const OpsieveTensor* opsieve_tensor(const OpsieveTensor* const* list,
                                                  const char* name) {
  while (*list != NULL && strcmp((*list)->name, name) != 0) ++list;
  return *list;
}

static inline const OpsieveAttribute* opsieve_attribute(const OpsieveAttribute* const* list,
                                                        const char* name) {
  while (*list != NULL && strcmp((*list)->name, name) != 0) ++list;
  return *list;
}

/* The first element. */
static inline void* opsieve_data(const OpsieveTensor* tensor) {
  return (char*)tensor->dl.data + tensor->dl.byte_offset;
}

static inline void opsieve_say(OpsieveMessage message, const char* why) {
  snprintf(message.text, message.capacity, "%s", why);
}

/* For `return opsieve_fail(call, OPSIEVE_REFUSED, "x must have two axes");`. */
static inline OpsieveStatus opsieve_fail(const OpsieveCall* call, OpsieveStatus status,
                                         const char* why) {
  opsieve_say(call->message, why);
  return status;
}

/* NOLINTEND(modernize-*) */

#ifdef __cplusplus
}
#endif

#endif
