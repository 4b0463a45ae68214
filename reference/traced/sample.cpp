#include "reference/traced/sample.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/exact.h"
#include "reference/bounds/softmax.h"

namespace opsieve::traced {
namespace {

// Each error is 2^6 times a real one, so that a few samples show what a rare kernel would meet.
constexpr int kAmplificationBits = 6;
constexpr double kAmplification = 1 << kAmplificationBits;

Profile coarser(Profile profile) {
  profile.compute.precision -= kAmplificationBits;
  return profile;
}

// From 0.5 to 1, of either sign. It is a function of the id, so every use of a number agrees.
double noise(uint64_t stream, Id id) {
  uint64_t bits = (stream + static_cast<uint64_t>(id)) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  const double centred = static_cast<double>(static_cast<int64_t>(bits)) * 0x1p-64;
  return centred + std::copysign(0.5, centred);
}

bool is_whole(double value) { return value == std::trunc(value); }

// NaN if the number has no one value.
double value_of(const Number& number) {
  if (number.flags != 0) return exact::only_value(number).value_or(NAN);
  return std::isfinite(number.radius) ? number.mid : NAN;
}

Number number_of(double value, double radius = 0) {
  if (std::isfinite(value)) return {value, radius};
  return std::isnan(value) ? exact::kAnything : Number::exactly(value);
}

}  // namespace

Sample::Sample(const Profile& profile, const std::atomic<bool>* cancelled)
    : Evaluator(coarser(profile), cancelled),
      real_profile_(profile),
      unit_(arithmetic().profile().unit()),
      underflow_(profile.underflow()),
      tiny_(std::sqrt(profile.compute.smallest_normal())),
      huge_(std::sqrt(profile.compute.largest)) {}

void Sample::start(int index) {
  points_ = {{0, 0}, {1, 1}, {NAN, NAN}};
  casts_.clear();
  stream_ = static_cast<uint64_t>((index + 1) / 2) << 32;
  direction_ = index == 0 ? 0 : index % 2 == 1 ? 1 : -1;
}

void Sample::make_room(int64_t count) {
  const size_t more = std::max(points_.size() + count, charged_points_) - charged_points_;
  spend(static_cast<int64_t>(more * sizeof(Point)));
  charged_points_ += more;
}

Sample::Point Sample::read(Id id) const {
  Point point = points_[std::abs(id)];
  double share = direction_ * noise(stream_, std::abs(id));
  // After floor or round, only whole numbers are possible.
  if (point.radius >= 0.5 && is_whole(point.value - point.radius) &&
      is_whole(point.value + point.radius)) {
    if (point.value == exact::kUndecided.mid) return {NAN, NAN};
    share = share > 0 ? 1 : -1;
  }
  const double sign = id < 0 ? -1 : 1;
  point.value = sign * (point.value + share * point.radius);
  point.unmoved *= sign;
  return point;
}

bool Sample::is_small_integer(const Point& point) const {
  return point.radius == 0 && point.size() * unit_ < 1 && is_whole(point.value);
}

// A chain of sums may be added in any order, so each radius goes by the terms and not by the sum.
Sample::Point Sample::sum(const Point& a, const Point& b) const {
  Point result{a.value + b.value, a.unmoved + b.unmoved};
  const double size = a.size() + b.size();
  if (is_small_integer(a) && is_small_integer(b)) {
    result.terms = size;
  } else if (size < huge_ * huge_ / 4) {
    result.radius = unit_ * size + underflow_;
  } else if (!std::isinf(a.value) && !std::isinf(b.value)) {
    result.value = NAN;
  }
  return result;
}

Sample::Point Sample::product(const Point& a, const Point& b) const {
  Point result{a.value * b.value, a.unmoved * b.unmoved};
  const double least = std::min(a.size(), b.size());
  const double most = std::max(a.size(), b.size());
  // In another order of a longer product, a huge factor may overflow and a tiny one may vanish.
  if (most > huge_) {
    if (!std::isinf(most) || least < tiny_) result.value = NAN;
  } else if (is_small_integer(a) && is_small_integer(b) && least * most * unit_ < 1) {
    result.terms = least * most;
  } else if (least > 0) {
    result.radius = least * most * (least < tiny_ ? 1 : unit_) + underflow_;
  }
  return result;
}

void Sample::add_numbers(int64_t count, Kind /*kind*/,
                         const std::function<Bounded(Span)>& block_at) {
  make_room(count);
  for (const Span span : blocks(count)) {
    stop_if_cancelled();
    const Bounded moved = block_at(span);
    gives_unmoved_ = true;
    const Bounded unmoved = block_at(span);
    gives_unmoved_ = false;
    for (int64_t i = 0; i < span.count; ++i) {
      const double value = value_of(moved[i]);
      points_.push_back({value, value_of(unmoved[i]), std::isfinite(value) ? moved[i].radius : 0});
    }
  }
}

void Sample::add_link(int64_t count, Kind kind, Ids left, Ids right) {
  make_room(count);
  for (int64_t i = 0; i < count; ++i) {
    const Point a = read(left[left.size() == 1 ? 0 : i]);
    const Point b = read(right[right.size() == 1 ? 0 : i]);
    points_.push_back(kind == Kind::sum ? sum(a, b) : product(a, b));
  }
}

void Sample::add_cast(int64_t count, Ids operand, DType dtype) {
  const Id first = top();
  const bool is_floating = is_float(dtype) || is_float8(dtype);
  add_numbers(count, Kind::cast, [&](Span span) {
    Bounded block = values(block_of(operand, span));
    for (int64_t i = 0; i < span.count; ++i) {
      Number after = exact::cast(block[i], dtype);
      // A kernel's own operand may be a few steps away, where the rounding is another.
      if (is_floating && block[i].radius > 0) after.radius += 2 * spacing_at(dtype, after.mid);
      block.set(i, after);
    }
    return block;
  });
  if (is_float(dtype)) casts_.push_back({first, top(), dtype, std::move(operand)});
}

void Sample::add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                        bool is_of_a_mean) {
  const Id first = top();
  make_room(std::ssize(ends));
  points_.resize(first + ends.size());
  std::vector<char> is_rounded(ends.size(), static_cast<char>(is_of_a_mean));
  size_t which = 0;
  for (const Span span : blocks(ends.back())) {
    stop_if_cancelled();
    const std::vector<Ids> factors = factors_at(span);
    for (int64_t i = 0; i < span.count; ++i) {
      while (ends[which] <= span.begin + i) ++which;
      Point term = read(factors[0][i]);
      for (size_t other = 1; other < factors.size(); ++other)
        term = product(term, read(factors[other][i]));
      Point& total = points_[first + which];
      total = {total.value + term.value, total.unmoved + term.unmoved,
               total.radius + (factors.size() > 1 ? term.radius : 0), total.terms + term.size()};
      if (!is_small_integer(term)) is_rounded[which] = 1;
    }
  }
  for (size_t i = 0; i < ends.size(); ++i) {
    Point& total = points_[first + i];
    if (total.terms == 0 || (is_rounded[i] == 0 && is_small_integer(total))) continue;
    // The roundings of a long sum may all go one way, but only at their real size.
    const auto length = static_cast<double>(ends[i] - (i > 0 ? ends[i - 1] : 0));
    total.radius += (1 + length / kAmplification) * unit_ * total.terms + length * underflow_;
    if (!(total.terms < huge_ * huge_ / 4)) total.value = NAN;
    total.terms = 0;
  }
}

