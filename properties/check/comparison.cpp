#include "properties/check/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <stdexcept>

#include "reference/plain/float_lanes.h"

namespace opsieve {
namespace {

// Intervals for more single lanes than this cost more than those of their whole block.
constexpr int64_t kMostDoubts = 6;
constexpr int kLongestRest = 63;
// With fewer rows, most of the work is reading what they share, and screening would do that twice.
constexpr int64_t kFewestRowsToScreen = 64;
constexpr int64_t kFewestRowsInSample = 8;

// One block in 32, the first among them. Multiples of the golden ratio keep step with no row.
bool is_in_sample(int64_t first_index) {
  return static_cast<uint64_t>(first_index) * 0x9e3779b97f4a7c15 >> 59 == 0;
}

// What a sample says of `all` elements.
Sharpness scaled_to(int64_t all, Sharpness sample) {
  if (sample.elements == all) return sample;
  const double times = static_cast<double>(all) / std::max<double>(sample.elements, 1);
  for (int64_t* count : {&sample.sharp, &sample.vague, &sample.estimated, &sample.undefined})
    *count = std::llround(static_cast<double>(*count) * times);
  sample.elements = all;
  return sample;
}

// How many of a block's first `count` intervals could not reject a gross error. The `narrow` lanes
// are known to reject one.
int64_t count_vague(const Bounded& expected, int64_t count, const Mask& narrow, DType dtype) {
  int64_t vague = 0;
  std::optional<double> typical;
  narrow.each_unset(count, [&](int64_t i) {
    if ((expected.flags(i) & kUndefined) != 0) return;
    if (!typical) typical = typical_size(count, [&](int64_t lane) { return expected[lane]; });
    if (is_wider_than(kGrossError, expected[i], *typical, dtype)) ++vague;
  });
  return vague;
}

}  // namespace

void Sharpness::add(const Sharpness& more) {
  elements += more.elements;
  sharp += more.sharp;
  vague += more.vague;
  estimated += more.estimated;
  undefined += more.undefined;
  passed_over += more.passed_over;
  sampled_cases += more.sampled_cases;
  has_vague_output |= more.has_vague_output;
}

Comparison::Comparison(const Named<Tensor>& outputs, Ties ties, Screen screen)
    : answer_(outputs), ties_(ties), screen_(screen) {
  for (const auto& [name, given] : outputs) {
    // Each gets a storage of its own at offset 0. Then a view tells whose it is, even if the
    // device returned one buffer twice, and an index into the storage numbers an element.
    Tensor tensor = given.reshape(given.shape);
    tensor.storage = {tensor.data(), [owner = given.storage](std::byte*) {}};
    tensor.offset = 0;
    outputs_.set(name, {std::move(tensor), Damage(given.shape)});
  }
}

std::optional<Comparison> Comparison::in_parallel(const Named<Tensor>& outputs, Ties ties,
                                                  int threads,
                                                  const std::function<void(Results&)>& formula) {
  std::vector<std::future<Comparison>> shares(threads);
  for (int i = threads; i-- > 0;) {
    shares[i] = std::async(i == 0 ? std::launch::deferred : std::launch::async, [&, i] {
      Comparison share(outputs, ties);
      share.shares_ = threads;
      share.to_pass_ = i;
      formula(share);
      return share;
    });
  }
  Comparison whole(outputs, ties);
  for (std::future<Comparison>& each : shares) {
    const Comparison share = each.get();
    if (share.has_damage()) return std::nullopt;
    whole.add(share);
  }
  return whole;
}

bool Comparison::has_damage() const {
  return std::ranges::any_of(outputs_, [](auto& each) { return each.second.damage.count() > 0; });
}

void Comparison::add(const Comparison& part) {
  for (const auto& [name, output] : part.outputs_) {
    outputs_.at(name).sharpness.add(output.sharpness);
    outputs_.at(name).unmeasured += output.unmeasured;
  }
}

std::vector<Span> Comparison::share_of(int64_t count) {
  std::vector<Span> own = blocks(count);
  size_t taken = 0;
  for (const Span span : own) {
    if (to_pass_ == 0) own[taken++] = span;
    to_pass_ = (to_pass_ == 0 ? shares_ : to_pass_) - 1;
  }
  own.resize(taken);
  return own;
}

Comparison::Output& Comparison::owner_of(const Tensor& view) {
  for (auto& [name, output] : outputs_) {
    const auto& storage = output.tensor.storage;
    if (!storage.owner_before(view.storage) && !view.storage.owner_before(storage)) return output;
  }
  throw std::logic_error("a formula gave intervals for a tensor that is no view of an output");
}

void Comparison::evaluate(const Tensor& view, Span span, const Evaluation& plainly,
                          const Evaluation& with_bounds) {
  if (!is_kernel_float(view.dtype) || owner_of(view).tensor.count() < kFewestElementsToScreen ||
      is_in_sample(view.storage_index(span.begin))) {
    return with_bounds(span);
  }
  if (blocks_to_rest_ > 0) {
    --blocks_to_rest_;
    purpose_ = Purpose::judging;
    with_bounds(span);
  } else {
    accepted_ = Mask::first(span.count);
    plainly(span);
    purpose_ = Purpose::settling_doubts;
    if (span.count - accepted_.count() > kMostDoubts) {
      blocks_to_rest_ = last_rest_ = std::min(2 * last_rest_ + 1, kLongestRest);
      with_bounds(span);
    } else {
      last_rest_ = 0;
      accepted_.each_unset(span.count, [&](int64_t i) { with_bounds({span.begin + i, 1}); });
    }
  }
  purpose_ = Purpose::measuring;
}

void Comparison::screen(const Tensor& view, Span span, const Floats& legal) {
  owner_of(view).unmeasured += span.count;
  const Floats actual = PlainArithmetic().load(view, span);
  accepted_ = accepted_ & float_lanes::rounds_to(format_of(view.dtype), legal, actual);
}

bool Comparison::screen_rows(Span rows, const RowEvaluation& inside,
                             const RowEvaluation& with_bounds) {
  const auto is_large = [](auto& each) { return each.second.count() >= kFewestElementsToScreen; };
  if (rows.count < kFewestRowsToScreen || std::ranges::none_of(answer_, is_large)) return false;
  const int64_t measured = std::max(rows.count / 32, kFewestRowsInSample);
  Comparison sample(answer_, ties_);
  with_bounds({rows.begin, measured}, sample);
  if (sample.has_damage()) return false;
  Comparison rest(answer_, ties_);
  inside({rows.begin + measured, rows.count - measured}, rest);
  if (rest.has_damage()) return false;
  add(sample);
  // Inner intervals are sharper than the real ones.
  for (const auto& [name, output] : rest.outputs_)
    outputs_.at(name).unmeasured += output.sharpness.elements + output.unmeasured;
  return true;
}

template <class IndexOf>
void Comparison::judge(Output& output, Sharpness& sharpness, const Lanes& actual,
                       const Bounded& expected, int64_t count, IndexOf index_of) {
  const DType dtype = output.tensor.dtype;
  sharpness.elements += count;
  // The lanes that the vector code passes. Only the others are looked at one by one.
  Mask passed;
  Mask narrow;
  if (is_kernel_float(dtype)) {
    const lanes::Agreement agreement =
        lanes::compare(format_of(dtype), ties_, lanes::in(expected), actual.data(), count);
    passed = agreement.allowed & Mask::first(count);
    for (int64_t i = 0; i < count && expected.has_flags(); ++i) {
      if (expected.flags(i) != 0) passed.set(i, false);
    }
    sharpness.sharp += (passed & agreement.sharp).count();
    narrow = agreement.narrow;
  }
  sharpness.vague += count_vague(expected, count, narrow, dtype);
  passed.each_unset(count, [&](int64_t i) {
    const Allowed allowed = Allowed::after_cast(expected[i], dtype, ties_);
    if (allowed.is_sharp()) ++sharpness.sharp;
    if (allowed.is_estimate) ++sharpness.estimated;
    if ((expected.flags(i) & kUndefined) != 0) ++sharpness.undefined;
    if (!allowed.contains(actual[i])) {
      output.damage.record(index_of(i), actual[i], allowed);
    }
  });
}

void Comparison::expect(const Tensor& view, Span span, const Bounded& expected) {
  Output& output = owner_of(view);
  if (purpose_ == Purpose::judging) output.unmeasured += span.count;
  Sharpness unused;
  const Lanes actual;
  read_block(view, span, actual.data());
  judge(output, purpose_ == Purpose::measuring ? output.sharpness : unused, actual, expected,
        span.count, [&](int64_t i) { return view.storage_index(span.begin + i); });
}

void Comparison::expect_screened(std::string_view name, const Screening& screening,
                                 const std::vector<Number>& expected) {
  Output& output = outputs_.at(name);
  const auto judge_all = [&](int64_t begin, int64_t end, Sharpness& sharpness) {
    for (const Span span : blocks(end - begin)) {
      const auto index_of = [&](int64_t i) { return screening.elements[begin + span.begin + i]; };
      const Lanes actual;
      Bounded block(span.count);
      for (int64_t i = 0; i < span.count; ++i) {
        actual[i] = output.tensor.at(index_of(i));
        block.set(i, expected[begin + span.begin + i]);
      }
      judge(output, sharpness, actual, block, span.count, index_of);
    }
  };
  Sharpness unused;
  judge_all(0, screening.measured, output.sharpness);
  judge_all(screening.measured, std::ssize(expected), unused);
  output.unmeasured = output.tensor.count() - screening.measured;
  output.sharpness.passed_over = screening.passed_over;
}

Sharpness Comparison::sharpness() const {
  Sharpness all;
  for (const auto& [name, output] : outputs_) {
    // Every element equalled its plain value, and a sample would have cost too much.
    if (output.sharpness.elements == 0 && output.sharpness.passed_over == 0) continue;
    const Sharpness own =
        scaled_to(output.sharpness.elements + output.unmeasured, output.sharpness);
    all.add(own);
    all.has_vague_output |= 2 * own.vague > own.elements - own.undefined;
  }
  all.has_vague_output |= all.elements > 0 && all.undefined == all.elements;
  all.sampled_cases = all.passed_over > 0 ? 1 : 0;
  return all;
}

std::vector<Failure> Comparison::failures() const {
  std::vector<Failure> failures;
  for (const auto& [name, output] : outputs_) {
    const auto& [tensor, damage, counts, unmeasured] = output;
    if (counts.elements + unmeasured != tensor.count()) {
      throw std::logic_error(fmt::format("a formula gave {} intervals for the {} elements of {}",
                                         counts.elements + unmeasured, tensor.count(), name));
    }
    if (damage.count() > 0) failures.push_back(damage.failure(name, tensor, counts.passed_over));
  }
  return failures;
}

}  // namespace opsieve
