#pragma once

#include <string>

#include "reports/export/reproduction.h"

// Numbers and tensors as an exported C++ program writes them. embedded/checks.h has the types.
namespace opsieve {

std::string c_number(double number);
std::string c_number(float number);
std::string c_number(uint8_t truth);
std::string c_number(int64_t number);
// As "{2, 3}".
std::string braced(const Shape& numbers);
// Between parentheses, on several lines if they are long.
std::string c_arguments(const std::vector<std::string>& items, std::string_view indent);

// The constant that stands for a dtype, and its definition.
std::string type_name(DType dtype);
std::string type_definition(DType dtype);

// A list of Bits: the tensor's whole storage.
std::string storage_of(const Tensor& tensor);
// A list of Bounds.
std::string bounds_of(const AllowedValues& allowed);
// The statement that judges a buffer of the harness.
std::string expectation(std::string_view variable, DType dtype, const AllowedValues& allowed);

}  // namespace opsieve
