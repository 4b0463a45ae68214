#include "core/domain.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>

namespace opsieve {
namespace {

// The nearest value of the dtype at or above `end`.
double rounded_up(DType dtype, double end) {
  if (!is_float(dtype) && !is_float8(dtype)) return round_to(dtype, std::ceil(end));
  if (std::isinf(end)) return end;
  end = std::max(end, lowest_of(dtype));
  const double nearest = round_to(dtype, end);
  return nearest >= end ? nearest : round_to(dtype, nearest + spacing_at(dtype, end));
}

double rounded_down(DType dtype, double end) {
  if (is_integer(dtype)) return round_to(dtype, std::floor(end));
  if (dtype != DType::e8m0) return -rounded_up(dtype, -end);
  return std::isinf(end) ? end : round_to(dtype, spacing_at(dtype, end));
}

// The bits of a float are its sign and then its size, so they can be compared without decoding.
// Those of a NaN lie beyond the infinities.
template <class Bits>
bool are_bits_within(const Tensor& values, double low, double high) {
  const auto in_order = [](Bits bits) -> Bits {
    return bits < 0 ? -(bits & std::numeric_limits<Bits>::max()) : bits;
  };
  const auto order_of = [&](double end) {
    Bits bits = 0;
    encode(values.dtype, end, reinterpret_cast<std::byte*>(&bits));
    return in_order(bits);
  };
  const Bits least = order_of(low);
  const Bits most = order_of(high);
  const auto* all = reinterpret_cast<const Bits*>(values.storage.get());
  Bits is_outside = 0;
  Runs(values).each(0, values.count(), [&](int64_t first, int64_t stride, int64_t count, int64_t) {
    for (int64_t i = 0; i < count; ++i) {
      const Bits order = in_order(all[first + i * stride]);
      is_outside |= static_cast<Bits>(order < least) | static_cast<Bits>(order > most);
    }
  });
  return is_outside == 0;
}

void store_all(const Tensor& tensor, const std::vector<double>& values) {
  for (int64_t i = 0; i < std::ssize(values); ++i)
    encode(tensor.dtype, values[i], tensor.data() + i * size_of(tensor.dtype));
}

int64_t wrapped(double value, int64_t limit) {
  if (!std::isfinite(value)) return 0;
  return static_cast<int64_t>(std::fmod(std::abs(value), static_cast<double>(limit)));
}

// Hands out each number below a limit once.
class FreeIndices {
 public:
  explicit FreeIndices(int64_t limit) : limit_(limit) {}

  // The first free one from `wanted` on, going round. Empty once all are taken.
  std::optional<int64_t> take(int64_t wanted) {
    if (std::ssize(next_) == limit_) return std::nullopt;
    int64_t free = wanted;
    while (next_.contains(free)) free = next_.at(free);
    while (wanted != free) wanted = std::exchange(next_.at(wanted), free);
    next_.emplace(free, (free + 1) % limit_);
    return free;
  }

