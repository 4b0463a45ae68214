#include "campaign/explain/sweep.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace opsieve {
namespace {

using Test = Condition::Test;

constexpr int64_t kLargestDivisor = 1 << 14;
// A device that takes no more sizes than this shows no pattern.
constexpr size_t kMostToList = 4;
// With few failing sizes, many divisors fit by chance.
constexpr int kMostPatternsTested = 8;

class Sweep {
 public:
  Sweep(const Feature& feature, int64_t own, const std::function<ProbeStatus(int64_t)>& probe_size)
      : feature_(feature), own_(own), probe_size_(probe_size), fails_{{own, true}}, tried_{own} {}

  Conditions run() {
    // Most sizes do not matter, and a few looks show it.
    for (const int64_t size :
         {int64_t{1}, own_ - 1, own_ - 2, own_ - 8, own_ - 16, own_ - 128, own_ + 1, own_ + 8,
          own_ + 2, 2 * own_, (own_ / 16 + 1) * 16, (own_ / 256 + 1) * 256}) {
      try_size(size);
    }
    if (all_fail(0)) return {};
    try_around();
    if (fails_.size() <= kMostToList && !is_masked_)
      return {{feature_, Test::one_of, failing_sizes()}};
    const int64_t least =
        std::find_if(fails_.begin(), fails_.end(), [](auto each) { return each.second; })->first;
    // One passing size is a threshold's evidence, not a residue's.
    const std::optional<Condition> pattern = all_fail(least) ? std::nullopt : pattern_from(least);
    Conditions conditions;
    if (pattern) conditions.push_back(*pattern);
    const auto needs_threshold = [&](const auto& each) {
      return !pattern || pattern->holds(each.first);
    };
    if (std::any_of(fails_.begin(), fails_.find(least), needs_threshold)) {
      conditions.push_back({feature_, Test::at_least, {std::prev(fails_.find(least))->first + 1}});
    }
    if (pattern) return conditions;
    const std::optional<int64_t> most = upper_end();
    if (most && failing_sizes().size() == 1 && !is_masked_)
      return {{feature_, Test::one_of, {own_}}};
    if (most) conditions.push_back({feature_, Test::at_most, {*most}});
    return conditions;
  }

 private:
  // False if the size tells nothing.
  bool try_size(int64_t size) {
    if (size >= 1 && tried_.insert(size).second) {
      const ProbeStatus status = probe_size_(size);
      if (status == ProbeStatus::fails || status == ProbeStatus::passes)
        fails_[size] = status == ProbeStatus::fails;
      is_masked_ |= status == ProbeStatus::masked;
    }
    return fails_.contains(size);
  }

  void try_around() {
    for (const int64_t size : {own_ - 3, own_ + 3, own_ + 5, own_ + 6, 3 * own_, 4 * own_ + 1,
                               2 * (own_ - 1), 3 * (own_ - 1)}) {
      try_size(size);
    }
    for (int64_t step = 1; step <= std::max<int64_t>(own_, 1024); step *= own_ > 1 << 15 ? 4 : 2) {
      for (const int64_t size : {own_ - step, own_ + step, (own_ / step + 1) * step})
        try_size(size);
      if (step <= 256) try_size((own_ / step + 3) * step);
    }
  }

  std::vector<Value> failing_sizes() const {
    std::vector<Value> sizes;
    for (const auto& [size, fails] : fails_) {
      if (fails) sizes.emplace_back(size);
    }
    return sizes;
  }

  bool all_fail(int64_t from) const {
    return std::all_of(fails_.lower_bound(from), fails_.end(),
                       [](auto each) { return each.second; });
  }

  bool fits(const Condition& condition, int64_t from) const {
    return std::all_of(fails_.lower_bound(from), fails_.end(),
                       [&](auto each) { return condition.holds(each.first) == each.second; });
  }

  // A pattern that fits so far must also foretell sizes that have not been tried.
  bool foretells(const Condition& condition, int64_t from) {
    if (!fits(condition, from) || ++patterns_tested_ > kMostPatternsTested) return false;
    const int64_t divisor = condition.is_residue() ? condition.number() : 1;
    const int64_t remainder = condition.is_residue() ? condition.remainder() : 0;
    const int64_t next = (from / divisor + 1) * divisor + remainder;
    for (const int64_t size : {next, next + divisor, next + divisor / 2, next + 2 * divisor})
      try_size(size);
    const auto is_marked = [&](auto each) { return each.first % divisor == remainder; };
    return fits(condition, from) &&
           std::count_if(fails_.lower_bound(from), fails_.end(), is_marked) > 1;
  }

  std::optional<Condition> pattern_from(int64_t least) {
    if (failing_sizes().size() == 1) return std::nullopt;
    for (const Test test : {Test::none_of, Test::one_of}) {
      Condition power{feature_, test, {std::string(kPowerOfTwo)}};
      if (foretells(power, least)) return power;
    }
    for (int64_t divisor = 2; divisor <= kLargestDivisor; ++divisor) {
      Condition same{feature_, Test::multiple_of, {divisor}};
      if (own_ % divisor != 0) same.values.emplace_back(own_ % divisor);
      for (const Condition& each : {Condition{feature_, Test::not_multiple_of, {divisor}}, same}) {
        if (divisor <= fails_.rbegin()->first && foretells(each, least)) return each;
      }
    }
    return std::nullopt;
  }

  std::optional<int64_t> upper_end() {
    const auto last =
        std::find_if(fails_.rbegin(), fails_.rend(), [](auto each) { return each.second; });
    if (std::distance(fails_.rbegin(), last) < 2) return std::nullopt;
    int64_t failing = last->first;
    int64_t passing = last.base()->first;
    while (passing - failing > 1) {
      const int64_t middle = (failing + passing) / 2;
      if (!try_size(middle)) break;
      (fails_.at(middle) ? failing : passing) = middle;
    }
    return passing - 1;
  }

  const Feature& feature_;
  int64_t own_;
  const std::function<ProbeStatus(int64_t)>& probe_size_;
  // Whether each size that told anything fails.
  std::map<int64_t, bool> fails_;
  std::set<int64_t> tried_;
  int patterns_tested_ = 0;
  // Another bug hides some sizes.
  bool is_masked_ = false;
};

}  // namespace

Conditions sweep_size(const Feature& feature, int64_t failing,
                      const std::function<ProbeStatus(int64_t)>& probe_size) {
  return Sweep(feature, failing, probe_size).run();
}

}  // namespace opsieve
