#include "fuzz/feature_counters.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/features.h"

namespace opsieve {
namespace {

// libFuzzer finds this section by its name, and clears it before each input.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] std::array<uint8_t, 1 << 14> counters;

}  // namespace

void count_features(const Case& c, const Schema& schema, const Verdict& verdict) {
  const Features features = features_of(c, schema);
  const Value* dtype = features.find(schema.tensors.front().dtype_name);
  const auto count = [&](const Feature& feature, const std::string& what) {
    const std::string key =
        fmt::format("{} {} {} {}", feature, what, dtype != nullptr ? format_value(*dtype) : "",
                    static_cast<int>(verdict.result));
    counters[stable_hash(key) % counters.size()] = 1;
  };
  for (const auto& [feature, value] : features) {
    const auto* size = std::get_if<int64_t>(&value);
    if (size == nullptr || verdict.outputs.empty()) {
      if (size == nullptr) count(feature, format_value(value));
      continue;
    }
    const auto bits = static_cast<uint64_t>(*size);
    count(feature, fmt::format("below 2^{}", std::bit_width(bits)));
    count(feature, fmt::format("aligned to 2^{}", std::min(std::countr_zero(bits), 10)));
  }
}

}  // namespace opsieve
