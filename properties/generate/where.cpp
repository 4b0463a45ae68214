#include "properties/generate/where.h"

#include <algorithm>

#include "core/features.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "properties/check/call_features.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

using Test = Condition::Test;
using Type = AttributeArgument::Type;

bool has_valid_case(const Subject& subject, Scope scope) {
  scope.breaks_cases = false;
  scope.batched_by.clear();
  for (int64_t index = 0; index < 20; ++index) {
    const std::optional<Case> c = nth_case(subject, scope, 0, index);
    if (!c) return false;
    if (!subject.op.flaw(materialise(*c, subject.schema(), scope.max_bytes))) return true;
  }
  return false;
}

std::string why_impossible(const Subject& subject, Scope scope) {
  // Drop each condition that the conflict does not need.
  for (size_t i = scope.where.size(); i-- > 0;) {
    Scope fewer = scope;
    fewer.where.erase(fewer.where.begin() + static_cast<ptrdiff_t>(i));
    if (!has_valid_case(subject, fewer)) scope = fewer;
  }
  const std::vector<std::string> texts = transformed(scope.where, &Condition::text);
  const char* them = texts.size() == 1 ? "it" : "them all";
  scope.breaks_cases = false;
  ScheduledDraw draw(0, subject.name(), name_of(scope.chip), 0);
  const Attempts attempts = attempt_case(subject, scope, draw);
  std::string cause = attempts.are_mostly_too_large
                          ? fmt::format("no case of at most {} bytes (--max-bytes) meets {}",
                                        with_commas(scope.max_bytes), them)
                          : fmt::format("no case was found that meets {}", them);
  if (attempts.found) {
    const auto flaw =
        subject.op.flaw(materialise(*attempts.found, subject.schema(), scope.max_bytes));
    if (flaw) cause = fmt::format("such a case has no meaning, as {}", flaw->rule);
  }
  return fmt::format("{}: {}{}{}", subject.name(), join(texts, " and "), texts.empty() ? "" : ": ",
                     cause);
}

// The features of one operator, and the values that each can have.
class Vocabulary {
 public:
  explicit Vocabulary(const Subject& subject) : subject_(subject), schema_(subject.schema()) {
    // Dimensions are the generator's to name, so a sample of cases says which there are.
    Scope scope{.breaks_cases = false, .max_bytes = 1 << 20};
    // An operator file may declare only large cases.
    if (!nth_case(subject, scope, 0, 0)) scope.max_bytes = kDefaultMaxBytes;
    for (int64_t index = 0; index < 500; ++index) {
      const std::optional<Case> sample = nth_case(subject, scope, 0, index);
      if (!sample) continue;
      const CallFeatures features(subject, *sample);
      for (const auto& [name, value] : features.values()) add_once(names_, name);
    }
  }

  const std::vector<Feature>& names() const { return names_; }

  bool covers(const Condition& condition) const {
    return is_about_memory(condition) ||
           std::ranges::all_of(condition.feature.parts(),
                               [&](const Feature& part) { return contains(names_, part); });
  }

  // The condition as generators take it, with only the options that the feature can have. Empty if
  // there is none, and `objection` then says why.
  std::optional<Condition> read(Condition condition, std::string& objection) const {
    if (is_about_memory(condition) && !condition.values.empty()) return condition;
    const bool has_options = is_one_of(condition.test, {Test::one_of, Test::none_of});
    const std::vector<Feature> parts = condition.feature.parts();
    for (const Feature& part : parts) {
      if ((parts.size() == 1 && has_options) || is_number(part)) continue;
      objection = part.text() + " is not a number";
      return std::nullopt;
    }
    if (!has_options || condition.values.empty()) return condition;
    // "Dc=D" compares two features. It is kept as "D-Dc=0", whichever way round it is written.
    const auto other =
        std::ranges::find(names_, format_value(condition.values.front()), &Feature::text);
    if (condition.values.size() == 1 && parts.size() == 1 && is_number(condition.feature) &&
        other != names_.end() && is_number(*other)) {
      const auto [first, second] =
          std::ranges::minmax(condition.feature, *other, {}, &Feature::text);
      const Feature difference = Feature::compound(Feature::Kind::difference, {first, second});
      return Condition{difference, condition.test, {int64_t{0}}};
    }
    std::vector<Value> options;
    for (const Value& value : condition.values) {
      try {
        options.push_back(option_of(condition.feature, value));
      } catch (const InputError& error) {
        objection = error.what();
      }
    }
    if (options.empty()) return std::nullopt;
    condition.values = std::move(options);
    return condition;
  }

