#include "properties/declared/generator.h"

#include <algorithm>
#include <cmath>

#include "core/util/error.h"
#include "properties/declared/counts.h"
#include "properties/declared/outline.h"
#include "properties/declared/patterns.h"

namespace opsieve::declared {
namespace {

using Role = TensorArgument::Role;

// A range that is wider than this only keeps out extremes, so ordinary values suit it.
constexpr double kWidestRange = 1e6;

constexpr int64_t kPercentWithPatterns = 25;

class Generator {
 public:
  Generator(const Declaration& d, CaseBuilder& s) : d_(d), s_(s), outline_(draw_outline(d, s)) {}

  void run() {
    for (const AttributeArgument& attribute : d_.schema.attributes)
      s_.so_far().attributes.set(attribute.name, outline_.facts.at(attribute.name));
    const std::vector<Dim> means = means_to_draw(d_.schema, outline_);
    draw_sizes(d_.schema, outline_, means, s_);
    facts_ = outline_.facts_with(s_.so_far().dims);
    // Counts first, since their sums are the sizes of others.
    counts_ = draw_all_counts(d_.schema, outline_, facts_, s_);
    for (const auto& [name, pattern] : outline_.patterns)
      add_tensor(*d_.schema.tensor(name), *pattern);
    if (s_.draw().percent(kPercentWithPatterns)) add_patterns();
    if (!d_.refuses_wrong_shapes) s_.never_breaks();
  }

 private:
  void add_tensor(const TensorArgument& argument, const Pattern& pattern) {
    const DType dtype = parse_dtype(format_value(facts_.at(argument.name + ".dtype"))).value();
    TensorSpec& spec = s_.tensor(argument.name, dtype, outline_.names.spell(pattern),
                                 hints_for(argument, dtype, pattern));
    spec.domain = argument.domain;
    for (Expression* extent : spec.domain.extents()) *extent = outline_.names.spell(*extent);
    if (argument.is_contiguous) s_.keeps_contiguous(argument.name);
    if (argument.role == Role::counts) {
      spec.values = counts_.at(argument.name);
      spec.domain.is_cumulative = argument.is_cumulative.holds(facts_);
    } else if (argument.limit) {
      if (lacks_blocks(shape_of(spec), argument.domain, DomainFacts::of(facts_)))
        throw InputError("{} needs more blocks than there are", argument.name);
      spec.values = draw_indices(s_.draw(), argument.domain, size_of(*argument.limit),
                                 std::ssize(spec.shape));
    } else if (argument.domain.window) {
      spec.values = {};
    } else if (dtype == DType::boolean || argument.is_mask) {
      spec.values = draw_mask(s_.draw(), shape_of(spec));
    } else if (argument.domain.within) {
      spread_over(*argument.domain.within, spec.values);
    }
  }

  // A pattern shows best among plain values, so the other floating inputs get those.
  void add_patterns() {
    std::vector<TensorSpec*> floats;
    for (auto& [name, spec] : s_.so_far().tensors) {
      if (!is_integer(spec.dtype) && spec.dtype != DType::e8m0) floats.push_back(&spec);
    }
    if (floats.empty()) return;
    const TensorSpec* chosen = s_.draw().one_of(floats);
    for (TensorSpec* spec : floats) {
      const bool has_one = spec == chosen || s_.draw().percent(25);
      spec->values = has_one ? draw_pattern(s_.draw(), *spec, shape_of(*spec))
                             : draw_background(s_.draw(), *spec);
    }
  }

  Shape shape_of(const TensorSpec& spec) const {
    Named<Value> sizes = facts_;
    for (const auto& [name, size] : s_.so_far().dims) sizes.set(name, size);
    return transformed(spec.shape, [&](const Expression& extent) {
      return extent.whole_number(sizes).value_or(0);
    });
  }

  int64_t size_of(const Expression& size) const { return size.whole_number(facts_).value_or(0); }

  ValueHints hints_for(const TensorArgument& argument, DType dtype, const Pattern& pattern) const {
    ValueHints hints;
    for (const Extent& extent : pattern) hints.terms = std::max(hints.terms, size_of(extent.size));
    std::vector<double> edges = argument.edges;
    // An attribute may be a limit, and a range has ends.
    for (const AttributeArgument& attribute : d_.schema.attributes) {
      const auto* real = std::get_if<double>(&facts_.at(attribute.name));
      if (real != nullptr) edges.insert(edges.end(), {*real, -*real});
    }
    if (const auto& range = argument.domain.within) {
      edges.insert(edges.end(), {range->first, range->second});
      hints.scale = std::min(std::max(-range->first, range->second), 1.0);
    }
    for (const double edge : edges) {
      const std::vector<double> near =
          is_float(dtype) ? with_neighbours(dtype, edge) : std::vector{round_to(dtype, edge)};
      hints.edges.insert(hints.edges.end(), near.begin(), near.end());
    }
    return hints;
  }

  // Clamping ordinary values into a narrow range would put most of them on its two ends.
  void spread_over(std::pair<double, double> range, Recipe& values) const {
    const auto [low, high] = range;
    const bool is_far_from_one = low > 1 || high < -1;
    if (!(high - low <= kWidestRange) || !s_.draw().percent(is_far_from_one ? 80 : 30)) return;
    values.kind = Recipe::Kind::uniform;
    values.first = low;
    values.second = high;
  }

  const Declaration& d_;
  CaseBuilder& s_;
  Outline outline_;
  Named<Recipe> counts_;
  Facts facts_;
};

}  // namespace

void generate(const Declaration& d, CaseBuilder& s) { Generator(d, s).run(); }

}  // namespace opsieve::declared
