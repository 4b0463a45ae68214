#include "properties/check/damage.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/util/lists.h"
#include "core/value.h"

namespace opsieve {
namespace {

// An error of up to this many steps of the output's dtype is slight.
constexpr double kSlightSteps = 4;
// Fewer wrong elements than this have things in common by chance.
constexpr int64_t kLeastForAPattern = 4;

double nearest_allowed(double value, const Allowed& allowed) {
  const double largest = highest_of(allowed.dtype);
  return std::clamp(std::clamp(value, allowed.low, allowed.high), -largest, largest);
}

double steps_off(double value, const Allowed& allowed) {
  const double nearest = nearest_allowed(value, allowed);
  return std::abs(value - nearest) / step_at(nearest, allowed.dtype);
}

double relative_error(double value, const Allowed& allowed) {
  if (!std::isfinite(value) || (allowed.flags & kNeverFinite) != 0) return 1;
  const double nearest = nearest_allowed(value, allowed);
  const double size = std::max(std::abs(value), std::abs(nearest));
  return size > 0 ? std::min(std::abs(value - nearest) / size, 1.0) : 1;
}

DamageKind kind_of(double value, const Allowed& allowed) {
  if (std::isnan(value)) return DamageKind::nan;
  if (std::isinf(value)) return DamageKind::infinity;
  if ((allowed.flags & kNeverFinite) != 0) return DamageKind::finite;
  if (steps_off(value, allowed) <= kSlightSteps) return DamageKind::slight;
  return value == 0 ? DamageKind::zero : DamageKind::far;
}

WrongRange range_of(const std::vector<bool>& hit) {
  return {std::find(hit.begin(), hit.end(), true) - hit.begin(),
          hit.rend() - std::find(hit.rbegin(), hit.rend(), true) - 1, std::ssize(hit)};
}

// As "the last 8 columns". Empty if every index is hit, or they are scattered.
std::string describe_indices(const std::vector<bool>& hit, std::string_view one,
                             std::string_view many) {
  const auto [first, last, size] = range_of(hit);
  const int64_t count = std::count(hit.begin(), hit.end(), true);
  if (count == size) return "";
  if (count == 1) {
    if (first > 0 && first < size - 1) return fmt::format("{} {}", one, with_commas(first));
    return fmt::format("the {} {}", first == 0 ? "first" : "last", one);
  }
  if (last - first + 1 == count) {
    if (first > 0 && last < size - 1) return fmt::format("{} {} to {}", many, first, last);
    return fmt::format("the {} {} {}", first == 0 ? "first" : "last", with_commas(count), many);
  }
  const int64_t period = (last - first) / (count - 1);
  bool is_periodic = count > 2 && first < period && last + period >= size;
  for (int64_t i = 0; i < count && is_periodic; ++i) is_periodic = hit[first + i * period];
  if (!is_periodic) return "";
  return fmt::format("{} {}, {}, {}, ...", many, first, first + period, first + 2 * period);
}

}  // namespace

void Damage::record(int64_t index, double value, const Allowed& allowed) {
  if (count_ == 0) {
    for (const int64_t extent : shape_) hit_.emplace_back(extent);
    first_value_ = value;
  }
  int64_t rest = index;
  for (size_t axis = shape_.size(); axis-- > 0; rest /= shape_[axis]) {
    hit_[axis][rest % shape_[axis]] = true;
  }
  const DamageKind kind = kind_of(value, allowed);
  const bool is_slight = kind == DamageKind::slight;
  if (count_ == 0 || (all_slight_ && !is_slight) || (is_slight == all_slight_ && index < shown_)) {
    shown_ = index;
    shown_allowed_ = allowed;
    shown_kind_ = kind;
  }
  all_slight_ &= is_slight;
  first_index_ = std::min(first_index_, index);
  last_index_ = std::max(last_index_, index);
  relative_error_ = std::max(relative_error_, relative_error(value, allowed));
  note_pattern(value, allowed);
  ++count_;
}

void Damage::note_pattern(double value, const Allowed& allowed) {
  all_alike_ &= value == first_value_ || (std::isnan(value) && std::isnan(first_value_));
  all_one_step_ = all_one_step_ && all_slight_ && steps_off(value, allowed) <= 1;
  all_nearer_zero_ &= std::abs(value) < std::min(std::abs(allowed.low), std::abs(allowed.high));
  if (!(least_factor_ <= most_factor_)) return;
  const auto [least, most] = std::minmax({value / allowed.low, value / allowed.high});
  // Both values were rounded to the dtype.
  const double blur = 2 * step_at(1, allowed.dtype) /
                      (is_integer(allowed.dtype) ? std::max(std::abs(value), 1.0) : 1);
  const bool has_factor = allowed.low * allowed.high > 0 && std::isfinite(least + most);
  least_factor_ = has_factor ? std::max(least_factor_, least - blur * std::abs(least)) : NAN;
  most_factor_ = std::min(most_factor_, most + blur * std::abs(most));
}

std::string Damage::place() const {
  const auto rank = std::ssize(shape_);
  if (count_ == element_count(shape_)) return count_ > 1 ? "every element" : "";
  if (count_ == 1 && shown_ == 0) return "the first element";
  if (count_ == 1 && shown_ == element_count(shape_) - 1) return "the last element";
  std::vector<std::string> parts;
  bool in_every_row = rank > 1;
  for (int64_t axis = rank - 1; axis >= 0; --axis) {
    const bool is_column = axis == rank - 1;
    const std::string text = rank == 1   ? describe_indices(hit_[axis], "element", "elements")
                             : is_column ? describe_indices(hit_[axis], "column", "columns")
                             : rank == 2 ? describe_indices(hit_[axis], "row", "rows")
                                         : describe_indices(hit_[axis], "index", "indices");
    if (!is_column && contains(hit_[axis], false)) in_every_row = false;
    if (text.empty()) continue;
    parts.push_back(is_column || rank == 2 ? text : fmt::format("{} of axis {}", text, axis));
  }
  if (parts.empty()) return "";
  return in_every_row ? parts.front() + " of every row" : join(parts, ", in ");
}

std::string Damage::manner() const {
  if (count_ < kLeastForAPattern) return "";
  if (all_slight_) {
    return fmt::format("every wrong value {} {}", all_one_step_ ? "one step" : "a few steps",
                       all_nearer_zero_ ? "toward zero" : "off");
  }
  if (all_alike_) return "every wrong value " + format_number(shown_allowed_.dtype, first_value_);
  if (!(least_factor_ <= most_factor_)) return "";
  if (least_factor_ <= -1 && most_factor_ >= -1) return "every wrong value negated";
  const double factor = (least_factor_ + most_factor_) / 2;
  // With the fewest digits that stay inside.
  for (int digits = 1;; ++digits) {
    const std::string text = fmt::format("{:.{}g}", factor, digits);
    const double shown = std::stod(text);
    if (digits == 8 || (shown != 1 && shown >= least_factor_ && shown <= most_factor_))
      return fmt::format("every wrong value {} times the right one", text);
  }
}

Failure Damage::failure(const std::string& name, const Tensor& output, int64_t passed_over) const {
  const std::string evidence = fmt::format(
      "{}{} = {}, allowed {} ({}{} of {} elements wrong)", name,
      format_shape(coordinates_of(shown_, shape_)), format_number(output.dtype, output.at(shown_)),
      shown_allowed_.describe(), passed_over > 0 ? "at least " : "", with_commas(count_),
      with_commas(output.count()));
  const WrongRange columns = hit_.empty() ? WrongRange{0, 0, 1} : range_of(hit_.back());
  const WrongRange rows{first_index_ / columns.size, last_index_ / columns.size,
                        output.count() / columns.size};
  std::vector<std::string> pattern = {place(), manner()};
  std::erase(pattern, "");
  const Symptom symptom{Check::value, name, shown_kind_};
  if (passed_over > 0) return {symptom, evidence, "", 0, {}, {}, relative_error_};
  return {symptom, evidence, join(pattern, "; "), count_, columns, rows, relative_error_};
}

}  // namespace opsieve
