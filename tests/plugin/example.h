#pragma once

#include <dlfcn.h>
#include <opsieve/plugin.h>

/* The example plugin, whose correct kernels the tests' plugins wrap. */
static inline const OpsievePlugin* open_example(const OpsieveHost* host) {
  const OpsievePlugin* (*entry)(const OpsieveHost*) = NULL; /* NOLINT(modernize-*): this is C. */
  *(void**)&entry = dlsym(dlopen(EXAMPLE, RTLD_NOW), "opsieve_plugin");
  return entry(host);
}
