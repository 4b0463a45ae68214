#include "operators/aclnn_binding.h"

#include <algorithm>

#include "core/util/json.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve::operators {
namespace {

Parameter read_parameter(const Field& field) {
  using enum Parameter::Source;
  static const Named<Parameter::Source> kSources = {
      {"named", named}, {"constant", constant}, {"list", list}, {"shape", shape},
      {"size", size},   {"elements", elements}, {"rstd", rstd}};
  Parameter parameter{.name = field.at("name").text(),
                      .is_dtype = field.find("is_dtype").has_value(),
                      .source = kSources.at(field.at("source").text()),
                      .members = transformed(field.items_at("members"), read_parameter),
                      .c_types = field.at("c_types").texts()};
  if (const auto value = field.find("value")) parameter.default_value = value->scalar();
  if (const auto dtype = field.find("scalar_dtype"))
    parameter.scalar_dtype = parse_dtype(dtype->text());
  if (const auto codes = field.find("codes")) {
    for (const auto& [text, code] : codes->members()) parameter.codes.set(text, code.integer());
  }
  return parameter;
}

// So that the header's rstdOutOptional is the file's rstd.
std::string plain_name(const std::string& name) {
  std::string plain = join(split(lower_case(name), '_'), "");
  for (const std::string_view ending : {"optional", "out", "ref"}) {
    if (plain.size() > ending.size() && plain.ends_with(ending))
      plain.resize(plain.size() - ending.size());
  }
  return plain;
}

void take_types(std::vector<Parameter>& ours, const std::vector<CParameter>& theirs) {
  const auto plain = [](const auto& each) { return plain_name(each.name); };
  const std::vector<std::string> our_names = transformed(ours, plain);
  const std::vector<std::string> their_names = transformed(theirs, plain);
  const auto spell = [](const CParameter& each) { return each.type + " " + each.name; };
  for (size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    if (!contains(ours[i].c_types, theirs[i].type)) {
      throw InputError("argument {} is {} there, but here it is {}, which is passed as {}", i + 1,
                       spell(theirs[i]), ours[i].name, ours[i].c_types.front());
    }
    // Tensors all have one C type, so only their names can show that two have changed places.
    if (our_names[i] != their_names[i] && contains(their_names, our_names[i]) &&
        contains(our_names, their_names[i])) {
      throw InputError("argument {} is {} there, but here it is {}, so the order differs", i + 1,
                       spell(theirs[i]), ours[i].name);
    }
    ours[i].c_types = {theirs[i].type};
  }
  if (ours.size() < theirs.size()) {
    throw InputError("argument {} is {} there, but here it is missing", ours.size() + 1,
                     spell(theirs[ours.size()]));
  }
  if (ours.size() > theirs.size()) {
    throw InputError("it has {} there, but here {} follows", plural(std::ssize(theirs), "argument"),
                     ours[theirs.size()].name);
  }
}

}  // namespace

std::vector<Function> read_aclnn_bindings(std::string_view json) {
  return transformed(Field::parse(json).items(), [](const Field& field) {
    Function binding{.names = {field.at("function").text()},
                     .parameters = transformed(field.at("arguments").items(), read_parameter),
                     .place = field.at("place").text()};
    for (const auto& [name, value] : field.at("when").members())
      binding.when.set(name, value.value());
    return binding;
  });
}

const Function* binding_for(const std::vector<Function>& bindings, const Call& call) {
  for (const Function& binding : bindings) {
    const auto holds = [&](const auto& each) {
      return call.attributes.at(each.first) == each.second;
    };
    if (std::all_of(binding.when.begin(), binding.when.end(), holds)) return &binding;
  }
  return nullptr;
}

void settle_types(Function& binding, const std::optional<Prototype>& prototype) {
  if (!prototype) return;
  with_error_prefix([&] { take_types(binding.parameters, prototype->parameters); },
                    "{}: {} differs from {}: ", binding.place, binding.names.front(),
                    prototype->origin);
}

}  // namespace opsieve::operators
