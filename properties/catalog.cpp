#include "properties/catalog.h"

#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"

namespace opsieve {

Catalog Catalog::built_in() {
  Catalog catalog;
#define OPSIEVE_ADD_SUBJECT(name) catalog.add(name##_subject());
  OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_ADD_SUBJECT)
  for (Subject& subject : catalog.subjects_) subject.is_built_in = true;
  return catalog;
}

void Catalog::add(Subject subject) {
  for (Subject& other : subjects_) {
    if (other.name() == subject.name()) return void(other = std::move(subject));
  }
  subjects_.push_back(std::move(subject));
}

const Subject* Catalog::fetch(std::string_view name) const {
  if (find(name) == nullptr && on_missing) on_missing(name);
  return find(name);
}

const Subject* Catalog::find(std::string_view name) const {
  if (name.starts_with("torch_npu.")) name.remove_prefix(name.find('.') + 1);
  for (const Subject& subject : subjects_) {
    if (subject.name() == name || contains(subject.schema().aliases, name)) return &subject;
  }
  return nullptr;
}

const Subject& Catalog::at(std::string_view name) const {
  if (const Subject* subject = fetch(name)) return *subject;
  std::vector<std::string> all_names =
      names_on_request ? names_on_request() : std::vector<std::string>();
  for (const Subject& subject : subjects_) {
    all_names.push_back(subject.name());
    all_names = all_names + subject.schema().aliases;
  }
  throw InputError(
      "{:?} is not an operator{}; the operators are {}, those of the library (see `opsieve ops`), "
      "and those of any operator file that the command names",
      name, did_you_mean(name, all_names), join(transformed(subjects_, &Subject::name), ", "));
}

}  // namespace opsieve
