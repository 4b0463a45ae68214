#include "properties/generate/case_builder.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/features.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/generate/breaking.h"

namespace opsieve {
namespace {

using Role = TensorArgument::Role;

// A real chip refuses most of what it does not document; other devices take far smaller cases.
Chip draw_aim(Draw& draw, const Schema& schema, Chip chip, Way::Reach reach) {
  if (reach == Way::Reach::tall && !schema.documents_tall_cases) return Chip::generic;
  if (chip != Chip::generic) return draw.weighted_in_turn({1, 3}) == 1 ? chip : Chip::generic;
  const int64_t strays = reach == Way::Reach::sweep ? 12 : 4;
  return std::array{Chip::generic, Chip::ascend950,
                    Chip::a2}[draw.weighted_in_turn({strays, 2, 1})];
}

// Any order of two or more axes but the dense one. The orders that frameworks make come most often.
Shape draw_order(Draw& draw, int64_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  const bool has_channels = rank == 4 || rank == 5;
  const size_t kind = draw.weighted({2, has_channels ? 4 : 0, 4});
  if (kind == 1) {
    // Channels-last: NCHW lies as NHWC, and NCDHW as NDHWC.
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  } else if (kind == 2) {
    for (int64_t i = 0; i + 1 < rank; ++i) std::swap(order[i], order[draw.between(i, rank - 1)]);
  }
  if (std::ranges::is_sorted(order)) {
    const int64_t first = draw.between(0, rank - 2);
    std::swap(order[first], order[draw.between(first + 1, rank - 1)]);
  }
  return order;
}

}  // namespace

Layout draw_layout(Draw& draw, std::string_view kind, const Shape& shape) {
  const auto rank = std::ssize(shape);
  Layout layout;
  if (kind == "dense") return layout;
  if (kind == "offset" || draw.percent(30))
    layout.offset = draw.one_of<int64_t>({1, 3, 8, 16, 33, 256});
  if (kind == "offset") return layout;
  if (kind == "permuted") {
    if (rank > 1) layout.order = draw_order(draw, rank);
    return layout;
  }
  // The last axes matter most to a kernel.
  const int64_t axis =
      rank - 1 - draw.between(0, draw.percent(50) ? rank - 1 : std::min<int64_t>(1, rank - 1));
  if (kind == "broadcast" || draw.percent(35)) {
    layout.step.assign(rank, 1);
    layout.step[axis] = kind == "broadcast" ? 0 : 2;
  } else {
    // As when query is cut from a tensor that also holds key and value.
    const int64_t wide = std::max<int64_t>(shape[axis], 1);
    layout.padding.assign(rank, 0);
    layout.padding[axis] =
        std::min(draw.one_of<int64_t>({1, 3, 8, wide}), std::max<int64_t>(wide, 3));
  }
  return layout;
}

CaseBuilder::CaseBuilder(Draw& draw, const Operator& op, const Scope& scope)
    : draw_(draw),
      schema_(op.schema),
      scope_(scope),
      size_plan_(draw_size_plan(draw, scope.chip, scope.max_bytes, scope.where, op.is_traced)),
      aim_(draw_aim(draw, schema_, scope.chip, size_plan_.stratum->way.reach)),
      value_profile_(draw_value_profile(draw, is_expensive())),
      case_{.op = schema_.name} {}

bool CaseBuilder::allows(const Feature& feature, const Value& value) const {
  return std::ranges::all_of(scope_.where, [&](const Condition& condition) {
    const bool applies = is_about_memory(condition) ? feature.kind == Feature::Kind::layout
                                                    : condition.feature == feature;
    return !applies || condition.holds(value);
  });
}

Value CaseBuilder::choose(const Feature& feature, std::vector<Value> options) {
  const Value first = options.front();
  for (const Condition& condition : scope_.where) {
    // A condition may ask for what the generator would not think of, such as one clamp limit.
    if (condition.feature == feature && condition.test == Condition::Test::one_of &&
        !is_about_memory(condition) &&
        !contains(condition.values, Value(std::string(kPowerOfTwo)))) {
      options = condition.values;
    }
  }
  std::erase_if(options, [&](const Value& option) { return !allows(feature, option); });
  // A limit may lie beyond every option, and is then tried itself.
  for (const Condition& condition : scope_.where) {
    if (options.empty() && condition.feature == feature && condition.is_limit() &&
        allows(feature, condition.values.front())) {
      options = {condition.values.front()};
    }
  }
  // With no option left the case will not meet the conditions, and is drawn again.
  return options.empty() ? first : options[draw_.in_turn(options.size())];
}

DType CaseBuilder::dtype(const Feature& feature, const std::vector<DType>& options) {
  auto names = transformed(options, [](DType each) { return Value(std::string(name_of(each))); });
  return parse_dtype(format_value(choose(feature, std::move(names)))).value_or(options.front());
}

Value CaseBuilder::attribute(std::string_view name, std::vector<Value> options) {
  const AttributeArgument& argument = *schema_.attribute(name);
  Value value = coerce(argument, choose(name, std::move(options)));
  if (value != argument.default_value) case_.attributes.set(name, value);
  return value;
}

bool CaseBuilder::has(std::string_view optional_tensor) {
  return !is_none(choose(optional_tensor, {Value(), "given"}));
}

void CaseBuilder::sizes(const std::vector<Dim>& dims, int64_t cost, int64_t factor) {
  const std::vector<int64_t> drawn =
      draw_sizes(draw_, dims, size_plan_, size_plan_.room(cost, factor), scope_.where);
  for (size_t i = 0; i < dims.size(); ++i) {
    case_.dims.set(dims[i].name, drawn[i]);
    dims_.set(dims[i].name, dims[i]);
  }
}

void CaseBuilder::derive(std::string dim, int64_t size, int64_t multiple_of) {
  const Dim derived{.name = std::move(dim), .multiple_of = multiple_of};
  if (!dims_.contains(derived.name)) dims_.set(derived.name, derived);
  case_.dims.set(derived.name, meet_conditions(draw_, derived, size, scope_.where));
}

bool CaseBuilder::is_limited(const Feature& feature) const {
  return std::ranges::any_of(
      scope_.where, [&](const Condition& condition) { return condition.feature == feature; });
}

bool CaseBuilder::are_counts_limited(std::string_view tensor) const {
  return std::ranges::any_of(
      kStatistics, [&](Statistic each) { return is_limited(Feature::count(each, tensor)); });
}

int64_t CaseBuilder::take(std::string_view dim) {
  const int64_t taken = size(dim);
  case_.dims.erase(dim);
  return taken;
}

int64_t CaseBuilder::product(const std::vector<Expression>& dims) const {
  int64_t result = 1;
  for (const Expression& dim : dims) {
    if (__builtin_mul_overflow(result, size(dim.name()), &result))
      throw InputError("the case is too large");
  }
  return result;
}

TensorSpec& CaseBuilder::tensor(std::string_view name, DType dtype, std::vector<Expression> shape,
                                const ValueHints& hints) {
  Recipe values = draw_values(draw_, value_profile_, dtype, hints, static_cast<int>(shape.size()));
  return case_.tensors.set(name, {dtype, std::move(shape), std::move(values)});
}

void CaseBuilder::can_break_attribute(std::string name, std::vector<Value> wrong_values) {
  can_break([this, name = std::move(name), values = std::move(wrong_values)](Case& c) {
    c.attributes.set(name, draw_.one_of(values));
  });
}

void CaseBuilder::break_one_thing() {
  const size_t way = draw_.weighted({4, 1, 2, breaks_.empty() ? 0 : 4});
  if (way == 3) return draw_.one_of(breaks_)(case_);
  const std::string name = draw_.one_of(case_.tensors.names());
  TensorSpec& spec = case_.tensors.at(name);
  if (way == 2) return break_dtype(draw_, spec, schema_.tensor(name)->role);
  const std::vector<Expression> before = spec.shape;
  way == 1 || spec.shape.empty() ? break_rank(draw_, spec) : break_extent(draw_, spec);
  // Two tensors that must be alike, as cos and sin, are also wrong alike: else only that is tested.
  if (draw_.percent(50)) return;
  for (auto& [other, twin] : case_.tensors) {
    if (twin.shape != before || !schema_.have_one_pattern(other, name)) continue;
    twin.shape = spec.shape;
    twin.values.overrides.clear();
  }
}

void CaseBuilder::lay_out(const TensorArgument& argument, const Shape& shape, bool wants_view) {
  const Feature feature(argument.name, Feature::Kind::layout);
  std::vector<Value> kinds = {"offset"};
  if (!shape.empty()) kinds.insert(kinds.end(), 3, "sliced");
  if (shape.size() > 1) kinds.insert(kinds.end(), 3, "permuted");
  // Broadcast counts would change the size of the case; a broadcast output has no meaning.
  if (!shape.empty() && argument.role == Role::data && !argument.domain.is_structured())
    kinds.emplace_back("broadcast");
  if (contains(contiguous_, argument.name)) kinds = {"offset"};
  std::erase_if(kinds, [&](const Value& kind) { return !allows(feature, kind); });
  Layout& layout = case_.tensors.at(argument.name).layout;
  if (!kinds.empty() && (wants_view || !allows(feature, "dense")))
    layout = draw_layout(draw_, format_value(draw_.one_of(kinds)), shape);
  if (const Feature offset(argument.name, Feature::Kind::offset); is_limited(offset))
    layout.offset = meet_conditions_on(draw_, offset, layout.offset, scope_.where);
}

// A kernel's path for channels-last tensors, say, is taken only if all its inputs lie that way.
void CaseBuilder::share_order(const std::string& tensor) {
  const Shape order = case_.tensors.at(tensor).layout.order;
  if (order.empty() || !draw_.percent(30)) return;
  for (auto& [name, spec] : case_.tensors) {
    if (spec.shape.size() == order.size() && !contains(contiguous_, name) &&
        allows(Feature(name, Feature::Kind::layout), "permuted")) {
      spec.layout = {.order = order, .offset = spec.layout.offset};
    }
  }
}

Case CaseBuilder::finish() && {
  // A refusal wastes a large case.
  if (scope_.breaks_cases && may_break_ && draw_.one_in(is_expensive() ? 64 : 8)) break_one_thing();
  const Named<Shape> shapes = shapes_of(case_, scope_.max_bytes);
  // Mostly one view at a time, so that it is not hidden behind a copy made for another.
  const bool has_views = (strays() || !dense_only_) && draw_.weighted_in_turn({7, 3}) == 1;
  const bool has_many = has_views && draw_.percent(30);
  const std::string chosen = has_views ? draw_.one_of(shapes.names()) : "";
  for (const auto& [name, shape] : shapes) {
    lay_out(*schema_.tensor(name), shape, name == chosen || (has_many && draw_.percent(60)));
  }
  if (has_views) share_order(chosen);
  return std::move(case_);
}

}  // namespace opsieve
