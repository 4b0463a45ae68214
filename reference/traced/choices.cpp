#include "reference/traced/choices.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/exact.h"

namespace opsieve::traced {
namespace {

// A whole number with a wider interval is not worth trying value by value.
constexpr int64_t kMostValuesOfARange = 64;
constexpr int64_t kMostValuesOfAnAnswer = 1 << 23;

template <class T>
void append(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Those that a running maximum may be at, and the least that it may be.
class RunningMaximum {
 public:
  explicit RunningMaximum(const std::vector<Number>& row) : row_(row) {}

  void advance() {
    const Number& next = row_[++last_];
    is_nan_ |= exact::is_only_nan(next);
    floor_ = std::max(floor_, exact::ends_of(next).first);
    while (!may_be_at(earliest_)) ++earliest_;
    if (may_be_at(last_)) latest_ = last_;
  }
  bool may_be_at(int64_t i) const {
    if (i < 0 || i > last_) return false;
    return (row_[i].flags & kNaN) != 0 || (!is_nan_ && exact::ends_of(row_[i]).second >= floor_);
  }
  int32_t earliest() const { return earliest_; }
  int32_t latest() const { return latest_; }

 private:
  const std::vector<Number>& row_;
  int32_t last_ = -1;
  int32_t earliest_ = 0;
  int32_t latest_ = 0;
  double floor_ = -HUGE_VAL;
  bool is_nan_ = false;
};

}  // namespace

std::span<const int64_t> Choices::claims_for_next(int64_t count) const {
  if (claims_ == nullptr) return {};
  const auto found = claims_->find(sorts_.size());
  if (found == claims_->end() || std::ssize(found->second) != count) return {};
  return found->second;
}

void Choices::add_sort(const Ids& ids, int64_t length, const SortOrder& order, bool gives_values,
                       Evaluator& evaluator) {
  const int64_t rows = std::ssize(ids) / length;
  const std::span<const int64_t> claims = claims_for_next(rows * order.count);
  Sort sort{.first = evaluator.top(), .is_unsorted = order.is_unsorted};
  std::vector<Number> indices;
  std::vector<Number> values;
  bool is_open = order.is_unsorted;
  for (int64_t row = 0; row < rows; ++row) {
    const Ranking ranking =
        rank(evaluator.numbers_of(block_of(ids, {row * length, length})), order,
             claims.empty() ? claims : claims.subspan(row * order.count, order.count));
    Number any;
    int32_t group = -1;
    for (Ranking::Options options : ranking.options) {
      const auto pool = std::span(ranking.pool).subspan(options.begin, options.size);
      if (std::exchange(group, options.begin) != options.begin) {
        const auto [least, most] = std::ranges::minmax(pool);
        any = exact::spanning(least, most);
      }
      indices.push_back(claims_ != nullptr ? any : Number::exactly(pool[options.offset]));
      is_open |= options.size > 1;
      options.begin += static_cast<int32_t>(sort.pool.size());
      sort.options.push_back(options);
    }
    sort.pool.insert(sort.pool.end(), ranking.pool.begin(), ranking.pool.end());
    values.insert(values.end(), ranking.values.begin(), ranking.values.end());
  }
  evaluator.add_list(indices, is_open ? Evaluator::Kind::choice : Evaluator::Kind::whole);
  if (gives_values) evaluator.add_list(values, Evaluator::Kind::plain);
  sorts_.push_back(std::move(sort));
}

void Choices::add_running_argmax(const Ids& ids, int64_t length, Evaluator& evaluator) {
  const std::span<const int64_t> claims = claims_for_next(std::ssize(ids));
  Sort sort{.first = evaluator.top()};
  std::vector<Number> indices;
  bool is_open = false;
  for (int64_t begin = 0; begin < std::ssize(ids); begin += length) {
    const std::vector<Number> row = evaluator.numbers_of(block_of(ids, {begin, length}));
    RunningMaximum maximum(row);
    for (int64_t i = begin; i < begin + length; ++i) {
      maximum.advance();
      const int64_t claim = claims.empty() ? kNoClaim : claims[i];
      const int64_t one = maximum.may_be_at(claim) ? claim : maximum.earliest();
      is_open |= maximum.earliest() < maximum.latest();
      indices.push_back(claims_ == nullptr || claim != kNoClaim
                            ? Number::exactly(static_cast<double>(one))
                            : exact::spanning(maximum.earliest(), maximum.latest()));
      sort.options.push_back({static_cast<int32_t>(i)});
      sort.pool.push_back(static_cast<int32_t>(one));
    }
  }
  has_running_tie_ |= is_open;
  evaluator.add_list(indices, is_open ? Evaluator::Kind::choice : Evaluator::Kind::whole);
  sorts_.push_back(std::move(sort));
}

const Choices::Sort* Choices::sort_of(Id id) const {
  const auto after = std::ranges::upper_bound(sorts_, id, {}, &Sort::first);
  if (after == sorts_.begin()) return nullptr;
  const Sort& sort = *std::prev(after);
  return id - sort.first < std::ssize(sort.options) ? &sort : nullptr;
}

void Choices::note_result(Id id, double value) {
  const Sort* sort = sort_of(id);
  if (sort == nullptr) return;
  std::vector<int64_t>& claims = returned_[sort - sorts_.data()];
  claims.resize(sort->options.size(), kNoClaim);
  claims[id - sort->first] = std::abs(value) <= INT32_MAX ? static_cast<int64_t>(value) : -1;
}

bool Choices::stands() const {
  for (size_t which = 0; which < sorts_.size(); ++which) {
    const Sort& sort = sorts_[which];
    const auto claims = returned_.find(which);
    for (size_t i = 0; i < sort.options.size(); ++i) {
      const int64_t claim = claims != returned_.end() ? claims->second[i] : kNoClaim;
      const bool is_open = sort.options[i].size > 1;
      if (claim == kNoClaim ? is_open : (is_open || sort.is_unsorted) && claim != sort.index(i))
        return false;
    }
  }
  return !has_running_tie_;
}

// The number of turns; for each number, whether it has no list (0), a range (1) or the elements of
// a sort (2); and then for each turn, a value of each number.
std::string Choices::options_of(const Ids& ids, Evaluator& evaluator) const {
  const std::vector<Number> numbers = evaluator.numbers_of(ids);
  const int64_t most = std::max<int64_t>(kMostValuesOfAnAnswer / (std::ssize(ids) + 1), 2);
  struct List {
    const Sort* sort = nullptr;
    size_t which = 0;
    double least = 1;
    int64_t size = 1;
  };
  std::vector<List> lists(ids.size());
  std::string kinds;
  int64_t turns = 1;
  for (size_t i = 0; i < ids.size(); ++i) {
    const Id id = evaluator.origin(ids[i], true);
    const Sort* sort = sort_of(id);
    const double least = std::ceil(numbers[i].low());
    const double size = std::floor(numbers[i].high()) - least + 1;
    const int64_t group = sort != nullptr ? sort->options[id - sort->first].size : 1;
    if (size > 1 && group > 1 && group <= most) {
      lists[i] = {sort, static_cast<size_t>(id - sort->first), 0, group};
      kinds += '\2';
    } else if (numbers[i].flags == 0 && size >= 1 && size <= std::min(kMostValuesOfARange, most)) {
      lists[i] = {nullptr, 0, least, static_cast<int64_t>(size)};
      kinds += size > 1 ? '\1' : '\2';
    } else {
      kinds += '\0';
    }
    turns = std::max(turns, lists[i].size);
  }
  std::string answer;
  append(answer, turns);
  answer += kinds;
  for (int64_t turn = 0; turn < turns; ++turn) {
    for (const auto& [sort, which, least, size] : lists) {
      append<double>(answer, sort != nullptr ? sort->index(which, turn)
                                             : least + static_cast<double>(turn % size));
    }
  }
  return answer;
}

}  // namespace opsieve::traced
