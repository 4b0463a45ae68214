#include "properties/edit/edits.h"

#include <algorithm>
#include <numeric>

#include "core/features.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

// A broadcast list becomes dense, since its counts may now differ.
void set_counts(TensorSpec& spec, const Shape& shape, const std::vector<double>& counts) {
  if (contains(spec.layout.step, 0)) spec.layout = {};
  spec.values = Recipe::of(Tensor::of(spec.dtype, shape, counts));
}

Case with_counts_limited(Case c, const std::string& name, bool is_most, int64_t limit) {
  if (!c.tensors.contains(name)) {
    c.attributes.set(name, limit);
    return c;
  }
  std::vector<double> counts = counts_of(c, name);
  const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
  const double extreme = counts.empty() ? 0 : is_most ? *most : *least;
  const auto value = static_cast<double>(limit);
  for (double& count : counts) {
    count = count == extreme ? value : is_most ? std::min(count, value) : std::max(count, value);
  }
  set_counts(c.tensors.at(name), shapes_of(c, INT64_MAX).at(name), counts);
  return c;
}

// Takes from the last groups, or adds to the last one.
Case with_total(Case c, const std::string& name, int64_t total) {
  std::vector<double> counts = counts_of(c, name);
  if (!c.tensors.contains(name) || counts.empty()) return c;
  auto rest = static_cast<double>(total);
  for (double& count : counts) rest -= count = std::min(count, rest);
  counts.back() += rest;
  set_counts(c.tensors.at(name), shapes_of(c, INT64_MAX).at(name), counts);
  return c;
}

// For a list of counts that sizes no tensor, a change of its length keeps its total. Indices and
// lengths, which have a range for each element, are no shares of a total.
void regroup(Case& c, const std::string& dim, int64_t length) {
  constexpr int64_t kMostGroups = 1 << 16;
  for (auto& [name, spec] : c.tensors) {
    if (spec.dtype != DType::int64 || spec.shape != std::vector{Expression::symbol(dim)} ||
        spec.domain.below || spec.domain.within || shapes_mention(c, name) || length < 1 ||
        length > kMostGroups || !shapes_if_valid(c)) {
      continue;
    }
    std::vector<double> counts = counts_of(c, name);
    const auto kept = std::min(std::ssize(counts), length);
    const double dropped = std::accumulate(counts.begin() + kept, counts.end(), 0.0);
    counts.resize(length);
    counts.back() += dropped;
    for (int64_t i = kept; i < length && counts[0] > 1; ++i) counts[0] -= counts[i] = 1;
    set_counts(spec, {length}, counts);
  }
}

void rename_dim(Case& c, const std::string& from, const std::string& to) {
  const auto renamed = [&](const Expression& part) {
    return part.is_name(from) ? Expression::symbol(to) : part;
  };
  for (auto& [tensor, spec] : c.tensors) {
    for (Expression& extent : spec.shape) extent = extent.rewritten(renamed);
    for (Expression* extent : spec.domain.extents()) *extent = extent->rewritten(renamed);
  }
  for (auto& [name, size] : c.dims) {
    if (name == from) name = to;
  }
}

// Keeps the number of values in a row, or raises it to fill the last element.
void repack(Case& c, TensorSpec& spec, const Schema& schema, DType dtype) {
  const int64_t packing = schema.packing_of(dtype);
  if (spec.shape.empty() || packing == schema.packing_of(spec.dtype)) return;
  constexpr auto kDivide = Expression::Kind::divide;
  Expression& last = spec.shape.back();
  const Expression dim = last.kind() == kDivide ? last.operands()[0] : last;
  if (int64_t* size = c.dims.find(dim.text())) {
    *size = (*size + packing - 1) / packing * packing;
    last = packing == 1 ? dim : Expression::of(kDivide, {dim, Expression::constant(packing)});
  }
}

