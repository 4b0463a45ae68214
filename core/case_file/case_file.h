#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "core/case.h"
#include "core/util/json.h"

namespace opsieve {

// docs/reference/case-format.md defines the format. Every released version must keep opening.
inline constexpr int64_t kCaseFormatVersion = 1;
inline constexpr int64_t kMaxCaseFileBytes = int64_t{16} << 20;

struct CaseContext {
  // Throws InputError for an unknown operator.
  std::function<const Schema&(const std::string& op)> schema_of;
  // Where the .npy files that the case names are.
  std::filesystem::path folder;
  int64_t max_bytes = kDefaultMaxBytes;
};

// Throws InputError, naming the field. The document's "finding" is left to the caller.
Case read_case(const Field& document, const CaseContext& context);

// The fields of a tensor from "within" on. Throws InputError.
Domain read_domain(const Field& tensor);

// Stores a tensor that is too long to list, and returns the name of its file.
using TensorStore = std::function<std::string(const std::string& name, const Tensor& values)>;

// Without a store, literal values are listed whatever their number.
Json case_json(const Case& c, const TensorStore& store = {});

}  // namespace opsieve
