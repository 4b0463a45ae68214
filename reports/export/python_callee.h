#pragma once

#include <string>
#include <vector>

#include "operators/torch_call.h"
#include "reports/export/reproduction.h"

namespace opsieve {

// How an exported Python test reaches the function under test.
class PythonCallee {
 public:
  struct Invocation {
    std::string expression;
    std::vector<operators::Result> results;
  };

  // Throws InputError if no Python function stands for the device's kernel.
  explicit PythonCallee(const Reproduction& reproduction);

  // Given a variable for each input.
  Invocation invoke(const Call& call);

  bool is_torch_npu() const { return is_torch_npu_; }
  bool is_users_own() const { return allocates_in_python() || reproduction_.signature; }
  // Whether its outputs come from torch.empty and its kin, where a test can guard them.
  bool allocates_in_python() const { return !is_torch_npu_ && !is_aten_; }
  // An expression for the torch device.
  std::string default_device() const;
  // The statements that import torch, and the kernel's own packages.
  std::string imports() const;
  // What the invocations so far need.
  std::string definitions() const;

 private:
  void find_declared_kernel(const Signature& signature);
  Invocation invoke_declared(const Call& call) const;
  void define(const std::string& source);

  const Reproduction& reproduction_;
  bool is_aten_;
  bool is_torch_npu_;
  // Where its tensors go. Empty for an NPU if there is one.
  std::string to_;
  bool is_shipped_kernel_ = false;
  std::vector<std::string> definitions_;
};

}  // namespace opsieve
