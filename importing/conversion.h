#pragma once

#include <cstdint>
#include <filesystem>

#include "importing/conventions.h"
#include "importing/tensor_file.h"

namespace opsieve::importing {

// Which of the tensor files that an entry names are read.
enum class Reading : uint8_t {
  all,      // a missing one is an error
  present,  // the statistics stand in for a missing one
  counts,   // only those that give sizes
};

// The case of a call that has a meaning, with named dimensions. Adds to the call's differences.
// Throws InputError, saying why there is none.
Case case_of(BoundCall& call, const std::filesystem::path& folder, Reading reading,
             TensorFiles& files);

// The file that the tensor names. Throws InputError if that is outside the folder.
std::filesystem::path file_of(const StatedTensor& tensor, const std::filesystem::path& folder);

}  // namespace opsieve::importing
