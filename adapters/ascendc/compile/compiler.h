#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "adapters/ascendc/compile/counters.h"
#include "adapters/ascendc/compile/project.h"

namespace opsieve::ascendc {

using Words = std::vector<std::string>;

// The user's C++ compiler for one side. Its methods throw DeviceError, and several threads may call
// them.
class Compiler {
 public:
  // Without a name it is $CXX. Without that, it is the one whose dialect the vendor's build reads
  // that side in, if it is installed: GCC for the host, and Clang for a kernel.
  Compiler(const std::string& name, Side side, Chip chip);

  // As "clang 22.1.0".
  const std::string& version() const { return version_; }

  // What every file is compiled with. Its header is precompiled here if need be.
  struct Setup {
    Words flags;
    fs::path precompiled;
    // For the key of what is built with it.
    std::string identity;
  };
  Setup set_up() const;

  struct Result {
    bool has_failed;
    std::string output;
  };
  Result try_run(const Words& arguments) const;
  // If it fails, the error has the compiler's messages and the names that it did not know.
  void run(const Words& arguments, std::string_view what) const;

  struct Counted {
    // For the assembler.
    fs::path assembly;
    std::vector<BlockLine> lines;
    std::vector<fs::path> files_read;
  };
  // Compiles into `folder`, with counters in the user's sources.
  Counted compile_counted(const Setup& setup, const Sources& sources, const Words& arguments,
                          const fs::path& folder, std::string_view what) const;

 private:
  Words command_;
  Side side_;
  Chip chip_;
  bool is_clang_ = false;
  bool can_fill_variables_ = false;
  std::string version_;
  // It tells two builds of one version apart.
  std::string build_;
};

// The folder of the headers that opsieve ships.
fs::path header_folder();
Words include_flags(const Sources& sources);
// The files that a rule of make, as -MD writes it, depends on.
std::vector<fs::path> files_in_rule(const fs::path& file);
std::string read_product(const fs::path& file);
// It is never closed: libFuzzer keeps pointers to its counters.
void* load_library(const fs::path& file);

}  // namespace opsieve::ascendc
