#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.h"

// Pieces of source code. Whatever text they are given stays text.
namespace opsieve {

// The text of a file in reports/export/embedded.
std::string embedded_file(std::string_view name);

std::string python_string(std::string_view text);
std::string c_string(std::string_view text);
// Each line after `marker`, such as "#".
std::string comment(std::string_view marker, const std::vector<std::string>& lines);

// Python reads it back as the same double. So does C++, if `inf` and `nan` are defined.
std::string exact_number(double value);
// For a dtype of one byte.
std::vector<double> number_of_each_code(DType dtype);

struct Repeated {
  std::string item;
  int64_t count;
};
// Items 0 to `count`, with equal neighbours joined. `are_equal` compares an item with the one
// before.
std::vector<Repeated> repeats_of(int64_t count, const std::function<bool(int64_t)>& repeats_last,
                                 const std::function<std::string(int64_t)>& item_at);
std::vector<Repeated> repeats_of(const std::vector<double>& values);

// Between brackets, as "[]", and separated by commas: on one line if that is short, and otherwise
// on lines of their own, one level in from `indent`.
std::string bracketed(std::string_view brackets, const std::vector<std::string>& items,
                      std::string_view indent);

}  // namespace opsieve
