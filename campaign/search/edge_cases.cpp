#include "campaign/search/edge_cases.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "campaign/search/neighbours.h"
#include "core/features.h"
#include "core/util/error.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

// Work is counted in elements. A call costs about as much as this many, and a plan this many.
constexpr double kWorkOfACall = 4000;
constexpr double kWorkOfAPlan = 1500;
constexpr double kSecondsOfAnElement = 50e-9;
// No edge is run that would take this many times longer than the largest is thought to.
constexpr double kMostSlowness = 4;
constexpr double kShareOfPlanning = 0.25;

constexpr int64_t kMostElementsOfAFreshBase = 1 << 12;
constexpr int64_t kMostElementsOfABase = 1 << 16;
constexpr int64_t kMostCounts = 1 << 17;
constexpr size_t kMostBases = 256;
constexpr size_t kMostEdgesOfAGroup = 1 << 14;
constexpr int64_t kLargestStep = 128;
constexpr int64_t kVainSweepsUntilIdle = 16;
// An edge whose traits are all known is still kept if it is this many times smaller.
constexpr int64_t kSavingWorthKeeping = 4;

// The weights of traits. One that has been tested with other dtypes or modes counts for less.
constexpr double kNewKey = 16;
constexpr double kNewPath = 8;
constexpr double kNotableNumber = 4;
constexpr double kPlainChange = 0.5;
constexpr double kShareWithOtherChoices = 0.25;

uint64_t mixed(std::initializer_list<uint64_t> parts) {
  uint64_t hash = 0;
  for (const uint64_t part : parts) hash = std::rotl((hash ^ part) * 0x9e3779b97f4a7c15, 29) + 1;
  return hash;
}

// 0, 1, 2 and 3 are each a class. Above them, so is each power of two, and what lies between two.
int class_of(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return bits <= 3
             ? static_cast<int>(bits)
             : 2 * static_cast<int>(std::bit_width(bits)) - (std::has_single_bit(bits) ? 1 : 0);
}

// None, a first, a second and a third round of a loop; and where a field of 8, 16 or 32 bits wraps.
bool is_notable(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return bits <= 3 || is_one_of<uint64_t>(std::bit_width(bits), {9, 17, 32, 33});
}

// A kernel often works out its own loop counts, from a size and a tile that the plan gives.
void add_quotients(Plan& plan, int64_t size) {
  for (size_t i = 0, count = plan.numbers.size(); i < count; ++i) {
    const int64_t tile = plan.numbers[i];
    plan.numbers.push_back(tile > 1 ? (size - 1) / tile + 1 : 0);
  }
}

// Which of the numbers are 0, 1 or more, all together.
uint64_t pattern_of(const Plan& plan) {
  uint64_t hash = plan.path;
  for (const int64_t number : plan.numbers) hash = mixed({hash, std::min<uint64_t>(number, 2)});
  return hash;
}

// An edge is run for its size, and hostile values would hide a wrong address. The bound of a long
// sum is wide enough to hide a whole lost tile, unless its terms are so small and whole that even
// the sum of their squares is exact.
Case with_telling_values(Case c, const Schema& schema, int64_t elements, Draw& draw) {
  const bool is_large = elements > kMostElementsOfABase;
  if (!is_large && draw.one_in(4)) return c;
  const std::vector<std::string> tensors = data_tensors(c, schema);
  c = with_ordinary_values(std::move(c), tensors, draw.seed());
  if (!draw.percent(is_large ? 80 : 30)) return c;
  const double most =
      std::clamp(std::floor(std::sqrt(0x1p24 / static_cast<double>(elements))), 1.0, 8.0);
  for (const std::string& name : tensors) {
    TensorSpec& spec = c.tensors.at(name);
    const auto [low, high] = spec.domain.within.value_or(std::pair(-most, most));
    if (is_float(spec.dtype) && low <= 0 && high >= 1)
      spec.values = Recipe::integers(std::max(std::ceil(low), -most),
                                     std::min(std::floor(high), most), draw.seed());
  }
  return c;
}