 private:
  int64_t limit_;
  // From each number that is taken, one with no free number in between.
  std::unordered_map<int64_t, int64_t> next_;
};

// The limit of each coordinate of one index, and their product.
std::pair<Shape, int64_t> limits_of(const Tensor& indices, const Domain& domain,
                                    const DomainFacts& facts) {
  const int64_t all = std::max<int64_t>(facts.extent(*domain.below), 1);
  if (indices.rank() == 0 || indices.size(-1) != std::ssize(domain.coordinates))
    return {{all}, all};
  Shape limits = transformed(domain.coordinates, std::cref(facts.extent));
  if (std::ranges::min(limits) < 1) limits.assign(limits.size(), 1);
  return {limits, element_count(limits)};
}

void arrange_indices(const Tensor& indices, const Domain& domain, const DomainFacts& facts) {
  using Distinct = Domain::Distinct;
  const auto [limits, limit] = limits_of(indices, domain, facts);
  const int64_t step = std::ssize(limits);
  const int64_t width = indices.rank() > 0 ? indices.size(-1) : 1;
  const auto lengths = domain.paging ? facts.counts(domain.paging->lengths) : std::vector<double>();
  const int64_t block = domain.paging ? facts.extent(domain.paging->block) : 1;
  std::vector<double> all = indices.values();
  FreeIndices free(limit);
  for (int64_t i = 0; i < std::ssize(all); i += step) {
    if (domain.distinct == Distinct::in_a_row && i % width == 0) free = FreeIndices(limit);
    const bool is_used =
        i / width >= std::ssize(lengths) ||
        static_cast<double>(i % width) * static_cast<double>(block) < lengths[i / width];
    int64_t index = 0;
    for (int64_t j = 0; j < step; ++j) index = index * limits[j] + wrapped(all[i + j], limits[j]);
    if (domain.has_none && (domain.paging ? !is_used : all[i] < 0)) {
      index = -1;
    } else if (is_used && domain.distinct != Distinct::no) {
      index = free.take(index).value_or(domain.has_none && !domain.paging ? -1 : index);
    }
    for (int64_t j = step; j-- > 0;) {
      all[i + j] = static_cast<double>(index < 0 ? index : index % limits[j]);
      if (index > 0) index /= limits[j];
    }
  }
  store_all(indices, all);
}

void set_window(const Tensor& mask, const Domain::Window& window, const DomainFacts& facts) {
  const int64_t width = mask.size(-1);
  const int64_t height = mask.size(-2);
  const auto reach = [&](const std::optional<Expression>& side) {
    return std::clamp(side ? facts.extent(*side) : INT64_MAX, -width - height, width + height);
  };
  const int64_t before = reach(window.before);
  const int64_t after = reach(window.after);
  const Tensor hidden = Tensor::of(mask.dtype, {}, {1});
  const Tensor shown = Tensor::of(mask.dtype, {}, {0});
  mask.copy_from(hidden.expand(mask.shape));
  for (int64_t row = 0; row < height; ++row) {
    const int64_t diagonal = row + (window.is_from_end ? width - height : 0);
    const int64_t first = std::clamp<int64_t>(diagonal - before, 0, width);
    const int64_t end = std::clamp(diagonal + after + 1, first, width);
    const Tensor part = mask.select(-2, row).slice(-1, first, end - first);
    part.copy_from(shown.expand(part.shape));
  }
}

void open_rows(const Tensor& mask) {
  const std::vector<double> all = mask.values();
  const int64_t width = mask.size(-1);
  for (int64_t row = 0; row * width < std::ssize(all); ++row) {
    if (!contains(std::span(all).subspan(row * width, width), 0.0))
      encode(mask.dtype, 0, mask.address(row * width + width - 1 - row % width));
  }
}

}  // namespace

std::vector<Expression*> Domain::extents() {
  std::vector<Expression*> all;
  if (below) all.push_back(&*below);
  for (Expression& limit : coordinates) all.push_back(&limit);
  if (paging) all.push_back(&paging->block);
  if (window && window->before) all.push_back(&*window->before);
  if (window && window->after) all.push_back(&*window->after);
  return all;
}

std::vector<Expression> Domain::extents() const {
  return transformed(Domain(*this).extents(), [](const Expression* each) { return *each; });
}

DomainFacts DomainFacts::of(const Facts& facts) {
  return {[&](const Expression& size) {
            return static_cast<int64_t>(round_to(DType::int64, size.number(facts).value_or(0)));
          },
          [&](const std::string& list) {
            return facts.lists.contains(list) ? facts.lists.at(list) : std::vector<double>();
          }};
}

bool lacks_blocks(const Shape& shape, const Domain& domain, const DomainFacts& facts) {
  if (!domain.paging || domain.distinct != Domain::Distinct::everywhere) return false;
  const std::vector<double> lengths = facts.counts(domain.paging->lengths);
  const int64_t block = facts.extent(domain.paging->block);
  int64_t used = lengths.empty() ? element_count(shape) : 0;
  for (const double length : lengths) used += blocks_for(static_cast<int64_t>(length), block);
  return used > facts.extent(*domain.below);
}

bool is_within(const Tensor& values, std::pair<double, double> range) {
  const DType dtype = values.dtype;
  if (is_float(dtype) && dtype != DType::f64) {
    const double low = rounded_up(dtype, range.first);
    const double high = rounded_down(dtype, range.second);
    return dtype == DType::f32 ? are_bits_within<int32_t>(values, low, high)
                               : are_bits_within<int16_t>(values, low, high);
  }
  return std::ranges::all_of(
      values.values(), [&](double value) { return value >= range.first && value <= range.second; });
}

void move_within(const Tensor& values, std::pair<double, double> range) {
  if (is_within(values, range)) return;
  const DType dtype = values.dtype;
  const double low = rounded_up(dtype, range.first);
  const double high = rounded_down(dtype, range.second);
  const auto is_inside = [&](double value) { return value >= low && value <= high; };
  const std::vector<double> all = values.values();
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    if (is_inside(all[i])) continue;
    const double nearest = std::min(std::max(std::isnan(all[i]) ? 0 : all[i], low), high);
    encode(dtype, is_inside(-all[i]) ? -all[i] : nearest, values.data() + i * size_of(dtype));
  }
}

void arrange(const Tensor& values, const Domain& domain, const DomainFacts& facts) {
  if (values.count() == 0) return;
  if (domain.below) arrange_indices(values, domain, facts);
  if (domain.window && values.rank() >= 2) set_window(values, *domain.window, facts);
  if (domain.has_open_rows && values.rank() >= 1) open_rows(values);
}

void accumulate(const Tensor& counts) {
  const std::vector<double> all = counts.values();
  double sum = 0;
  for (int64_t i = 0; i < std::ssize(all); ++i)
    encode(counts.dtype, sum += all[i], counts.data() + i * size_of(counts.dtype));
}

}  // namespace opsieve
