// Properties of opsieve's own code, on the cases of every built-in operator.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "campaign/record/case_inputs.h"
#include "campaign/shrink/case_gen.h"
#include "campaign/shrink/shrink.h"
#include "core/features.h"
#include "properties/edit/edits.h"
#include "properties/edit/name_dimensions.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"
#include "tests/support/support.h"

namespace opsieve {
namespace {

const Scope kSmall{.breaks_cases = false, .max_bytes = 4096};

rc::Gen<Case> any_case() {
  const auto number = rc::gen::inRange<ptrdiff_t>(0, catalog().end() - catalog().begin());
  return rc::gen::mapcat(rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, number)),
                         [](ptrdiff_t i) { return cases_of(catalog().begin()[i], kSmall); });
}

const Schema& schema_of(const Case& c) { return catalog().at(c.op).schema(); }

bool is_valid(const Case& c) { return !catalog().at(c.op).op.flaw(materialise(c, schema_of(c))); }

bool have_same_inputs(const Case& a, const Case& b) {
  const Call first = materialise(a, schema_of(a));
  const Call second = materialise(b, schema_of(b));
  return first.attributes == second.attributes && first.inputs.names() == second.inputs.names() &&
         std::ranges::all_of(first.inputs, [&](const auto& input) {
           const Tensor& other = second.input(input.first);
           return input.second.strides == other.strides &&
                  identical(input.second.dense(), other.dense());
         });
}

// One that the case meets, on any of its features.
Condition condition_on(const Case& c) {
  const Features features = features_of(c, schema_of(c));
  const Feature feature = *rc::gen::elementOf(features.names());
  const Value& value = features.at(feature);
  const auto* size = std::get_if<int64_t>(&value);
  if (size == nullptr || *size < 0) return {feature, Condition::Test::one_of, {value}};
  return *rc::gen::element(
      Condition{feature, Condition::Test::at_least, {*size}},
      Condition{feature, Condition::Test::at_most, {*size}},
      Condition{feature, Condition::Test::multiple_of, {*size + 2, *size + 1}});
}

RC_GTEST_PROP(Edits, KeepACaseValid, ()) {
  const Case c = *any_case();
  RC_PRE(is_valid(c));
  const Schema& schema = schema_of(c);
  RC_ASSERT(is_valid(with_ordinary_values(c, data_tensors(c, schema), 1)));
  RC_ASSERT(have_same_inputs(tidied(c), c));
  RC_ASSERT(have_same_inputs(with_named_dims(c, schema), c));
  for (const std::string& tensor : data_tensors(c, schema)) {
    for (const Case& other : other_choices(c, schema, {tensor, Feature::Kind::layout}))
      RC_ASSERT(is_valid(other));
  }
}

RC_GTEST_PROP(Edits, GiveTheSizeThatWasAskedFor, ()) {
  const Case c = *any_case();
  RC_PRE(!c.dims.empty());
  const std::string dim = *rc::gen::elementOf(c.dims.names());
  const int64_t size = 8 * *rc::gen::inRange<int64_t>(1, 20);
  RC_ASSERT(size_in(with_size(c, dim, size), schema_of(c), dim) == size);
}

RC_GTEST_PROP(Edits, UndoTheConditionThatTheyAreGiven, ()) {
  const Case c = *any_case();
  const Feature size = *rc::gen::elementOf(size_features(c, schema_of(c)));
  const int64_t now = size_in(c, schema_of(c), size);
  const std::vector<Case> undone =
      undoings(c, schema_of(c), {size, Condition::Test::at_most, {now}});
  RC_ASSERT(!undone.empty());
  for (const Case& other : undone) RC_ASSERT(size_in(other, schema_of(c), size) > now);
}

RC_GTEST_PROP(Conditions, RoundTripThroughText, ()) {
  const Case c = *any_case();
  const Condition condition = condition_on(c);
  const Condition read = Condition::parse(condition.text());
  RC_ASSERT(read.feature == condition.feature);
  RC_ASSERT(read.text() == condition.text());
  RC_ASSERT(meets(c, schema_of(c), {read}) == meets(c, schema_of(c), {condition}));
}

RC_GTEST_PROP(CaseFiles, RoundTripBitForBit, ()) {
  const Case c = *any_case();
  bool has_npy = false;
  const auto note_npy = [&](const std::string&, const Tensor&) {
    has_npy = true;
    return "";
  };
  const std::string text = case_json(c, note_npy).text();
  RC_PRE(!has_npy);
  RC_ASSERT(have_same_inputs(read_case_text(text, "case.json", catalog(), kDefaultMaxBytes).c, c));
}

RC_GTEST_PROP(Shrinking, NeverGrowsACase, ()) {
  const Case drawn = *any_case();
  const Schema& schema = schema_of(drawn);
  const Case c = with_named_dims(drawn, schema);
  // A failure that follows no rule, so that every pass takes some steps and not others.
  const auto salt = *rc::gen::arbitrary<uint32_t>();
  const auto fails = [&](const Case& other) {
    const SortKey key = sort_key(other, schema);
    return stable_hash(fmt::format("{} {} {} {}", salt, key.elements, key.choices, key.values)) %
               3 ==
           0;
  };
  const Case minimal = shrink(c, {schema, fails, Budget(HUGE_VAL), true});
  RC_ASSERT(sort_key(minimal, schema) <= sort_key(c, schema));
}

RC_GTEST_PROP(Shrinking, ReachesAThresholdThroughRapidchecksTree, ()) {
  const Subject& quant = catalog().at("anti_quant");
  Scope scope = kSmall;
  scope.where = {Condition::parse("L>40"), Condition::parse("M>0"), Condition::parse("dtype=int8")};
  const rc::Shrinkable<Case> tree =
      cases_of(quant, scope)(rc::Random(*rc::gen::arbitrary<uint32_t>()));
  const auto fails = [](const Case& c) { return shapes_of(c).at("x").back() > 40; };
  const Case minimal = rc::shrinkable::findLocalMin(tree, fails).first;
  RC_ASSERT(input_elements(shapes_of(minimal)) == 42);
}

}  // namespace
}  // namespace opsieve
