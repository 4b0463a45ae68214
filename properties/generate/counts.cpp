#include "properties/generate/counts.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "properties/generate/sizes.h"

namespace opsieve {
namespace {

double sum_of(const std::vector<double>& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

// Scales the counts. The least and the greatest stay as they are, if the sum allows that.
void set_sum(double sum, std::vector<double>& counts) {
  const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
  const auto length = static_cast<double>(counts.size());
  const bool keeps_ends =
      least != most && *least * (length - 1) + *most <= sum && sum <= *most * (length - 1) + *least;
  const double low = *least * length <= sum ? *least : 0;
  const double high = *most * length >= sum ? *most : sum;
  std::vector<double*> movable;
  for (double& count : counts) {
    if (!keeps_ends || (&count != &*least && &count != &*most)) movable.push_back(&count);
  }
  const double factor = sum / std::max(sum_of(counts), 1.0);
  for (double* count : movable) *count = std::clamp(std::floor(*count * factor), low, high);
  double missing = sum - sum_of(counts);
  // Ever larger steps share out what rounding and clamping have left.
  for (int doublings = 0; missing != 0 && doublings < 64; ++doublings) {
    const double step = std::ldexp(1.0, doublings);
    for (double* count : movable) {
      const double moved = std::clamp(*count + std::clamp(missing, -step, step), low, high);
      missing -= moved - *count;
      *count = moved;
    }
  }
}

}  // namespace

void set_statistic(Statistic statistic, int64_t value, std::vector<double>& counts) {
  const auto wanted = static_cast<double>(std::max<int64_t>(value, 0));
  if (statistic == Statistic::sum) {
    // Counts that are all multiples of some number stay so, if the sum is one too.
    auto unit = static_cast<int64_t>(wanted);
    for (const double count : counts) unit = std::gcd(unit, static_cast<int64_t>(count));
    const double scale = sum_of(counts) > 0 ? static_cast<double>(unit) : 1;
    for (double& count : counts) count /= scale;
    set_sum(wanted / scale, counts);
    for (double& count : counts) count *= scale;
    return;
  }
  const bool is_max = statistic == Statistic::max;
  const auto [least, most] = std::minmax_element(counts.begin(), counts.end());
  *(is_max ? most : least) = wanted;
  for (double& count : counts) count = is_max ? std::min(count, wanted) : std::max(count, wanted);
}

bool meet_conditions(Draw& draw, const std::string& list, std::vector<double>& counts,
                     const Conditions& where) {
  bool has_changed = false;
  // Setting the sum may move the other two, so they get a second turn.
  for (int round = 0; round < 2 && !where.empty(); ++round) {
    for (const Statistic statistic : kStatistics) {
      const int64_t now = statistic_of(statistic, counts);
      const int64_t wanted = meet_conditions_on(draw, Feature::count(statistic, list), now, where);
      if (wanted == now) continue;
      set_statistic(statistic, wanted, counts);
      has_changed = true;
    }
  }
  return has_changed;
}

}  // namespace opsieve