Tensor without_memory(DType dtype, const Shape& shape) {
  return {dtype, shape, dense_strides(shape), 0, nullptr, element_count(shape) * size_of(dtype)};
}

uint64_t hash_of_choices(const Case& c, const Schema& schema) {
  std::string text;
  for (const auto& [feature, value] : choices_of(c, schema)) {
    if (feature.kind != Feature::Kind::layout && !number_of(value))
      text += format_value(value) + " ";
  }
  return stable_hash(text);
}

}  // namespace

std::optional<Plan> plan_of(const Case& c, const Subject& subject, const Scope& scope,
                            Device& device) {
  try {
    Call call = outline(c, subject.schema(), scope.max_bytes);
    const auto is_nz = [](const auto& each) { return each.second.is_nz; };
    if (std::ranges::any_of(call.passing, is_nz)) return std::nullopt;
    call.outputs = subject.op.outputs(call);
    for (auto& [name, input] : call.inputs) input = without_memory(input.dtype, input.shape);
    for (auto& [name, output] : call.outputs)
      output.buffer = without_memory(output.dtype, output.shape);
    return device.plan(call);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

EdgeCases::EdgeCases(const Subject& subject, Scope scope, uint64_t seed, int64_t most_elements,
                     Planner planner)
    : subject_(subject),
      scope_(std::move(scope)),
      seed_(seed),
      most_elements_(most_elements),
      planner_(std::move(planner)),
      draw_(seed, subject.name(), "edges", 0) {
  scope_.breaks_cases = false;
}

double EdgeCases::cost_of(int64_t elements) { return kWorkOfACall + static_cast<double>(elements); }

double EdgeCases::running_work() const {
  double work = 0;
  for (const Group& group : groups_) work += group.work;
  return work;
}

bool EdgeCases::is_idle() const {
  return vain_sweeps_ >= kVainSweepsUntilIdle && ready_.empty() &&
         std::ranges::all_of(groups_, [](const Group& group) { return group.edges.empty(); });
}

std::optional<Case> EdgeCases::next() {
  if (ready_.empty()) {
    Group* group = group_whose_turn_it_is();
    const double share =
        kShareOfPlanning / (1 + static_cast<double>(vain_sweeps_) / kVainSweepsUntilIdle);
    if (group == nullptr || planning_work_ < share * work()) {
      explore();
      return std::nullopt;
    }
    const Edge edge = group->edges.top();
    group->edges.pop();
    running_ = {edge.axis->feature_hash, edge.elements};
    for (const Trait& trait : edge.traits) tested_.insert(trait.id);
    for (const int64_t size : {edge.size, edge.size + edge.axis->step}) {
      Case side = with_telling_values(with_size(edge.axis->base, edge.axis->feature, size),
                                      subject_.schema(), edge.elements, draw_);
      planning_work_ += kWorkOfAPlan;
      if (!can_be_run(side, planner_(side).has_value())) continue;
      group->work += cost_on(*edge.axis, edge.elements);
      if (edge.elements <= kMostElementsOfABase)
        (bases_.size() < kMostBases ? bases_.emplace_back() : bases_[draw_.below(kMostBases)]) =
            side;
      ready_.push_back(std::move(side));
    }
    if (ready_.empty()) return std::nullopt;
  }
  Case c = std::move(ready_.front());
  ready_.pop_front();
  return c;
}

void EdgeCases::note_seconds(double seconds) {
  if (running_.elements <= kMostElementsOfAFreshBase) return;
  const double seen = std::max(seconds / kSecondsOfAnElement / cost_of(running_.elements), 1.0);
  double& slowness = slowness_.try_emplace(running_.feature_hash, seen).first->second;
  // A larger case says more about those that matter.
  const double weight = running_.elements > kMostElementsOfABase ? 0.5 : 0.1;
  slowness += weight * (seen - slowness);
}

// The refusal of an undocumented case tells nothing, but an answer to one is judged.
bool EdgeCases::can_be_run(const Case& c, bool is_planned) const {
  return is_fit_to_send(c, subject_, scope_, most_elements_, is_planned);
}

double EdgeCases::novelty_of(const Edge& edge) const {
  double most = 0;
  double sum = 0;
  for (const Trait& trait : edge.traits) {
    if (tested_.contains(trait.id)) continue;
    most = std::max(most, trait.weight);
    sum += trait.weight;
  }
  // Many numbers of a plan say the same thing.
  return most + sum / 16;
}

double EdgeCases::cost_on(const Axis& axis, int64_t elements) const {
  const auto known = slowness_.find(axis.feature_hash);
  return kWorkOfACall +
         static_cast<double>(elements) * (known != slowness_.end() ? known->second : 1);
}

double EdgeCases::worth_of(const Edge& edge) const {
  const double cost = cost_on(*edge.axis, edge.elements);
  const bool is_affordable = cost <= kMostSlowness * cost_of(most_elements_);
  return is_affordable ? novelty_of(edge) / std::sqrt(cost) : 0;
}

// Its best edge is then on top. Null if there is none.
EdgeCases::Group* EdgeCases::group_whose_turn_it_is() {
  Group* chosen = nullptr;
  double least_due = 0;
  for (Group& group : groups_) {
    while (!group.edges.empty() && worth_of(group.edges.top()) < group.edges.top().worth) {
      Edge edge = group.edges.top();
      group.edges.pop();
      edge.worth = worth_of(edge);
      if (edge.worth > 0) group.edges.push(std::move(edge));
    }
    if (group.edges.empty()) continue;
    const Edge& best = group.edges.top();
    const double due = (group.work + cost_on(*best.axis, best.elements)) / novelty_of(best);
    if (chosen != nullptr && due >= least_due) continue;
    chosen = &group;
    least_due = due;
  }
  return chosen;
}

std::optional<Case> EdgeCases::draw_base() {
  if (!bases_.empty() && draw_.one_in(2)) return draw_.one_of(bases_);
  const Schema& schema = subject_.schema();
  std::optional<Case> c;
  for (int attempt = 0; attempt < 8 && !(c && is_within(*c, kMostElementsOfABase)); ++attempt)
    c = nth_case(subject_, scope_, seed_, cases_drawn_++);
  if (!c || !is_within(*c, most_elements_) || !planner_(*c)) return std::nullopt;

  // The thinner a case is, the further one of its sizes can grow.
  for (const Feature& feature : size_features(*c, schema)) {
    if (is_within(*c, kMostElementsOfAFreshBase) && draw_.one_in(4)) continue;
    for (int64_t size = draw_.between(1, 3); size < size_in(*c, schema, feature);
         size = std::bit_ceil<uint64_t>(size + 1)) {
      Case thinner = with_size(*c, feature, size);
      planning_work_ += kWorkOfAPlan;
      if (can_be_run(thinner, true) && planner_(thinner)) c = std::move(thinner);
    }
  }
  return c;
}

void EdgeCases::explore() {
  ++vain_sweeps_;
  planning_work_ += kWorkOfACall;
  std::optional<Case> base = draw_base();
  const std::vector<Feature> features =
      base ? size_features(*base, subject_.schema()) : std::vector<Feature>();
  if (features.empty()) return;
  const Feature& feature = features[draw_.below(features.size())];
  Axis axis{std::move(*base), feature, 1, stable_hash(feature.text())};
  axis.choices_hash = hash_of_choices(axis.base, subject_.schema());
  for (; axis.step <= kLargestStep; axis.step *= 2) {
    const std::optional<Point> odd = point_at(axis, 3 * axis.step);
    if (odd && odd->plan && can_be_run(with_size(axis.base, feature, odd->size), true)) break;
  }
  if (axis.step > kLargestStep) return;
  const auto shared = std::make_shared<const Axis>(std::move(axis));
  const int64_t found_before = edges_found_;
  std::optional<Point> low = point_at(*shared, shared->step);
  // Uneven strides, so that each sweep looks at other sizes.
  for (int64_t steps = 1; low && steps < most_elements_;) {
    steps += 1 + draw_.between(steps / 4, steps);
    std::optional<Point> high = point_at(*shared, steps * shared->step);
    if (high) bisect(shared, *low, *high);
    low = std::move(high);
  }
  if (edges_found_ > found_before) vain_sweeps_ = 0;
}

// Empty if the case would be too large.
std::optional<EdgeCases::Point> EdgeCases::point_at(const Axis& axis, int64_t size) {
  const Case c = with_size(axis.base, axis.feature, size);
  const std::optional<Named<Shape>> shapes = shapes_if_valid(c);
  planning_work_ += kWorkOfAPlan;
  if (!shapes || input_elements(*shapes) > most_elements_) return std::nullopt;
  // A shape may hold the sum of a list of counts, which takes as long as the list is.
  for (const TensorArgument& tensor : subject_.schema().tensors) {
    const Shape* shape =
        tensor.role == TensorArgument::Role::counts ? shapes->find(tensor.name) : nullptr;
    const int64_t counts = shape != nullptr ? element_count(*shape) : 0;
    planning_work_ += static_cast<double>(counts);
    if (counts > kMostCounts) return std::nullopt;
  }
  Point point{size, input_elements(*shapes), planner_(c)};
  if (point.plan) add_quotients(*point.plan, size);
  return point;
}

// Each trait is about the higher point alone. So if two points show it, two neighbours between them
// do.
std::vector<EdgeCases::Trait> EdgeCases::traits_between(const Axis& axis, const Point& low,
                                                        const Point& high) {
  std::vector<Trait> traits;
  const auto add = [&](double weight, uint64_t kind, uint64_t what) {
    const uint64_t id =
        mixed({axis.feature_hash, high.plan ? high.plan->key : UINT64_MAX, kind, what});
    traits.push_back({id, weight});
    traits.push_back({mixed({id, axis.choices_hash}), weight * kShareWithOtherChoices});
  };
  if (!high.plan) {
    if (low.plan) add(kNewKey, 0, 0);
    return traits;
  }
  const Plan& after = *high.plan;
  const bool is_same_kernel =
      low.plan && low.plan->key == after.key && low.plan->numbers.size() == after.numbers.size();
  if (!is_same_kernel) add(kNewKey, 0, after.numbers.size());
  if (!is_same_kernel || low.plan->path != after.path) add(kNewPath, 1, after.path);
  if (!is_same_kernel) return traits;
  if (const uint64_t pattern = pattern_of(after); pattern != pattern_of(*low.plan))
    add(kPlainChange, 2, pattern);
  for (size_t i = 0; i < after.numbers.size(); ++i) {
    const int64_t number = after.numbers[i];
    if (class_of(number) != class_of(low.plan->numbers[i]))
      add(is_notable(number) ? kNotableNumber : kPlainChange, 3 + i, class_of(number));
  }
  return traits;
}

void EdgeCases::bisect(const std::shared_ptr<const Axis>& axis, const Point& low,
                       const Point& high) {
  std::vector<Trait> traits = traits_between(*axis, low, high);
  const auto is_wanted = [&](const Trait& trait) {
    const auto known = smallest_.find(trait.id);
    return known == smallest_.end() ||
           (known->second > kSavingWorthKeeping * high.elements && !tested_.contains(trait.id));
  };
  if (std::ranges::none_of(traits, is_wanted)) return;
  const int64_t steps = (high.size - low.size) / axis->step;
  if (steps > 1) {
    const std::optional<Point> middle = point_at(*axis, low.size + steps / 2 * axis->step);
    if (!middle) return;
    bisect(axis, low, *middle);
    return bisect(axis, *middle, high);
  }
  for (const Trait& trait : traits) {
    if (is_wanted(trait)) smallest_[trait.id] = high.elements;
  }
  Edge edge{axis, low.size, high.elements, std::move(traits)};
  edge.worth = worth_of(edge);
  // The groups end at 2^13, 2^17 and 2^21 elements.
  const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(edge.elements)));
  Group& group = groups_[std::clamp((bits - 10) / 4, 0, 3)];
  if (edge.worth == 0 || group.edges.size() >= kMostEdgesOfAGroup) return;
  group.edges.push(std::move(edge));
  ++edges_found_;
}

}  // namespace opsieve
