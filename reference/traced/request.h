#pragma once

#include <string>
#include <vector>

#include "core/call.h"

// What is sent to the Python process that runs goldens. python/opsieve/tracing/session.py reads it.
namespace opsieve::traced {

inline constexpr int kGolden = -1;

struct Function {
  std::string_view file;
  std::string_view op;
  // The number of a law, or kGolden.
  int law = kGolden;
};

struct Request {
  // JSON.
  std::string text;
  std::vector<Tensor> tensors;

  // All of it as one text, or nothing if that takes more than `most_bytes`.
  std::string as_key(size_t most_bytes) const;
};

// Asks for every step. Of the inputs, it holds only the integers.
Request request_for(const Function& function, const Call& call);
// Asks Python to evaluate the golden plainly, and to send only the steps that lead to elements in
// which the answer differs, and to a sample. If `most_work` is not 0, it asks for all that differ,
// and Python gives up if they take more than that.
Request request_to_screen(const Function& function, const Call& call, const Named<Tensor>& answer,
                          int64_t most_work);

}  // namespace opsieve::traced
