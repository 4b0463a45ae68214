#include "core/case.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/features.h"
#include "core/matching.h"
#include "core/refill.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

Tensor input_of(const Case& c, const TensorSpec& spec, const Shape& shape) {
  return lay_out(stored_values(c, spec, shape), spec.layout, shape, kFirstPoison);
}

class ShapeResolver {
 public:
  ShapeResolver(const Case& c, int64_t max_bytes) : case_(c), max_bytes_(max_bytes) {}

  Named<Shape> all() {
    Named<Shape> shapes;
    double bytes = 0;
    for (const auto& [name, spec] : case_.tensors) {
      bytes += bytes_of(spec, shapes.set(name, shape_of(name, spec)));
      check_size(name, bytes);
    }
    return shapes;
  }

  int64_t extent(const Expression& expression) {
    return expression.extent([this](const Expression& symbol) { return lookup(symbol); });
  }

 private:
  Shape shape_of(const std::string& name, const TensorSpec& spec) {
    Shape shape(spec.shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const auto resolve = [&] {
        shape[axis] = extent(spec.shape[axis]);
        if (shape[axis] < 0)
          throw InputError("{:?} is negative: {}", spec.shape[axis].text(), shape[axis]);
      };
      with_error_prefix(resolve, "tensors.{}.shape[{}]: ", name, axis);
    }
    const Domain& domain = spec.domain;
    for (const Expression& each : domain.extents()) {
      const bool is_block = domain.paging && each == domain.paging->block;
      const char* const field = domain.window ? "window" : is_block ? "block" : "below";
      with_error_prefix([&] { extent(each); }, "tensors.{}.{}: ", name, field);
    }
    return shape;
  }

  // Empty and broadcast tensors count in full, since kernels and references loop over their axes.
  static double bytes_of(const TensorSpec& spec, const Shape& shape) {
    const double elements = std::max(storage_size({}, shape), storage_size(spec.layout, shape));
    return elements * static_cast<double>(size_of(spec.dtype));
  }

  void check_size(const std::string& name, double bytes) const {
    if (bytes <= static_cast<double>(max_bytes_)) return;
    throw InputError(
        "tensors.{}.shape: takes the inputs to {:.3g} bytes, past the limit of {} (--max-bytes)",
        name, bytes, with_commas(max_bytes_));
  }

  int64_t lookup(const Expression& symbol) {
    const std::string& name = symbol.name();
    const bool is_sum = symbol.kind() == Expression::Kind::sum;
    if (!is_sum && !symbol.is_name(name))
      throw InputError("{} is no size: an extent can only use the sum of a tensor", symbol.text());
    if (is_sum && case_.tensors.contains(name)) return sum_of(name);
    if (const int64_t* dim = case_.dims.find(name); dim != nullptr && !is_sum) return *dim;
    Facts attributes;
    for (const auto& [each, value] : case_.attributes) attributes.add_attribute(each, value);
    if (const auto* whole = std::get_if<int64_t>(attributes.find(name))) return *whole;
    throw InputError("{} is not {}", name,
                     is_sum ? "a tensor or an integer attribute" : "listed in dims");
  }

  int64_t sum_of(const std::string& name) {
    if (const int64_t* known = sums_.find(name)) return *known;
    if (summing_) throw InputError("a tensor that is summed cannot have a sum in its own shape");
    summing_ = true;
    const TensorSpec& spec = case_.tensors.at(name);
    const Shape shape = shape_of(name, spec);
    check_size(name, bytes_of(spec, shape));
    const Tensor counts = values_of(spec, shape);
    double sum = 0;
    for (int64_t i = 0; i < counts.count(); ++i) sum += counts.at(i);
    if (!(std::abs(sum) < 0x1p53)) throw InputError("the sum of {} is too large", name);
    summing_ = false;
    return sums_.set(name, static_cast<int64_t>(sum));
  }

