#include "reference/traced/request.h"

#include <fmt/ranges.h>

#include <vector>

#include "core/util/json.h"
#include "reference/traced/evaluator.h"

namespace opsieve::traced {
namespace {

// Each tensor starts at a multiple of this, so that Python can use it where it lies.
constexpr size_t kAlignment = 16;

template <class Specs>
std::string outlines_of(const Specs& specs) {
  std::vector<std::string> outlines;
  for (const auto& [name, spec] : specs)
    outlines.push_back(
        fmt::format(R"("{}":["{}",[{}]])", name, spec.dtype, fmt::join(spec.shape, ",")));
  return fmt::format("{{{}}}", fmt::join(outlines, ","));
}

std::string request_with(const Function& function, const Call& call, std::string_view screening,
                         const std::vector<const Tensor*>& tensors) {
  std::vector<std::string> attributes;
  for (const auto& [name, value] : call.attributes)
    attributes.push_back(fmt::format(R"("{}":{})", name, Json(value).text()));
  std::string request = fmt::format(
      R"({{"file":{},"operator":"{}","law":{},"screening":"{}","inputs":{},"outputs":{},)"
      R"("attributes":{{{}}}}}{})",
      Json(std::string(function.file)).text(), function.op, function.law, screening,
      outlines_of(call.inputs), outlines_of(call.outputs), fmt::join(attributes, ","), '\0');
  size_t bytes = request.size();
  for (const Tensor* tensor : tensors)
    bytes += kAlignment + tensor->count() * size_of(tensor->dtype);
  request.reserve(bytes);
  for (const Tensor* tensor : tensors) {
    if (tensor->count() == 0) continue;
    const Tensor dense = tensor->dense();
    request.resize((request.size() + kAlignment - 1) / kAlignment * kAlignment);
    request.append(reinterpret_cast<const char*>(dense.data()),
                   dense.count() * size_of(dense.dtype));
  }
  return request;
}

}  // namespace

std::string request_for(const Function& function, const Call& call) {
  std::vector<const Tensor*> integers;
  for (const auto& [name, tensor] : call.inputs) {
    if (!is_bounded(tensor.dtype)) integers.push_back(&tensor);
  }
  return request_with(function, call, "", integers);
}

std::string request_to_screen(const Function& function, const Call& call,
                              const Named<Tensor>& answer, bool is_thorough) {
  std::vector<const Tensor*> tensors;
  for (const auto& [name, tensor] : call.inputs) tensors.push_back(&tensor);
  for (const auto& [name, spec] : call.outputs) tensors.push_back(&answer.at(name));
  return request_with(function, call, is_thorough ? "thorough" : "quick", tensors);
}

}  // namespace opsieve::traced
