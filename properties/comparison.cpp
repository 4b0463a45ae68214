#include "properties/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/lists.h"

namespace opsieve {
namespace {

// An error of up to this many steps of the output's dtype is slight.
constexpr double kSlightSteps = 4;

std::string_view damage_of(double value, const Allowed& allowed) {
  if (std::isnan(value)) return "nan";
  if (std::isinf(value)) return "infinity";
  if ((allowed.flags & kNeverFinite) != 0) return "finite";
  const double largest = highest_of(allowed.dtype);
  const double nearest =
      std::clamp(std::clamp(value, allowed.low, allowed.high), -largest, largest);
  const double step = format_of(allowed.dtype).spacing(nearest);
  if (std::abs(value - nearest) <= kSlightSteps * step) return kSlightDamage;
  return value == 0 ? "zero" : "far";
}

}  // namespace

void Sharpness::add(const Sharpness& more) {
  elements += more.elements;
  sharp += more.sharp;
}

Comparison::Comparison(const Named<Tensor>& outputs, Ties ties) : ties_(ties) {
  for (const auto& [name, given] : outputs) {
    // Each gets a storage of its own at offset 0. Then a view tells whose it is, even if the
    // device returned one buffer twice, and an index into the storage numbers an element.
    Tensor tensor = given.reshape(given.shape);
    tensor.storage = {tensor.data(), [owner = given.storage](std::byte*) {}};
    tensor.offset = 0;
    outputs_.set(name, {std::move(tensor)});
  }
}

Comparison::Output& Comparison::owner_of(const Tensor& view) {
  for (auto& [name, output] : outputs_) {
    const auto& storage = output.tensor.storage;
    if (!storage.owner_before(view.storage) && !view.storage.owner_before(storage)) return output;
  }
  throw std::logic_error("a formula gave intervals for a tensor that is no view of an output");
}

void Comparison::expect(const Tensor& view, Span span, const Bounded& expected) {
  Output& output = owner_of(view);
  output.judged += span.count;
  sharpness_.elements += span.count;
  const Lanes actual;
  read_block(view, span, actual.data());
  if (!expected.has_flags() && view.dtype != DType::f64) {
    const lanes::Agreement agreement = lanes::compare(
        format_of(view.dtype), ties_, lanes::in(expected), actual.data(), span.count);
    if (agreement.all_allowed) {
      sharpness_.sharp += agreement.sharp;
      return;
    }
  }
  for (int64_t i = 0; i < span.count; ++i) {
    const Allowed allowed = Allowed::after_cast(expected[i], view.dtype, ties_);
    if (allowed.is_sharp()) ++sharpness_.sharp;
    if (!allowed.contains(actual[i])) {
      output.record(view.storage_index(span.begin + i), actual[i], allowed);
    }
  }
}

void Comparison::Output::record(int64_t index, double value, const Allowed& allowed) {
  const Shape at = coordinates_of(index, tensor.shape);
  if (wrong == 0) lowest = highest = at;
  for (size_t axis = 0; axis < at.size(); ++axis) {
    lowest[axis] = std::min(lowest[axis], at[axis]);
    highest[axis] = std::max(highest[axis], at[axis]);
  }
  // The element on show is the first of the worst kind.
  const std::string_view damage = damage_of(value, allowed);
  const bool is_slight = damage == kSlightDamage;
  if (wrong == 0 || (all_slight && !is_slight) ||
      (is_slight == all_slight && index < first_wrong)) {
    first_wrong = index;
    first_allowed = allowed;
    first_damage = damage;
  }
  all_slight &= is_slight;
  all_nearer_zero &= std::abs(value) < std::min(std::abs(allowed.low), std::abs(allowed.high));
  ++wrong;
}

std::string Comparison::Output::extent() const {
  std::vector<std::string> parts;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const int64_t size = tensor.shape[axis];
    const int64_t length = highest[axis] - lowest[axis] + 1;
    if (length == size || wrong == 1) continue;
    parts.push_back(highest[axis] == size - 1 ? fmt::format("the last {} of axis {}", length, axis)
                    : lowest[axis] == 0
                        ? fmt::format("the first {} of axis {}", length, axis)
                        : fmt::format("{} to {} of axis {}", lowest[axis], highest[axis], axis));
  }
  if (wrong > 3 && all_slight && all_nearer_zero) parts.emplace_back("all a little nearer to zero");
  return join(parts, "; ");
}

std::optional<Failure> Comparison::failure() const {
  for (const auto& [name, output] : outputs_) {
    const Tensor& tensor = output.tensor;
    if (output.judged != tensor.count()) {
      throw std::logic_error(fmt::format("a formula gave {} intervals for the {} elements of {}",
                                         output.judged, tensor.count(), name));
    }
    if (output.wrong == 0) continue;
    const std::string evidence = fmt::format(
        "{}{} = {}, allowed {} ({} of {} elements wrong)", name,
        format_shape(coordinates_of(output.first_wrong, tensor.shape)),
        format_number(tensor.dtype, tensor.at(output.first_wrong)), output.first_allowed.describe(),
        with_commas(output.wrong), with_commas(tensor.count()));
    return Failure{Check::value, name, std::string(output.first_damage), evidence, output.extent()};
  }
  return std::nullopt;
}

}  // namespace opsieve
