#include "reports/export/python_values.h"

#include <cstring>

#include "core/util/lists.h"
#include "reports/export/literals.h"

namespace opsieve {
namespace {

constexpr int64_t kFewestToMultiply = 5;

std::string python_list(const std::vector<Repeated>& repeats, std::string_view indent) {
  std::vector<std::string> items;
  for (const auto& [item, count] : repeats) {
    if (count < kFewestToMultiply) {
      items.insert(items.end(), count, item);
    } else if (repeats.size() == 1) {
      return fmt::format("[{}] * {}", item, count);
    } else {
      items.push_back(fmt::format("*[{}] * {}", item, count));
    }
  }
  return bracketed("[]", items, indent);
}

// The 8-bit floats and 4-bit pairs are given by their codes.
std::string element_text(DType dtype, const std::byte* element) {
  if (is_float8(dtype) || is_pair(dtype))
    return fmt::format("0x{:02x}", static_cast<uint8_t>(*element));
  if (dtype == DType::int64) {
    int64_t number = 0;
    std::memcpy(&number, element, sizeof number);
    return std::to_string(number);
  }
  const double value = decode(dtype, element);
  if (value == 0 || !std::isfinite(value) || dtype == DType::f64 || is_integer(dtype))
    return exact_number(value);
  // torch rounds a literal to f32 on its way to a narrower type.
  const double shortest = number_of(parse_value(format_number(dtype, value))).value_or(NAN);
  const bool reads_back = round_to(dtype, round_to(DType::f32, shortest)) == value &&
                          std::abs(shortest) <= highest_of(dtype);
  return exact_number(reads_back ? shortest : value);
}

}  // namespace

std::string python_variable(const std::string& tensor) {
  static const std::vector<std::string> kTaken = split(
      "False None True and as assert async await break class continue def del elif else except "
      "finally for from global if import in is lambda nonlocal not or pass raise return try while "
      "with yield self torch torch_npu inf nan kernel kernels golden result results before answers "
      "caught "
      "error guarded placed memory_of call listed joined repeat_gradient unclamped contextlib "
      "faulthandler float range len list set str DEVICE REFUSALS FAULT SECONDS Guarded _",
      ' ');
  return contains(kTaken, tensor) ? tensor + "_" : tensor;
}

std::string python_dtype(DType dtype) {
  return fmt::format("torch.{}", operators::torch_dtype_of(dtype).name);
}

std::string python_argument(const operators::Argument& argument) {
  if (const auto* tensor = std::get_if<operators::InputTensor>(&argument.value))
    return python_variable(tensor->name);
  const auto* text = std::get_if<std::string>(std::get_if<Value>(&argument.value));
  return text != nullptr ? python_string(*text) : operators::python_expression(argument);
}

std::string python_tensor(const Tensor& tensor, std::string_view indent, bool is_on_device) {
  Tensor stored = tensor;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.strides[axis] == 0 && tensor.size(axis) > 1) stored = stored.slice(axis, 0, 1);
  }
  const Tensor dense = stored.dense();
  const int64_t size = size_of(dense.dtype);
  const std::byte* data = dense.data();
  const std::vector<Repeated> repeats = repeats_of(
      dense.count(),
      [&](int64_t i) { return std::memcmp(data + i * size, data + (i - 1) * size, size) == 0; },
      [&](int64_t i) { return element_text(dense.dtype, data + i * size); });
  const bool is_cast = is_one_of(dense.dtype, {DType::e5m2, DType::e4m3fn});
  std::string text = fmt::format("torch.tensor({}, dtype={})", python_list(repeats, indent),
                                 python_dtype(is_cast ? DType::uint8 : dense.dtype));
  if (dense.rank() != 1) text += fmt::format(".reshape({})", format_shape(dense.shape));
  if (is_on_device) text += ".to(DEVICE)";
  return is_cast ? fmt::format("{}.view({})", text, python_dtype(dense.dtype)) : text;
}

std::string python_bounds(const AllowedValues& allowed, std::string_view indent) {
  const std::string low = python_list(repeats_of(allowed.low), indent);
  const std::string high = python_list(repeats_of(allowed.high), indent);
  std::string text = low == high ? low : fmt::format("low={}, high={}", low, high);
  if (std::ranges::any_of(allowed.also, std::identity()))
    text += ", also=" + python_list(repeats_of({allowed.also.begin(), allowed.also.end()}), indent);
  return text;
}

std::string python_numbers(DType dtype, std::string_view indent) {
  if (!travels_as_bytes(dtype) || dtype == DType::int4x2) return "";
  return ", numbers=" +
         bracketed("[]", transformed(number_of_each_code(dtype), exact_number), indent);
}

}  // namespace opsieve
