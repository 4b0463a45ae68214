#include "reference/traced/tracer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "core/util/error.h"
#include "core/util/json.h"
#include "reference/bounds/exact.h"
#include "reference/traced/estimate.h"
#include "reference/traced/sample.h"
#include "reference/traced/slice.h"
#include "reference/traced/tape.h"

namespace opsieve::traced {
namespace {

constexpr int kGolden = -1;
// The most ways through a golden's branches that are followed.
constexpr size_t kMostPaths = 16;
// The unmoved sample and three pairs. A golden with undecided branches gets more, to try them.
constexpr int kSamples = 7;
constexpr int kSamplesWithGuesses = 15;
// The first pair of samples takes this many undecided branches all one way.
constexpr int64_t kOneWayGuesses = 64;
// A sample that branches this much more than twice as often as the unmoved one is waiting for a
// convergence that its own noise prevents.
constexpr int64_t kSpareBranches = 16;
// A loop that asks more often than this is taken never to end.
constexpr int64_t kMostBranches = 20000;
// In the units of work_of. A trace that is larger than the first is estimated in a slice.
constexpr int64_t kLargeWork = 1 << 22;
constexpr int64_t kWorkOfASlice = 1 << 20;
// The most work for all the paths of one case, and for all its samples. Each is a few seconds.
constexpr int64_t kMostWorkOfPaths = 1 << 25;
constexpr int64_t kMostWorkOfSamples = 1 << 27;
// With this much work for each number of its largest step, a trace may be an iteration.
constexpr int64_t kLeastDepth = 32;
constexpr size_t kMostBytesOfACachedTrace = 1 << 16;
constexpr size_t kMostCachedBytes = 1 << 23;

std::vector<Number> numbers_of(const Ids& ids, Evaluator& evaluator,
                               std::optional<DType> before_cast = {}) {
  std::vector<Number> numbers(ids.size());
  for (const Span span : blocks(std::ssize(ids))) {
    const Ids part = block_of(ids, span);
    const Bounded block =
        evaluator.values(before_cast ? evaluator.before_cast(part, *before_cast) : part);
    for (int64_t i = 0; i < span.count; ++i) numbers[span.begin + i] = block[i];
  }
  return numbers;
}

// Each number's value as f64, and then for each whether that is its only one.
std::string answer_with(const std::vector<Number>& numbers) {
  std::string values;
  std::string certain;
  for (const Number& number : numbers) {
    const std::optional<double> only = exact::only_value(number);
    const double value = only.value_or(1);
    values.append(reinterpret_cast<const char*>(&value), sizeof value);
    certain += static_cast<char>(only.has_value());
  }
  return values + certain;
}

// How many whole numbers above its least one the number may be. 0 if there is no choice to make.
int64_t choices_above_least(const Number& number) {
  const double others = std::floor(number.high()) - std::ceil(number.low());
  return number.flags == 0 && others >= 1 && others < kMostPaths ? static_cast<int64_t>(others) : 0;
}

Number choice_of(const Number& number, int64_t above_least) {
  return {std::ceil(number.low()) + static_cast<double>(above_least)};
}

Lists elements_of(const Lists& lists, const Slice& slice) {
  Lists part(lists.size());
  for (size_t list = 0; list < lists.size(); ++list) {
    for (const int64_t i : slice.elements.at(list)) part[list].push_back(lists[list].at(i));
  }
  return part;
}

void put_elements(const Lists& part, const Slice& slice, Lists& lists) {
  for (size_t list = 0; list < lists.size(); ++list) {
    for (size_t i = 0; i < part.at(list).size(); ++i)
      lists[list].at(slice.elements[list].at(i)) = part[list][i];
  }
}

Lists anything_for(const Call& call) {
  Lists lists;
  for (const auto& [name, spec] : call.outputs)
    lists.emplace_back(element_count(spec.shape), exact::kAnything);
  return lists;
}

Intervals named(Lists lists, const Call& call) {
  Intervals outputs;
  for (const auto& [name, spec] : call.outputs)
    outputs.set(name, std::move(lists.at(outputs.size())));
  return outputs;
}

}  // namespace

// One function on one call, which may be run several times.
struct Tracer::Task {
  int law;
  const Call& call;
  // The outputs, for a law.
  const Intervals& given;
  Profile profile;
  std::string request;
  // All of the function's steps, if it asked no question.
  std::string trace;
  // Otherwise a conversation that has begun, and the steps up to its first question.
  Conversation conversation;
  std::string opening;
  // The work of the steps that have been followed so far.
  int64_t work = 0;
  // Some of its arithmetic is in a type narrower than f64.
  bool is_narrow = false;
  // A guessed branch may be one that no kernel takes, so an error in it is not the file's mistake.
  bool has_guessed_a_branch = false;
  // Its trace is a slice, which holds the inputs.
  bool is_slice = false;

