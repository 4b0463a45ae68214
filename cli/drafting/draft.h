#pragma once

#include <string>
#include <vector>

#include "operators/aclnn_header.h"

// The operator file that `opsieve new` writes.
namespace opsieve::drafting {

// One parameter of the first phase.
struct Argument {
  enum class Use : uint8_t { read, in_place, written };

  // As the header or the OpDef spells it.
  std::string name;
  std::string c_type;
  Use use = Use::read;
  bool is_optional = false;
  // Only an OpDef has these: a tensor's dtypes, and an attribute's default as Python.
  std::vector<std::string> dtypes;
  std::string default_value;
  // A tensor whose values are passed as a host array.
  bool is_read_on_host = false;
};

// A header does not say which tensors are outputs, so this goes by const and by CANN's names.
std::vector<Argument> arguments_of(const operators::Prototype& prototype,
                                   const std::string& function);

// As rms_norm for aclnnRmsNorm.
std::string operator_name_for(const std::string& function);

// Throws InputError for a C type that opsieve cannot pass.
std::string operator_file(const std::string& function, const std::vector<Argument>& arguments);

}  // namespace opsieve::drafting
