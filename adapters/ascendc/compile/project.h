#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "adapters/ascendc/machine/launch.h"

namespace opsieve::ascendc {

namespace fs = std::filesystem;

enum class Side : uint8_t { host, kernel };

// So that RmsNorm is rms_norm.
std::string plain_name(std::string_view name);

// Some files of a project, and all that they may include of the user's.
struct Sources {
  // By canonical path.
  std::map<fs::path, std::string> texts;
  // For -I. They include one that holds what the vendor's build would have put there.
  std::vector<fs::path> include_folders;

  bool mention(std::string_view text) const;
};

// A folder with op_host and op_kernel in it.
struct Project {
  // These are canonical.
  fs::path folder;
  std::vector<fs::path> include_folders;
  // Files or folders with more of the host side.
  std::vector<fs::path> more_sources;
  Chip chip = Chip::kA2;

  // The files that hold the definition and the tiling for this chip. Throws InputError.
  std::vector<fs::path> host_files() const;
  // The file with this name, or else the only one that has an entry. Throws InputError.
  fs::path kernel_file(std::string_view name) const;
  // Whether its aclnn function is written by hand. That code does not run here.
  bool has_own_aclnn() const;

  Sources sources_of(const std::vector<fs::path>& files, Side side) const;
};

}  // namespace opsieve::ascendc
