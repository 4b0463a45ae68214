#pragma once

#include <memory>
#include <string>

#include "adapters/open.h"
#include "adapters/worker/supervisor.h"
#include "operators/torch_call.h"

namespace opsieve::python {

struct Settings {
  std::string spec;
  std::string interpreter;
  // A path, or the name of a module. Empty for the kernels that operator files name themselves.
  std::string name;
  bool is_file = false;
  // The torch device that tensors are moved to. Empty to leave them in shared memory.
  std::string to;
  // The function to call for the operator of an operator file, if not the one of its name.
  std::string function;
  Named<Signature> signatures;

  bool is_torch_npu() const { return name == "torch_npu"; }
};

// For opsieve-worker, to keep python/opsieve/worker/server.py running with these arguments.
std::vector<std::string> server_command(const std::string& interpreter,
                                        const std::vector<std::string>& arguments);

// JSON to and from python/opsieve/worker, which is told what to call with what and so knows no
// operator. Each request is spelled in `dialect` as it then is.
std::unique_ptr<worker::Protocol> protocol(Settings settings, const operators::Dialect& dialect);

}  // namespace opsieve::python
