#include "properties/declared/outline.h"

#include <algorithm>

#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve::declared {
namespace {

constexpr int kMostAttempts = 30;
// Of the tensors that are drawn, unless a shape names more axes.
constexpr int64_t kHighestRank = 8;

// The attributes, and which inputs are given.
Facts draw_modes(const Declaration& d, CaseBuilder& s) {
  Facts modes;
  for (const TensorArgument& argument : d.schema.tensors)
    modes.set(argument.name, !argument.optional || s.has(argument.name) ? Value(true) : Value());
  for (const AttributeArgument& attribute : d.schema.attributes) {
    if (!d.axes.contains(attribute.name))
      modes.set(attribute.name, coerce(attribute, s.choose(attribute.name, attribute.options)));
  }
  return modes;
}

Rules rules_for(const Declaration& d, Chip aim) {
  Rules rules;
  rules.reserve(d.rules.size() + d.chip_limits.size());
  for (const Rule& rule : d.rules) rules.push_back(&rule);
  for (const ChipLimit& limit : d.chip_limits) {
    if (limit.chip == aim) rules.push_back(&limit.rule);
  }
  return rules;
}

class Outliner {
 public:
  Outliner(const Declaration& d, CaseBuilder& s, const Rules& rules, const Facts& modes)
      : d_(d), s_(s), outline_{rules, modes} {}

  // Says what is wrong with the outline, or nothing.
  std::string draw() {
    draw_dtypes();
    for (const auto& [name, input] : d_.inputs) {
      if (is_none(outline_.facts.at(name))) continue;
      const Form* form = form_for(input.forms, outline_.facts);
      if (form == nullptr) return "none of the shapes of " + name + " applies";
      outline_.forms.set(name, form);
      for (const Extent& extent : form->extents) name_axes(extent);
      const int64_t rank = std::ssize(outline_.spell(*form));
      if (rank > std::max(kHighestRank, std::ssize(form->extents)))
        return name + " has too many axes";
      outline_.facts.set(name + ".ndim", rank);
    }
    if (!draw_axes()) return "no such axis is drawn";
    const Rule* broken = first_broken(outline_.rules, outline_.facts);
    return broken != nullptr ? broken->text : "";
  }

  Outline take() { return std::move(outline_); }

 private:
  void draw_dtypes() {
    Named<DType> dtypes;
    for (const TensorArgument& argument : d_.schema.tensors) {
      if (!dtypes.contains(argument.dtype_name))
        dtypes.set(argument.dtype_name, s_.dtype(argument.dtype_name, argument.dtypes));
      if (is_none(outline_.facts.at(argument.name))) continue;
      outline_.facts.set(argument.name + ".dtype",
                         std::string(name_of(dtypes.at(argument.dtype_name))));
    }
  }

  void name_axes(const Extent& extent) {
    Draw& draw = s_.draw();
    for (const std::string& name : extent.formula.names()) {
      const Dimension* dimension = d_.dimensions.find(name);
      if (dimension == nullptr || outline_.axes.contains(name) || outline_.stand_ins.contains(name))
        continue;
      if (const std::vector<Extent>& options = dimension->stands_for; !options.empty()) {
        name_axes(*outline_.stand_ins.set(name, &options[draw.in_turn(options.size())]));
      } else if (!d_.schema.implied_dims.contains(name)) {
        outline_.axes.set(name, {name});
      } else {
        // Further axes would only split the large sizes.
        const int64_t rare = s_.is_expensive() ? 2 : draw.between(3, kHighestRank - 1);
        outline_.axes.set(
            name, axis_names(name, draw.one_of<int64_t>({1, 1, 1, 1, 0, 0, 2, 2, 3, rare})));
      }
    }
  }

  bool draw_axes() {
    return std::all_of(d_.axes.begin(), d_.axes.end(), [&](const auto& attribute) {
      const Form& form = *outline_.forms.begin()->second;
      const Form before{{}, {form.extents.begin(), form.extents.begin() + attribute.second}};
      const int64_t axis = std::ssize(outline_.spell(before));
      const std::vector<Value> options = {axis, axis - std::ssize(outline_.spell(form))};
      return contains(options,
                      outline_.facts.set(attribute.first, s_.choose(attribute.first, options)));
    });
  }

  const Declaration& d_;
  CaseBuilder& s_;
  Outline outline_;
};

Expression bracketed(const Expression& text) {
  return text.find_first_of("+-*/") == std::string::npos ? text : "(" + text + ")";
}

}  // namespace

Expression Outline::spell(const Extent& extent) const {
  if (const Extent* const* whole = stand_ins.find(extent.text)) return spell(**whole);
  Expression text = extent.text;
  for (const std::string& name : extent.formula.names()) {
    if (const Extent* const* other = stand_ins.find(name)) {
      text = renamed(text, name, bracketed(spell(**other)));
    } else if (const std::vector<Expression>* parts = axes.find(name)) {
      const Expression product = parts->empty() ? "1" : join(*parts, "*");
      text = text == name ? product : renamed(text, name, bracketed(product));
    }
  }
  return text;
}

std::vector<Expression> Outline::spell(const Form& form) const {
  std::vector<Expression> shape;
  for (const Extent& extent : form.extents)
    shape = extent.is_group ? shape + axes.at(extent.text) : shape + spell(extent);
  return shape;
}

Facts Outline::facts_with(const Named<int64_t>& sizes) const {
  Facts all = facts;
  for (const auto& [name, parts] : axes) {
    double product = 1;
    for (const Expression& part : parts) product *= static_cast<double>(sizes.at(part));
    all.set(name, product);
  }
  for (const auto& [name, extent] : stand_ins) {
    if (const std::optional<Value> size = extent->formula.evaluate(all)) all.set(name, *size);
  }
  return all;
}

const Rule* first_broken(const Rules& rules, const Facts& facts) {
  const auto found = std::find_if(rules.begin(), rules.end(),
                                  [&](const Rule* rule) { return rule->is_broken(facts); });
  return found != rules.end() ? *found : nullptr;
}

Outline draw_outline(const Declaration& d, CaseBuilder& s) {
  const Rules rules = rules_for(d, s.aim());
  std::string objection;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const Facts modes = draw_modes(d, s);
    if (const Rule* broken = first_broken(rules, modes)) {
      objection = broken->text;
      continue;
    }
    // The modes are kept, or one that allows few dtypes and ranks would be rare.
    for (int tries = 0; tries < kMostAttempts; ++tries) {
      Outliner outliner(d, s, rules, modes);
      objection = outliner.draw();
      if (objection.empty()) return outliner.take();
    }
  }
  throw InputError("{}", objection);
}

}  // namespace opsieve::declared
