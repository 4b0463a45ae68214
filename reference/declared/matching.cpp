#include "reference/declared/matching.h"

#include <algorithm>
#include <numeric>

#include "core/util/lists.h"

namespace opsieve::declared {
namespace {

struct Equation {
  const Formula* formula;
  int64_t extent;
};

// The least size that gives the extent. Extents grow with their dimensions.
void solve_for(const std::string& name, const Equation& equation, Facts& facts) {
  int64_t low = 0;
  int64_t high = equation.formula->is_name(name) ? low = equation.extent : int64_t{1} << 40;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    facts.set(name, middle);
    const bool is_enough = equation.formula->number(facts) >= static_cast<double>(equation.extent);
    is_enough ? high = middle : low = middle + 1;
  }
  facts.set(name, low);
}

bool solve(const std::vector<Equation>& equations, Facts& facts) {
  // Plain names go first, since a rounded one such as (D + 31) // 32 has several solutions.
  for (const Equation& each : equations) {
    const std::string name = format_value(each.formula->value);
    if (each.formula->op == "name" && !facts.contains(name)) solve_for(name, each, facts);
  }
  for (size_t known = 0; known != facts.size();) {
    known = facts.size();
    for (const Equation& each : equations) {
      std::vector<std::string> unknown = each.formula->names();
      std::erase_if(unknown, [&](const std::string& name) { return facts.contains(name); });
      if (unknown.size() == 1) solve_for(unknown.front(), each, facts);
    }
  }
  return std::all_of(equations.begin(), equations.end(), [&](const Equation& each) {
    const std::optional<double> extent = each.formula->number(facts);
    return !extent || *extent == static_cast<double>(each.extent);
  });
}

// Tries each way to share out the tensors' axes among the groups.
class Matcher {
 public:
  Matcher(const Declaration& d, const Call& call)
      : d_(d), call_(call), match_{choices_in(d, call)} {}

  std::optional<Match> run(size_t most_tensors = SIZE_MAX) {
    for (const auto& [name, tensor] : call_.inputs) {
      if (tensors_.size() == most_tensors) break;
      const Form* form = form_for(d_.inputs.at(name).forms, match_.facts);
      if (form == nullptr) return std::nullopt;
      tensors_.emplace_back(&form->extents, &tensor.shape);
    }
    return bind(0, 0, 0) ? std::optional(match_) : std::nullopt;
  }

 private:
  bool bind(size_t tensor, size_t entry, int64_t axis) {
    if (tensor == tensors_.size()) return finish();
    const auto& [extents, shape] = tensors_[tensor];
    const int64_t rank = std::ssize(*shape);
    if (entry == extents->size()) return axis == rank && bind(tensor + 1, 0, 0);
    const Extent& extent = (*extents)[entry];
    if (!extent.is_group) {
      if (axis == rank || (tensor == 0 && !has_axes_at(entry, axis, rank))) return false;
      equations_.push_back({&extent.formula, (*shape)[axis]});
      if (bind(tensor, entry + 1, axis + 1)) return true;
      equations_.pop_back();
      return false;
    }
    const bool is_bound = match_.groups.contains(extent.text);
    for (int64_t end = axis; end <= rank; ++end) {
      const Shape axes(shape->begin() + axis, shape->begin() + end);
      if (is_bound && axes != match_.groups.at(extent.text)) continue;
      match_.groups.set(extent.text, axes);
      if (bind(tensor, entry + 1, end)) return true;
    }
    if (!is_bound) match_.groups.erase(extent.text);
    return false;
  }

  bool has_axes_at(size_t entry, int64_t axis, int64_t rank) const {
    return std::all_of(d_.axes.begin(), d_.axes.end(), [&](const auto& each) {
      return each.second != static_cast<int64_t>(entry) ||
             is_one_of(call_.attributes.at(each.first), {Value(axis), Value(axis - rank)});
    });
  }

  bool finish() {
    Facts facts = match_.facts;
    for (const auto& [name, axes] : match_.groups) facts.set(name, element_count(axes));
    if (!solve(equations_, facts)) return false;
    match_.facts = std::move(facts);
    return true;
  }

  const Declaration& d_;
  const Call& call_;
  Match match_;
  std::vector<std::pair<const std::vector<Extent>*, const Shape*>> tensors_;
  std::vector<Equation> equations_;
};

}  // namespace

std::optional<Shape> Match::shape_of(const Form& form) const {
  Shape shape;
  for (const Extent& extent : form.extents) {
    if (extent.is_group && !groups.contains(extent.text)) return std::nullopt;
    const int64_t size = extent.formula.whole_number(facts).value_or(-1);
    if (size < 0) return std::nullopt;
    Shape axes = extent.is_group ? groups.at(extent.text) : Shape{size};
    if (extent.formula.op == "value") axes.assign(axes.size(), size);
    shape = shape + axes;
  }
  return shape;
}

void add_counts(Facts& facts, const std::string& name, const std::vector<double>& counts) {
  facts.lists.set(name, counts);
  facts.set("sum(" + name + ")", std::accumulate(counts.begin(), counts.end(), 0.0));
  if (counts.empty()) return;
  facts.set("min(" + name + ")", *std::min_element(counts.begin(), counts.end()));
  facts.set("max(" + name + ")", *std::max_element(counts.begin(), counts.end()));
}

Facts choices_in(const Declaration& d, const Call& call) {
  Facts facts{call.attributes};
  for (const TensorArgument& argument : d.schema.tensors) {
    const Tensor* tensor = call.optional_input(argument.name);
    facts.set(argument.name, tensor != nullptr ? Value(true) : Value());
    if (tensor == nullptr) continue;
    facts.set(argument.name + ".dtype", std::string(name_of(tensor->dtype)));
    facts.set(argument.name + ".ndim", int64_t{tensor->rank()});
    if (argument.role != TensorArgument::Role::counts || tensor->storage == nullptr) continue;
    std::vector<double> counts = tensor->values();
    if (argument.domain.is_cumulative)
      std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
    add_counts(facts, argument.name, counts);
  }
  return facts;
}

std::optional<Match> match(const Declaration& d, const Call& call) {
  return Matcher(d, call).run();
}

std::optional<Named<int64_t>> dimensions_in(const Declaration& d, const Call& call) {
  std::optional<Match> bound = match(d, call);
  if (!bound) bound = Matcher(d, call).run(1);
  if (!bound) return std::nullopt;
  Named<int64_t> sizes;
  for (const auto& [name, dimension] : d.dimensions) {
    const Shape* axes = bound->groups.find(name);
    if (axes != nullptr && axes->size() > 1) {
      for (size_t i = 0; i < axes->size(); ++i) sizes.set(name + std::to_string(i + 1), (*axes)[i]);
    } else if (const auto* size = std::get_if<int64_t>(bound->facts.find(name))) {
      sizes.set(name, *size);
    }
  }
  return sizes;
}

const Rule* first_broken_limit(const Declaration& d, const Call& call, Chip chip) {
  const std::optional<Match> bound = d.chip_limits.empty() ? std::nullopt : match(d, call);
  for (const ChipLimit& limit : d.chip_limits) {
    if (bound && limit.chip == chip && limit.rule.is_broken(bound->facts)) return &limit.rule;
  }
  return nullptr;
}

}  // namespace opsieve::declared