void reorder_axes(TensorSpec& spec, const Shape& shape, const AttributeArgument& order,
                  const std::string& from, const std::string& to) {
  TensorSpec moved{spec.dtype, {}, spec.values, {.offset = spec.layout.offset}};
  moved.values.overrides.clear();
  Tensor view = is_literal(spec) ? values_of(spec, shape) : Tensor::empty(spec.dtype, {0});
  const Shape strides = dense_strides(shape);
  view.shape.clear();
  view.strides.clear();
  for (const char letter : to) {
    const size_t axis = order.position_of(letter, from);
    const bool is_new = axis == std::string::npos;
    moved.shape.push_back(is_new ? "1" : spec.shape[axis]);
    view.shape.push_back(is_new ? 1 : shape[axis]);
    view.strides.push_back(is_new ? 0 : strides[axis]);
    if (!spec.layout.step.empty()) moved.layout.step.push_back(is_new ? 1 : spec.layout.step[axis]);
    if (!spec.layout.padding.empty())
      moved.layout.padding.push_back(is_new ? 0 : spec.layout.padding[axis]);
  }
  // A permuted tensor keeps its order in memory, with any new axis outermost.
  for (size_t axis = 0; axis < to.size() && !spec.layout.order.empty(); ++axis) {
    if (order.position_of(to[axis], from) == std::string::npos)
      moved.layout.order.push_back(static_cast<int64_t>(axis));
  }
  for (const int64_t axis : spec.layout.order) {
    const size_t now = order.position_of(from[axis], to);
    if (now != std::string::npos) moved.layout.order.push_back(static_cast<int64_t>(now));
  }
  if (is_literal(spec))
    moved.values = element_count(shape) > 0 ? Recipe::of(view.dense()) : Recipe();
  spec = std::move(moved);
}

// Keeps the indices outside [begin, begin + length) of each of the axis's parts of `period`.
Tensor cut(const Tensor& values, int axis, int64_t period, int64_t begin, int64_t length) {
  const Tensor parts = values.unflatten(axis, {values.size(axis) / period, period});
  Shape shape = parts.shape;
  shape[axis + 1] -= length;
  const Tensor kept = Tensor::empty(values.dtype, shape);
  const int64_t after = period - begin - length;
  kept.slice(axis + 1, 0, begin).copy_from(parts.slice(axis + 1, 0, begin));
  kept.slice(axis + 1, begin, after).copy_from(parts.slice(axis + 1, begin + length, after));
  shape[axis] *= shape[axis + 1];
  shape.erase(shape.begin() + axis + 1);
  return kept.reshape(shape);
}

}  // namespace

Case with_size(Case c, const Feature& size, int64_t value) {
  // Of two sizes that are set in turn, the first may have left the case with no shapes.
  if (size.kind == Feature::Kind::count && !shapes_if_valid(c)) return c;
  if (size.is_count(Statistic::sum)) return with_total(std::move(c), size.name, value);
  if (size.kind == Feature::Kind::count)
    return with_counts_limited(std::move(c), size.name, size.statistic == Statistic::max, value);
  if (int64_t* dim = c.dims.find(size.name)) {
    if (*dim != value) regroup(c, size.name, value);
    *dim = value;
    return c;
  }
  // The part that takes it all is the last one that is not 1, else the last.
  int64_t* taker = nullptr;
  bool has_size = false;
  for (auto& [name, extent] : c.dims) {
    if (stem_of(name) != size.name) continue;
    if (extent != 1 || !has_size) taker = &extent;
    has_size |= extent != 1;
    extent = 1;
  }
  if (taker != nullptr) *taker = value;
  return c;
}

Case with_attribute(Case c, const AttributeArgument& attribute, const Value& value) {
  if (attribute.type == AttributeArgument::Type::axis_order) {
    const Value* given = c.attributes.find(attribute.name);
    const std::string from = format_value(given != nullptr ? *given : attribute.default_value);
    const std::string to = format_value(value);
    for (const auto& [name, shape] : shapes_of(c, INT64_MAX)) {
      if (shape.size() == from.size()) reorder_axes(c.tensors.at(name), shape, attribute, from, to);
    }
    for (const char old_name : attribute.same_axis) {
      for (const char new_name : attribute.same_axis) {
        if (contains(to, new_name) && !c.dims.contains(std::string{new_name}))
          rename_dim(c, {old_name}, {new_name});
      }
    }
    for (const std::string& name : c.dims.names()) {
      if (!shapes_mention(c, name)) c.dims.erase(name);
    }
  }
  c.attributes.set(attribute.name, value);
  if (value == attribute.default_value && !attribute.is_always_listed)
    c.attributes.erase(attribute.name);
  return c;
}

Case with_dtype(Case c, const Schema& schema, const std::string& dtype_name, DType dtype) {
  const TensorArgument& first = schema.tensors.front();
  if (first.dtype_name == dtype_name && c.tensors.contains(first.name))
    repack(c, c.tensors.at(first.name), schema, dtype);
  for (auto& [name, spec] : c.tensors) {
    if (schema.tensor(name)->dtype_name == dtype_name) spec.dtype = dtype;
  }
  return c;
}

