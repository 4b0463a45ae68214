// The kernel of row_sum.py, as a plugin.

#include <opsieve/plugin.h>

#include <algorithm>

namespace {

constexpr int64_t kTile = 64;

OpsieveStatus run(const OpsieveCall* call, void* /*state*/) {
  if (strcmp(call->op, "row_sum") != 0)
    return opsieve_fail(call, OPSIEVE_UNSUPPORTED, "only row_sum");
  const OpsieveTensor* input = opsieve_tensor(call->inputs, "x");
  const int64_t* shape = input->dl.shape;
  const int64_t* strides = input->dl.strides;
  const auto* x = static_cast<const float*>(opsieve_data(input));
  auto* y = static_cast<float*>(opsieve_data(opsieve_tensor(call->outputs, "y")));
  for (int64_t row = 0; row < shape[0]; ++row) {
    y[row] = 0;
    for (int64_t first = 0; first < shape[1]; first += kTile) {
      float tile = 0;
      for (int64_t i = first; i < std::min(first + kTile, shape[1]); ++i)
        tile += x[row * strides[0] + i * strides[1]];
      y[row] += tile;
    }
  }
  return OPSIEVE_OK;
}

}  // namespace

const OpsievePlugin* opsieve_plugin(const OpsieveHost* /*host*/) {
  static const OpsievePlugin kPlugin = {OPSIEVE_PLUGIN_VERSION, run};
  return &kPlugin;
}
