#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "adapters/ascendc/compile/host_library.h"

namespace opsieve::ascendc {

// One build of a kernel, loaded.
struct KernelLibrary {
  // It takes an array of the kernel's arguments.
  void (*entry)(void* addresses) = nullptr;
  uint64_t* key = nullptr;
  // Those that TILING_KEY_IS tests.
  std::vector<uint64_t> declared_keys;
  std::span<uint8_t> counters;
  std::vector<BlockLine> lines;
};

// Builds the kernel of one operator, as it is needed: once for each set of the dtypes that its
// source mentions, and for each key only if the key must be a constant.
class KernelBuilder {
 public:
  // Throws InputError.
  KernelBuilder(const Project& project, const Compiler& compiler, const HostLibrary& host,
                const abi::OperatorDefinition& op);

  const Sources& sources() const { return sources_; }

  // `dtypes` has the codes of the inputs and then the outputs. Empty if the key stands for no
  // instance of the kernel's template. Throws DeviceError.
  std::optional<fs::path> build(const std::vector<int32_t>& dtypes, uint64_t key);
  // Those that ASCENDC_TPL_SEL lists, if the last build was of a template.
  std::vector<uint64_t> template_keys() const;
  static KernelLibrary load(const fs::path& built);

 private:
  // What the preprocessed source says.
  struct Survey {
    std::string entry;
    bool is_template = false;
    bool registers_struct = false;
    // A type, which may depend on TILING_KEY_VAR.
    std::string tiling_struct;
    bool struct_depends_on_key = false;
  };

  std::string dtype_macros(const std::vector<int32_t>& dtypes) const;
  Survey survey(const std::string& macros, const Compiler::Setup& setup) const;
  std::string generated_structs(uint64_t key) const;
  std::string entry_calling(const std::string& function) const;

  const Compiler& compiler_;
  const HostLibrary& host_;
  const abi::OperatorDefinition& op_;
  fs::path file_;
  Sources sources_;
  bool needs_constant_key_;
  bool is_template_ = false;
};

// As "DT_FLOAT16".
std::string name_of_dtype(int32_t code);

}  // namespace opsieve::ascendc
