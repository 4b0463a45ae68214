#pragma once

#include <rapidcheck.h>

#include <ostream>

#include "campaign/shrink/shrink.h"
#include "core/case_file/case_file.h"
#include "properties/generate/generate.h"

// Cases for rapidcheck. docs/internals/testing.md has an example of a property.
namespace opsieve {

// The branches of a case's shrink tree: the candidates of each pass in turn. A pass runs only when
// rapidcheck gets to it.
inline rc::Seq<Case> shrinks_of(const Case& c, const Schema& schema) {
  const std::span<const Pass> passes = shrink_passes();
  return rc::seq::mapcat(rc::seq::fromIteratorRange(passes.begin(), passes.end()),
                         [c, &schema](const Pass& pass) {
                           return rc::seq::fromContainer(candidates_of(pass, c, schema));
                         });
}

// Draws from the operator's own generator. A shrunk case may be one that the operator refuses.
inline rc::Gen<Case> cases_of(const Subject& subject, const Scope& scope) {
  return [&subject, scope](const rc::Random& random, int) {
    RandomDraw draw(random);
    std::optional<Case> drawn = draw_case(subject, scope, draw);
    if (!drawn) throw rc::GenerationFailure("no case meets the conditions");
    return rc::shrinkable::shrinkRecur(
        std::move(*drawn), [&subject](const Case& c) { return shrinks_of(c, subject.schema()); });
  };
}

// How rapidcheck prints a counterexample: as a case file, without long lists of values.
inline void showValue(const Case& c, std::ostream& out) {
  out << case_json(c, [](const std::string&, const Tensor&) { return "(left out)"; }).text();
}

}  // namespace opsieve
