// The passes that leave out optional inputs, and take plainer forms, layouts and attributes.

#include "campaign/shrink/shrinker.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/refit_shapes.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

// Broadcast where the schema allows it; or, as for a scale with a value for each row, one value.
void simplify_form(Shrinker& s, const std::string& name) {
  const std::vector<Expression> shape = s.best().tensors.at(name).shape;
  const std::vector<Expression> ones(shape.size(), "1");
  if (contains(shape, Expression::symbol(s.schema().broadcasts.at(name)))) {
    s.attempt(with_broadcast_toggled(s.best(), s.schema(), name));
  } else if (shape != ones) {
    s.attempt(with_shape(s.best(), s.schema(), name, ones));
  }
}

void simplify_layout(Shrinker& s, const std::string& name) {
  const Layout layout = s.best().tensors.at(name).layout;
  for (const Layout& plainer : {Layout(), Layout{layout.order, layout.step, layout.padding, 0},
                                Layout{.offset = std::min<int64_t>(layout.offset, 1)}}) {
    if (plainer == layout ||
        s.attempt_tensor(name, [&](TensorSpec& spec) { spec.layout = plainer; }))
      break;
  }
}

}  // namespace

void simplify_tensors(Shrinker& s) {
  for (const std::string& name : s.best().tensors.names()) {
    if (s.schema().tensor(name)->optional &&
        s.attempt(other_choices(s.best(), s.schema(), name).at(0)))
      continue;
    if (s.schema().broadcasts.contains(name)) simplify_form(s, name);
    simplify_layout(s, name);
  }
}

void reset_attributes(Shrinker& s) {
  for (const std::string& name : s.best().attributes.names()) {
    const AttributeArgument& attribute = *s.schema().attribute(name);
    const Value value = s.best().attributes.at(name);
    if (attribute.type == AttributeArgument::Type::axis) {
      if (number_of(value).value_or(0) < 0)
        s.attempt(other_choices(s.best(), s.schema(), name).back());
    } else if (s.schema().tensor(name) == nullptr &&
               (!attribute.is_always_listed || value != attribute.default_value)) {
      const Case plain = with_attribute(s.best(), attribute, attribute.default_value);
      s.attempt(with_shapes_refitted(s.best(), plain, s.schema()));
    }
  }
}

}  // namespace opsieve