std::optional<Case> with_other_form(Case c, const std::string& counts) {
  const std::vector<double> values = counts_of(c, counts);
  if (values.size() != 1) return std::nullopt;
  if (c.tensors.contains(counts)) {
    c.tensors.erase(counts);
    c.attributes.set(counts, static_cast<int64_t>(round_to(DType::int64, values[0])));
  } else {
    c.attributes.erase(counts);
    c.tensors.set(counts, {DType::int64, {"1"}, Recipe::constant(values[0])});
  }
  return c;
}

Case with_shape(Case c, const Schema& schema, const std::string& tensor,
                const std::vector<Expression>& shape) {
  const std::vector<Expression> before = c.tensors.at(tensor).shape;
  for (auto& [name, spec] : c.tensors) {
    if (spec.shape == before && schema.have_one_pattern(name, tensor)) spec.shape = shape;
  }
  return c;
}

Case with_broadcast_toggled(Case c, const Schema& schema, const std::string& tensor) {
  const Expression dim = Expression::symbol(schema.broadcasts.at(tensor));
  const std::vector<Expression> before = c.tensors.at(tensor).shape;
  const std::vector<Expression>& first = c.tensors.at(schema.tensors.front().name).shape;
  std::vector<Expression> after = before;
  if (contains(before, dim)) {
    std::ranges::replace(after, dim, Expression("1"));
  } else if (c.dims.contains(dim.name())) {
    // Axes line up from the right. One of the first tensor's is the dimension, or a part of it.
    const auto has_dim = [&](const Expression& extent) { return extent.mentions(dim.name()); };
    const auto from_right = std::find_if(first.rbegin(), first.rend(), has_dim) - first.rbegin();
    if (from_right == 0) after.assign(before.size(), "1");
    if (from_right < std::ssize(after)) after.rbegin()[from_right] = dim;
  }
  return with_shape(std::move(c), schema, tensor, after);
}

std::optional<Case> with_optional(Case c, const Schema& schema, const TensorArgument& argument) {
  if (argument.role == TensorArgument::Role::counts) return std::nullopt;
  TensorSpec spec{argument.dtypes.front(), {}, Recipe::normal(1, 1), {}, argument.domain};
  for (const auto& [name, other] : c.tensors) {
    if (schema.tensor(name)->dtype_name == argument.dtype_name) spec.dtype = other.dtype;
    if (schema.have_one_pattern(name, argument.name)) spec.shape = other.shape;
  }
  if (spec.shape.empty()) {
    const TensorArgument& first = schema.tensors.front();
    const std::vector<Expression>& first_shape = c.tensors.at(first.name).shape;
    const size_t named = std::min(schema.usual_pattern(first).size() - 1, first_shape.size());
    for (const Extent& entry : schema.usual_pattern(argument)) {
      if (!entry.group.empty()) {
        spec.shape.insert(spec.shape.end(), first_shape.begin(),
                          first_shape.end() - static_cast<ptrdiff_t>(named));
      } else {
        spec.shape.push_back(entry.size);
      }
    }
  }
  c.tensors.set(argument.name, std::move(spec));
  return c;
}

void drop_axis(TensorSpec& spec, size_t axis) {
  const auto erase_axis = [&](auto& list) {
    if (!list.empty()) list.erase(list.begin() + static_cast<ptrdiff_t>(axis));
  };
  erase_axis(spec.shape);
  erase_axis(spec.layout.step);
  erase_axis(spec.layout.padding);
  Shape& order = spec.layout.order;
  order.resize(std::remove(order.begin(), order.end(), static_cast<int64_t>(axis)) - order.begin());
  for (int64_t& other : order) other -= other > static_cast<int64_t>(axis) ? 1 : 0;
  for (Override& change : spec.values.overrides) erase_axis(change.at);
  const int64_t from_end = static_cast<int64_t>(axis) - std::ssize(spec.shape) - 1;
  std::erase_if(spec.values.ridges, [&](const Ridge& ridge) { return ridge.axis == from_end; });
  for (Ridge& ridge : spec.values.ridges) ridge.axis += ridge.axis < from_end ? 1 : 0;
  if (!is_literal(spec)) return;
  Tensor& literal = spec.values.literal;
  if (literal.count() > 0) {
    literal = literal.select(static_cast<int>(axis), 0);
  } else {
    spec.values = Recipe::constant(1);
  }
}

