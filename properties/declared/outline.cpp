#include "properties/declared/outline.h"

#include <algorithm>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve::declared {
namespace {

constexpr int kMostAttempts = 30;
constexpr int kMostRedraws = 40;
// Of the tensors that are drawn, unless a shape names more axes.
constexpr int64_t kHighestRank = 8;

// False if the name is no mode: that is an attribute, or whether an optional input is given.
bool draw_mode(const Schema& schema, const std::string& name, CaseBuilder& s, Facts& modes) {
  if (const TensorArgument* tensor = schema.tensor(name)) {
    modes.set(name, !tensor->optional || s.has(name) ? Value(true) : Value());
    return tensor->optional;
  }
  const AttributeArgument* attribute = schema.attribute(name);
  if (attribute == nullptr || attribute->entry) return false;
  modes.add_attribute(name, coerce(*attribute, s.choose(name, attribute->options)));
  return true;
}

// With many rules between the modes, a whole draw rarely meets them all. So only the modes that a
// broken rule tests are drawn again, and those in its `when` keep their even shares.
Facts draw_modes(const Schema& schema, const Rules& rules, CaseBuilder& s) {
  Facts modes;
  for (const TensorArgument& tensor : schema.tensors) draw_mode(schema, tensor.name, s, modes);
  for (const AttributeArgument& each : schema.attributes) draw_mode(schema, each.name, s, modes);
  for (int repairs = 0; repairs < kMostRedraws; ++repairs) {
    const Constraint* broken = first_broken(rules, modes);
    if (broken == nullptr) break;
    bool has_drawn = false;
    for (const std::string& name : broken->test.names())
      has_drawn |= draw_mode(schema, name, s, modes);
    if (!has_drawn) break;
  }
  return modes;
}

Rules rules_for(const Declaration& d, Chip aim) {
  Rules rules;
  rules.reserve(d.schema.constraints.size() + d.chip_limits.size());
  for (const Constraint& rule : d.schema.constraints) rules.push_back(&rule);
  for (const ChipLimit& limit : d.chip_limits) {
    if (limit.chip == aim) rules.push_back(&limit.rule);
  }
  return rules;
}

class Outliner {
 public:
  Outliner(const Schema& schema, CaseBuilder& s, const Rules& rules, const Facts& modes)
      : schema_(schema), s_(s), outline_{rules, modes} {}

  // Says what is wrong with the outline, or nothing.
  std::string draw() {
    draw_dtypes();
    for (const TensorArgument& argument : schema_.tensors) {
      const std::string& name = argument.name;
      if (is_none(outline_.facts.at(name))) continue;
      const Pattern* pattern = argument.shape.pattern_for(outline_.facts);
      if (pattern == nullptr) return "none of the shapes of " + name + " applies";
      outline_.patterns.set(name, pattern);
      for (const Extent& extent : *pattern) name_axes(extent.size);
      const int64_t rank = rank_of(*pattern);
      if (rank > std::max(kHighestRank, std::ssize(*pattern))) return name + " has too many axes";
      outline_.facts.set(name + ".ndim", rank);
    }
    if (!draw_axes()) return "no such axis is drawn";
    const Constraint* broken = first_broken(outline_.rules, outline_.facts);
    return broken != nullptr ? broken->text : "";
  }

  Outline take() { return std::move(outline_); }

 private:
  void draw_dtypes() {
    Named<DType> dtypes;
    for (const TensorArgument& argument : schema_.tensors) {
      if (!dtypes.contains(argument.dtype_name))
        dtypes.set(argument.dtype_name, s_.dtype(argument.dtype_name, argument.dtypes));
      if (is_none(outline_.facts.at(argument.name))) continue;
      outline_.facts.set(argument.name + ".dtype",
                         std::string(name_of(dtypes.at(argument.dtype_name))));
    }
  }

  int64_t rank_of(const Pattern& pattern) const {
    return std::ssize(outline_.names.spell(pattern));
  }

  void name_axes(const Expression& size) {
    Draw& draw = s_.draw();
    auto& [axes, stand_ins] = outline_.names;
    for (const std::string& name : size.names()) {
      const Dimension* dimension = schema_.dimensions.find(name);
      if (dimension == nullptr || axes.contains(name) || stand_ins.contains(name)) continue;
      if (const std::vector<Expression>& options = dimension->stands_for; !options.empty()) {
        const Expression& chosen = options[draw.in_turn(options.size())];
        stand_ins.set(name, chosen);
        name_axes(chosen);
      } else if (!schema_.implied_dims.contains(name)) {
        axes.set(name, axis_names(name, 1));
      } else {
        // Further axes would only split the large sizes.
        const int64_t rare = s_.is_expensive() ? 2 : draw.between(3, kHighestRank - 1);
        axes.set(name, axis_names(name, draw.one_of<int64_t>({1, 1, 1, 1, 0, 0, 2, 2, 3, rare})));
      }
    }
  }

  bool draw_axes() {
    return std::all_of(schema_.attributes.begin(), schema_.attributes.end(), [&](const auto& each) {
      if (!each.entry) return true;
      const Pattern& first = *outline_.patterns.begin()->second;
      const int64_t axis = rank_of({first.begin(), first.begin() + *each.entry});
      const std::vector<Value> options = {axis, axis - rank_of(first)};
      return contains(options, outline_.facts.set(each.name, s_.choose(each.name, options)));
    });
  }

  const Schema& schema_;
  CaseBuilder& s_;
  Outline outline_;
};

}  // namespace

Facts Outline::facts_with(const Named<int64_t>& sizes) const {
  Facts all = facts;
  for (const auto& [name, parts] : names.axes) {
    double product = 1;
    for (const Expression& part : parts) product *= static_cast<double>(sizes.at(part.name()));
    all.set(name, product);
  }
  for (const auto& [name, extent] : names.stand_ins) {
    if (const std::optional<Value> size = extent.evaluate(all)) all.set(name, *size);
  }
  return all;
}

const Constraint* first_broken(const Rules& rules, const Facts& facts) {
  const auto found = std::find_if(rules.begin(), rules.end(),
                                  [&](const Constraint* rule) { return rule->is_broken(facts); });
  return found != rules.end() ? *found : nullptr;
}

Outline draw_outline(const Declaration& d, CaseBuilder& s) {
  const Rules rules = rules_for(d, s.aim());
  std::string objection;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const Facts modes = draw_modes(d.schema, rules, s);
    if (const Constraint* broken = first_broken(rules, modes)) {
      objection = broken->text;
      continue;
    }
    // The modes are kept, or one that allows few dtypes and ranks would be rare.
    for (int tries = 0; tries < kMostAttempts; ++tries) {
      Outliner outliner(d.schema, s, rules, modes);
      objection = outliner.draw();
      if (objection.empty()) return outliner.take();
    }
  }
  throw InputError("{}", objection);
}

}  // namespace opsieve::declared
