#include "properties/declared/subject.h"

#include <algorithm>
#include <cmath>

#include "core/matching.h"
#include "core/util/error.h"
#include "properties/declared/generator.h"
#include "reference/bounds/allowed.h"
#include "reference/bounds/exact.h"
#include "reference/declared/operator.h"

namespace opsieve::declared {
namespace {

// Where the true value lies, if the kernel that gave `value` is as accurate as it must be.
Number true_value(double value, DType dtype, const Number& golden) {
  if (!std::isfinite(value) || golden.flags != 0) return exact::kAnything;
  const bool is_cast = is_float(dtype) || is_float8(dtype);
  return {value, 2 * golden.radius + (is_cast ? before_cast(value, dtype).radius : 0)};
}

void check_law(const traced::Tracer& tracer, int index, bool is_exact, Trial& trial) {
  traced::Intervals outputs = is_exact
                                  ? traced::Intervals()
                                  : tracer.derived(trial.call, trial.profile, trial.answer.outputs);
  for (const auto& [name, spec] : trial.call.outputs) {
    const Observed given = trial.answer[name];
    std::vector<Number>& numbers = is_exact ? outputs.set(name, {}) : outputs.at(name);
    numbers.resize(given.count());
    for (int64_t i = 0; i < given.count(); ++i)
      numbers[i] =
          is_exact ? Number::exactly(given[i]) : true_value(given[i], spec.dtype, numbers[i]);
  }
  const std::vector<Number> truths = tracer.law(index, trial.call, outputs, trial.profile);
  const auto is_false = [](const Number& truth) { return exact::only_value(truth) == 0.0; };
  if (truths.empty()) return;
  trial.expect(std::none_of(truths.begin(), truths.end(), is_false), [&] {
    return fmt::format("the law fails at {} of its {} elements, first at element {}",
                       with_commas(std::count_if(truths.begin(), truths.end(), is_false)),
                       with_commas(std::ssize(truths)),
                       std::find_if(truths.begin(), truths.end(), is_false) - truths.begin());
  });
}

void check_some_case_exists(const Subject& subject) {
  const Scope scope{.breaks_cases = false};
  std::string cause;
  for (uint64_t index = 0; index < 50; ++index) {
    ScheduledDraw draw(0, subject.name(), "", index);
    try {
      CaseBuilder builder(draw, subject.op, scope);
      subject.generate(builder);
      std::move(builder).finish();
      return;
    } catch (const InputError& error) {
      cause = error.what();
    }
  }
  throw InputError("no case of {} was found that meets its constraints: {}", subject.name(), cause);
}

}  // namespace

Subject subject_of(Declaration declaration, traced::Connect connect,
                   const std::atomic<bool>* cancelled) {
  const auto d = std::make_shared<const Declaration>(std::move(declaration));
  const auto tracer = std::make_shared<const traced::Tracer>(
      traced::Tracer::Settings{d->path, d->schema.name, d->distributes, d->any_tie, cancelled},
      std::move(connect));
  Subject subject{operator_of(d, tracer), [d](CaseBuilder& s) { generate(*d, s); }};
  subject.dimensions = [d](const Call& call) { return dimensions_in(d->schema, call); };
  for (int index = 0; index < std::ssize(d->laws); ++index) {
    const Law& law = d->laws[index];
    const auto check = [tracer, index, is_exact = law.is_exact](Trial& trial) {
      try {
        check_law(*tracer, index, is_exact, trial);
      } catch (const traced::TooLarge&) {
        // A law needs every interval. It does not apply to a case that can only be screened.
        return;
      }
    };
    subject.invariants.push_back({law.name, law.statement, check, false});
  }
  check_some_case_exists(subject);
  return subject;
}

}  // namespace opsieve::declared
