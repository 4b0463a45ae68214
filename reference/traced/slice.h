#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/call.h"
#include "reference/traced/steps.h"

namespace opsieve::traced {

// The part of a golden's trace that some elements of its results depend on.
struct Slice {
  // A trace of its own, which holds its inputs too.
  std::string trace;
  // For each result, the elements that the slice gives.
  std::vector<std::vector<int64_t>> elements;
};

// Keeps about `work` (see work_of) of a whole trace: each result's first and last elements, and
// short runs from all over it. Empty if these depend on much more, as they do on a sum of all.
std::optional<Slice> slice_of(const std::vector<Step>& steps, const Call& call, int64_t work);

}  // namespace opsieve::traced
