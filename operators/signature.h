#pragma once

#include <string>
#include <vector>

namespace opsieve {

// How the operator of an operator file is called.
struct Signature {
  // Absolute.
  std::string file;
  // Its inputs and attributes, and its outputs, in order.
  std::vector<std::string> arguments;
  std::vector<std::string> results;
  std::vector<std::string> attributes;
  std::vector<std::string> dtype_attributes;
  // Only for the library: the Python source of its kernel, and of the functions that it calls.
  std::string kernel_source;
  // Of any other: Python that provides the modules of the library that its file imports.
  std::string imported_source;
  // JSON, for read_aclnn_bindings.
  std::string aclnn_bindings;
};

}  // namespace opsieve
