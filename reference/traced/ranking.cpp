#include "reference/traced/ranking.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "reference/bounds/exact.h"

namespace opsieve::traced {
namespace {

// A greater key comes first. The second part breaks the ties of a stable sort.
using Key = std::pair<double, int32_t>;

// On this scale the infinities are the largest numbers, and NaN lies above them.
constexpr double kInfinityKey = DBL_MAX;
constexpr double kNaNKey = HUGE_VAL;

std::pair<double, double> keys_of(const Number& x) {
  if (exact::is_only_nan(x)) return {kNaNKey, kNaNKey};
  const auto [low, high] = exact::ends_of(x);
  return {std::clamp(low, -kInfinityKey, kInfinityKey),
          (x.flags & kNaN) != 0 ? kNaNKey : std::clamp(high, -kInfinityKey, kInfinityKey)};
}

Number number_between(double low, double high) {
  if (low == kNaNKey) return exact::kOnlyNaN;
  const bool is_finite = low < kInfinityKey && high > -kInfinityKey;
  const bool has_ends = low > -kInfinityKey && high < kInfinityKey;
  Number number = !is_finite ? exact::kNothing
                  : has_ends ? exact::spanning(low, high)
                             : Number{0, HUGE_VAL};
  number.flags |= (low == -kInfinityKey ? kMinusInfinity : 0) |
                  (high >= kInfinityKey ? kPlusInfinity : 0) | (high == kNaNKey ? kNaN : 0);
  return number;
}

class Ranker {
 public:
  Ranker(std::span<const Number> row, const SortOrder& order)
      : row_(row), order_(order), end_(order.first + order.count), is_taken_(row.size()) {
    for (int32_t i = 0; i < std::ssize(row); ++i) {
      const auto [low, high] = keys_of(row[i]);
      const int32_t tie = order.is_stable ? -i : 0;
      lows_.emplace_back(order.is_descending ? low : -high, tie);
      highs_.emplace_back(order.is_descending ? high : -low, tie);
    }
    by_high_.resize(row.size());
    std::iota(by_high_.begin(), by_high_.end(), 0);
    sorted_lows_ = lows_;
    std::partial_sort(sorted_lows_.begin(), sorted_lows_.begin() + end_, sorted_lows_.end(),
                      std::greater());
    sorted_lows_.resize(end_);
    // The others are certain to come after every rank that the sort gives.
    std::erase_if(by_high_, [&](int32_t i) { return highs_[i] < sorted_lows_.back(); });
    by_low_ = by_high_;
    std::ranges::stable_sort(by_high_, std::greater(), [&](int32_t i) { return highs_[i]; });
    std::ranges::stable_sort(by_low_, std::greater(), [&](int32_t i) { return lows_[i]; });
  }

  Ranking rank(std::span<const int64_t> claims) {
    std::vector<int32_t> settled(end_, -1);
    if (!claims.empty()) settle(claims, settled);
    Ranking ranking;
    ranking.options.resize(order_.count);
    share_out(settled, ranking);
    for (int64_t r = order_.first; r < end_; ++r) {
      const int32_t own = settled[r];
      double low = sorted_lows_[is_shuffled_ ? end_ - 1 : r].first;
      double high = highs_[by_high_[is_shuffled_ ? 0 : r]].first;
      if (own >= 0) {
        low = std::max(low, lows_[own].first);
        high = std::min(high, highs_[own].first);
      }
      ranking.values.push_back(order_.is_descending ? number_between(low, high)
                                                    : number_between(-high, -low));
    }
    return ranking;
  }

 private:
  bool is_free(int64_t element) const {
    return element >= 0 && element < std::ssize(row_) && !is_taken_[element];
  }

  // The key that the next element must be able to reach, if all before it are taken.
  const Key& greatest_free_low() {
    while (is_taken_[by_low_[next_low_]]) ++next_low_;
    return lows_[by_low_[next_low_]];
  }

  void settle(std::span<const int64_t> claims, std::vector<int32_t>& settled) {
    is_shuffled_ = order_.is_unsorted && std::ranges::count(claims, kNoClaim) == 0;
    // The places in `claims`, in the order of their ranks.
    std::vector<int64_t> places(claims.size());
    std::iota(places.begin(), places.end(), 0);
    if (is_shuffled_) {
      std::ranges::stable_sort(places, std::greater(), [&](int64_t place) {
        return is_free(claims[place]) ? highs_[claims[place]] : Key(-HUGE_VAL, 0);
      });
    }
    bool has_gap = order_.first > 0;
    Key ceiling(HUGE_VAL, INT32_MAX);
    for (int64_t r = order_.first; r < end_; ++r) {
      const int64_t place = places[r - order_.first];
      has_gap |= claims[place] == kNoClaim;
      if (claims[place] == kNoClaim) continue;
      const auto is_legal = [&](int64_t i) {
        if (!is_free(i)) return false;
        if (!has_gap) return highs_[i] >= greatest_free_low();
        return highs_[i] >= sorted_lows_[r] && lows_[i] <= std::min(highs_[by_high_[r]], ceiling);
      };
      int64_t chosen = claims[place];
      if (!is_legal(chosen)) {
        greatest_free_low();
        const auto other = std::find_if(by_low_.begin() + next_low_, by_low_.end(), is_legal);
        if (other == by_low_.end()) continue;
        chosen = *other;
      }
      is_taken_[chosen] = true;
      ceiling = std::min(ceiling, highs_[chosen]);
      settled[order_.first + place] = static_cast<int32_t>(chosen);
    }
  }

  // Gives the open ranks the free elements. Those whose intervals overlap form one group.
  void share_out(const std::vector<int32_t>& settled, Ranking& ranking) const {
    std::vector<int32_t>& pool = ranking.pool;
    std::ranges::copy_if(by_high_, std::back_inserter(pool), [&](int32_t i) { return is_free(i); });
    const auto free = static_cast<int32_t>(pool.size());
    Ranking::Options group{0, 0, 0};
    for (int64_t r = 0; r < end_; ++r) {
      if (settled[r] >= 0) {
        ranking.options[r - order_.first].begin = static_cast<int32_t>(pool.size());
        pool.push_back(settled[r]);
        continue;
      }
      if (group.offset == group.size) {
        group = {group.begin + group.size, 1, 0};
        for (Key floor = lows_[pool[group.begin]]; group.begin + group.size < free; ++group.size) {
          const int32_t next = pool[group.begin + group.size];
          if (highs_[next] < floor) break;
          floor = std::min(floor, lows_[next]);
        }
      }
      if (r >= order_.first) ranking.options[r - order_.first] = group;
      ++group.offset;
    }
  }

  std::span<const Number> row_;
  SortOrder order_;
  int64_t end_;
  std::vector<Key> lows_;
  std::vector<Key> highs_;
  // The greatest of the lows, down to the last rank that the sort gives.
  std::vector<Key> sorted_lows_;
  // The elements that may have one of those ranks.
  std::vector<int32_t> by_high_;
  std::vector<int32_t> by_low_;
  std::vector<bool> is_taken_;
  size_t next_low_ = 0;
  // The kernel's own order of the chosen elements is taken.
  bool is_shuffled_ = false;
};

}  // namespace

Ranking rank(std::span<const Number> row, const SortOrder& order, std::span<const int64_t> claims) {
  return Ranker(row, order).rank(claims);
}

}  // namespace opsieve::traced
