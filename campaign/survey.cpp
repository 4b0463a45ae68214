#include "campaign/survey.h"

#include <algorithm>

#include "campaign/edits.h"
#include "campaign/grouping.h"
#include "campaign/likeness.h"
#include "campaign/undoing.h"
#include "campaign/variations.h"
#include "core/lists.h"
#include "properties/features.h"

namespace opsieve {
namespace {

class Survey {
 public:
  Survey(Finding& finding, const Probe& probe, bool counts_slight)
      : finding_(finding),
        probe_(probe),
        op_(probe.judge().subject_of(finding.minimal).op),
        schema_(op_.schema),
        counts_slight_(counts_slight),
        base_(finding.needs_its_values()
                  ? finding.minimal
                  : with_ordinary_values(finding.minimal, data_tensors(finding.minimal, schema_),
                                         0)) {}

  void look_at_every_output() {
    const Look at_base = probe_.look(base_);
    note_companions(base_, at_base);
    Case fuller = base_;
    const auto take_if_fuller = [&](const Case& other) {
      if (!is_within(other, INT64_MAX) || outputs_of(other).size() <= outputs_of(fuller).size())
        return;
      const Look look = probe_.look(other);
      if (look.fails()) fuller = other;
      note_companions(other, look, at_base.verdict.outputs);
    };
    for (const std::string& feature : choice_features(base_, schema_)) {
      for (const Case& other : other_choices(fuller, schema_, feature)) take_if_fuller(other);
    }
    for (const auto& [dim, size] : base_.dims) take_if_fuller(with_size(fuller, dim, size + 1));
  }

  std::optional<Case> look_at_a_roomy_case(const Witness& witness) {
    Failure& failure = finding_.failure;
    if (!is_one_of(failure.check, {Check::value, Check::unwritten, Check::overrun})) return {};
    Case larger = roomy();
    const Look look = probe_.look(larger);
    if (!specific_conditions(finding_.conditions).empty()) note_companions(larger, look);
    // It may have run into another bug.
    if (!look.fails() || larger.dims == base_.dims || witness(larger) != Sight::fails ||
        (counts_slight_ && look.fails_grossly())) {
      return {};
    }
    const Named<OutputSpec> outputs = outputs_of(larger);
    const OutputSpec* output = outputs.find(failure.part);
    if (output != nullptr && !look.failure.extent.empty()) {
      failure.extent = fmt::format("{} (in a larger {}, of {})", look.failure.extent, failure.part,
                                   format_shape(output->shape));
    }
    return larger;
  }

 private:
  Named<OutputSpec> outputs_of(const Case& c) const {
    return op_.outputs(outline(c, schema_, INT64_MAX));
  }

  // A few of everything, and where a residue matters, whole blocks before the tail.
  Case roomy() const {
    Case c = base_;
    const int64_t most = std::max(kAlwaysAffordable, 4 * finding_.input_elements());
    for (const std::string& feature : size_features(c, schema_)) {
      const int64_t own = size_in(c, schema_, feature);
      int64_t unit = 0;
      for (const Condition& each : finding_.conditions) {
        if (contains(parts_of(each.feature), feature))
          unit = std::max(unit, each.is_residue() ? each.number() : 1);
      }
      const int64_t wanted = unit > 1 ? own + 2 * unit + (own < unit / 2 ? unit / 4 : 0)
                                      : own + (unit == 1 || own > 1 ? 8 : 3);
      for (const int64_t size : {wanted, own + 2 * unit}) {
        Case larger = with_size(c, feature, size);
        if (!is_within(larger, most) || !meets(larger, schema_, finding_.conditions) ||
            !probe_.look(larger).fails())
          continue;
        c = std::move(larger);
        break;
      }
    }
    return c;
  }

  // The other things that go wrong in a case are this bug's too if its conditions are their cause.
  void note_companions(const Case& c, const Look& look,
                       const std::vector<std::string>& but_outputs = {}) {
    if (!look.fails() || !meets(c, schema_, finding_.conditions)) return;
    for (const Lead& lead : leads_of(c, look.verdict, schema_)) {
      if (finding_.is_at(lead.failure) || contains(but_outputs, lead.failure.part)) continue;
      const bool is_alike = lead.failure.check == finding_.failure.check &&
                            (lead.failure.damage != kSlightDamage || counts_slight_);
      if (finding_.conditions.empty() ? is_alike
                                      : is_caused_by(finding_.conditions, probe_.judge(), lead)) {
        finding_.symptoms.push_back(lead.failure);
      }
    }
  }

  Finding& finding_;
  const Probe& probe_;
  const Operator& op_;
  const Schema& schema_;
  bool counts_slight_;
  Case base_;
};

}  // namespace

std::optional<Case> survey(Finding& finding, const Probe& probe, const Witness& witness,
                           bool counts_slight) {
  Survey looks(finding, probe, counts_slight);
  looks.look_at_every_output();
  return looks.look_at_a_roomy_case(witness);
}

}  // namespace opsieve
