#include "campaign/triage/place.h"

#include <algorithm>
#include <optional>
#include <set>

namespace opsieve {
namespace {

using Rule = Place::Rule;

// A block of bytes holds up to this many times more elements of one dtype than of another.
constexpr int64_t kDtypeFactor = 4;
// Fewer right columns than this before the first wrong one may be chance.
constexpr int64_t kFewestSparedColumns = 8;

// The same number of indices at one end, though the axis grows.
std::optional<int64_t> fixed_end(const std::vector<WrongRange>& ranges, bool is_last) {
  std::set<int64_t> widths;
  std::set<int64_t> sizes;
  int64_t widest = 0;
  for (const WrongRange& range : ranges) {
    if (is_last ? range.last != range.size - 1 : range.first != 0) return std::nullopt;
    const int64_t width = range.last - range.first + 1;
    widest = std::max(widest, width);
    if (width == range.size) continue;
    widths.insert(width);
    sizes.insert(range.size);
  }
  if (sizes.size() < 2 || widths != std::set{widest}) return std::nullopt;
  return widest == 1 ? 1 : kDtypeFactor * widest;
}

// The size from which on the start of the axis is always right.
std::optional<int64_t> spared_start(const std::vector<WrongRange>& ranges, int64_t least_spared) {
  int64_t largest_spoilt = 0;
  for (const WrongRange& range : ranges) {
    if (range.first < least_spared) largest_spoilt = std::max(largest_spoilt, range.size);
  }
  std::set<int64_t> sizes;
  for (const WrongRange& range : ranges) {
    if (range.size > largest_spoilt) sizes.insert(range.size);
  }
  if (sizes.size() < 2) return std::nullopt;
  return *sizes.begin() * (largest_spoilt > 0 ? kDtypeFactor : 1);
}

// Scattered errors spare any given element by chance.
bool is_dense(const Failure& failure) {
  const auto width = [](const WrongRange& range) { return range.last - range.first + 1; };
  return 2 * failure.wrong_elements >= width(failure.columns) * width(failure.rows);
}

}  // namespace

bool Place::admits(const Failure& failure) const {
  if (failure.part != part || failure.wrong_elements == 0) return true;
  const WrongRange& range = is_of_rows ? failure.rows : failure.columns;
  if (rule == Rule::not_first) return range.first > 0 || range.size < size;
  return rule == Rule::last ? range.size - range.first <= size : range.last < size;
}

std::vector<Place> places_of(const std::vector<Failure>& failures) {
  std::vector<Place> places;
  const auto has_elements = [](const Failure& each) { return each.wrong_elements > 0; };
  if (failures.empty() || !std::all_of(failures.begin(), failures.end(), has_elements)) return {};
  for (const bool is_of_rows : {false, true}) {
    std::vector<WrongRange> ranges;
    ranges.reserve(failures.size());
    for (const Failure& each : failures) ranges.push_back(is_of_rows ? each.rows : each.columns);
    const auto add = [&](Rule rule, std::optional<int64_t> size) {
      if (size) places.push_back({failures.front().part, is_of_rows, rule, *size});
      return size.has_value();
    };
    if (!add(Rule::last, fixed_end(ranges, true)) && !add(Rule::first, fixed_end(ranges, false)) &&
        std::all_of(failures.begin(), failures.end(), is_dense)) {
      add(Rule::not_first, spared_start(ranges, is_of_rows ? 1 : kFewestSparedColumns));
    }
  }
  return places;
}

}  // namespace opsieve
