#include "adapters/install.h"

namespace opsieve {

std::filesystem::path program_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

std::filesystem::path module_folder() { return program_folder().parent_path() / "lib" / "opsieve"; }

std::string package_folder() { return module_folder() / "python"; }

}  // namespace opsieve
