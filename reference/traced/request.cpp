#include "reference/traced/request.h"

#include <fmt/ranges.h>

#include <utility>

#include "core/util/json.h"
#include "reference/traced/evaluator.h"

namespace opsieve::traced {
namespace {

template <class Specs>
std::string outlines_of(const Specs& specs) {
  std::vector<std::string> outlines;
  for (const auto& [name, spec] : specs)
    outlines.push_back(
        fmt::format(R"("{}":["{}",[{}]])", name, spec.dtype, fmt::join(spec.shape, ",")));
  return fmt::format("{{{}}}", fmt::join(outlines, ","));
}

Request request_with(const Function& function, const Call& call, std::string_view screening,
                     std::vector<Tensor> tensors) {
  std::vector<std::string> attributes;
  for (const auto& [name, value] : call.attributes)
    attributes.push_back(fmt::format(R"("{}":{})", name, Json(value).text()));
  std::string text =
      fmt::format(R"({{"file":{},"operator":"{}","law":{},"screening":{},"inputs":{},"outputs":{},)"
                  R"("attributes":{{{}}}}})",
                  Json(std::string(function.file)).text(), function.op, function.law, screening,
                  outlines_of(call.inputs), outlines_of(call.outputs), fmt::join(attributes, ","));
  return {std::move(text), std::move(tensors)};
}

}  // namespace

std::string Request::as_key(size_t most_bytes) const {
  size_t bytes = text.size();
  for (const Tensor& tensor : tensors) bytes += tensor.count() * size_of(tensor.dtype);
  if (bytes > most_bytes) return "";
  std::string key = text;
  for (const Tensor& tensor : tensors) {
    const Tensor dense = tensor.dense();
    key.append(reinterpret_cast<const char*>(dense.data()), dense.count() * size_of(dense.dtype));
  }
  return key;
}

Request request_for(const Function& function, const Call& call) {
  std::vector<Tensor> integers;
  for (const auto& [name, tensor] : call.inputs) {
    if (!is_bounded(tensor.dtype)) integers.push_back(tensor);
  }
  return request_with(function, call, "null", std::move(integers));
}

Request request_to_screen(const Function& function, const Call& call, const Named<Tensor>& answer,
                          int64_t most_work) {
  std::vector<Tensor> tensors;
  for (const auto& [name, tensor] : call.inputs) tensors.push_back(tensor);
  for (const auto& [name, spec] : call.outputs) tensors.push_back(answer.at(name));
  return request_with(function, call, std::to_string(most_work), std::move(tensors));
}

}  // namespace opsieve::traced
