#include "properties/edit/name_dimensions.h"

#include "core/features.h"
#include "core/matching.h"
#include "core/util/error.h"
#include "properties/edit/edits.h"

namespace opsieve {
namespace {

class Namer {
 public:
  Namer(const Case& given, const Schema& schema)
      : given_(given), schema_(schema), call_(outline(given, schema, INT64_MAX)), case_(given) {}

  Case run() {
    case_.dims = {};
    for (const auto& [name, tensor] : call_.inputs) {
      case_.tensors.at(name).shape = constant_shape(tensor.shape);
      for (Expression* extent : case_.tensors.at(name).domain.extents())
        *extent = Expression::constant(extent_in(given_, *extent));
      const auto pattern = pattern_in(schema_, *schema_.tensor(name), match_.facts);
      for (const Extent& extent : patterns_.set(name, pattern.value_or(Pattern()))) {
        for (const std::string& each : extent.size.names()) define(each);
      }
    }
    for (const auto& [name, tensor] : call_.inputs) name_axes(name, tensor.shape);
    return tidied(case_);
  }

 private:
  void define(const std::string& name) {
    if (!is_identifier(name) || schema_.attribute(name) != nullptr || names_.axes.contains(name) ||
        names_.stand_ins.contains(name)) {
      return;
    }
    const Shape* group = match_.groups.find(name);
    const auto* size = std::get_if<int64_t>(match_.facts.find(name));
    if (size == nullptr || (group == nullptr && finds_stand_in(name, *size))) return;
    const Shape sizes = group != nullptr ? *group : Shape{*size};
    const std::vector<Expression>& axes =
        names_.axes.set(name, axis_names(name, std::ssize(sizes)));
    for (size_t i = 0; i < axes.size(); ++i) case_.dims.set(axes[i].name(), sizes[i]);
  }

  // As Dc, the width of a table, is written as D where the two are equal.
  bool finds_stand_in(const std::string& name, int64_t size) {
    const Dimension* dimension = schema_.dimensions.find(name);
    std::vector<Expression> options;
    if (dimension != nullptr) options = dimension->stands_for;
    const Expression* implied = schema_.implied_dims.find(name);
    if (implied != nullptr && implied->is_symbol()) options.push_back(*implied);
    std::erase_if(options,
                  [&](const Expression& each) { return !gives(names_.spell(each), size); });
    if (!options.empty()) names_.stand_ins.set(name, options.front());
    return !options.empty();
  }

  void name_axes(const std::string& name, const Shape& shape) {
    const std::vector<Expression> entries = names_.spell(patterns_.at(name));
    TensorSpec& spec = case_.tensors.at(name);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      // A tensor of another rank than its pattern may line up with it from either end.
      std::vector<Expression> likely;
      for (const size_t entry : {axis + entries.size() - shape.size(), axis}) {
        if (entry < entries.size()) likely = likely + spellings_of(entries[entry]);
      }
      spec.shape[axis] = spelling_of(shape[axis], likely);
    }
    const std::vector<Expression> declared = schema_.tensor(name)->domain.extents();
    const std::vector<Expression*> extents = spec.domain.extents();
    for (size_t i = 0; i < extents.size(); ++i) {
      const Expression likely = i < declared.size() ? names_.spell(declared[i]) : *extents[i];
      *extents[i] = spelling_of(extent_in(case_, *extents[i]), {likely});
    }
  }

  // One count stands for a whole list of equal counts, as in R*sum(repeats).
  std::vector<Expression> spellings_of(const Expression& entry) const {
    if (entry.kind() != Expression::Kind::sum || counts_of(case_, entry.name()).size() != 1)
      return {entry};
    const Pattern list = schema_.usual_pattern(*schema_.tensor(entry.name()));
    return {Expression::product(names_.spell(list) + entry), entry};
  }

  Expression spelling_of(int64_t extent, std::vector<Expression> options) {
    if (extent <= 1) options.push_back(Expression::constant(extent));
    for (const auto& [name, size] : case_.dims) options.push_back(Expression::symbol(name));
    for (const auto& [name, axes] : names_.axes) options.push_back(Expression::product(axes));
    for (const Expression& option : options) {
      if (gives(option, extent)) return option;
    }
    std::string name = fmt::format("X{}", case_.dims.size() + 1);
    while (case_.dims.contains(name)) name += "0";
    case_.dims.set(name, extent);
    return Expression::symbol(name);
  }

  bool gives(const Expression& expression, int64_t extent) const {
    try {
      return extent_in(case_, expression) == extent;
    } catch (const InputError&) {
      return false;
    }
  }

  const Case& given_;
  const Schema& schema_;
  Call call_;
  Match match_ = closest_match(schema_, call_);
  Case case_;
  Named<Pattern> patterns_;
  Substitution names_;
};

}  // namespace

Case with_schema_dims(const Case& c, const Schema& schema) { return Namer(c, schema).run(); }

Case with_named_dims(Case c, const Schema& schema) {
  c = tidied(std::move(c));
  return c.dims.empty() ? with_schema_dims(c, schema) : c;
}

}  // namespace opsieve
