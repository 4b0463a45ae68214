#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/util/json.h"

// What every format is read into. python/opsieve/importing/entries.py is the other side.
namespace opsieve::importing {

// A tensor as another tool's file states it.
struct StatedTensor {
  // In that tool's spelling.
  std::string dtype;
  Shape shape;
  // Empty if it is dense.
  Shape strides;
  int64_t offset = 0;
  bool is_output = false;

  // Its very values, in a file beside the entry's or in a list.
  std::string file;
  std::optional<std::vector<double>> listed;
  // Or their ends, their mean and deviation, and some that must be among them.
  std::optional<std::pair<double, double>> range;
  std::optional<std::pair<double, double>> bell;
  std::vector<double> extras;
};

struct StatedArgument {
  // Empty if it is passed by position.
  std::string keyword;
  // What the file calls a positional one, which need not be its parameter's name.
  std::string label;
  // It stands in a tensor's place, though it may be absent.
  bool is_tensor = false;
  std::optional<StatedTensor> tensor;
  std::optional<std::vector<double>> list;
  Value value;

  bool is_absent() const { return !tensor && !list && is_none(value); }
};

// One row of a table, one case of a list or one call of a dump.
struct Entry {
  std::filesystem::path file;
  // "TTK", "ATK" or "msprobe".
  std::string format;
  // As "line 7".
  std::string place;
  std::string name;
  // The function that it calls.
  std::string api;
  // Why it could not be read.
  std::string problem;
  std::vector<StatedArgument> arguments;
  std::vector<StatedArgument> outputs;

  static Entry read(const Field& line, const std::filesystem::path& file);
  bool is_dumped() const { return format == "msprobe"; }
  // As "cases.csv: line 7".
  std::string origin() const { return file.string() + ": " + place; }
};

}  // namespace opsieve::importing
