#include "cli/commands.h"
#include "cli/operators.h"
#include "cli/session.h"
#include "cli/status.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

std::vector<std::string> dtypes_of(const TensorArgument& argument) {
  std::vector<std::string> names;
  names.reserve(argument.dtypes.size());
  for (const DType dtype : argument.dtypes) names.emplace_back(name_of(dtype));
  return names;
}

void print_details(const Subject& subject) {
  const Schema& schema = subject.schema();
  fmt::print("{}: {}\n", schema.name, schema.summary);
  if (!schema.aliases.empty()) fmt::print("also called {}\n", join(schema.aliases, ", "));
  fmt::print("\n  {}\n\ninputs\n", join(schema.formula, "\n  "));
  for (const TensorArgument& tensor : schema.tensors) {
    fmt::print("  {:<14} {:<27} {}: {}{}{}\n", tensor.name,
               format_pattern(schema.usual_pattern(tensor)), tensor.dtype_name,
               join(dtypes_of(tensor), ", "), tensor.optional ? "; optional" : "",
               schema.attribute(tensor.name) != nullptr ? "; or an attribute" : "");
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
  for (const OutputArgument& output : schema.outputs)
    fmt::print("  {:<14} {:<27} {}\n", output.name, format_pattern(output.shape.front().pattern),
               output.description);
  fmt::print("invariants\n");
  for (const Invariant& invariant : subject.invariants)
    fmt::print("  {}: {}\n", invariant.name, invariant.statement);
}

Json subject_json(const Subject& subject) {
  const Schema& schema = subject.schema();
  Json inputs = Json::object();
  for (const TensorArgument& tensor : schema.tensors) {
    Json json = Json::object();
    json.set("shape", format_pattern(schema.usual_pattern(tensor)))
        .set("dtypes", Json::array_of(dtypes_of(tensor)))
        .set("optional", tensor.optional);
    inputs.set(tensor.name, std::move(json));
  }
  Json attributes = Json::object();
  for (const AttributeArgument& attribute : schema.attributes)
    attributes.set(attribute.name, attribute.default_value);
  Json outputs = Json::object();
  for (const OutputArgument& output : schema.outputs)
    outputs.set(output.name, format_pattern(output.shape.front().pattern));
  Json invariants = Json::object();
  for (const Invariant& invariant : subject.invariants)
    invariants.set(invariant.name, invariant.statement);
  Json json = Json::object();
  json.set("name", schema.name)
      .set("aliases", Json::array_of(schema.aliases))
      .set("summary", schema.summary)
      .set("inputs", std::move(inputs))
      .set("attributes", std::move(attributes))
      .set("outputs", std::move(outputs))
      .set("invariants", std::move(invariants));
  return json;
}

Json list_library(bool prints) {
  if (prints) fmt::print("\nThe library of operator files, which need Python with torch:\n");
  Json list = Json::array();
  for (const LibraryEntry& entry : library_entries()) {
    if (prints) fmt::print("{:<28} {}\n", entry.name, entry.summary);
    Json json = Json::object();
    json.set("name", entry.name).set("summary", entry.summary).set("file", entry.file.string());
    list.add(std::move(json));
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
  if (!arguments.json.empty()) write_json(arguments.json, json);
  return kNothingFound;
}

}  // namespace opsieve
