#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/session.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

std::vector<std::string> dtypes_of(const TensorArgument& argument) {
  std::vector<std::string> names;
  names.reserve(argument.dtypes.size());
  for (const DType dtype : argument.dtypes) names.emplace_back(name_of(dtype));
  return names;
}

std::string shape_of(const OutputArgument& output) {
  return format_pattern(output.shape.front().pattern);
}

// As "; a list".
std::string passing_of(const Schema& schema, const std::string& tensor) {
  const PassingRule* rule = schema.passing.find(tensor);
  if (rule == nullptr) return "";
  std::string text = rule->is_list ? "; a list" : "";
  if (!rule->split_by.empty()) text += ", split by " + rule->split_by;
  if (rule->is_nz.fails({})) return text;
  return text + (rule->is_nz.holds({}) ? "; NZ" : "; NZ if " + rule->is_nz.text());
}

void print_details(const Subject& subject) {
  const Schema& schema = subject.schema();
  fmt::print("{}: {}\n", schema.name, schema.summary);
  if (!schema.aliases.empty()) fmt::print("also called {}\n", join(schema.aliases, ", "));
  fmt::print("\n  {}\n\ninputs\n", join(schema.formula, "\n  "));
  for (const TensorArgument& tensor : schema.tensors) {
    fmt::print("  {:<14} {:<27} {}: {}{}{}{}\n", tensor.name,
               format_pattern(schema.usual_pattern(tensor)), tensor.dtype_name,
               join(dtypes_of(tensor), ", "), tensor.optional ? "; optional" : "",
               schema.attribute(tensor.name) != nullptr ? "; or an attribute" : "",
               passing_of(schema, tensor.name));
  }
  fmt::print("attributes\n");
  for (const AttributeArgument& attribute : schema.attributes) {
    std::vector<std::string> options;
    options.reserve(attribute.options.size());
    for (const Value& option : attribute.options) options.push_back(format_value(option));
    const bool lists_all = !options.empty() && attribute.type != AttributeArgument::Type::real;
    fmt::print("  {:<14} default {}{}\n", attribute.name, format_value(attribute.default_value),
               lists_all ? "; one of " + join(options, ", ") : "");
  }
  fmt::print("outputs\n");
  for (const OutputArgument& output : schema.outputs) {
    fmt::print("  {:<14} {:<27} {}{}\n", output.name, shape_of(output), output.description,
               passing_of(schema, output.name));
  }
  fmt::print("invariants\n");
  for (const Invariant& invariant : subject.invariants)
    fmt::print("  {}: {}\n", invariant.name, invariant.statement);
}

// An object with a member for each item, under the item's name.
template <class Items, class JsonOf>
Json by_name(const Items& items, JsonOf json_of) {
  Json object = Json::object();
  for (const auto& item : items) object.set(item.name, std::invoke(json_of, item));
  return object;
}

Json subject_json(const Subject& subject) {
  const Schema& schema = subject.schema();
  const auto input_json = [&](const TensorArgument& tensor) {
    return std::move(Json::object()
                         .set("shape", format_pattern(schema.usual_pattern(tensor)))
                         .set("dtypes", Json::array_of(dtypes_of(tensor)))
                         .set("optional", tensor.optional));
  };
  return std::move(
      Json::object()
          .set("name", schema.name)
          .set("aliases", Json::array_of(schema.aliases))
          .set("summary", schema.summary)
          .set("inputs", by_name(schema.tensors, input_json))
          .set("attributes", by_name(schema.attributes, &AttributeArgument::default_value))
          .set("outputs", by_name(schema.outputs, shape_of))
          .set("invariants", by_name(subject.invariants, &Invariant::statement)));
}

Json list_library(bool prints) {
  if (prints) fmt::print("\nThe library of operator files, which need Python with torch:\n");
  Json list = Json::array();
  for (const auto& [name, summary, file] : library_entries()) {
    if (prints) fmt::print("{:<28} {}\n", name, summary);
    list.add(std::move(
        Json::object().set("name", name).set("summary", summary).set("file", file.string())));
  }
  return list;
}

}  // namespace

int ops_command(const Arguments& arguments) {
  check_reports_writable(arguments, FileKind::operator_list);
  const Operators operators(arguments);
  const bool lists_all = arguments.operators.empty();
  const bool prints = arguments.json != "-";
  Json list = Json::array();
  for (const Subject& subject : operators.catalog()) {
    if (!lists_all && !contains(operators.named(), subject.name())) continue;
    list.add(subject_json(subject));
    if (prints && lists_all) fmt::print("{:<28} {}\n", subject.name(), subject.schema().summary);
    if (prints && !lists_all) print_details(subject);
  }
  Json json = Json::object();
  json.set("operators", std::move(list));
  if (lists_all) json.set("library", list_library(prints));
  write_json(arguments, json);
  return kNothingFound;
}

}  // namespace opsieve
