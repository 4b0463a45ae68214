#include "properties/check/intervals.h"

#include <cmath>

namespace opsieve {
namespace {

double exact_value(const Number& number) {
  if (number.can_be_finite()) return number.mid;
  if ((number.flags & kNaN) != 0) return NAN;
  return (number.flags & kPlusInfinity) != 0 ? HUGE_VAL : -HUGE_VAL;
}

class Visitor final : public Results {
 public:
  Visitor(const Call& call, Ties ties, const std::function<void(const Expectation&)>& visit)
      : ties_(ties), visit_(visit) {
    for (const auto& [name, spec] : call.outputs)
      outputs_.set(name, Tensor::empty(spec.dtype, spec.shape));
  }

  const Tensor& output(std::string_view name) const override { return outputs_.at(name); }

  void expect(const Tensor& view, Span span, const Bounded& expected) override {
    for (const auto& [name, tensor] : outputs_) {
      for (int64_t i = 0; tensor.storage == view.storage && i < span.count; ++i) {
        visit_({name, view.storage_index(span.begin + i), exact_value(expected[i]),
                Allowed::after_cast(expected[i], view.dtype, ties_)});
      }
    }
  }

 private:
  Named<Tensor> outputs_;
  Ties ties_;
  const std::function<void(const Expectation&)>& visit_;
};

}  // namespace

void each_expectation(const Operator& op, const Call& call, const Target& target,
                      const std::function<void(const Expectation&)>& visit) {
  const Profile profile = profile_for(op, call, target.profile);
  Visitor visitor(call, profile.ties, visit);
  op.formula(call, target.chip, Arithmetic(profile), visitor);
}

}  // namespace opsieve
