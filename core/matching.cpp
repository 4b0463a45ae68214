#include "core/matching.h"

#include <algorithm>
#include <numeric>

#include "core/util/lists.h"

namespace opsieve {
namespace {

struct Equation {
  const Expression* size;
  int64_t extent;
};

// The least value that gives the extent. Extents grow with their dimensions.
void solve_for(const std::string& name, const Equation& equation, Facts& facts) {
  int64_t low = 0;
  int64_t high = equation.size->text() == name ? low = equation.extent : int64_t{1} << 40;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    facts.set(name, middle);
    const bool is_enough = equation.size->number(facts) >= static_cast<double>(equation.extent);
    is_enough ? high = middle : low = middle + 1;
  }
  facts.set(name, low);
}

void solve_in_order(const std::vector<Equation>& equations, Facts& facts) {
  for (size_t known = 0; known != facts.size();) {
    known = facts.size();
    for (const Equation& each : equations) {
      std::vector<std::string> unknown = each.size->names();
      std::erase_if(unknown, [&](const std::string& name) { return facts.contains(name); });
      if (unknown.size() == 1) solve_for(unknown.front(), each, facts);
    }
  }
}

bool solve_exactly(const std::vector<Equation>& equations, Facts& facts) {
  // Plain names go first, since a rounded one such as (D + 31) // 32 has several solutions.
  for (const auto& [size, extent] : equations) {
    if (size->is_symbol() && !facts.contains(size->text())) facts.set(size->text(), extent);
  }
  solve_in_order(equations, facts);
  return std::ranges::all_of(equations, [&](const Equation& each) {
    const std::optional<double> extent = each.size->number(facts);
    return !extent || *extent == static_cast<double>(each.extent);
  });
}

// Tries each way to share out the tensors' axes among the groups.
class Matcher {
 public:
  enum class Fit : uint8_t { exact, closest };

  Matcher(const Schema& schema, const Call& call, Fit fit)
      : schema_(schema), call_(call), fit_(fit), match_{choices_in(schema, call)} {}

  std::optional<Match> run(size_t most_tensors = SIZE_MAX) {
    for (const auto& [name, tensor] : call_.inputs) {
      if (tensors_.size() == most_tensors) break;
      tensors_.emplace_back(pattern_in(schema_, *schema_.tensor(name), match_.facts),
                            &tensor.shape);
    }
    return bind_from(0) ? std::optional(match_) : std::nullopt;
  }

 private:
  bool bind_from(size_t tensor) {
    if (tensor == tensors_.size()) return finish();
    return (tensors_[tensor].first && bind(tensor, 0, 0)) ||
           (fit_ == Fit::closest && bind_from(tensor + 1));
  }

  bool bind(size_t tensor, size_t entry, int64_t axis) {
    const auto& [pattern, shape] = tensors_[tensor];
    const int64_t rank = std::ssize(*shape);
    if (entry == pattern->size()) return axis == rank && bind_from(tensor + 1);
    const auto& [size, group] = (*pattern)[entry];
    if (group.empty()) {
      if (axis == rank || (tensor == 0 && !has_axes_at(entry, axis, rank))) return false;
      equations_.push_back({&size, (*shape)[axis]});
      if (bind(tensor, entry + 1, axis + 1)) return true;
      equations_.pop_back();
      return false;
    }
    const bool is_bound = match_.groups.contains(group);
    for (int64_t end = axis; end <= rank; ++end) {
      const Shape axes(shape->begin() + axis, shape->begin() + end);
      if (is_bound && axes != match_.groups.at(group)) continue;
      match_.groups.set(group, axes);
      if (bind(tensor, entry + 1, end)) return true;
    }
    if (!is_bound) match_.groups.erase(group);
    return false;
  }

  bool has_axes_at(size_t entry, int64_t axis, int64_t rank) const {
    return std::ranges::all_of(schema_.attributes, [&](const auto& each) {
      return each.entry != static_cast<int64_t>(entry) ||
             is_one_of(call_.attributes.at(each.name), {Value(axis), Value(axis - rank)});
    });
  }

