#pragma once

#include <string>
#include <string_view>

#include "operators/torch_call.h"
#include "reports/export/reproduction.h"

// Python expressions. One that takes several lines is indented for a statement at `indent`.
namespace opsieve {

// A name for the tensor that hides nothing which a test uses.
std::string python_variable(const std::string& tensor);
std::string python_argument(const operators::Argument& argument);
std::string python_dtype(DType dtype);

// The tensor, on the host, with its own strides and offset lost and each broadcast axis cut to one.
std::string python_tensor(const Tensor& tensor, std::string_view indent, bool is_on_device);
// As "low=[0, 1], high=[0, 1.5]".
std::string python_bounds(const AllowedValues& allowed, std::string_view indent);
// As ", numbers=[...]", with what each code stands for. Empty if a result's own values are judged.
std::string python_numbers(DType dtype, std::string_view indent);

}  // namespace opsieve
