#include "tests/reference/digest.h"

#include <bit>

#include "reference/bounds/allowed.h"

namespace opsieve {
namespace {

uint64_t joined(uint64_t digest, uint64_t more) {
  return std::rotl((digest ^ more) * 0x9e3779b97f4a7c15, 29);
}

class AllowedDigest final : public Results {
 public:
  AllowedDigest(const Call& call, Ties ties) : ties_(ties) {
    for (const auto& [name, spec] : call.outputs)
      outputs_.set(name, Tensor::empty(spec.dtype, spec.shape));
  }

  const Tensor& output(std::string_view name) const override { return outputs_.at(name); }

  void expect(const Tensor& view, Span span, const Bounded& expected) override {
    for (int64_t i = 0; i < span.count; ++i) {
      const Allowed allowed = Allowed::after_cast(expected[i], view.dtype, ties_);
      uint64_t own = joined(view.storage_index(span.begin + i), allowed.flags);
      // Adding zero turns -0 into 0.
      for (const double end : {allowed.low, allowed.high})
        own = joined(own, std::bit_cast<uint64_t>(end + 0.0));
      sum += own;
    }
  }

  uint64_t sum = 0;

 private:
  Named<Tensor> outputs_;
  Ties ties_;
};

}  // namespace

uint64_t digest_of_inputs(const Call& call) {
  uint64_t digest = 0;
  for (const auto& [name, input] : call.inputs) {
    for (int64_t i = 0; i < input.storage_bytes; ++i)
      digest = joined(digest, static_cast<uint64_t>(input.storage.get()[i]) + 1);
  }
  return digest;
}

uint64_t digest_of_allowed(const Operator& op, const Call& call, const ProfileChoice& choice) {
  const Profile profile = profile_for(op, call, choice);
  AllowedDigest digest(call, profile.ties);
  op.formula(call, choice.chip, Arithmetic(profile), digest);
  return digest.sum;
}

}  // namespace opsieve
