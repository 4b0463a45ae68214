#include "properties/edit/refit_shapes.h"

#include <algorithm>
#include <cmath>

#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// What the choice of a form may depend on.
Facts choices_in(const Case& c, const Schema& schema) {
  Facts facts;
  for (const AttributeArgument& attribute : schema.attributes) {
    const Value* given = c.attributes.find(attribute.name);
    facts.add_attribute(attribute.name, given != nullptr ? *given : attribute.default_value);
  }
  for (const TensorArgument& argument : schema.tensors) {
    const TensorSpec* spec = c.tensors.find(argument.name);
    facts.set(argument.name, spec != nullptr ? Value(true) : Value());
    if (spec != nullptr) facts.set(argument.name + ".dtype", std::string(name_of(spec->dtype)));
  }
  return facts;
}

Expression with_name_replaced(const Expression& size, const std::string& name,
                              const Expression& meaning) {
  return size.rewritten(
      [&](const Expression& part) { return part.is_name(name) ? meaning : part; });
}

// The new pattern as a case spells it. A dimension that stands for others keeps the meaning that
// it has in `shape`, which is the spelling of the old pattern.
std::vector<Expression> spelled(const Pattern& pattern, const Pattern& old,
                                const std::vector<Expression>& shape, const Schema& schema) {
  std::vector<Expression> extents = transformed(pattern, &Extent::size);
  for (const auto& [name, dimension] : schema.dimensions) {
    if (dimension.stands_for.empty()) continue;
    Expression meaning = dimension.stands_for.front();
    for (const Extent& extent : old) {
      for (const Expression& option : dimension.stands_for) {
        if (extent.size.mentions(name) &&
            contains(shape, with_name_replaced(extent.size, name, option)))
          meaning = option;
      }
    }
    for (Expression& extent : extents) extent = with_name_replaced(extent, name, meaning);
  }
  return extents;
}

// [B, S, N*D] has the factors B, S, N and D.
std::vector<Expression> factors_of(const std::vector<Expression>& extents) {
  std::vector<Expression> factors;
  for (const Expression& extent : extents) {
    const bool is_product = extent.kind() == Expression::Kind::multiply;
    factors = factors + (is_product ? factors_of(extent.operands()) : std::vector{extent});
  }
  return factors;
}

// Factors that both shapes have go to their new places. The others keep their order.
Tensor rearranged(Tensor values, const Case& before, const std::vector<Expression>& from,
                  const std::vector<Expression>& to) {
  std::vector<Expression> order = factors_of(from);
  values = values.reshape(
      transformed(order, [&](const Expression& each) { return extent_in(before, each); }));
  const std::vector<Expression> wanted = factors_of(to);
  const auto is_shared = [&](const Expression& each) { return contains(wanted, each); };
  int placed = 0;
  for (const Expression& factor : wanted) {
    auto found = std::find(order.begin() + placed, order.end(), factor);
    if (found == order.end())
      found = std::find_if_not(order.begin() + placed, order.end(), is_shared);
    if (found == order.end()) continue;
    values = values.move_axis(static_cast<int>(found - order.begin()), placed);
    std::rotate(order.begin() + placed++, found, found + 1);
  }
  return values.dense();
}

// The first new dimension takes the elements that the others leave.
void add_dimensions(Case& c, const Schema& schema, const std::vector<Expression>& shape,
                    int64_t elements) {
  std::vector<std::string> added;
  const Expression count = Expression::product(shape);
  for (const std::string& name : count.names()) {
    if (schema.dimensions.contains(name) && !c.dims.contains(name)) added.push_back(name);
  }
  Facts facts = choices_in(c, schema);
  for (const std::string& name : added) c.dims.set(name, 1);
  for (const auto& [name, size] : c.dims) facts.set(name, size);
  if (const double others = count.number(facts).value_or(0); !added.empty() && others >= 1)
    c.dims.set(added.front(), std::llround(std::ceil(static_cast<double>(elements) / others)));
}

void follow_rules(Case& c, const Schema& schema) {
  const Facts facts = choices_in(c, schema);
  for (const Constraint& rule : schema.constraints) {
    if (!rule.is_broken(facts)) continue;
    for (const std::string& name : rule.test.names()) {
      const TensorArgument* argument = schema.tensor(name);
      if (argument != nullptr && argument->optional) c.tensors.erase(name);
    }
  }
  for (auto& [name, spec] : c.tensors)
    spec.domain.is_cumulative = schema.tensor(name)->is_cumulative.holds(facts);
}

}  // namespace

Case with_shapes_refitted(const Case& before, Case after, const Schema& schema) {
  const Facts old_choices = choices_in(before, schema);
  const Facts choices = choices_in(after, schema);
  const std::optional<Named<Shape>> old_shapes = shapes_if_valid(before);
  if (!old_shapes) return after;
  const auto is_group = [](const Extent& each) { return !each.group.empty(); };
  Case c = after;
  std::vector<std::string> changed;
  for (auto& [name, spec] : c.tensors) {
    const Pattern* old = schema.tensor(name)->shape.pattern_for(old_choices);
    const Pattern* pattern = schema.tensor(name)->shape.pattern_for(choices);
    // A built-in operator has no dimensions in its schema, and edits of its own.
    if (old == pattern || old == nullptr || pattern == nullptr || schema.dimensions.empty())
      continue;
    // A view might be what the failure needs, and it has no meaning in another shape.
    if (spec.layout != Layout{.offset = spec.layout.offset} ||
        std::ranges::any_of(*old, is_group) || std::ranges::any_of(*pattern, is_group))
      return after;
    spec.shape = spelled(*pattern, *old, spec.shape, schema);
    add_dimensions(c, schema, spec.shape, element_count(old_shapes->at(name)));
    changed.push_back(name);
  }
  if (changed.empty()) return after;
  follow_rules(c, schema);
  const std::optional<Named<Shape>> shapes = shapes_if_valid(c);
  if (!shapes) return after;
  for (const std::string& name : changed) {
    TensorSpec* spec = c.tensors.find(name);
    const TensorSpec& old = before.tensors.at(name);
    const Recipe& recipe = old.values;
    const bool is_even = recipe.kind == Recipe::Kind::constant && recipe.density == 1 &&
                         recipe.overrides.empty() && recipe.ridges.empty();
    if (spec == nullptr || is_even) continue;
    const int64_t count = element_count(old_shapes->at(name));
    if (count > 0 && count <= kAlwaysAffordable && count == element_count(shapes->at(name))) {
      const Tensor values = values_of(old, old_shapes->at(name));
      spec->values =
          Recipe::of(rearranged(values, before, old.shape, spec->shape).reshape(shapes->at(name)));
    } else {
      spec->values = is_literal(old) ? Recipe::normal(1, 1) : recipe;
      spec->values.overrides.clear();
    }
  }
  return tidied(std::move(c));
}

}  // namespace opsieve
