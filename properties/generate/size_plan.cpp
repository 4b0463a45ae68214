// How a run is shared between sizes, and what a report calls them.

#include <algorithm>
#include <array>

#include "core/features.h"
#include "properties/generate/size_edges.h"
#include "properties/generate/sizes.h"

namespace opsieve {
namespace {

using Reach = Way::Reach;

constexpr int64_t kK = 1 << 10;
constexpr int64_t kM = 1 << 20;

constexpr std::array<SizeClass, 9> kClasses = {{{"tiny", 64},
                                                {"small", 2 * kK},
                                                {"medium", 64 * kK},
                                                {"broad", 256 * kK, false},
                                                {"tall", kM, true},
                                                {"large", kM},
                                                {"huge", 4 * kM},
                                                {"vast", 32 * kM},
                                                {"giant", 8 * kK* kM}}};

constexpr Way kAny{Reach::any};
constexpr Way kSweep{.reach = Reach::sweep, .large_dims = 1};
// A dimension that cannot pass 2,048 has no room for a tile.
constexpr Way kTiles{.reach = Reach::tiles,
                     .large_dims = 1,
                     .size_to_pass = 2048,
                     .row_weight = 3,
                     .ignores_cost = true};
constexpr Way kWrapping{
    .reach = Reach::wrapping, .large_dims = 1, .row_weight = 2, .ignores_cost = true};
constexpr Way kBroad{.reach = Reach::broad, .large_dims = 2};
constexpr Way kOneTall{.reach = Reach::tall, .large_dims = 1, .size_to_pass = kTall};
constexpr Way kFull{.reach = Reach::full, .fills = true, .ignores_cost = true};
constexpr Way kCrowded{
    .reach = Reach::crowded, .large_dims = 2, .row_weight = 3, .fills = true, .ignores_cost = true};

constexpr std::array<Stratum, 16> kStrata = {{
    {kAny, 64, 0, 4},
    {kAny, 2 * kK, 512, 5},
    {kWrapping, 16 * kK, 6 * kK, 2},
    {kSweep, 32 * kK, 4 * kK, 8},
    {kAny, 64 * kK, 16 * kK, 6},
    {kTiles, 128 * kK, 40 * kK, 14},
    {kWrapping, 128 * kK, 64 * kK, 5},
    {kBroad, 256 * kK, 128 * kK, 8},
    {kOneTall, kM, 256 * kK, 6},
    {kCrowded, kM, 512 * kK, 7},
    {kFull, kM, 512 * kK, 8},
    {kCrowded, 4 * kM, 2 * kM, 12},
    {kWrapping, 4 * kM, 2 * kM, 6},
    {kFull, 4 * kM, 2 * kM, 6},
    {kAny, 32 * kM, 8 * kM, 3},
    // Far more costly than this, but whoever raises --max-bytes so far is waiting for one.
    {kFull, 8 * kK* kM, 64 * kM, 12},
}};
// The most bytes of input that one element of the main tensor comes with: four f32 tensors, one
// of them a view of a tensor twice its size.
constexpr int64_t kBytesPerElement = 32;

// With what its call costs, however small it is. The unit is an element of a large case.
int64_t cost_of_a_case(const Stratum& stratum, bool is_traced) {
  if (!is_traced) return 12 * kK + stratum.cost;
  // A golden runs in Python, and bounds every element of a case that is too small to screen.
  return 80 * kK + stratum.cost + 6 * std::min(stratum.cost, 32 * kK);
}

// The least and the most that the conditions allow `elements` to be.
std::pair<int64_t, int64_t> range_of_elements(const Conditions& where) {
  int64_t least = 0;
  int64_t most = INT64_MAX;
  for (const Condition& condition : where) {
    if (condition.feature != kElements) continue;
    const bool is_list = condition.test == Condition::Test::one_of;
    int64_t low = INT64_MAX;
    int64_t high = 0;
    for (const Value& value : condition.values) {
      const auto* whole = std::get_if<int64_t>(&value);
      low = std::min(low, whole != nullptr ? *whole : 0);
      high = std::max(high, whole != nullptr ? *whole : INT64_MAX);
    }
    if (is_list || condition.test == Condition::Test::at_least) least = std::max(least, low);
    if (is_list || condition.test == Condition::Test::at_most) most = std::min(most, high);
  }
  return {least, most};
}

}  // namespace

std::span<const SizeClass> size_classes() { return kClasses; }

std::string_view size_class_of(const Named<Shape>& inputs) {
  const int64_t elements = most_elements_of(inputs);
  bool is_tall = false;
  for (const auto& [name, shape] : inputs) {
    for (const int64_t extent : shape) is_tall |= extent > kTall;
  }
  const auto holds_it = [&](const SizeClass& each) {
    return elements <= each.elements && each.is_tall.value_or(is_tall) == is_tall;
  };
  return std::find_if(kClasses.begin(), kClasses.end() - 1, holds_it)->name;
}

std::span<const Stratum> strata() { return kStrata; }

int64_t SizePlan::room(int64_t cost, int64_t factor) const {
  const int64_t elements =
      std::min(stratum->elements / (stratum->way.ignores_cost ? 1 : cost), most_elements);
  return std::max<int64_t>(elements / factor, 1);
}

SizePlan draw_size_plan(Draw& draw, Chip chip, int64_t max_bytes, const Conditions& where,
                        bool is_traced) {
  const auto [least, most] = range_of_elements(where);
  // One for each stratum up to the largest that is wanted.
  std::vector<int64_t> weights;
  // The most elements that a general stratum has had room for so far.
  int64_t covered = 0;
  for (const Stratum& each : kStrata) {
    const bool fits = std::min(each.elements, most) * kBytesPerElement <= max_bytes ||
                      max_bytes >= kLeastBytesForGiants;
    const bool is_general = each.way.is_general();
    const bool is_needed = each.cost / 2 <= most || (is_general && covered < most);
    if (!weights.empty() && !(fits && is_needed)) continue;
    if (!weights.empty() && kStrata[weights.size() - 1].elements < least) weights.back() = 0;
    weights.resize(&each - kStrata.data());
    weights.push_back((each.share << 28) / cost_of_a_case(each, is_traced));
    if (is_general) covered = each.elements;
  }
  size_t index = std::min(draw.stratum(weights), weights.size() - 1);
  while (index + 1 < weights.size() && weights[index] == 0) ++index;
  SizePlan plan{.stratum = &kStrata[index], .most_elements = most, .chip = chip};
  if (plan.stratum->way.reach == Reach::sweep) {
    plan.steps = static_cast<int64_t>(draw.in_turn(kSweepEnd + 1));
    plan.is_in_blocks = draw.in_turn(4) == 3;
  }
  return plan;
}

}  // namespace opsieve
