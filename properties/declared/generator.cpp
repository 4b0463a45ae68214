#include "properties/declared/generator.h"

#include <algorithm>
#include <cmath>

#include "properties/declared/counts.h"
#include "properties/declared/outline.h"

namespace opsieve::declared {
namespace {

using Role = TensorArgument::Role;

// A range that is wider than this only keeps out extremes, so ordinary values suit it.
constexpr double kWidestRange = 1e6;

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
    if (!d_.refuses_wrong_shapes) s_.never_breaks();
  }

 private:
  void add_tensor(const TensorArgument& argument, const Pattern& pattern) {
    const DType dtype = parse_dtype(format_value(facts_.at(argument.name + ".dtype"))).value();
    TensorSpec& spec = s_.tensor(argument.name, dtype, outline_.names.spell(pattern),
                                 hints_for(argument, dtype, pattern));
    spec.domain = argument.domain;
    if (argument.is_contiguous) s_.keeps_contiguous(argument.name);
    if (argument.role == Role::counts) {
      spec.values = counts_.at(argument.name);
    } else if (argument.limit) {
      spec.domain.below = outline_.names.spell(*argument.limit);
      spec.values = indices_below(size_of(*argument.limit), std::ssize(spec.shape));
    } else if (dtype == DType::boolean) {
      spec.values = Recipe::constant(1);
      spec.values.density = s_.draw().one_of<double>({0.5, 0.5, 0.9, 0.1, 1, 0});
      spec.values.seed = s_.draw().seed();
    } else if (argument.domain.within) {
      spread_over(*argument.domain.within, spec.values);
    }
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

  Recipe indices_below(int64_t limit, int64_t rank) const {
    Draw& draw = s_.draw();
    const auto last = static_cast<double>(std::max<int64_t>(limit - 1, 0));
    switch (draw.weighted({6, 2, 1, 1})) {
      case 0: break;
      case 1: return Recipe::integers(0, std::min(last, 2.0), draw.seed());
      case 2: return {Recipe::Kind::ramp, 0, 1};
      default: return Recipe::constant(draw.percent(50) ? last : 0);
    }
    Recipe any = Recipe::integers(0, last, draw.seed());
    if (draw.percent(50)) any.overrides.push_back({Shape(rank, -1), last});
    return any;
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
