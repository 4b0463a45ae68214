#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/util/json.h"
#include "operators/stated_call.h"

// What every format is read into. python/opsieve/importing/entries.py is the other side.
namespace opsieve::importing {

using operators::StatedTensor;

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
