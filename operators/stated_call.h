#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/call.h"

namespace opsieve::operators {

// A tensor as another tool's file states it.
struct StatedTensor {
  // In that tool's spelling.
  std::string dtype;
  Shape shape;
  // Empty if it is dense.
  Shape strides;
  int64_t offset = 0;
  bool is_output = false;

  // Its exact values: in a file beside the imported one, or in a list.
  std::string file;
  std::optional<std::vector<double>> listed;
  // Or a summary of the values: least and greatest, mean and deviation, and some that must occur.
  std::optional<std::pair<double, double>> range;
  std::optional<std::pair<double, double>> normal;
  std::vector<double> extras;
};

// A call from another tool's file, with the operator's own names for its arguments.
struct StatedCall {
  Named<StatedTensor> inputs;
  Named<Value> attributes;
  // Only those that the file states.
  Named<StatedTensor> outputs;
};

}  // namespace opsieve::operators
