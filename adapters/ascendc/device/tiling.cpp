#include "adapters/ascendc/device/tiling.h"

#include <algorithm>
#include <cstring>
#include <deque>

#include "adapters/ascendc/device/global_memory.h"

namespace opsieve::ascendc {
namespace {

// An array may have an entry for each core, and its first few say as much as all of them.
constexpr size_t kMostEntriesOfAnArray = 3;
constexpr size_t kMostWordsOfUnknownData = 128;

template <class T>
abi::List<T> list_of(const std::vector<T>& items) {
  return {items.data(), items.size()};
}

abi::Attribute attribute_for(const Value& value, std::deque<Integers>& lists) {
  if (const auto* text = std::get_if<std::string>(&value))
    return {.is_given = true, .text = text->c_str()};
  if (const auto* real = std::get_if<double>(&value)) return {true, *real};
  if (const auto* list = std::get_if<Integers>(&value)) return {true, 0, list_of(*list)};
  if (is_none(value)) return {};
  const auto* truth = std::get_if<bool>(&value);
  const int64_t whole = truth != nullptr ? int64_t{*truth} : std::get<int64_t>(value);
  return {true, static_cast<double>(whole), list_of(lists.emplace_back(1, whole))};
}

// Null if the data is a struct of plain C++, whose fields only the compiler knows.
const abi::TilingStruct* struct_for(const HostLibrary& host, const std::string& type,
                                    uint64_t key) {
  const std::string keyed = fmt::format("{}_{}", type, key);
  const abi::TilingStruct* found = nullptr;
  for (const abi::TilingStruct& each : host.description->structs) {
    if (each.registered_for == keyed) return &each;
    if (each.registered_for == type) found = &each;
  }
  return found;
}

void add_words(std::span<const uint8_t> data, size_t width, size_t most,
               std::vector<int64_t>& numbers) {
  for (size_t at = 0; at + width <= data.size() && most > 0; at += width, --most)
    std::memcpy(&numbers.emplace_back(), &data[at], width);
}

std::vector<int64_t> numbers_in(const abi::Tiling& tiling, const abi::TilingStruct* layout) {
  const std::span data(tiling.data.items, tiling.data.size());
  std::vector<int64_t> numbers = {tiling.cores, static_cast<int64_t>(tiling.workspace_bytes)};
  const bool is_known =
      layout != nullptr && std::ranges::all_of(layout->fields, [&](const abi::TilingField& field) {
        return field.offset + field.bytes <= data.size();
      });
  if (!is_known) {
    add_words(data, 4, kMostWordsOfUnknownData, numbers);
    return numbers;
  }
  for (const abi::TilingField& field : layout->fields) {
    if (std::string_view(field.type) == "float") continue;
    const size_t width = field.bytes / std::max<size_t>(field.count, 1);
    const bool is_struct = width > sizeof(int64_t);
    add_words(data.subspan(field.offset, field.bytes), is_struct ? 4 : std::max<size_t>(width, 1),
              is_struct ? kMostWordsOfUnknownData : kMostEntriesOfAnArray, numbers);
  }
  return numbers;
}

}  // namespace

const abi::Tiling& call_tiling(const HostLibrary& host, const abi::OperatorDefinition& definition,
                               const Arguments& arguments) {
  std::deque<Integers> lists;
  std::vector<abi::Tensor> inputs;
  std::vector<abi::Tensor> outputs;
  for (size_t place = 0; place < arguments.tensors.size(); ++place) {
    const bool is_input = place < definition.inputs.size();
    for (const operators::Operand& operand : arguments.tensors[place]) {
      const Tensor& tensor = *operand.tensor;
      (is_input ? inputs : outputs)
          .push_back({is_input ? place : place - definition.inputs.size(),
                      static_cast<int32_t>(operators::acl_type_of(tensor.dtype)),
                      list_of(lists.emplace_back(vendor_shape(tensor))),
                      operand.whole.value_or(tensor).storage != nullptr ? tensor.data() : nullptr});
    }
  }
  const std::vector<abi::Attribute> attributes = transformed(
      arguments.attributes, [&](const Value& value) { return attribute_for(value, lists); });
  const abi::Request request{static_cast<size_t>(&definition - host.description->operators.begin()),
                             list_of(inputs), list_of(outputs), list_of(attributes)};
  return *host.functions->tile(&request);
}

std::optional<Plan> plan_by_tiling(const HostLibrary& host,
                                   const abi::OperatorDefinition& definition,
                                   const Arguments& arguments) {
  std::ranges::fill(host.counters, 0);
  const abi::Tiling& tiling = call_tiling(host, definition, arguments);
  if (tiling.status != abi::Tiling::Status::done) return std::nullopt;
  for (uint8_t& counter : host.counters) counter = counter != 0 ? 1 : 0;
  const std::string_view blocks(reinterpret_cast<const char*>(host.counters.data()),
                                host.counters.size());
  return Plan{tiling.key, std::hash<std::string_view>()(blocks),
              numbers_in(tiling, struct_for(host, definition.type, tiling.key))};
}

}  // namespace opsieve::ascendc