  // Empty unless the trace is large, and some elements depend on little of it.
  std::optional<Slice> slice() const {
    if (trace.empty()) return std::nullopt;
    const std::vector<Step> steps = read_steps(trace);
    return work_of(steps) > kLargeWork ? slice_of(steps, call, kWorkOfASlice) : std::nullopt;
  }

  Task part(const Slice& slice) const {
    return {.law = law,
            .call = call,
            .given = given,
            .profile = profile,
            .trace = slice.trace,
            .is_slice = true};
  }

  // For each output, the elements whose intervals are too wide.
  std::vector<std::vector<size_t>> wide_among(const Lists& lists) const {
    std::vector<std::vector<size_t>> wide;
    for (const auto& [name, spec] : call.outputs)
      wide.push_back(wide_elements(lists.at(wide.size()), spec.dtype, profile));
    return wide;
  }
};

std::string Tracer::request_for(int law, const Call& call) const {
  std::vector<std::string> inputs;
  std::string integers;
  for (const auto& [name, tensor] : call.inputs) {
    inputs.push_back(
        fmt::format(R"("{}":["{}",[{}]])", name, tensor.dtype, fmt::join(tensor.shape, ",")));
    if (is_bounded(tensor.dtype) || tensor.count() == 0) continue;
    const Tensor dense = tensor.dense();
    integers.append(reinterpret_cast<const char*>(dense.data()),
                    dense.count() * size_of(dense.dtype));
  }
  std::vector<std::string> outputs;
  for (const auto& [name, spec] : call.outputs)
    outputs.push_back(
        fmt::format(R"("{}":["{}",[{}]])", name, spec.dtype, fmt::join(spec.shape, ",")));
  std::vector<std::string> attributes;
  for (const auto& [name, value] : call.attributes)
    attributes.push_back(fmt::format(R"("{}":{})", name, Json(value).text()));
  return fmt::format(
      R"({{"file":{},"operator":"{}","law":{},"inputs":{{{}}},"outputs":{{{}}},"attributes":{{{}}}}})"
      "{}{}",
      Json(settings_.file).text(), settings_.op, law, fmt::join(inputs, ","),
      fmt::join(outputs, ","), fmt::join(attributes, ","), '\0', integers);
}

std::string Tracer::cached_trace(const std::string& request) const {
  const std::scoped_lock lock(mutex_);
  const auto found = traces_.find(request);
  return found != traces_.end() ? found->second : "";
}

void Tracer::cache_trace(const std::string& request, const std::string& trace) const {
  const size_t bytes = request.size() + trace.size();
  if (bytes > kMostBytesOfACachedTrace) return;
  const std::scoped_lock lock(mutex_);
  cached_bytes_ += bytes;
  if (cached_bytes_ > kMostCachedBytes) {
    traces_.clear();
    cached_bytes_ = bytes;
  }
  traces_.emplace(request, trace);
}

void Tracer::open(Task& task) const {
  if (task.trace.empty() && !task.conversation) task.trace = cached_trace(task.request);
  if (!task.trace.empty() || task.conversation) return;
  Conversation say = connect_();
  std::string message = say(task.request);
  const std::string_view last = read_steps(message).back().name;
  if (last == "done") cache_trace(task.request, message);
  if (last == "ask" || last == "branch") {
    task.conversation = std::move(say);
    task.opening = std::move(message);
  } else {
    task.trace = std::move(message);
  }
}

std::optional<Lists> Tracer::follow(Task& task, Evaluator& evaluator, const Decide& decide) const {
  for (const auto& [name, tensor] : task.call.inputs) {
    if (is_bounded(tensor.dtype) && !task.is_slice) evaluator.add_values(tensor);
  }
  for (const auto& output : task.given) {
    evaluator.add_numbers(std::ssize(output.second), Evaluator::Kind::plain,
                          [&](Span span) { return block_of(output.second, span); });
  }
  open(task);
  const Conversation say = std::exchange(task.conversation, {});
  std::string message = std::exchange(task.opening, {});
  const Leeway leeway{settings_.any_tie, task.law != kGolden};
  Lists results;
  while (true) {
    const std::vector<Step> steps = read_steps(say ? message : task.trace);
    task.work += work_of(steps);
    std::string reply;
    for (const Step& step : steps) {
      if (step.name == "undecided" || (step.name == "mistake" && task.has_guessed_a_branch))
        return std::nullopt;
      if (step.name == "mistake") throw GoldenError("{}", step.arrays.at(0));
      if (step.name == "too large") throw InputError("the golden's tensors are too large to bound");
      if (step.name == "done") return results;
      if (step.name == "narrow") {
        task.is_narrow = true;
      } else if (step.name == "result") {
        results.push_back(
            numbers_of(ids_in(step, 0, evaluator), evaluator, parse_dtype(step.word)));
      } else if (step.name == "ask" || step.name == "branch") {
        std::vector<Number> numbers = numbers_of(ids_in(step, 0, evaluator), evaluator);
        if (step.name == "branch") decide(numbers);
        reply = answer_with(numbers);
      } else {
        apply(step, leeway, evaluator);
      }
    }
    if (reply.empty() || !say) throw DeviceError("the trace of a golden is cut short");
    message = say(reply);
  }
}

std::optional<Lists> Tracer::derive(Task& task) const {
  std::optional<Lists> all;
  // For each undecided whole number on a path, how far above its least it is taken.
  std::vector<std::vector<int64_t>> paths(1);
  for (size_t next = 0; next < paths.size(); ++next) {
    std::vector<int64_t> path = paths[next];
    size_t turns = 0;
    task.work = 0;
    Tape tape(task.profile, settings_.distributes, settings_.cancelled);
    std::optional<Lists> one = follow(task, tape, [&](std::vector<Number>& numbers) {
      for (Number& number : numbers) {
        const int64_t others = choices_above_least(number);
        if (others == 0) continue;
        if (turns == path.size()) {
          for (int64_t other = 1; other <= others; ++other)
            paths.emplace_back(path).push_back(other);
          path.push_back(0);
        }
        // One undecided branch is always followed both ways.
        if (paths.size() > kMostPaths || (std::ssize(paths) - 2) * task.work > kMostWorkOfPaths)
          return;
        number = choice_of(number, path[turns++]);
        task.has_guessed_a_branch = true;
      }
    });
    if (task.is_narrow && task.profile.is_f64()) {
      task.profile = task.profile.computing_in(DType::f32);
      return derive(task);
    }
    if (!one) return std::nullopt;
    for (size_t list = 0; all && list < one->size(); ++list) {
      if (all->size() != one->size() || (*all)[list].size() != (*one)[list].size())
        return std::nullopt;
      for (size_t i = 0; i < (*one)[list].size(); ++i)
        (*one)[list][i] = exact::either((*one)[list][i], (*all)[list][i]);
    }
    all = std::move(one);
  }
  return all;
}

bool Tracer::slice_is_too_wide(Task& task, Lists& outputs) const {
  if (task.trace.empty()) return false;
  const std::vector<Step> steps = read_steps(task.trace);
  const int64_t largest = std::ranges::max(steps, {}, &Step::count).count;
  const std::optional<Slice> slice =
      work_of(steps) > kLeastDepth * largest ? task.slice() : std::nullopt;
  if (!slice) return false;
  Task part = task.part(*slice);
  const std::optional<Lists> lists = derive(part);
  task.profile = part.profile;
  if (!lists) return false;
  const std::vector<std::vector<size_t>> wide = task.wide_among(*lists);
  for (size_t i = 0; i < wide.size(); ++i) {
    if (2 * wide[i].size() < (*lists)[i].size()) return false;
  }
  outputs = anything_for(task.call);
  put_elements(*lists, *slice, outputs);
  return true;
}

Lists Tracer::derive_outputs(Task& task) const {
  open(task);
  if (Lists outputs; slice_is_too_wide(task, outputs)) return outputs;
  std::optional<Lists> lists = derive(task);
  if (!lists) return anything_for(task.call);
  size_t list = 0;
  for (const auto& [name, spec] : task.call.outputs) {
    if (std::ssize(lists->at(list++)) != element_count(spec.shape))
      throw DeviceError("the trace of a golden is garbled");
  }
  return std::move(*lists);
}

void Tracer::estimate(Task& task, Lists& outputs) const {
  std::vector<Estimate> estimates;
  bool is_needed = false;
  for (const std::vector<size_t>& wide : task.wide_among(outputs)) {
    is_needed |= 2 * wide.size() > outputs[estimates.size()].size();
    estimates.emplace_back(wide);
  }
  task.has_guessed_a_branch = true;
  Sample sample(task.profile, settings_.cancelled);
  int64_t unmoved_branches = 0;
  for (int index = 0, samples = kSamples; index < samples; ++index) {
    if (std::ranges::none_of(estimates, &Estimate::is_open)) return;
    if (task.work * samples > kMostWorkOfSamples) {
      if (is_needed) throw InputError("the golden's bounds would take too long to estimate");
      return;
    }
    task.work = 0;
    sample.start(index);
    std::mt19937 coin(index);
    int64_t branches = 0;
    int64_t guesses = 0;
    const std::optional<Lists> lists = follow(task, sample, [&](std::vector<Number>& numbers) {
      if (++branches > kMostBranches) return numbers.assign(numbers.size(), exact::kAnything);
      if (branches > 2 * unmoved_branches + kSpareBranches) sample.stop_moving();
      const bool is_one_way = (index == 1 || index == 2) && guesses < kOneWayGuesses;
      bool has_guessed = false;
      for (Number& number : numbers) {
        // Of more than two choices, the samples might miss the one that matters.
        if (choices_above_least(number) != 1) continue;
        number = choice_of(number, is_one_way ? index - 1 : static_cast<int64_t>(coin() % 2));
        samples = kSamplesWithGuesses;
        has_guessed = true;
      }
      guesses += has_guessed ? 1 : 0;
    });
    if (!lists) return;
    if (index == 0) unmoved_branches = branches;
    for (size_t i = 0; i < estimates.size(); ++i) estimates[i].add(lists->at(i));
  }
  for (size_t i = 0; i < estimates.size(); ++i) estimates[i].narrow(outputs[i], task.profile);
}

Intervals Tracer::golden(const Call& call, const Profile& profile) const {
  const Intervals none;
  Task task{kGolden, call, none, profile, request_for(kGolden, call)};
  Lists outputs = derive_outputs(task);
  const std::vector<std::vector<size_t>> wide = task.wide_among(outputs);
  if (std::ranges::all_of(wide, [](const auto& each) { return each.empty(); }))
    return named(std::move(outputs), call);
  if (const std::optional<Slice> slice = task.slice()) {
    Task part = task.part(*slice);
    Lists some = elements_of(outputs, *slice);
    estimate(part, some);
    for (size_t list = 0; list < wide.size(); ++list) {
      for (const size_t i : wide[list]) outputs[list][i].flags |= kPassedOver;
    }
    put_elements(some, *slice, outputs);
  } else {
    estimate(task, outputs);
  }
  return named(std::move(outputs), call);
}

Intervals Tracer::derived(const Call& call, const Profile& profile) const {
  const Intervals none;
  Task task{kGolden, call, none, profile, request_for(kGolden, call)};
  return named(derive_outputs(task), call);
}

std::vector<Number> Tracer::law(int law, const Call& call, const Intervals& outputs,
                                const Profile& profile) const {
  Task task{law, call, outputs, profile, request_for(law, call)};
  std::optional<Lists> lists = derive(task);
  return lists && !lists->empty() ? std::move(lists->front()) : std::vector<Number>();
}

Bounded block_of(const std::vector<Number>& numbers, Span span) {
  return tabulate(span.count, [&](int64_t i) { return numbers[span.begin + i]; });
}

}  // namespace opsieve::traced
