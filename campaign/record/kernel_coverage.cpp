#include "campaign/record/kernel_coverage.h"

#include "core/util/json_archive.h"

namespace opsieve {
namespace {

void points_fields(JsonArchive& io, KernelCoverage::Points& points) {
  for (const bool are_reached : {true, false}) {
    std::vector<uint64_t> numbers = numbers_of(points, are_reached);
    io.required(are_reached ? "reached" : "missed", numbers);
    for (const uint64_t number : numbers) points[number] |= are_reached;
  }
}

}  // namespace

void KernelCoverage::add(const std::vector<CoveragePoint>& points) {
  for (const auto& [file, number, is_reached] : points)
    (file.empty() ? keys : lines_by_file[file])[number] |= is_reached;
}

void KernelCoverage::add(const KernelCoverage& other) {
  for (const auto& [key, is_reached] : other.keys) keys[key] |= is_reached;
  for (const auto& [file, lines] : other.lines_by_file) {
    for (const auto& [line, is_reached] : lines) lines_by_file[file][line] |= is_reached;
  }
}

std::vector<uint64_t> numbers_of(const KernelCoverage::Points& points, bool are_reached) {
  std::vector<uint64_t> numbers;
  for (const auto& [number, is_reached] : points) {
    if (is_reached == are_reached) numbers.push_back(number);
  }
  return numbers;
}

void kernel_coverage_fields(JsonArchive& io, KernelCoverage& coverage) {
  io.required("tiling_keys", coverage.keys, points_fields);
  Named<KernelCoverage::Points> files;
  for (const auto& [file, lines] : coverage.lines_by_file) files.set(file, lines);
  io.required("lines", files, points_fields);
  coverage.lines_by_file = {files.begin(), files.end()};
}

}  // namespace opsieve
