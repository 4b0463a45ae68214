#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "importing/conventions.h"
#include "importing/tensor_file.h"
#include "properties/check/check.h"

namespace opsieve::importing {

// One call that was made elsewhere, and its answer.
struct Dump {
  // A folder, or a file and an entry in it.
  std::string origin;
  Case c;
  // The outputs that can be judged.
  Named<Tensor> outputs;
  // Why each other output cannot be judged.
  std::vector<std::string> gaps;
  // Why a failure would prove nothing; else empty.
  std::string doubt;
  // If the folder is an export: its target, and the check that its finding failed.
  std::optional<Target> target;
  std::optional<Check> failed_check;
};

// Whether it has case.json, or manifest.json beside inputs/ or outputs/.
bool is_dump_folder(const std::filesystem::path& folder);
// Throws InputError, naming the file and the cause.
Dump read_dump_folder(const std::filesystem::path& folder, const Catalog& catalog,
                      TensorFiles& files);

// Throws BadTensorFile, or InputError with the reason that the entry cannot be judged.
Dump read_dumped_entry(const Entry& entry, const Convention& convention, const Subject& subject,
                       TensorFiles& files);

}  // namespace opsieve::importing
