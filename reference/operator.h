#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "core/call.h"
#include "core/case.h"
#include "operators/schemas.h"
#include "reference/bounds/arithmetic.h"
#include "reference/results.h"
#include "reference/target.h"

namespace opsieve {

// Why a call has no meaning.
struct Flaw {
  std::string_view rule;
  // The chips that are known never to check the rule.
  std::vector<Chip> unchecked_on;
  // An operator file says nothing of such a call, so it is never made.
  bool is_out_of_scope = false;
};

// Why a chip does not document a call.
using Omission = std::optional<std::string_view>;

struct Operator {
  Schema schema;
  std::function<std::optional<Flaw>(const Call&)> flaw;
  // For a call with no flaw, and a real chip.
  std::function<Omission(const Call&, Chip)> omission;
  // For any call, flawed or not, from its shapes, dtypes and attributes alone.
  std::function<Named<OutputSpec>(const Call&)> outputs;
  // For a call with no flaw.
  std::function<void(const Call&, Chip, const Arithmetic&, Results&)> formula;
  // Only if some chip's kernel does not compute in f32 and round to even.
  std::function<Profile(const Call&, Chip, const Profile&)> chip_arithmetic;
  // What an operator file asks for. The accuracies that a run sets come first.
  ProfileChoice own_profile;
  // The formula traces a golden in Python. That is slow, takes one thread, and may use any
  // function.
  bool is_traced = false;
};

enum class Validity : uint8_t {
  documented,    // the device must answer
  undocumented,  // it may refuse, but an answer is judged
  meaningless,   // it must refuse
};

std::string_view name_of(Validity validity);

struct Ruling {
  Validity validity = Validity::documented;
  std::string_view reason;
  // It has no meaning, but this chip is known not to notice.
  bool unchecked = false;
  bool is_out_of_scope = false;
};

Ruling rule_on(const Operator& op, const Call& call, Chip chip);
Profile profile_for(const Operator& op, const Call& call, const ProfileChoice& choice);
// Throws InputError if the inputs or the outputs pass `max_bytes`.
Call make_call(const Operator& op, const Case& c, int64_t max_bytes = kDefaultMaxBytes);
// The same check, without making the inputs.
void check_output_size(const Operator& op, const Case& c, int64_t max_bytes);
int64_t output_elements(const Call& call);

bool is_kernel_float(DType dtype);
bool all_inputs(const Call& call, const std::function<bool(const Tensor&)>& holds);

#define OPSIEVE_DECLARE_OPERATOR(name) Operator name();
OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_DECLARE_OPERATOR)

}  // namespace opsieve
