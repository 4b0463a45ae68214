#include "cli/drafting/op_def.h"

#include <algorithm>
#include <cmath>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "operators/dtype_codes.h"
#include "reports/export/literals.h"

namespace opsieve::drafting {
namespace {

using operators::items_in_brackets;
using operators::Tokens;

// Empty unless it is a plain literal.
std::string python_literal(Tokens tokens, const std::string& c_type) {
  std::string text = join(tokens, "");
  if (c_type == "char*") {
    const bool is_plain = tokens.size() == 1 && text.size() >= 2 && text[0] == '"';
    return is_plain && !contains(text, '\\') ? python_string(text.substr(1, text.size() - 2)) : "";
  }
  if (text.ends_with('f')) text.pop_back();
  const Value value = parse_value(text);
  if (!std::isfinite(number_of(value).value_or(NAN))) return "";
  const bool lacks_point = c_type == "double" && std::holds_alternative<int64_t>(value);
  return format_value(value) + (lacks_point ? ".0" : "");
}

std::vector<std::string> dtypes_in(Tokens tokens) {
  std::vector<std::string> names;
  for (const std::string& token : tokens) {
    if (!token.starts_with("DT_")) continue;
    const std::optional<DType> dtype =
        token == "DT_FLOAT" ? DType::f32 : stated_dtype(token, operators::Interface::cann);
    if (dtype) add_once(names, fmt::format("{}", *dtype));
  }
  return names;
}

// As in .ParamType(OPTIONAL) or .Float(1e-6).
void apply_method(Argument& argument, const std::string& method, Tokens given) {
  static const Named<std::string> kAttributeTypes = {
      {"Int", "int64_t"},           {"Float", "double"},         {"Bool", "bool"},
      {"String", "char*"},          {"ListInt", "aclIntArray*"}, {"ListFloat", "aclFloatArray*"},
      {"ListBool", "aclBoolArray*"}};
  if (method == "ParamType") {
    argument.is_optional = contains(given, "OPTIONAL");
    if (contains(given, "DYNAMIC")) argument.c_type = "aclTensorList*";
  } else if (is_one_of(method, {"DataType", "DataTypeList"})) {
    argument.dtypes = dtypes_in(given);
  } else if (method == "ValueDepend") {
    argument.is_read_on_host = argument.c_type == "aclTensor*";
  } else if (const std::string* type = kAttributeTypes.find(method)) {
    argument.c_type = *type;
    if (!type->ends_with("Array*")) argument.default_value = python_literal(given, *type);
  }
}

// From the tokens of a statement such as Input("x").ParamType(REQUIRED).DataType({...}).
Argument argument_in(Tokens statement) {
  const std::string& quoted = statement[2];
  Argument argument{.name = quoted.substr(1, quoted.size() - 2),
                    .c_type = statement[0] == "Attr" ? "of an unknown type" : "aclTensor*"};
  for (size_t i = 3; i + 2 < statement.size() && statement[i] != ";"; ++i) {
    if (statement[i] != "." || statement[i + 2] != "(") continue;
    const std::vector<Tokens> given = items_in_brackets(statement.subspan(i + 2));
    apply_method(argument, statement[i + 1], given.empty() ? Tokens() : given.front());
  }
  if (argument.is_read_on_host) argument.c_type = "aclIntArray*";
  return argument;
}

// The inputs, then the attributes, then the outputs that are no inputs.
std::vector<Argument> arguments_in_class(Tokens body) {
  Named<std::vector<Argument>> by_kind = {{"Input", {}}, {"Attr", {}}, {"Output", {}}};
  for (size_t i = 1; i + 3 < body.size(); ++i) {
    std::vector<Argument>* listed = by_kind.find(body[i]);
    // After a dot, it is one chip's variant of an argument.
    if (listed == nullptr || body[i - 1] == "." || body[i + 1] != "(") continue;
    if (body[i + 2][0] != '"') throw InputError("the name of an {} is no plain string", body[i]);
    listed->push_back(argument_in(body.subspan(i)));
  }
  std::vector<Argument> arguments = by_kind.at("Input") + by_kind.at("Attr");
  for (Argument& output : by_kind.at("Output")) {
    const auto inputs = std::span(arguments).first(by_kind.at("Input").size());
    const auto input = std::ranges::find(inputs, output.name, &Argument::name);
    if (input != inputs.end()) {
      input->use = Argument::Use::in_place;
    } else {
      arguments.emplace_back(std::move(output)).use = Argument::Use::written;
    }
  }
  return arguments;
}

}  // namespace

std::optional<std::vector<Argument>> arguments_in_op_def(const std::filesystem::path& path,
                                                         const std::string& function) {
  const std::string name = function.substr(std::string_view("aclnn").size());
  for (const std::filesystem::path& file : operators::source_files(path, "", ".cpp")) {
    const std::vector<std::string> tokens = operators::tokens_if_it_has(file, "OpDef");
    const std::vector<std::string> head = {"class", name, ":", "public"};
    const auto start = std::search(tokens.begin(), tokens.end(), head.begin(), head.end());
    const auto brace = std::find(start, tokens.end(), "{");
    if (brace == tokens.end() || *(brace - 1) != "OpDef") continue;
    const std::vector<Tokens> parts = items_in_brackets({brace, tokens.end()});
    if (parts.empty()) continue;
    const Tokens body(parts.front().data(), parts.back().data() + parts.back().size());
    return with_error_prefix([&] { return arguments_in_class(body); }, "{}: ", file.string());
  }
  return std::nullopt;
}

}  // namespace opsieve::drafting
