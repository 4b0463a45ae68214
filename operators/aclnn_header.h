#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operators/c_tokens.h"

// Reads the first phase of an aclnn function from its header.
namespace opsieve::operators {

struct CParameter {
  // Without const, and in one spelling: "aclTensor*", or "int32_t" for int.
  std::string type;
  // Empty if the header gives none.
  std::string name;
  bool is_const = false;
};

struct Prototype {
  // Where it was read.
  std::string origin;
  // Without the two that every first phase ends with.
  std::vector<CParameter> parameters;
};

// These take the name of the second phase, and throw InputError.

std::optional<Prototype> prototype_in(Tokens tokens, const std::string& function,
                                      const std::string& origin);
// In a header, or in the aclnn*.h below a folder.
std::optional<Prototype> find_prototype(const std::filesystem::path& path,
                                        const std::string& function);
// As C, which prototype_in reads back.
std::string declaration_of(const Prototype& prototype, const std::string& function);

// The root of the installed CANN, or nothing.
std::filesystem::path cann_home();
std::filesystem::path headers_of_package(const std::filesystem::path& package);
// Empty without a CANN.
std::filesystem::path headers_of_cann();

}  // namespace opsieve::operators