  bool finish() {
    Facts facts = match_.facts;
    for (const auto& [name, axes] : match_.groups) facts.set(name, element_count(axes));
    if (fit_ == Fit::closest) solve_in_order(equations_, facts);
    if (fit_ == Fit::exact && !solve_exactly(equations_, facts)) return false;
    match_.facts = std::move(facts);
    return true;
  }

  const Schema& schema_;
  const Call& call_;
  Fit fit_;
  Match match_;
  std::vector<std::pair<std::optional<Pattern>, const Shape*>> tensors_;
  std::vector<Equation> equations_;
};

}  // namespace

std::optional<Shape> Match::shape_of(const Pattern& pattern) const {
  Shape shape;
  for (const auto& [size, group] : pattern) {
    const int64_t extent = size.whole_number(facts).value_or(-1);
    if (extent < 0 || (!group.empty() && !groups.contains(group))) return std::nullopt;
    Shape axes = group.empty() ? Shape{extent} : groups.at(group);
    if (!size.is_symbol()) axes.assign(axes.size(), extent);
    shape = shape + axes;
  }
  return shape;
}

Facts choices_in(const Schema& schema, const Call& call) {
  Facts facts;
  for (const auto& [name, value] : call.attributes) facts.add_attribute(name, value);
  for (const TensorArgument& argument : schema.tensors) {
    const Tensor* tensor = call.optional_input(argument.name);
    facts.set(argument.name, tensor != nullptr ? Value(true) : Value());
    if (tensor == nullptr) continue;
    facts.set(argument.name + ".dtype", std::string(name_of(tensor->dtype)));
    facts.set(argument.name + ".ndim", int64_t{tensor->rank()});
  }
  for (const TensorArgument& argument : schema.tensors) {
    const Tensor* tensor = call.optional_input(argument.name);
    if (argument.role != TensorArgument::Role::counts || tensor == nullptr ||
        tensor->storage == nullptr) {
      continue;
    }
    std::vector<double> counts = tensor->values();
    if (argument.is_cumulative.holds(facts))
      std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
    facts.add_counts(argument.name, counts);
  }
  return facts;
}

std::optional<Pattern> pattern_in(const Schema& schema, const TensorArgument& argument,
                                  const Facts& choices) {
  const Pattern* form = argument.shape.pattern_for(choices);
  if (form == nullptr) return std::nullopt;
  Pattern pattern = schema.in_order(*form, choices);
  if (&argument != schema.tensors.data() || schema.packing.empty()) return pattern;
  const std::string dtype = format_value(choices.at(argument.name + ".dtype"));
  if (const int64_t* packing = schema.packing.find(dtype)) {
    Expression& last = pattern.back().size;
    last = Expression::of(Expression::Kind::divide, {last, Expression::constant(*packing)});
  }
  return pattern;
}

std::optional<Match> match_shapes(const Schema& schema, const Call& call) {
  return Matcher(schema, call, Matcher::Fit::exact).run();
}

Match closest_match(const Schema& schema, const Call& call) {
  const std::optional<Match> exact = match_shapes(schema, call);
  return exact ? *exact : Matcher(schema, call, Matcher::Fit::closest).run().value();
}

std::optional<Named<int64_t>> dimensions_in(const Schema& schema, const Call& call) {
  std::optional<Match> bound = match_shapes(schema, call);
  if (!bound) bound = Matcher(schema, call, Matcher::Fit::exact).run(1);
  if (!bound) return std::nullopt;
  Named<int64_t> sizes;
  for (const auto& [name, dimension] : schema.dimensions) {
    const Shape* axes = bound->groups.find(name);
    if (axes != nullptr && axes->size() > 1) {
      for (size_t i = 0; i < axes->size(); ++i) sizes.set(name + std::to_string(i + 1), (*axes)[i]);
    } else if (const auto* size = std::get_if<int64_t>(bound->facts.find(name))) {
      sizes.set(name, *size);
    }
  }
  return sizes;
}

}  // namespace opsieve
