#include "reference/traced/sample.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/exact.h"

namespace opsieve::traced {
namespace {

// Each error is 2^6 times a real one, so that a few samples show what a rare kernel would meet.
constexpr int kBitsGivenUp = 6;
constexpr double kAmplification = 1 << kBitsGivenUp;

Profile coarser(Profile profile) {
  profile.compute.precision -= kBitsGivenUp;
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

}  // namespace

Sample::Sample(const Profile& profile, int index, const std::atomic<bool>* cancelled)
    : Evaluator(coarser(profile), cancelled),
      points_{{0}, {1}, {NAN}},
      stream_(static_cast<uint64_t>((index + 1) / 2) << 32),
      direction_(index == 0       ? 0
                 : index % 2 == 1 ? 1
                                  : -1),
      unit_(arithmetic().profile().unit()),
      underflow_(profile.underflow()),
      tiny_(std::sqrt(profile.compute.smallest_normal())),
      huge_(std::sqrt(profile.compute.largest)) {}

Sample::Point Sample::point_of(const Number& number) {
  if (number.flags != 0) return {exact::only_value(number).value_or(NAN)};
  return std::isfinite(number.radius) ? Point{number.mid, number.radius} : Point{NAN};
}

void Sample::make_room(int64_t count) { spend(count * static_cast<int64_t>(sizeof(Point))); }

Sample::Point Sample::read(Id id) const {
  auto [value, radius] = points_[std::abs(id)];
  if (std::isinf(value) || (value == exact::kUndecided.mid && radius == exact::kUndecided.radius))
    return {NAN};
  double share = direction_ * noise(stream_, std::abs(id));
  // After floor or round, only whole numbers are possible.
  if (radius >= 0.5 && is_whole(value - radius) && is_whole(value + radius))
    share = share > 0 ? 1 : -1;
  value += share * radius;
  return {id < 0 ? -value : value, radius};
}

bool Sample::is_small_integer(const Point& point) const {
  return point.radius == 0 && is_whole(point.value) && std::abs(point.value) * unit_ < 1;
}

// A chain of sums may be added in any order, so its radius goes by all of its terms.
Sample::Point Sample::sum(const Point& a, const Point& b) const {
  const double value = a.value + b.value;
  if (is_small_integer(a) && is_small_integer(b)) return {value};
  const double size = std::abs(a.value) + std::abs(b.value);
  if (!(size < huge_ * huge_ / 4)) return {NAN};
  return {value, std::max(a.radius, unit_ * std::abs(a.value)) +
                     std::max(b.radius, unit_ * std::abs(b.value)) + underflow_};
}

Sample::Point Sample::product(const Point& a, const Point& b) const {
  const double value = a.value * b.value;
  const auto [least, most] = std::minmax({std::abs(a.value), std::abs(b.value)});
  // In another order of a longer product, a huge factor may overflow and a tiny one may vanish.
  if (std::isnan(value) || most > huge_) return {NAN};
  if (least == 0 || (is_small_integer(a) && is_small_integer(b) && is_small_integer({value})))
    return {value};
  return {value, std::abs(value) * (least < tiny_ ? 1 : unit_) + underflow_};
}

void Sample::add_numbers(int64_t count, Kind /*kind*/,
                         const std::function<Bounded(Span)>& block_at) {
  make_room(count);
  for (const Span span : blocks(count)) {
    const Bounded block = block_at(span);
    for (int64_t i = 0; i < span.count; ++i) points_.push_back(point_of(block[i]));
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
      if (is_floating && block[i].radius > 0) after.radius += 4 * format_of(dtype).spacing(after.mid);
      block.set(i, after);
    }
    return block;
  });
  if (is_float(dtype)) casts_.push_back({first, top(), dtype, std::move(operand)});
}

void Sample::add_totals(const std::vector<int64_t>& ends, const FactorsAt& factors_at,
                        bool is_of_a_mean) {
  struct Total {
    Point sum;
    double size = 0;
    bool is_whole = true;
  };
  make_room(std::ssize(ends));
  std::vector<Total> totals(ends.size());
  size_t which = 0;
  for (const Span span : blocks(ends.back())) {
    stop_if_cancelled();
    const std::vector<Ids> factors = factors_at(span);
    for (int64_t i = 0; i < span.count; ++i) {
      while (ends[which] <= span.begin + i) ++which;
      Point term = read(factors[0][i]);
      for (size_t other = 1; other < factors.size(); ++other)
        term = product(term, read(factors[other][i]));
      Total& total = totals[which];
      total.sum = {total.sum.value + term.value, total.sum.radius + term.radius};
      total.size += std::abs(term.value);
      total.is_whole &= is_small_integer(term);
    }
  }
  for (size_t i = 0; i < ends.size(); ++i) {
    const auto [point, size, is_whole] = totals[i];
    const auto terms = static_cast<double>(ends[i] - (i > 0 ? ends[i - 1] : 0));
    // The roundings of a long sum mostly cancel, but may all go one way at their real size.
    const double roundings = std::sqrt(terms) + terms / kAmplification;
    const bool is_exact = is_whole && !is_of_a_mean && is_small_integer({size});
    points_.push_back({size < huge_ * huge_ / 4 ? point.value : NAN,
                       is_exact ? 0 : point.radius + roundings * (unit_ * size + underflow_)});
  }
}

Bounded Sample::values(const Ids& ids) {
  Bounded block(std::ssize(ids));
  for (int64_t i = 0; i < block.size(); ++i) {
    const auto [stored, radius] = points_[std::abs(ids[i])];
    const double value = ids[i] < 0 ? -stored : stored;
    block.set(i, std::isfinite(value) ? Number{value, radius}
                 : std::isnan(value)  ? exact::kAnything
                                      : Number::exactly(value));
  }
  return block;
}

Bounded Sample::operands(const Ids& ids) {
  Bounded block(std::ssize(ids));
  for (int64_t i = 0; i < block.size(); ++i) {
    const double value = read(ids[i]).value;
    block.set(i, std::isnan(value) ? exact::kAnything : Number{value});
  }
  return block;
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
