#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace opsieve {

// An extent in named dimensions: whole numbers, names, sum(TENSOR), + - * / // and brackets, as in
// "2*H" or "sum(repeats)". Tensors that share a name stay consistent when it changes.
using Expression = std::string;

struct Symbol {
  std::string name;
  bool is_sum = false;

  bool operator==(const Symbol&) const = default;
};

// Throws InputError on bad syntax, overflow and division by zero.
int64_t evaluate(std::string_view expression, const std::function<int64_t(const Symbol&)>& lookup);
std::vector<Symbol> symbols_of(std::string_view expression);
Expression renamed(std::string_view expression, std::string_view from, std::string_view to);
bool is_identifier(std::string_view text);

}  // namespace opsieve
