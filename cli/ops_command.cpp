#include "cli/commands.h"
#include "cli/session.h"
#include "cli/status.h"
#include "core/lists.h"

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
  fmt::print("{}: {}\nalso called {}\n\n  {}\n\ninputs\n", schema.name, schema.summary,
             join(schema.aliases, ", "), join(schema.formula, "\n  "));
  for (const TensorArgument& tensor : schema.tensors) {
    fmt::print("  {:<14} {:<27} {}: {}{}{}\n", tensor.name, tensor.shape, tensor.dtype_name,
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
    fmt::print("  {:<14} {:<27} {}\n", output.name, output.shape, output.description);
  fmt::print("invariants\n");
  for (const Invariant& invariant : subject.invariants)
    fmt::print("  {}: {}\n", invariant.name, invariant.statement);
}

Json subject_json(const Subject& subject) {
  const Schema& schema = subject.schema();
  Json inputs = Json::object();
  for (const TensorArgument& tensor : schema.tensors) {
    Json json = Json::object();
    json.set("shape", tensor.shape)
        .set("dtypes", Json::array_of(dtypes_of(tensor)))
        .set("optional", tensor.optional);
    inputs.set(tensor.name, std::move(json));
  }
  Json attributes = Json::object();
  for (const AttributeArgument& attribute : schema.attributes)
    attributes.set(attribute.name, attribute.default_value);
  Json outputs = Json::object();
  for (const OutputArgument& output : schema.outputs) outputs.set(output.name, output.shape);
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

}  // namespace

int ops_command(const Arguments& arguments) {
  const Catalog catalog = Catalog::built_in();
  const Subject* chosen =
      arguments.operators.empty() ? nullptr : &catalog.at(arguments.operators.front());
  Json list = Json::array();
  for (const Subject& subject : catalog) {
    if (chosen != nullptr && chosen != &subject) continue;
    list.add(subject_json(subject));
    if (arguments.json == "-") continue;
    if (chosen != nullptr) {
      print_details(subject);
    } else {
      fmt::print("{:<28} {}\n", subject.name(), subject.schema().summary);
    }
  }
  if (!arguments.json.empty())
    write_json(arguments.json, Json::object().set("operators", std::move(list)));
  return kNothingFound;
}

}  // namespace opsieve
