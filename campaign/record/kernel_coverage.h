#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/device.h"

namespace opsieve {

class JsonArchive;

// The tiling keys and the lines that a device has compiled, and which of them a run has reached.
struct KernelCoverage {
  // By number, whether it was reached.
  using Points = std::map<uint64_t, bool>;

  Points keys;
  std::map<std::string, Points> lines_by_file;

  bool empty() const { return keys.empty() && lines_by_file.empty(); }
  void add(const std::vector<CoveragePoint>& points);
  void add(const KernelCoverage& other);
};

std::vector<uint64_t> numbers_of(const KernelCoverage::Points& points, bool are_reached);
void kernel_coverage_fields(JsonArchive& io, KernelCoverage& coverage);

}  // namespace opsieve