void Sample::add_softmax(const Ids& scores, int64_t length) {
  make_room(std::ssize(scores));
  std::vector<Number> moved(length);
  std::vector<Number> unmoved(length);
  for (int64_t begin = 0; begin < std::ssize(scores); begin += length) {
    stop_if_cancelled();
    for (int64_t i = 0; i < length; ++i) {
      const Point score = read(scores[begin + i]);
      moved[i] = number_of(score.value);
      unmoved[i] = number_of(score.unmoved);
    }
    const Softmax with = softmax_of(real_profile_, moved, true);
    const Softmax without = softmax_of(real_profile_, unmoved, true);
    for (int64_t i = 0; i < length; ++i) {
      const Number& share = with.shares[i];
      // The roundings of a long row may all go one way, but only at their real size.
      const double radius = share.radius + 2 * real_profile_.accuracy.exp * unit_ * share.mid;
      points_.push_back({value_of(share), value_of(without.shares[i]), radius});
    }
  }
}

void Sample::add_estimates(std::span<const double> values, std::span<const double> errors) {
  make_room(std::ssize(values));
  for (size_t i = 0; i < values.size(); ++i) {
    const double size = std::abs(values[i]);
    const bool is_known = size < huge_ * huge_ / 4 && std::isfinite(errors[i]);
    const double value = is_known ? values[i] : NAN;
    points_.push_back({value, value, is_known ? unit_ * size + 4 * errors[i] + underflow_ : 0});
  }
}

// An operation's own roundings act much as if its operands had been moved, even exact ones.
double Sample::probe(Id id) {
  return read(id).value * (1 + direction_ * unit_ * noise(~stream_, std::abs(id)));
}

Bounded Sample::values(const Ids& ids) {
  return tabulate(std::ssize(ids), [&](int64_t i) {
    const Point& point = points_[std::abs(ids[i])];
    const double sign = ids[i] < 0 ? -1 : 1;
    return gives_unmoved_ ? number_of(sign * point.unmoved)
                          : number_of(sign * point.value, point.radius);
  });
}

Bounded Sample::operands(const Ids& ids) {
  if (gives_unmoved_) return values(ids);
  return tabulate(std::ssize(ids), [&](int64_t i) { return number_of(read(ids[i]).value); });
}

// Where a divisor is mostly error, a kernel's may be zero. No sample would ever hit that.
Bounded Sample::divisors(const Ids& ids) {
  if (gives_unmoved_) return values(ids);
  return tabulate(std::ssize(ids), [&](int64_t i) {
    const Point point = read(ids[i]);
    const bool is_reliable = point.value == point.unmoved ||
                             std::abs(point.value - point.unmoved) < std::abs(point.unmoved) / 2;
    return number_of(is_reliable ? point.value : NAN);
  });
}

Ids Sample::before_cast(Ids ids, DType dtype) {
  for (Id& id : ids) {
    const auto cast = std::partition_point(
        casts_.begin(), casts_.end(), [&](const Cast& each) { return each.end <= std::abs(id); });
    if (cast == casts_.end() || cast->first > std::abs(id) || cast->dtype != dtype) continue;
    const Id operand = cast->operand[cast->operand.size() == 1 ? 0 : std::abs(id) - cast->first];
    id = id < 0 ? -operand : operand;
  }
  return ids;
}

}  // namespace opsieve::traced