  const Case& case_;
  int64_t max_bytes_;
  Named<int64_t> sums_;
  bool summing_ = false;
};

}  // namespace

Named<Shape> shapes_of(const Case& c, int64_t max_bytes) {
  return ShapeResolver(c, max_bytes).all();
}

std::optional<Named<Shape>> shapes_if_valid(const Case& c) {
  try {
    return shapes_of(c, INT64_MAX);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

int64_t extent_in(const Case& c, const Expression& extent) {
  return ShapeResolver(c, INT64_MAX).extent(extent);
}

std::vector<Expression> constant_shape(const Shape& shape) {
  return transformed(shape, Expression::constant);
}

int64_t input_elements(const Named<Shape>& shapes) {
  int64_t count = 0;
  for (const auto& [name, shape] : shapes) count += element_count(shape);
  return count;
}

int64_t most_elements_of(const Named<Shape>& shapes) {
  int64_t most = 0;
  for (const auto& [name, shape] : shapes) most = std::max(most, element_count(shape));
  return most;
}

Tensor recipe_values(const TensorSpec& spec, const Shape& shape) {
  Tensor values = fill(spec.values, spec.dtype, stored_shape(spec.layout, shape));
  if (spec.domain.within) move_within(values, *spec.domain.within);
  return values;
}

Tensor values_of(const TensorSpec& spec, const Shape& shape) {
  return recipe_values(spec, shape).expand(shape).dense();
}

Tensor stored_values(const Case& c, const TensorSpec& spec, const Shape& shape) {
  Tensor values = recipe_values(spec, shape);
  arrange(values, spec.domain,
          {[&](const Expression& extent) { return extent_in(c, extent); },
           [&](const std::string& list) { return counts_of(c, list); }});
  if (spec.domain.is_cumulative) accumulate(values);
  return values;
}

Call outline(const Case& c, const Schema& schema, int64_t max_bytes) {
  const Named<Shape> shapes = shapes_of(c, max_bytes);
  Call call{.op = schema.name};
  for (const TensorArgument& argument : schema.tensors) {
    if (const TensorSpec* spec = c.tensors.find(argument.name)) {
      call.inputs.set(argument.name, {spec->dtype, shapes.at(argument.name)});
    }
  }
  for (const AttributeArgument& attribute : schema.attributes) {
    const Value* given = c.attributes.find(attribute.name);
    call.attributes.set(attribute.name, given != nullptr ? *given : attribute.default_value);
  }
  for (const auto& [name, rule] : schema.passing) {
    const auto rows = transformed(counts_of(c, rule.split_by), [](double count) {
      return static_cast<int64_t>(round_to(DType::int64, count));
    });
    call.passing.set(name, {rule.is_list, rows, rule.is_nz.holds(choices_in(schema, call))});
  }
  return call;
}

Call materialise(const Case& c, const Schema& schema, int64_t max_bytes) {
  Call call = outline(c, schema, max_bytes);
  for (auto& [name, tensor] : call.inputs) {
    const TensorSpec& spec = c.tensors.at(name);
    tensor = input_of(c, spec, tensor.shape);
    if (tensor.storage_bytes < kLeastBytesToRefill) continue;
    const auto write_again = [c, name = name, shape = tensor.shape](std::byte* storage) {
      const Tensor again = input_of(c, c.tensors.at(name), shape);
      std::memcpy(storage, again.storage.get(), again.storage_bytes);
    };
    tensor.storage = {tensor.storage.get(), Refill{tensor.storage, write_again}};
  }
  return call;
}

bool shapes_mention(const Case& c, std::string_view name) {
  const auto mentions_it = [&](const Expression& extent) { return extent.mentions(name); };
  return std::ranges::any_of(c.tensors, [&](const auto& entry) {
    const TensorSpec& spec = entry.second;
    return std::ranges::any_of(spec.shape, mentions_it) ||
           std::ranges::any_of(spec.domain.extents(), mentions_it);
  });
}

}  // namespace opsieve