std::vector<std::string> idle_axes(const Case& c, const Schema& schema) {
  Pattern named;
  for (const TensorArgument& argument : schema.tensors)
    std::ranges::copy(schema.in_order(schema.usual_pattern(argument), c.attributes),
                      std::back_inserter(named));
  std::vector<std::string> idle;
  for (const auto& [name, extent] : c.dims) {
    if (extent == 1 && shapes_mention(c, name) &&
        !contains(named, Extent{Expression::symbol(name)}))
      idle.push_back(name);
  }
  return idle;
}

Case without_axes(Case c, const Schema& schema, const std::vector<std::string>& dims) {
  const auto is_dropped = [&](const Expression& extent) { return contains(dims, extent.text()); };
  // In a flattened axis such as R1*R2*sum(repeats), they are factors.
  const auto without_factor = [&](const Expression& part) {
    if (part.kind() != Expression::Kind::multiply) return part;
    std::vector<Expression> factors = part.operands();
    std::erase_if(factors, [&](const Expression& each) { return is_dropped(each) || each == "1"; });
    return factors.size() == 2 ? part : Expression::product(factors);
  };
  const std::vector<Expression>& first = c.tensors.at(schema.tensors.front().name).shape;
  for (auto& [name, value] : c.attributes) {
    auto* axis = std::get_if<int64_t>(&value);
    if (schema.attribute(name)->type != AttributeArgument::Type::axis || axis == nullptr ||
        *axis >= std::ssize(first) || *axis < -std::ssize(first)) {
      continue;
    }
    *axis += *axis < 0 ? std::count_if(first.end() + *axis + 1, first.end(), is_dropped)
                       : -std::count_if(first.begin(), first.begin() + *axis, is_dropped);
  }
  for (auto& [name, spec] : c.tensors) {
    for (size_t axis = spec.shape.size(); axis-- > 0;) {
      if (is_dropped(spec.shape[axis])) drop_axis(spec, axis);
    }
    for (Expression& extent : spec.shape) extent = extent.rewritten(without_factor);
  }
  return c;
}

Case without_range(Case c, const Feature& size, int64_t begin, int64_t length) {
  const Case before = c;
  const Named<Shape> shapes = shapes_of(c);
  const bool is_count = size.kind == Feature::Kind::count;
  const auto extent =
      is_count ? static_cast<int64_t>(counts_of(c, size.name).at(0)) : c.dims.at(size.name);
  if (!is_count) {
    c.dims.at(size.name) -= length;
  } else {
    c = with_size(std::move(c), size, extent - length);
  }
  for (const auto& [name, shape] : shapes) {
    TensorSpec& spec = c.tensors.at(name);
    if (is_count && name == size.name) continue;
    for (int axis = 0; axis < std::ssize(shape) && is_literal(spec); ++axis) {
      const Tensor values = fill(spec.values, spec.dtype, stored_shape(spec.layout, shape));
      if (values.count() == 0 || values.size(axis) != shape[axis]) continue;
      for (const Expression& symbol : spec.shape[axis].symbols()) {
        if (symbol.name() == size.name && shape[axis] % extent == 0) {
          spec.values = Recipe::of(cut(values, axis, extent, begin, length));
        } else if (symbol.kind() == Expression::Kind::sum && spec.shape[axis] == symbol &&
                   before.tensors.contains(symbol.name()) &&
                   before.tensors.at(symbol.name()).shape ==
                       std::vector{Expression::symbol(size.name)}) {
          // The groups that lose their counts lose their terms.
          const std::vector<double> groups = counts_of(before, symbol.name());
          const auto first = groups.begin() + begin;
          const double skipped = std::accumulate(groups.begin(), first, 0.0);
          const double removed = std::accumulate(first, first + length, 0.0);
          if (skipped < 0 || removed < 0 || skipped + removed > static_cast<double>(shape[axis]))
            continue;
          spec.values = Recipe::of(cut(values, axis, shape[axis], static_cast<int64_t>(skipped),
                                       static_cast<int64_t>(removed)));
        }
      }
    }
  }
  return c;
}

Case tidied(Case c) {
  for (const std::string& name : c.dims.names()) {
    if (!shapes_mention(c, name)) c.dims.erase(name);
  }
  const std::vector<std::string> names = c.dims.names();
  for (const std::string& name : names) {
    const std::string stem = stem_of(name);
    const auto has_stem = [&](const std::string& other) { return stem_of(other) == stem; };
    if (stem != name && std::ranges::count_if(names, has_stem) == 1) rename_dim(c, name, stem);
  }
  return c;
}

}  // namespace opsieve
