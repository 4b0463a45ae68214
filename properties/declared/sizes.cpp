// Sizes within an operator file's constraints. Those on one dimension steer its draw. The others
// are met afterwards, by moving one dimension at a time.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/declared/growth.h"
#include "properties/declared/outline.h"

namespace opsieve::declared {
namespace {

constexpr int kMostRepairs = 20;
constexpr double kTypicalSize = 1024;
constexpr int64_t kFarthestStep = 64;

struct LimitedDim {
  Dim dim;
  int64_t least = 1;
};

// Takes what a constraint such as D <= 896, D % 16 == 0 or D in (64, 128) says of `name`.
void apply_constraint(const Expression& test, const std::string& name, const Facts& facts,
                      LimitedDim& limited) {
  using Kind = Expression::Kind;
  if (test.operands().size() != 2) return;
  const Kind kind = test.kind();
  const Expression& left = test.operands()[0];
  const std::optional<int64_t> right =
      kind == Kind::in ? std::nullopt : test.operands()[1].whole_number(facts);
  Dim& dim = limited.dim;
  if (kind == Kind::equal && right == 0 && left.kind() == Kind::remainder &&
      left.operands()[0].is_name(name)) {
    const int64_t divisor = left.operands()[1].whole_number(facts).value_or(1);
    if (divisor > 0 && divisor <= INT32_MAX / dim.multiple_of)
      dim.multiple_of = std::lcm(dim.multiple_of, divisor);
  }
  if (!left.is_name(name)) return;
  if (right && is_one_of(kind, {Kind::less, Kind::at_most}))
    dim.most = std::min(dim.most, *right - (kind == Kind::less ? 1 : 0));
  if (right && is_one_of(kind, {Kind::greater, Kind::at_least}))
    limited.least = std::max(limited.least, *right + (kind == Kind::greater ? 1 : 0));
  std::vector<int64_t> choices;
  if (right && kind == Kind::equal) choices = {*right};
  if (kind == Kind::in) {
    for (const Expression& option : test.operands()[1].operands())
      choices.push_back(option.whole_number(facts).value_or(0));
  }
  std::sort(choices.begin(), choices.end());
  if (!choices.empty() && choices.front() > 0) dim.choices = choices;
}

// Counts the name's mentions from the left. Each + starts a new count.
void count_mentions(const Expression& part, const std::string& name, Shape& counts) {
  counts.back() += part.is_name(name) ? 1 : 0;
  for (const Expression& operand : part.operands()) {
    if (part.kind() == Expression::Kind::add && &operand != part.operands().data())
      counts.push_back(0);
    count_mentions(operand, name, counts);
  }
}

// The most times that it is a factor of one tensor's size, as n is twice in [T, n, n].
int64_t degree_of(const std::string& name, const Outline& outline) {
  int64_t degree = 1;
  for (const auto& [input, pattern] : outline.patterns) {
    int64_t mentions = 0;
    for (const Expression& extent : outline.names.spell(*pattern)) {
      Shape counts = {0};
      count_mentions(extent, name, counts);
      mentions += *std::max_element(counts.begin(), counts.end());
    }
    degree = std::max(degree, mentions);
  }
  return degree;
}

bool runs_along(const Pattern* pattern, const std::string& name) {
  return pattern != nullptr && !pattern->empty() && pattern->back().size.mentions(name);
}

// One element of each input and output whose rows run along the dimension.
int64_t bytes_along(const std::string& name, const Schema& schema, const Outline& outline) {
  const auto bytes_of = [](const Value& dtype) {
    return size_of(parse_dtype(format_value(dtype)).value_or(DType::f32));
  };
  int64_t bytes = 0;
  for (const auto& [input, pattern] : outline.patterns) {
    if (runs_along(pattern, name)) bytes += bytes_of(outline.facts.at(input + ".dtype"));
  }
  for (const OutputArgument& output : schema.outputs) {
    if (output.when.holds(outline.facts) &&
        runs_along(output.shape.pattern_for(outline.facts), name))
      bytes += bytes_of(output.dtype.evaluate(outline.facts).value_or(Value()));
  }
  return bytes;
}

std::vector<LimitedDim> limited_dims(const Schema& schema, const Outline& outline,
                                     const CaseBuilder& s) {
  const std::string first_dtype =
      format_value(outline.facts.at(schema.tensors.front().name + ".dtype"));
  std::vector<LimitedDim> all;
  for (const auto& [name, parts] : outline.names.axes) {
    const Dimension& dimension = schema.dimensions.at(name);
    LimitedDim limited{{.element_bytes = size_of(parse_dtype(first_dtype).value()),
                        .thresholds = dimension.thresholds,
                        .may_be_empty = dimension.may_be_empty,
                        .tensors_bytes = bytes_along(name, schema, outline)}};
    for (const Constraint* rule : outline.rules) {
      if (rule->when.holds(outline.facts))
        apply_constraint(rule->test, name, outline.facts, limited);
    }
    Dim& dim = limited.dim;
    if (dim.most != INT64_MAX) dim.thresholds.push_back(dim.most);
    for (const Expression& part : parts) {
      if (const int64_t degree = degree_of(part.name(), outline); degree > 1) {
        const double root =
            std::pow(static_cast<double>(s.budget()), 1.0 / static_cast<double>(degree));
        dim.most = std::min(dim.most, std::max(static_cast<int64_t>(root), limited.least));
      }
      dim.most = std::max(dim.most, dim.multiple_of);
      dim.name = part.name();
      // Only the last axis of a group takes the group's least size, multiple and choices.
      const Dim other{dim.name, dim.element_bytes, dim.thresholds, 1, dim.most,
                      {},       dim.may_be_empty};
      all.push_back(part == parts.back() ? limited : LimitedDim{other});
    }
  }
  return all;
}

// Sizes to try instead of the present one. The nearest come first, to keep the size class.
std::vector<int64_t> replacements(const Dim& dim, const Named<int64_t>& sizes) {
  if (!dim.choices.empty()) return dim.choices;
  const int64_t size = sizes.at(dim.name);
  std::vector<int64_t> options;
  for (int64_t step = 1; step <= kFarthestStep; ++step)
    options.insert(options.end(), {size - step * dim.multiple_of, size + step * dim.multiple_of});
  for (const auto& [name, other] : sizes) {
    if (name == dim.name || other == 0) continue;
    options.insert(options.end(), {(size / other + 1) * other, other, other + 1, other - 1});
  }
  const auto fitted = [&](int64_t value) { return value / dim.multiple_of * dim.multiple_of; };
  for (int64_t less = size; less > 0; less = less * 7 / 8) options.push_back(fitted(less));
  for (int64_t more = 1; more <= 1 << 20; more *= 2) options.push_back(fitted(size + more));
  for (int64_t power = 1; power <= 1 << 20; power *= 2) options.push_back(power);
  std::erase_if(options, [](int64_t option) { return option < 1; });
  return options;
}

// Moves one dimension so that the constraint holds, and if it can, so that all do.
void repair(const Outline& outline, const Constraint& rule, const Dim& dim, Named<int64_t>& sizes) {
  int64_t best = sizes.at(dim.name);
  std::vector<int64_t> options = replacements(dim, sizes);
  Facts facts;
  const auto facts_at = [&](int64_t size) -> const Facts& {
    sizes.at(dim.name) = size;
    return facts = outline.facts_with(sizes);
  };
  // Only solving finds the size that an equation such as D + H == 5000 asks for.
  for (const int64_t point : turning_points(rule.test, best, facts_at)) {
    if (point > 0 && dim.choices.empty()) options.push_back(point);
  }
  bool is_met = false;
  for (const int64_t option : options) {
    if (rule.is_broken(facts_at(option))) continue;
    if (first_broken(outline.rules, facts) == nullptr) return;
    if (!std::exchange(is_met, true)) best = option;
  }
  sizes.at(dim.name) = best;
}

std::vector<Dim> dims_in(const Expression& formula, const Outline& outline,
                         const std::vector<Dim>& dims) {
  std::vector<std::string> names = formula.names();
  for (const std::string& name : formula.names()) {
    const Expression* other = outline.names.stand_ins.find(name);
    if (other != nullptr) std::ranges::copy(other->names(), std::back_inserter(names));
  }
  std::vector<Dim> mentioned = dims;
  std::erase_if(mentioned, [&](const Dim& dim) {
    return std::none_of(names.begin(), names.end(), [&](const std::string& name) {
      const std::vector<Expression>* axes = outline.names.axes.find(name);
      return axes != nullptr && contains(*axes, Expression::symbol(dim.name));
    });
  });
  return mentioned;
}

// Left to chance, most block tables would have one column, and distinct indices would be made few
// to fit their limit. So the table widens, and the limit grows.
void make_room(const TensorArgument& indices, const Outline& outline, const std::vector<Dim>& dims,
               CaseBuilder& s) {
  using Kind = Expression::Kind;
  const Domain& domain = indices.domain;
  std::vector<Expression> extents = transformed(*outline.patterns.at(indices.name), &Extent::size);
  if (extents.empty()) return;
  const auto meet = [&](const Expression& least, const Expression& size) {
    const Constraint rule{Expression::of(Kind::at_most, {least, size})};
    std::vector<Dim> free = dims_in(size, outline, dims);
    std::erase_if(free,
                  [&](const Dim& dim) { return s.is_limited(dim.name) || !dim.choices.empty(); });
    if (!free.empty() && rule.is_broken(outline.facts_with(s.so_far().dims)))
      repair(outline, rule, s.draw().one_of(free), s.so_far().dims);
  };
  const auto few = [&] { return Expression::constant(s.draw().one_of<int64_t>({1, 2, 2, 3, 4})); };
  if (domain.paging) {
    for (const Expression& extent : extents) meet(few(), extent);
  }
  if (domain.distinct == Domain::Distinct::no) return;
  if (!domain.coordinates.empty()) extents.pop_back();
  if (domain.distinct == Domain::Distinct::in_a_row) extents = {extents.back()};
  meet(Expression::product(extents), *indices.limit);
}

// How many times larger the attributes make an input, as a number of heads or a block size does.
int64_t factor_of_attributes(const Outline& outline) {
  double factor = 1;
  for (const auto& [name, pattern] : outline.patterns) {
    const Expression elements = Expression::product(outline.names.spell(*pattern));
    Named<Value> chosen;
    Named<Value> plain;
    for (const std::string& symbol : elements.names()) {
      const Value* attribute = outline.facts.find(symbol);
      chosen.set(symbol, attribute != nullptr ? *attribute : kTypicalSize);
      plain.set(symbol, attribute != nullptr ? 1.0 : kTypicalSize);
    }
    if (const double least = elements.number(plain).value_or(0); least >= 1)
      factor = std::max(factor, elements.number(chosen).value_or(0) / least);
  }
  return static_cast<int64_t>(std::min<double>(factor, INT32_MAX));
}

}  // namespace

void draw_sizes(const Schema& schema, const Outline& outline, std::vector<Dim> extras,
                CaseBuilder& s) {
  const std::vector<LimitedDim> limited = limited_dims(schema, outline, s);
  std::vector<Dim> dims = std::move(extras);
  for (const LimitedDim& each : limited) dims.push_back(each.dim);
  if (!outline.patterns.empty()) {
    const std::vector<Expression> first = outline.names.spell(*outline.patterns.begin()->second);
    std::ranges::stable_partition(
        dims, [&](const Dim& dim) { return first.empty() || !first.back().mentions(dim.name); });
  }
  // A golden and a Python kernel take a second or more for the largest cases.
  if (!dims.empty()) s.sizes(dims, s.budget() > 1 << 22 ? 4 : 1, factor_of_attributes(outline));
  if (s.is_bulky() && s.draw().percent(40)) grow_within_tensors(schema, outline, dims, s);
  Named<int64_t>& sizes = s.so_far().dims;
  for (const auto& [dim, least] : limited) {
    const int64_t size = sizes.at(dim.name);
    if (size >= least || least == 1) continue;
    const Conditions range = {
        {dim.name, Condition::Test::at_least, {least}},
        {dim.name, Condition::Test::at_most, {std::min<int64_t>(dim.most, INT32_MAX)}}};
    s.derive(dim.name, meet_conditions(s.draw(), dim, size, range), dim.multiple_of);
  }
  for (const TensorArgument& argument : schema.tensors) {
    if (argument.domain.below && outline.patterns.contains(argument.name))
      make_room(argument, outline, dims, s);
  }
  for (int repairs = 0;; ++repairs) {
    const Constraint* rule = first_broken(outline.rules, outline.facts_with(sizes));
    if (rule == nullptr) return;
    const std::vector<Dim> mentioned = dims_in(rule->test, outline, dims);
    if (mentioned.empty() || repairs == kMostRepairs) throw InputError("{}", rule->text);
    repair(outline, *rule, s.draw().one_of(mentioned), sizes);
  }
}

}  // namespace opsieve::declared
