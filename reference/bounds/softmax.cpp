#include "reference/bounds/softmax.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "reference/bounds/exact.h"

namespace opsieve {
namespace {

// A score this far below the greatest adds nothing to the denominator.
constexpr double kFarBelow = 32;
// Pays for the rounding of these bounds themselves.
constexpr double kOwnError = 0x1p-50;

struct Survey {
  double top = -HUGE_VAL;
  double bottom = HUGE_VAL;
  double widest = 0;
  double visible = 0;
  // kNaN, and kNeverFinite if nothing else is possible.
  Flags flags = 0;
};

Survey survey(std::span<const Number> scores) {
  Survey row;
  bool may_all_be_masked = true;
  for (const Number& score : scores) {
    const bool may_be_masked = (score.flags & kMinusInfinity) != 0;
    may_all_be_masked &= may_be_masked;
    if ((score.flags & (kNaN | kPlusInfinity)) != 0) row.flags |= kNaN;
    if (!score.can_be_finite()) {
      if (!may_be_masked) row.flags |= kNeverFinite;
      continue;
    }
    row.top = std::max(row.top, score.high());
    row.bottom = std::min(row.bottom, score.low());
    row.widest = std::max(row.widest, score.radius);
    ++row.visible;
  }
  if (may_all_be_masked) row.flags |= kNaN;
  if (row.visible == 0) row.flags |= kNeverFinite;
  return row;
}

// An online softmax rescales a term each time that the running maximum rises. That happens at most
// once for each greater score. A histogram counts those.
class GreaterScores {
 public:
  GreaterScores(std::span<const Number> scores, const Survey& row)
      : top_(row.top),
        per_unit_(row.visible / std::clamp(row.top - row.bottom, 0x1p-100, kFarBelow)),
        counts_(static_cast<size_t>(row.visible) + 1) {
    for (const Number& score : scores) {
      if (score.can_be_finite()) ++counts_[bin_of(score.high())];
    }
    std::partial_sum(counts_.begin(), counts_.end(), counts_.begin());
  }

  double than(const Number& score) const {
    return score.low() >= top_ ? 0 : counts_[bin_of(score.low())] - 1;
  }

 private:
  size_t bin_of(double value) const {
    return static_cast<size_t>(std::min((top_ - value) * per_unit_, counts_.size() - 1.0));
  }

  double top_;
  double per_unit_;
  std::vector<double> counts_;
};

// exp(score - top), and the factors by which a kernel's may be greater or smaller.
struct Power {
  // At the two ends of the score's interval.
  double low = 0;
  double high = 0;
  // Of the subtraction and the exponential.
  double error = 1;
  // Of all the rescalings.
  double fading = 1;

  double least_term() const { return low / (error * fading); }
  double greatest_term() const { return high * error * fading; }
};

// At least e^x.
double factor_for(double x) { return x < 0.01 ? 1 + x + x * x : std::exp(x); }

std::vector<Power> powers_of(const Profile& profile, std::span<const Number> scores,
                             const Survey& row, bool are_computed) {
  const double u = profile.unit();
  const double per_rescaling = (profile.accuracy.exp + 1) * std::min(u, 0x1p-24);
  const GreaterScores greater(scores, row);
  std::vector<Power> powers(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    const Number& score = scores[i];
    if (!score.can_be_finite()) continue;
    const double size = std::max(std::abs(score.mid) + score.radius, std::abs(row.top));
    const double units =
        profile.accuracy.exp + 3 * (row.top - score.low()) + (are_computed ? 3 * size : 0);
    const double error = factor_for(units * u);
    const double fading = factor_for(greater.than(score) * per_rescaling);
    if (!(error < 0x1p20)) {
      // Nothing is known of it, unless it is so far down that it vanishes anyway.
      powers[i] = {0, std::min(std::exp(score.high() - row.top + units * u), 1.0), 2, fading};
      continue;
    }
    const double high = std::exp(score.high() - row.top);
    const double low = score.radius == 0 ? high : std::exp(score.low() - row.top);
    powers[i] = {(score.flags & kMinusInfinity) != 0 ? 0 : low, high, error, fading};
  }
  return powers;
}

}  // namespace

Softmax softmax_of(const Profile& profile, std::span<const Number> scores, bool are_computed) {
  const Survey row = survey(scores);
  const auto all = [&](const Number& number) {
    const std::vector<Number> numbers(scores.size(), number);
    return Softmax{numbers, numbers};
  };
  if ((row.flags & kNeverFinite) != 0) return all(exact::kOnlyNaN);
  const double u = profile.unit();
  const double t = profile.underflow();
  // The additions, the reciprocal, the product with it, and one rescaling of a finished tile.
  const double division =
      1 + profile.growth(row.visible + profile.accuracy.rsqrt + profile.accuracy.exp + 1);
  if (!std::isfinite(row.widest) || !std::isfinite(row.top - row.bottom))
    return all({division / 2, division / 2, row.flags});

  const std::vector<Power> powers = powers_of(profile, scores, row, are_computed);
  double least = 0;
  double most = 0;
  for (const Power& power : powers) {
    least += power.least_term();
    most += power.greatest_term();
  }
  const double lost = row.visible * (t + kOwnError * most);
  const double middle = (least + most) / 2;
  const double spread = (most + lost) / std::max(least - lost, 0.0);
  // A share near 1 hardly moves with its own score, which only the whole quotient shows.
  const bool is_flat = least > 2 && spread < 1.25;
  // Parts of a row may be merged by their logsumexp.
  const double logarithm = std::log(row.visible);
  const double merging = profile.growth(4 * (profile.accuracy.exp + 1) * (1 + logarithm) +
                                        (are_computed ? 4 * std::abs(row.top) : 0));
  Softmax result = all({0, 0, row.flags});
  result.common_error = is_flat ? middle / (least - lost) * division - 1 : 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    if (!scores[i].can_be_finite()) continue;
    const Power& own = powers[i];
    const double blur = own.error * own.fading;
    const double under = own.high / blur + std::max(least - own.least_term() - lost, 0.0);
    const double over = own.low * blur + (most - own.greatest_term()) + lost;
    const double ceiling = own.error * blur;
    const double low = own.low / own.error / over / division;
    const double high = (under > 0 ? std::min(own.high * own.error / under, ceiling) : ceiling);
    const auto between = [&](double from, double to) {
      Number number = exact::spanning(std::max(from - 2 * t, 0.0), to + 2 * t);
      number.flags = row.flags;
      return number;
    };
    result.shares[i] = between(low, high * division);
    const double more = (1 + merging) * (1 + u);
    result.weights[i] =
        is_flat ? between(own.least_term() / middle / more, own.greatest_term() / middle * more)
                : between(low / own.fading / more, high * division * own.fading * more);
  }
  return result;
}

}  // namespace opsieve
