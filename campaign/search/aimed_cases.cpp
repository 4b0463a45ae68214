#include "campaign/search/aimed_cases.h"

#include <algorithm>

#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

constexpr int64_t kFirstAimedNumber = int64_t{1} << 50;
// The cases of one stratum fall in several classes, so each is drawn from many times.
constexpr int64_t kDrawsForEachStratum = 12;
constexpr int64_t kTriesForEachGoal = 8;
// After this many draws that broke the run's conditions, the stratum may be what they rule out.
constexpr int kRedrawsInOneStratum = 20;

class AimedDraw final : public RandomDraw {
 public:
  AimedDraw(uint64_t seed, std::string_view op, std::string_view target, int64_t number)
      : RandomDraw(seed, op, target, number), stratum_(number - kFirstAimedNumber) {
    stratum_ %= strata().size();
  }

  size_t stratum(const std::vector<int64_t>& weights) override {
    return ++draws_ <= kRedrawsInOneStratum ? stratum_ % weights.size() : below(weights.size());
  }

 private:
  size_t stratum_;
  int draws_ = 0;
};

}  // namespace

AimedCases::AimedCases(const Subject& subject, const Scope& scope, uint64_t seed, Shard shard) {
  const int64_t count = kDrawsForEachStratum * std::ssize(strata());
  const int64_t first = kFirstAimedNumber + (shard.index - 1) * count;
  for (int64_t number = first; number < first + count; ++number) {
    const std::optional<Case> c = case_at(subject, scope, seed, number);
    if (!c) continue;
    CaseLabels labels = labels_of(*c, subject.schema());
    const std::string size_class = labels.values.at(kSizeFeature);
    // An operator's constraints may round a case up into a class that this run does not draw.
    const bool is_too_large =
        size_class == opsieve::size_classes().back().name && scope.max_bytes < kLeastBytesForGiants;
    if (labels.is_empty || is_too_large) continue;
    try {
      check_output_size(subject.op, *c, scope.max_bytes);
    } catch (const InputError&) {
      continue;  // past --max-bytes
    }
    // A kernel may turn down views, so no layout is a goal.
    for (const std::string& tensor : c->tensors.names())
      labels.values.erase(Feature(tensor, Feature::Kind::layout).text());
    candidates_.push_back({number, labels.elements, CaseSize::of(*c), std::move(labels.values)});
  }
  std::ranges::stable_sort(candidates_, {}, &Candidate::elements);
  // Dtypes and modes are left to the smaller half, where a try costs little.
  for (size_t i = (candidates_.size() + 1) / 2; i < candidates_.size(); ++i)
    candidates_[i].goals = {
        {std::string(kSizeFeature), std::string(candidates_[i].size.size_class)}};
}

bool AimedCases::is_aimed(int64_t number) { return number >= kFirstAimedNumber; }

std::optional<Case> AimedCases::case_at(const Subject& subject, Scope scope, uint64_t seed,
                                        int64_t number) {
  scope.breaks_cases = false;
  AimedDraw draw(seed, subject.name(), name_of(scope.chip), number);
  return draw_case(subject, scope, draw);
}

std::vector<std::string> AimedCases::size_classes() const {
  std::vector<std::string> names;
  for (const Candidate& candidate : candidates_)
    add_once(names, std::string(candidate.size.size_class));
  return in_order_of_size(names);
}

const AimedCases::Candidate* AimedCases::next(const Tally& tally, const LargeCaseLimiter& limiter,
                                              int64_t& position) const {
  const auto is_open = [&](const auto& goal) {
    if (tally.tested(goal.first, goal.second) > 0) return false;
    const auto tries = tries_.find(goal);
    return tries == tries_.end() || tries->second < kTriesForEachGoal;
  };
  for (; position < std::ssize(candidates_); ++position) {
    const Candidate& candidate = candidates_[position];
    if (std::ranges::any_of(candidate.goals, is_open) &&
        !limiter.is_slow_for_its_size(candidate.size))
      return &candidate;
  }
  return nullptr;
}

void AimedCases::note_tried(const Candidate& candidate) {
  for (const auto& goal : candidate.goals) ++tries_[goal];
}

void AimedCases::note_left_out(std::string_view size_class) {
  tries_[{std::string(kSizeFeature), std::string(size_class)}] += kTriesForEachGoal / 2;
}

}  // namespace opsieve
