#include "reports/export/cpp_values.h"

#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include "core/util/lists.h"
#include "core/util/words.h"
#include "operators/dtype_codes.h"
#include "reports/export/literals.h"

namespace opsieve {
namespace {

constexpr size_t kMostItemsInAList = 1000;
constexpr size_t kItemsOnALine = 8;

// Each item is the fields of one struct. A compiler is slow on long lists, and quick on text.
std::string list_of(const std::vector<std::string>& items, std::string_view reader) {
  if (items.size() > kMostItemsInAList) {
    std::string lines;
    for (size_t i = 0; i < items.size(); ++i)
      lines += (i % kItemsOnALine == 0 ? "\"\n      \" " : " ") + join(split(items[i], ','), "");
    return fmt::format("{}(\"{}\")", reader, lines);
  }
  std::vector<std::string> structs;
  structs.reserve(items.size());
  for (const std::string& item : items) {
    std::string fields = item;
    // The C library has a function called nan.
    for (size_t at = 0; (at = fields.find("nan,", at)) != std::string::npos;)
      fields.insert(at + 3, "_");
    structs.push_back("{" + fields + "}");
  }
  return bracketed("{}", structs, "  ");
}

}  // namespace

std::string c_number(double number) { return std::isnan(number) ? "nan_" : exact_number(number); }
std::string c_number(float number) { return fmt::format("float({})", c_number(double{number})); }
std::string c_number(uint8_t truth) { return std::to_string(truth); }
std::string c_number(int64_t number) {
  return number == INT64_MIN ? "INT64_MIN" : std::to_string(number);
}

std::string braced(const Shape& numbers) { return fmt::format("{{{}}}", fmt::join(numbers, ", ")); }

std::string c_arguments(const std::vector<std::string>& items, std::string_view indent) {
  const std::string list = bracketed("()", items, indent);
  // A call may not end in a comma.
  const size_t comma = list.rfind(",\n");
  return comma == std::string::npos ? list : list.substr(0, comma) + ")";
}

std::string type_name(DType dtype) { return fmt::format("k_{}", dtype); }

std::string type_definition(DType dtype) {
  const int64_t exponent_bits =
      is_float(dtype) ? 8 * size_of(dtype) - format_of(dtype).precision : 0;
  return fmt::format("constexpr Type {} = {{{}, {}, {}}};\n", type_name(dtype),
                     static_cast<int32_t>(operators::acl_type_of(dtype)), size_of(dtype),
                     exponent_bits);
}

std::string storage_of(const Tensor& tensor) {
  const int64_t size = size_of(tensor.dtype);
  const int64_t count = tensor.storage_bytes / size;
  const auto bits_at = [&](int64_t i) {
    uint64_t bits = 0;
    std::memcpy(&bits, tensor.storage.get() + i * size, size);
    return bits;
  };
  std::vector<std::string> items;
  for (const auto& [bits, times] : repeats_of(
           count, [&](int64_t i) { return bits_at(i) == bits_at(i - 1); },
           [&](int64_t i) { return fmt::format("{:#x}", bits_at(i)); })) {
    items.push_back(fmt::format("{}, {}", bits, times));
  }
  return list_of(items, "bits_in");
}

std::string bounds_of(const AllowedValues& allowed) {
  const auto text_at = [&](int64_t i) {
    return fmt::format("{}, {}, {}", exact_number(allowed.low[i]), exact_number(allowed.high[i]),
                       allowed.also[i]);
  };
  const auto repeats_last = [&](int64_t i) {
    const auto same = [&](const std::vector<double>& ends) {
      return ends[i] == ends[i - 1] || (std::isnan(ends[i]) && std::isnan(ends[i - 1]));
    };
    return same(allowed.low) && same(allowed.high) && allowed.also[i] == allowed.also[i - 1];
  };
  std::vector<std::string> items;
  for (const auto& [text, times] : repeats_of(std::ssize(allowed.low), repeats_last, text_at))
    items.push_back(fmt::format("{}, {}", text, times));
  return list_of(items, "bounds_in");
}

std::string expectation(std::string_view variable, DType dtype, const AllowedValues& allowed) {
  std::string numbers;
  if (is_float8(dtype) || is_pair(dtype)) {
    const auto spell = [](double number) { return c_number(number); };
    numbers = ", " + bracketed("{}", transformed(number_of_each_code(dtype), spell), "  ");
  }
  return fmt::format("  {}.expect({}{});\n", variable, bounds_of(allowed), numbers);
}

}  // namespace opsieve
