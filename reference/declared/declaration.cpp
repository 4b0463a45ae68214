#include "reference/declared/declaration.h"

#include <algorithm>
#include <cmath>

#include "core/case_file/case_file.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve::declared {
namespace {

bool flag(const Field& field, std::string_view key) {
  return field.at(key).scalar() == Value(true);
}

template <class Read>
auto list_of(const Field& list, Read read) {
  std::vector<decltype(read(list))> items;
  for (const Field& item : list.items()) items.push_back(read(item));
  return items;
}

// From ["value", 3], ["name", "D"], or a sign and its operands.
Expression read_formula(const Field& field) {
  using Kind = Expression::Kind;
  const Kind kind = Expression::kind_of(field[0].text());
  if (kind == Kind::constant) return Expression::constant(field[1].value());
  if (kind == Kind::name) {
    const std::string name = field[1].text();
    const bool is_statistic = is_one_of(name.substr(0, 4), {"sum(", "min(", "max("});
    return is_statistic ? Expression::parse(name) : Expression::symbol(name);
  }
  std::vector<Expression> operands;
  for (size_t i = 1; i < field.size(); ++i) operands.push_back(read_formula(field[i]));
  return Expression::of(kind, std::move(operands));
}

Extent read_entry(const Field& field) {
  return {read_formula(field.at("formula")),
          flag(field, "is_group") ? field.at("text").text() : ""};
}

Forms read_forms(const Field& tensor) {
  Forms forms;
  for (const Field& form : tensor.at("forms").items())
    forms.push_back({read_formula(form.at("when")), list_of(form.at("extents"), read_entry)});
  return forms;
}

Constraint read_constraint(const Field& field) {
  return {read_formula(field.at("test")), read_formula(field.at("when")), field.at("text").text(),
          field.at("lists").texts()};
}

void check_range(const TensorArgument& argument, const std::string& place) {
  const auto [low, high] = argument.domain.within.value();
  for (const DType dtype : argument.dtypes) {
    const Tensor sample = Tensor::of(dtype, {1}, {0});
    move_within(sample, {low, high});
    if (sample.at(0) >= low && sample.at(0) <= high) continue;
    throw InputError("{}: {} can be {}, which has no value from {} to {}", place, argument.name,
                     dtype, low, high);
  }
}

void read_input(const Field& field, Schema& schema) {
  TensorArgument argument{field.at("name").text(), read_forms(field),
                          field.at("dtype_name").text()};
  argument.dtypes = list_of(field.at("dtypes"),
                            [](const Field& each) { return parse_dtype(each.text()).value(); });
  argument.optional = flag(field, "optional");
  argument.is_contiguous = flag(field, "contiguous");
  argument.edges = list_of(field.at("edges"), [](const Field& each) { return each.number(); });
  argument.objection = field.at("objection").text();
  if (const auto limit = field.find("limit")) argument.limit = read_formula(*limit);
  argument.thresholds = field.at("thresholds").integers();
  argument.domain = read_domain(field.at("domain"));
  if (argument.domain.within) check_range(argument, field.at("place").text());
  const std::string kind = field.at("kind").text();
  if (kind == "counts") argument.role = TensorArgument::Role::counts;
  if (flag(field, "in_place")) argument.role = TensorArgument::Role::in_place;
  argument.is_mask = kind == "mask";
  argument.is_cumulative = read_formula(field.at("cumulative"));
  if (const auto dim = field.find("broadcasts")) schema.broadcasts.set(argument.name, dim->text());
  schema.tensors.push_back(std::move(argument));
}

AttributeArgument read_attribute(const Field& field) {
  using Type = AttributeArgument::Type;
  static const Named<Type> kTypes = {
      {"bool", Type::boolean}, {"int", Type::integer}, {"float", Type::real},   {"str", Type::text},
      {"axis", Type::axis},    {"dtype", Type::dtype}, {"list", Type::integers}};
  AttributeArgument attribute{field.at("name").text(), kTypes.at(field.at("type").text())};
  attribute.options = list_of(field.at("options"),
                              [&](const Field& each) { return coerce(attribute, each.value()); });
  // None can be an option only if it is the default.
  const bool may_be_none = std::any_of(attribute.options.begin(), attribute.options.end(), is_none);
  if (!may_be_none) attribute.default_value = attribute.options.front();
  attribute.is_always_listed = true;
  if (const auto entry = field.find("entry")) attribute.entry = entry->integer();
  return attribute;
}

OutputArgument read_output(const Field& field) {
  return {field.at("name").text(),        read_forms(field),
          field.at("description").text(), read_formula(field.at("dtype")),
          read_formula(field.at("when")), flag(field, "in_place")};
}

Schema read_declared_schema(const Field& field) {
  Schema schema{.name = field.at("name").text(),
                .summary = field.at("summary").text(),
                .formula = field.at("formula").texts(),
                .attributes = list_of(field.at("attributes"), read_attribute),
                .outputs = list_of(field.at("outputs"), read_output),
                .constraints = list_of(field.at("rules"), read_constraint),
                .documents_tall_cases = true};
  for (const Field& each : field.at("inputs").items()) read_input(each, schema);
  for (const auto& [name, each] : field.at("dimensions").members()) {
    schema.dimensions.set(name, {flag(each, "may_be_empty"), each.at("thresholds").integers(),
                                 list_of(each.at("stands_for"), read_formula)});
    if (flag(each, "is_group")) schema.implied_dims.set(name, "1");
  }
  for (TensorArgument& argument : schema.tensors) {
    if (schema.are_lengths(argument.name)) argument.domain.within = {0, HUGE_VAL};
  }
  for (const auto& [name, each] : field.at("passing").members()) {
    schema.passing.set(
        name, {flag(each, "is_list"), each.at("split_by").text(), read_formula(each.at("is_nz"))});
  }
  return schema;
}

}  // namespace

Declaration Declaration::read(const Field& field) {
  Declaration d{read_declared_schema(field), field.at("path").text(),
                field.at("arguments").texts()};
  d.chip_limits = list_of(field.at("chip_limits"), [](const Field& each) {
    return ChipLimit{parse_chip(each.at("chip").text()), read_constraint(each)};
  });
  d.laws = list_of(field.at("laws"), [](const Field& each) {
    return Law{each.at("name").text(), each.at("statement").text(), flag(each, "exact")};
  });
  try {
    d.profile = ProfileChoice::parse(field.at("profile").text(), Chip::generic);
  } catch (const InputError& error) {
    throw InputError("{}: profile: {}", field.at("place").text(), error.what());
  }
  d.distributes = flag(field, "distributes");
  d.any_tie = flag(field, "any_tie");
  d.refuses_wrong_shapes = flag(field, "refuses_wrong_shapes");
  return d;
}

}  // namespace opsieve::declared
