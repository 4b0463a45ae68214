#include "importing/entry.h"

namespace opsieve::importing {
namespace {

std::string text_at(const Field& object, std::string_view key) {
  const std::optional<Field> field = object.find(key);
  return field ? field->text() : "";
}

std::vector<double> numbers_in(const Field& list) {
  std::vector<double> numbers;
  for (const Field& item : list.items()) numbers.push_back(item.number());
  return numbers;
}

std::optional<std::pair<double, double>> pair_at(const Field& object, std::string_view key) {
  const std::optional<Field> field = object.find(key);
  if (!field) return std::nullopt;
  return std::pair((*field)[0].number(), (*field)[1].number());
}

StatedTensor read_tensor(const Field& field) {
  StatedTensor tensor{.dtype = field.at("dtype").text(),
                      .shape = field.at("shape").integers(),
                      .is_output = field.find("is_output").has_value(),
                      .file = text_at(field, "file"),
                      .range = pair_at(field, "range"),
                      .normal = pair_at(field, "normal")};
  if (const auto strides = field.find("strides")) tensor.strides = strides->integers();
  if (const auto offset = field.find("offset")) tensor.offset = offset->integer();
  if (const auto extras = field.find("extras")) tensor.extras = numbers_in(*extras);
  return tensor;
}

std::vector<StatedArgument> arguments_at(const Field& line, std::string_view key) {
  std::vector<StatedArgument> arguments;
  for (const Field& item : line.items_at(key)) {
    StatedArgument argument{text_at(item, "keyword"), text_at(item, "label")};
    if (const auto tensor = item.find("tensor")) {
      argument.is_tensor = true;
      if (tensor->find("shape")) argument.tensor = read_tensor(*tensor);
    }
    if (const auto numbers = item.find("list")) argument.list = numbers_in(*numbers);
    if (const auto value = item.find("value")) argument.value = value->scalar();
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

}  // namespace

Entry Entry::read(const Field& line, const std::filesystem::path& file) {
  return {.file = file,
          .format = line.at("format").text(),
          .place = line.at("place").text(),
          .name = line.at("name").text(),
          .api = line.at("api").text(),
          .problem = text_at(line, "problem"),
          .arguments = arguments_at(line, "arguments"),
          .outputs = arguments_at(line, "outputs")};
}

}  // namespace opsieve::importing
