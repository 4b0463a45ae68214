#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/util/lists.h"
#include "reports/export/cpp_values.h"

namespace opsieve {

// The parts of an exported C++ program that depend on the interface that it calls.
class CppCallee {
 public:
  struct Statements {
    // They make `call`, a variable for each tensor, and `status`, which may be a refusal.
    std::string attempt;
    // It ends the test if the call was refused.
    std::string insist;
    // After it, the outputs are there to be read. It may be empty.
    std::string finish;
  };

  explicit CppCallee(const Reproduction& reproduction) : reproduction_(reproduction) {}
  CppCallee(const CppCallee&) = delete;
  CppCallee& operator=(const CppCallee&) = delete;
  virtual ~CppCallee() = default;

  // How to build and run the program.
  virtual std::vector<std::string> instructions() const = 0;
  // The file in embedded/ that the program starts with.
  virtual std::string_view harness() const = 0;
  // Throws InputError.
  virtual Statements statements_of(const Call& call) = 0;
  // By variable, what each buffer of an output may hold. `call` is the last one of statements_of().
  virtual Named<AllowedValues> buffers_of(const Call& /*call*/, const std::string& output,
                                          const AllowedValues& allowed) const {
    return {{variable_of(output), allowed}};
  }
  // What the harness and all the statements so far need.
  virtual std::string definitions() const = 0;

  // A name from an operator file may be a word of C++ or of the harness.
  std::string variable_of(std::string_view tensor) const {
    return (reproduction_.signature ? "tensor_" : "") + std::string(tensor);
  }
  const std::vector<std::string>& type_definitions() const { return types_; }

 protected:
  std::string type_of(DType dtype) {
    add_once(types_, type_definition(dtype));
    return type_name(dtype);
  }

  const Reproduction& reproduction_;

 private:
  std::vector<std::string> types_;
};

// These throw InputError.
std::unique_ptr<CppCallee> aclnn_callee(const Reproduction& reproduction);
std::unique_ptr<CppCallee> plugin_callee(const Reproduction& reproduction);

}  // namespace opsieve
