#include "campaign/record/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "core/util/sha256.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// CANN and libtorch load gigabytes. A larger library is known by its size and its two ends, which
// hold its build ID and its table of sections.
constexpr uintmax_t kMostBytesHashedWhole = 16 << 20;
constexpr std::streamsize kBytesOfAnEnd = 1 << 20;

// Empty if the file cannot be read.
std::string fingerprint_of(const fs::path& file) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  if (error) return "";
  std::ifstream in(file, std::ios::binary);
  if (!in) return "";
  if (size <= kMostBytesHashedWhole) return sha256(in);
  std::string ends(2 * kBytesOfAnEnd, '\0');
  in.read(ends.data(), kBytesOfAnEnd).seekg(-kBytesOfAnEnd, std::ios::end);
  in.read(ends.data() + kBytesOfAnEnd, kBytesOfAnEnd);
  std::istringstream summary(ends + std::to_string(size));
  return sha256(summary);
}

bool has_hash(const Named<std::string>& sources, const std::string& hash) {
  return std::ranges::count(sources, hash, &Named<std::string>::Entry::second) > 0;
}

}  // namespace

void add_loaded_source(const fs::path& file, Named<std::string>& sources) {
  const fs::path whole = fs::absolute(file).lexically_normal();
  const fs::path relative = whole.lexically_relative(fs::current_path());
  const std::string name = relative.empty() || *relative.begin() == ".." ? whole : relative;
  if (sources.contains(name)) return;
  if (std::string hash = fingerprint_of(file); !hash.empty()) sources.set(name, std::move(hash));
}

std::string first_changed_source(const Named<std::string>& before, const Named<std::string>& now) {
  // The same file may now be found in another folder.
  for (const auto& [file, hash] : now) {
    if (!has_hash(before, hash)) return file + " is not the file that the run began with";
  }
  for (const auto& [file, hash] : before) {
    if (has_hash(now, hash)) continue;
    const std::string current = fingerprint_of(file);
    if (current.empty()) return file + ", which the run had loaded, is gone";
    if (current != hash) return file + " is not the file that the run began with";
  }
  return "";
}

}  // namespace opsieve
