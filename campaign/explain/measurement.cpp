#include "campaign/explain/measurement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "campaign/clock.h"
#include "core/util/lists.h"
#include "properties/check/intervals.h"
#include "reference/traced/evaluator.h"

namespace opsieve {
namespace {

// Each element is looked at alone, many times slower than it is judged.
constexpr int64_t kMostElements = int64_t{1} << 24;
constexpr int64_t kMostRows = 32;
constexpr int64_t kMostColumns = 64;

int64_t ceil_div(int64_t whole, int64_t part) { return (whole + part - 1) / part; }

ErrorMap blank_map(const std::string& name, const Tensor& output) {
  ErrorMap map{name, output.dtype, output.shape};
  map.rows_per_cell = std::max<int64_t>(ceil_div(map.rows(), kMostRows), 1);
  // A power of two, so that the edge of a tile falls between two cells.
  map.columns_per_cell = std::bit_ceil<uint64_t>(ceil_div(map.columns(), kMostColumns));
  map.cells.assign(ceil_div(map.rows(), map.rows_per_cell),
                   std::string(ceil_div(map.columns(), map.columns_per_cell), kRightCell));
  return map;
}

void add_to_map(ErrorMap& map, const Expectation& expected, double actual) {
  const Allowed& allowed = expected.allowed;
  const bool is_right = allowed.contains(actual);
  const double unit = step_at(expected.exact, map.dtype);
  const bool is_finite = std::isfinite(actual) && std::isfinite(expected.exact);
  const double ulps = is_finite ? std::abs(actual - expected.exact) / unit : 0;
  const size_t error_class =
      is_finite || is_right
          ? std::lower_bound(kErrorClassLimits.begin(), kErrorClassLimits.end(), ulps) -
                kErrorClassLimits.begin()
          : kErrorClasses - 1;
  ++(is_right ? map.right : map.wrong)[error_class];
  if (is_right) return;
  if (is_finite && ulps >= map.most_ulps) {
    map.most_ulps = ulps;
    const double outside = std::max(allowed.low - actual, actual - allowed.high) / unit;
    map.most_ulps_outside = std::isfinite(outside) ? outside : ulps;
  }
  char& cell = map.cells[expected.index / map.columns() / map.rows_per_cell]
                        [expected.index % map.columns() / map.columns_per_cell];
  cell = std::max(cell, static_cast<char>('0' + error_class));
}

// The outputs that a test would compare. Empty unless each has its shape and dtype.
std::optional<Named<Tensor>> outputs_of(const Outcome& outcome, const Call& call,
                                        const std::string& part) {
  Named<Tensor> outputs;
  for (const auto& [name, spec] : call.outputs) {
    const Tensor* given = outcome.outputs.find(part == returned_name(name) ? part : name);
    if (given == nullptr || given->dtype != spec.dtype || given->shape != spec.shape)
      return std::nullopt;
    outputs.set(name, given->dense());
  }
  return outputs;
}

// Empty if the case is too large for every element to get its interval.
std::optional<Measurement> compare(const Operator& op, const Call& call, const Target& target,
                                   const Named<Tensor>& outputs, const std::string& mapped) try {
  Measurement measurement{call.input_elements()};
  Named<VendorTolerances> rules;
  for (const auto& [name, output] : outputs) {
    rules.set(name, VendorTolerances(output.dtype));
    if (mapped == name || mapped == returned_name(name))
      measurement.errors = blank_map(name, output);
  }
  each_expectation(
      op, call, target,
      [&](const Expectation& expected) {
        const double actual = outputs.at(expected.output).at(expected.index);
        // Where an overflow may or may not happen, a golden may go the way that the kernel did.
        const bool is_either = expected.allowed.contains(actual) &&
                               !(std::isfinite(actual) && std::isfinite(expected.exact));
        rules.at(expected.output).add(actual, is_either ? actual : expected.exact);
        if (measurement.errors && measurement.errors->output == expected.output)
          add_to_map(*measurement.errors, expected, actual);
      },
      &outputs);
  for (const auto& [name, of_output] : rules) {
    for (const auto& [rule, answer] : of_output.answers()) {
      const ToleranceResult* before = measurement.tolerances.find(rule);
      measurement.tolerances.set(rule, before != nullptr ? std::max(*before, answer) : answer);
    }
  }
  return measurement;
} catch (const traced::TooLarge&) {
  return std::nullopt;
}

bool are_identical(const Named<Tensor>& a, const Named<Tensor>& b) {
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& entry) {
           return identical(entry.second, b.at(entry.first));
         });
}

}  // namespace

int64_t ErrorMap::columns() const {
  const auto last = std::find_if(shape.rbegin(), shape.rend(), [](int64_t n) { return n > 1; });
  return last == shape.rend() ? 1 : *last;
}

int64_t ErrorMap::rows() const { return element_count(shape) / columns(); }

int64_t ErrorMap::wrong_elements() const {
  return std::accumulate(wrong.begin(), wrong.end(), int64_t{0});
}

std::optional<Measurement> measure(const Judge& judge, const Case& c, const Failure& failure,
                                   const Circumstances& circumstances) {
  if (interrupted || failure.has_no_answer()) return std::nullopt;
  const Operator& op = judge.subject_of(c).op;
  const CheckConfig& config = judge.config();
  const Call call = make_call(op, c, config.max_bytes);
  if (output_elements(call) > kMostElements || op.flaw(call)) return std::nullopt;

  make_earlier_calls(circumstances, judge);
  const bool is_of_elements = is_one_of(failure.check, {Check::value, Check::unwritten});
  // A law is broken through some output, mostly the first.
  const std::string mapped = is_of_elements                      ? failure.part
                             : failure.check == Check::invariant ? call.outputs.begin()->first
                                                                 : "";
  int64_t calls = circumstances.rate ? circumstances.rate->calls_for(kFailuresToBeSure) : 1;
  for (Named<Tensor> last; calls > 0 && !interrupted; --calls) {
    const std::optional<Named<Tensor>> outputs =
        outputs_of(judge.device().run(call), call, failure.part);
    if (!outputs) break;
    if (!last.empty() && are_identical(*outputs, last)) continue;
    std::optional<Measurement> measurement = compare(op, call, config.target, *outputs, mapped);
    if (!measurement) break;
    std::optional<ErrorMap>& errors = measurement->errors;
    if (errors && errors->wrong_elements() == 0) errors.reset();
    if (errors || !is_of_elements) return measurement;
    last = *outputs;
  }
  return std::nullopt;
}

}  // namespace opsieve
