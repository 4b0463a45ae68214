#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace opsieve {

using Integers = std::vector<int64_t>;
// An attribute's value. A dtype is its name.
using Value = std::variant<std::monostate, bool, int64_t, double, std::string, Integers>;

inline bool is_none(const Value& value) { return std::holds_alternative<std::monostate>(value); }

// As "none", "true", "3", "1e-06", "[1,0,2]" or "BSND".
std::string format_value(const Value& value);
// The inverse of format_value: what is no number, list, truth value or "none" is a string.
Value parse_value(std::string_view text);
// Integers and floats alike.
std::optional<double> number_of(const Value& value);

// As "41,280".
std::string with_commas(int64_t number);

}  // namespace opsieve
