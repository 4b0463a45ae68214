#include "properties/check/cached_intervals.h"

#include <algorithm>

#include "core/refill.h"
#include "core/util/error.h"

namespace opsieve {
namespace {

constexpr int64_t kMostBlocks = 1024;
// With fewer, keeping the intervals costs about what working them out does.
constexpr int64_t kFewestInputElements = 1 << 11;

struct TooManyBlocks {};

}  // namespace

bool CachedIntervals::suits(const Operator& op, const Call& call) {
  int64_t elements = 0;
  for (const auto& [name, output] : call.outputs) elements += element_count(output.shape);
  const bool stays_readable =
      all_inputs(call, [](const Tensor& t) { return refill_of(t) == nullptr; });
  return stays_readable && elements <= kMostBlocks * kBlockSize / 2 &&
         (op.is_traced || call.input_elements() >= kFewestInputElements);
}

std::optional<CachedIntervals> CachedIntervals::of(const Operator& op, const Call& call, Chip chip,
                                                   const Profile& profile) {
  CachedIntervals cached;
  for (const auto& [name, output] : call.outputs)
    cached.outputs_.set(name, Tensor::empty(output.dtype, output.shape));
  try {
    op.formula(call, chip, Arithmetic(profile), cached);
    return cached;
  } catch (const TooManyBlocks&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void CachedIntervals::expect(const Tensor& view, Span span, const Bounded& expected) {
  if (blocks_.size() == kMostBlocks) throw TooManyBlocks();
  const auto owner = std::find_if(outputs_.begin(), outputs_.end(), [&](const auto& output) {
    return output.second.storage == view.storage;
  });
  blocks_.push_back({owner->first, view, span, expected.copy()});
}

void CachedIntervals::give_to(Results& results) const {
  Tensor view;
  for (const Block& block : blocks_) {
    view = block.view;
    view.storage = results.output(block.output).storage;
    results.expect(view, block.span, block.expected);
  }
}

}  // namespace opsieve
