#include "reference/declared/declaration.h"

#include <algorithm>

#include "core/util/error.h"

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

Extent read_extent(const Field& field) {
  return {field.at("text").text(), Formula::read(field.at("formula")), flag(field, "is_group")};
}

Form read_form(const Field& field) {
  return {Formula::read(field.at("when")), list_of(field.at("extents"), read_extent)};
}

Rule read_rule(const Field& field) {
  return {Formula::read(field.at("test")), Formula::read(field.at("when")), field.at("text").text(),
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

void read_input(const Field& field, Declaration& d) {
  TensorArgument argument{field.at("name").text(), field.at("shape").text(),
                          field.at("dtype_name").text()};
  argument.dtypes = list_of(field.at("dtypes"),
                            [](const Field& each) { return parse_dtype(each.text()).value(); });
  argument.optional = flag(field, "optional");
  Input input{list_of(field.at("forms"), read_form), flag(field, "contiguous"),
              list_of(field.at("edges"), [](const Field& each) { return each.number(); })};
  input.objection = field.at("objection").text();
  if (const auto limit = field.find("limit")) input.limit = read_extent(*limit);
  input.thresholds = field.at("thresholds").integers();
  if (const auto ends = field.find("values")) {
    argument.domain.within = {(*ends)[0].number(), (*ends)[1].number()};
    check_range(argument, field.at("place").text());
  }
  const std::string kind = field.at("kind").text();
  if (kind == "indices") argument.domain.below = input.limit.value().text;
  if (kind == "counts") argument.role = TensorArgument::Role::counts;
  if (flag(field, "in_place")) argument.role = TensorArgument::Role::in_place;
  argument.domain.is_cumulative = flag(field, "cumulative");
  if (const auto dim = field.find("broadcasts"))
    d.schema.broadcasts.set(argument.name, dim->text());
  d.inputs.set(argument.name, std::move(input));
  d.schema.tensors.push_back(std::move(argument));
}

void read_attribute(const Field& field, Declaration& d) {
  using Type = AttributeArgument::Type;
  static const Named<Type> kTypes = {{"bool", Type::boolean}, {"int", Type::integer},
                                     {"float", Type::real},   {"str", Type::text},
                                     {"axis", Type::axis},    {"dtype", Type::dtype}};
  AttributeArgument attribute{field.at("name").text(), kTypes.at(field.at("type").text())};
  attribute.options = list_of(field.at("options"),
                              [&](const Field& each) { return coerce(attribute, each.scalar()); });
  // None can be an option only if it is the default.
  const bool may_be_none = std::any_of(attribute.options.begin(), attribute.options.end(), is_none);
  if (!may_be_none) attribute.default_value = attribute.options.front();
  attribute.is_always_listed = true;
  if (const auto entry = field.find("entry")) d.axes.set(attribute.name, entry->integer());
  d.schema.attributes.push_back(std::move(attribute));
}

void read_output(const Field& field, Declaration& d) {
  d.outputs.push_back({field.at("name").text(), list_of(field.at("forms"), read_form),
                       Formula::read(field.at("dtype")), Formula::read(field.at("when")),
                       flag(field, "in_place")});
  d.schema.outputs.push_back(
      {field.at("name").text(), field.at("shape").text(), field.at("description").text()});
}

}  // namespace

const Form* form_for(const std::vector<Form>& forms, const Facts& facts) {
  const auto found = std::find_if(forms.begin(), forms.end(),
                                  [&](const Form& form) { return form.when.holds(facts); });
  return found != forms.end() ? &*found : nullptr;
}

bool Rule::is_broken(const Facts& facts) const {
  std::vector<std::pair<std::string, const std::vector<double>*>> known;
  size_t length = SIZE_MAX;
  for (const std::string& name : lists) {
    const std::vector<double>* list = facts.lists.find(name);
    if (list == nullptr) continue;
    known.emplace_back(element_of(name), list);
    length = std::min(length, list->size());
  }
  if (known.empty()) return is_broken_by_values(facts);
  Facts at_one_index{static_cast<const Named<Value>&>(facts)};
  for (size_t i = 0; i < length; ++i) {
    for (const auto& [element, list] : known) at_one_index.set(element, (*list)[i]);
    if (is_broken_by_values(at_one_index)) return true;
  }
  return false;
}

Declaration Declaration::read(const Field& field) {
  Declaration d{{.name = field.at("name").text(),
                 .summary = field.at("summary").text(),
                 .formula = field.at("formula").texts()},
                field.at("path").text(),
                field.at("arguments").texts()};
  for (const Field& each : field.at("inputs").items()) read_input(each, d);
  for (const Field& each : field.at("attributes").items()) read_attribute(each, d);
  for (const Field& each : field.at("outputs").items()) read_output(each, d);
  for (const auto& [name, each] : field.at("dimensions").members()) {
    d.dimensions.set(name, {flag(each, "may_be_empty"), each.at("thresholds").integers(),
                            list_of(each.at("stands_for"), read_extent)});
    if (flag(each, "is_group")) d.schema.implied_dims.set(name, "1");
  }
  d.rules = list_of(field.at("rules"), read_rule);
  d.chip_limits = list_of(field.at("chip_limits"), [](const Field& each) {
    return ChipLimit{parse_chip(each.at("chip").text()), read_rule(each)};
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
