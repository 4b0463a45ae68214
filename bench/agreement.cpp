// opsieve-agreement FILE...: compares the intervals of operator files with those of the built-in
// operators whose names they have, on the files' own cases.

#include <algorithm>
#include <cmath>

#include "cli/operators.h"
#include "cli/session.h"
#include "properties/check/intervals.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

constexpr int64_t kCases = 1000;

// By output, in row-major order.
Named<std::vector<Allowed>> allowed_by(const Operator& op, const Call& call) {
  Named<std::vector<Allowed>> allowed;
  for (const auto& [name, spec] : call.outputs)
    allowed.set(name, std::vector<Allowed>(element_count(spec.shape)));
  each_expectation(op, call, {}, [&](const Expectation& each) {
    allowed.at(each.output)[each.index] = each.allowed;
  });
  return allowed;
}

struct Agreement {
  int64_t elements = 0;
  int64_t equal = 0;
  int64_t disjoint = 0;
  int64_t within_twice = 0;

  void add(const Allowed& a, const Allowed& b) {
    const bool are_finite = ((a.flags | b.flags) & kNeverFinite) == 0;
    const bool overlap =
        (are_finite && a.low <= b.high && b.low <= a.high) || (a.flags & b.flags & kNonFinite) != 0;
    const bool is_same = a.describe() == b.describe();
    const auto values_in = [](const Allowed& each) {
      return 1 + (each.high - each.low) / step_at(std::max(-each.low, each.high), each.dtype);
    };
    const double ratio = values_in(a) / values_in(b);
    ++elements;
    equal += is_same ? 1 : 0;
    disjoint += overlap ? 0 : 1;
    within_twice += is_same || (are_finite && ratio >= 0.5 && ratio <= 2) ? 1 : 0;
  }
};

bool compare(const Subject& declared, const Operator& built_in) {
  Agreement agreement;
  for (int64_t index = 0; index < kCases; ++index) {
    const Case c =
        nth_case(declared, {.breaks_cases = false, .max_bytes = 1 << 20}, 0, index).value();
    Call call = make_call(declared.op, c);
    const auto of_file = allowed_by(declared.op, call);
    for (const AttributeArgument& attribute : built_in.schema.attributes) {
      if (!call.attributes.contains(attribute.name))
        call.attributes.set(attribute.name, attribute.default_value);
    }
    call.outputs = built_in.outputs(call);
    const auto of_reference = allowed_by(built_in, call);
    for (const auto& [name, list] : of_file) {
      for (size_t i = 0; i < list.size(); ++i) agreement.add(list[i], of_reference.at(name).at(i));
    }
  }
  const auto share = [&](int64_t count) {
    return 100.0 * static_cast<double>(count) / static_cast<double>(agreement.elements);
  };
  fmt::print(
      "{}: {} elements, {} with no value in common, {:.1f}% equal, {:.1f}% within twice the "
      "width\n",
      declared.name(), with_commas(agreement.elements), agreement.disjoint, share(agreement.equal),
      share(agreement.within_twice));
  return agreement.disjoint == 0;
}

}  // namespace
}  // namespace opsieve

int main(int argc, char** argv) {
  using namespace opsieve;
  return status_of([&] {
    const Operators operators({.operators = {argv + 1, argv + argc}});
    const Catalog built_in = Catalog::built_in();
    bool do_agree = true;
    for (const std::string& name : operators.named())
      do_agree &= compare(operators.catalog().at(name), built_in.at(name).op);
    return do_agree ? 0 : 1;
  });
}