 private:
  bool is_dtype(const Feature& feature) const {
    return contains(transformed(schema_.tensors, &TensorArgument::dtype_name), feature.text());
  }

  // Empty unless the feature is one of a few words.
  std::vector<std::string> words_of(const Feature& feature) const {
    if (feature.kind == Feature::Kind::layout) return {kLayoutKinds.begin(), kLayoutKinds.end()};
    if (feature.kind == Feature::Kind::form) return {"full", "broadcast"};
    if (schema_.tensor(feature.text()) == nullptr) return {};
    if (schema_.attribute(feature.text()) != nullptr) return {"tensor", "int"};
    return {"given", "none"};
  }

  bool is_number(const Feature& feature) const {
    if (!words_of(feature).empty()) return false;
    const AttributeArgument* attribute = schema_.attribute(feature.text());
    return attribute != nullptr
               ? is_one_of(attribute->type, {Type::integer, Type::axis, Type::real})
               : !is_dtype(feature);
  }

  [[noreturn]] static void refuse(const Feature& feature, const std::string& word,
                                  const std::vector<std::string>& words) {
    throw InputError("{} cannot be {:?}{}; its values are {}", feature, word,
                     did_you_mean(word, words), join(words, ", "));
  }

  Value option_of(const Feature& feature, const Value& value) const {
    const std::string word = format_value(value);
    if (word.find_first_of("=<>") != std::string::npos)
      throw InputError("{} is a second condition, so give it on its own", word);
    if (const std::vector<std::string> words = words_of(feature); !words.empty()) {
      if (!contains(words, word)) refuse(feature, word, words);
      return value;
    }
    if (word == kPowerOfTwo && is_number(feature)) return value;
    const AttributeArgument* attribute = schema_.attribute(feature.text());
    if (attribute != nullptr ? attribute->type == Type::dtype : is_dtype(feature)) {
      if (attribute != nullptr && is_none(value) && is_none(attribute->default_value)) return value;
      if (const std::optional<DType> dtype = parse_dtype(word)) return std::string(name_of(*dtype));
      throw InputError("{:?} is not a dtype; the dtypes are {}", word, dtype_names());
    }
    if (attribute != nullptr) return attribute_option(*attribute, value);
    if (!std::holds_alternative<int64_t>(value))
      throw InputError("{} must be a whole number, not {:?}", feature, word);
    return value;
  }

  Value attribute_option(const AttributeArgument& attribute, const Value& value) const {
    if (!is_one_of(attribute.type, {Type::text, Type::axis_order})) {
      return with_error_prefix([&] { return coerce(attribute, value); }, "{} ", attribute.name);
    }
    std::vector<std::string> words;
    for (const Value& option : attribute.options) {
      // Text such as "none", "1" or "float" has been read as something else.
      const std::string& word = words.emplace_back(format_value(option));
      const std::optional<DType> dtype = parse_dtype(word);
      if (word == format_value(value) || (dtype && name_of(*dtype) == format_value(value)))
        return option;
    }
    // The contract may know a further name.
    const Scope only{.where = {{attribute.name, Test::one_of, {value}}}, .max_bytes = 1 << 20};
    if (has_valid_case(subject_, only)) return value;
    if (attribute.name == "layout" && !is_layout_kind(value))
      words.insert(words.end(), kLayoutKinds.begin(), kLayoutKinds.end());
    refuse(attribute.name, format_value(value), words);
  }

  const Subject& subject_;
  const Schema& schema_;
  std::vector<Feature> names_;
};

std::vector<Vocabulary> vocabularies_of(const std::vector<const Subject*>& subjects) {
  return transformed(subjects, [](const Subject* subject) { return Vocabulary(*subject); });
}

