/* The example's kernels, behind 1024 branches that nothing in opsieve could tell apart. It logs the
 * one that each call takes. With overread=1 it also reads a byte past its first input. */

#include "example.h"

/* clang-format off */
#define ONE(n) case (n): taken = (n); break;
#define FOUR(n) ONE(n) ONE((n) + 1) ONE((n) + 2) ONE((n) + 3)
#define SIXTEEN(n) FOUR(n) FOUR((n) + 4) FOUR((n) + 8) FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n) SIXTEEN((n) + 16) SIXTEEN((n) + 32) SIXTEEN((n) + 48)
#define QUARTER(n) SIXTY_FOUR(n) SIXTY_FOUR((n) + 64) SIXTY_FOUR((n) + 128) SIXTY_FOUR((n) + 192)
#define ALL QUARTER(0) QUARTER(256) QUARTER(512) QUARTER(768)
/* clang-format on */

static const OpsievePlugin* example;
static int overreads;
static volatile int taken;

static OpsieveStatus run(const OpsieveCall* call, void* log) {
  const OpsieveTensor* input = call->inputs[0];
  const unsigned char* bytes = input->dl.data;
  uint32_t hash = (uint32_t)input->storage_bytes;
  for (size_t i = 0; i < input->storage_bytes && i < 16; ++i) hash = hash * 31 + bytes[i];
  switch (hash * 2654435761U >> 22) { ALL }
  fprintf(log, "%d\n", taken);
  fflush(log);
  if (overreads) taken = bytes[input->storage_bytes];
  return example->run(call, example->state);
}

const OpsievePlugin* opsieve_plugin(const OpsieveHost* host) {
  static OpsievePlugin plugin;
  example = open_example(host);
  overreads = opsieve_attribute(host->options, "overread") != NULL;
  plugin.version = OPSIEVE_PLUGIN_VERSION;
  plugin.run = run;
  plugin.where = example->where;
  plugin.state = fopen("branches.txt", "w");
  return &plugin;
}