// One condition for each option. A feature's name among several options is no comparison.
Conditions options_apart(const Condition& condition) {
  if (!is_one_of(condition.test, {Test::one_of, Test::none_of}) || condition.values.size() < 2)
    return {condition};
  return transformed(condition.values, [&](const Value& value) {
    return Condition{condition.feature, condition.test, {value, value}};
  });
}

[[noreturn]] void fail_unknown(const Condition& condition, const std::vector<Vocabulary>& all) {
  std::vector<std::string> names;
  for (const Vocabulary& each : all) {
    for (const Feature& feature : each.names()) add_once(names, feature.text());
  }
  for (const std::string& part : texts_of(condition.feature.parts())) {
    if (contains(names, part)) continue;
    throw InputError("there is no {} to test{}; there are {}", part, did_you_mean(part, names),
                     join(names, ", "));
  }
  throw InputError("no one operator has every part of {}", condition.feature);
}

void check_condition(const Condition& condition, const std::vector<Vocabulary>& all) {
  const auto covers_it = [&](const Vocabulary& each) { return each.covers(condition); };
  const bool is_covered = std::ranges::any_of(all, covers_it);
  if (condition.feature == "layout" && !is_covered) {
    const std::string word =
        format_value(*std::ranges::find_if_not(condition.values, is_layout_kind));
    throw InputError("{}: layout cannot be {:?}{}; its values are {}", condition.text(), word,
                     did_you_mean(word, kLayoutKinds), join(kLayoutKinds, ", "));
  }
  if (!is_covered) fail_unknown(condition, all);
  for (const Condition& option : options_apart(condition)) {
    std::string objection;
    const auto reads_it = [&](const Vocabulary& each) {
      return each.covers(condition) && each.read(option, objection).has_value();
    };
    if (std::ranges::none_of(all, reads_it))
      throw InputError("{}: {}", condition.text(), objection);
    if (is_about_memory(option) != is_about_memory(condition))
      throw InputError("{}: give the layouts of memory in a condition of their own",
                       condition.text());
  }
}

}  // namespace

void check_conditions(const std::vector<const Subject*>& subjects, const Conditions& where) {
  if (where.empty()) return;
  const std::vector<Vocabulary> all = vocabularies_of(subjects);
  for (const Condition& condition : where) check_condition(condition, all);
}

void check_values_possible(const std::vector<const Subject*>& subjects, const Scope& scope) {
  std::vector<Vocabulary> all;
  for (const Condition& condition : scope.where) {
    // scope_for sees to a single value. A layout is always possible for some tensor.
    if (condition.test != Test::one_of || condition.values.size() < 2 || is_about_memory(condition))
      continue;
    if (all.empty()) all = vocabularies_of(subjects);
    for (const Value& value : condition.values) {
      std::string objection;
      bool is_possible = false;
      for (size_t i = 0; i < all.size() && !is_possible; ++i) {
        if (!all[i].covers(condition)) continue;
        std::string ignored;
        const auto own = all[i].read({condition.feature, Test::one_of, {value}}, ignored);
        if (!own) continue;  // it is another operator's
        Scope only = scope;
        only.where = {*own};
        is_possible = has_valid_case(*subjects[i], only);
        if (!is_possible) objection = why_impossible(*subjects[i], only);
      }
      if (!is_possible) throw InputError("{}", objection);
    }
  }
}

Scope scope_for(const Subject& subject, Scope scope) {
  if (scope.where.empty()) return scope;
  const Vocabulary vocabulary(subject);
  std::erase_if(scope.where, [&](const Condition& each) { return !vocabulary.covers(each); });
  Conditions own;
  for (const Condition& condition : scope.where) {
    std::string objection;
    const std::optional<Condition> read = vocabulary.read(condition, objection);
    if (read) own.push_back(*read);
    // There is no need to exclude what this operator cannot have.
    if (!read && condition.test != Test::none_of)
      throw InputError("{}: {}: {}", subject.name(), condition.text(), objection);
  }
  scope.where = std::move(own);
  if (!has_valid_case(subject, scope)) throw InputError("{}", why_impossible(subject, scope));
  return scope;
}

}  // namespace opsieve
