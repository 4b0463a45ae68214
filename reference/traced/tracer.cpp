#include "reference/traced/tracer.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "core/util/error.h"
#include "reference/bounds/allowed.h"
#include "reference/bounds/exact.h"
#include "reference/operator.h"
#include "reference/traced/estimate.h"
#include "reference/traced/request.h"
#include "reference/traced/sample.h"
#include "reference/traced/tape.h"

namespace opsieve::traced {
namespace {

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
// The most work (see work_of) for all the paths of one case, and for all its samples. Each is a few
// seconds.
constexpr int64_t kMostWorkOfPaths = 1 << 25;
constexpr int64_t kMostWorkOfSamples = 1 << 27;
// For all the elements that differ, in a case with a wrong one: under a second, and several.
constexpr int64_t kWorkOfABriefLook = 1 << 22;
constexpr int64_t kWorkOfAThoroughLook = 1 << 25;
constexpr size_t kMostBytesOfACachedTrace = 1 << 16;
constexpr size_t kMostCachedBytes = 1 << 23;

void append(std::string& bytes, double value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// Each number's value as f64, and then for each whether that is its only one.
std::string values_of(const std::vector<Number>& numbers) {
  std::string values;
  std::string certain;
  for (const Number& number : numbers) {
    const std::optional<double> only = exact::only_value(number);
    append(values, only.value_or(1));
    certain += static_cast<char>(only.has_value());
  }
  return values + certain;
}

// Each number's least and greatest value, where NaN is the greatest of all.
std::string ends_of(const std::vector<Number>& numbers) {
  std::string ends;
  for (const Number& number : numbers) {
    const auto [low, high] = exact::ends_of(number);
    append(ends, exact::is_only_nan(number) ? NAN : low);
    append(ends, (number.flags & kNaN) != 0 ? NAN : high);
  }
  return ends;
}

std::string reply_to(const Step& question, Evaluator& evaluator, const Choices& choices,
                     const std::function<void(std::vector<Number>&)>& decide) {
  const Ids ids = ids_in(question, 0, evaluator);
  if (question.name == "options") return choices.options_of(ids, evaluator);
  if (question.name == "probe") {
    std::string values;
    for (const Id id : ids) append(values, evaluator.probe(id));
    return values;
  }
  std::vector<Number> numbers = evaluator.numbers_of(ids);
  if (question.name == "branch") decide(numbers);
  return question.name == "ends" ? ends_of(numbers) : values_of(numbers);
}

// How many whole numbers above its least one the number may be. 0 if there is no choice to make.
int64_t choices_above_least(const Number& number) {
  const double others = std::floor(number.high()) - std::ceil(number.low());
  return number.flags == 0 && others >= 1 && others < kMostPaths ? static_cast<int64_t>(others) : 0;
}

Number choice_of(const Number& number, int64_t above_least) {
  return {std::ceil(number.low()) + static_cast<double>(above_least)};
}

// What both have claimed alike.
Claims agreed(Claims claims, const Claims& others) {
  for (auto& [sort, own] : claims) {
    const auto found = others.find(sort);
    for (size_t i = 0; i < own.size(); ++i) {
      if (found == others.end() || found->second.size() != own.size() || found->second[i] != own[i])
        own[i] = kNoClaim;
    }
  }
  return claims;
}

// Whether an element is wrong, and others that differed were passed over.
bool is_wrong_in_part(const Bounds& bounds, const Named<Tensor>& answer, Ties ties) {
  bool is_wrong = false;
  bool is_part = false;
  for (const auto& [name, screening] : bounds.screenings) is_part |= screening.passed_over > 0;
  for (const auto& [name, screening] : bounds.screenings) {
    const Tensor& output = answer.at(name);
    const std::vector<Number>& numbers = bounds.intervals.at(name);
    for (size_t i = 0; i < numbers.size() && is_part && !is_wrong; ++i) {
      is_wrong = !Allowed::after_cast(numbers[i], output.dtype, ties)
                      .contains(output.at(screening.elements[i]));
    }
  }
  return is_wrong;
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
  Profile profile;
  Request request;
  // The outputs, for a law.
  const Intervals* given = nullptr;
  // The device's outputs, for a golden.
  const Named<Tensor>* answer = nullptr;
  // Python was asked to screen the case. Its steps then hold the inputs that they need.
  bool is_screened = false;
  Named<Screening> screenings;
  // As Choices takes them.
  std::optional<Claims> claims = Claims();
  // What the last derivation found of its sorts.
  Claims returned;
  bool has_read_a_choice = false;
  bool choices_stand = true;
  bool rounds_a_softmax = false;
  // Rounded values have gone into code that is not traced, so only an estimate is left.
  bool has_escaped = false;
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

  const Claims* claims_or_null() const { return claims ? &*claims : nullptr; }

  int64_t count_of(const std::string& output) const {
    return is_screened ? std::ssize(screenings.at(output).elements)
                       : element_count(call.outputs.at(output).shape);
  }

  // The elements, how many of them are a fair sample, and how many were passed over.
  void add_screening(const Step& step) {
    const std::string name = std::string(step.arrays.at(0));
    const Ids counts = numbers_in(step, 2);
    screenings.set(name, {numbers_in(step, 1), counts.at(0), counts.at(1)});
  }

  std::vector<Number> result_of(const Step& step, size_t which, Evaluator& evaluator,
                                Choices& choices) const {
    const Ids ids = ids_in(step, 0, evaluator);
    std::vector<Number> numbers = evaluator.numbers_of(ids, parse_dtype(step.word));
    if (law != kGolden) return numbers;
    const bool has_claims = choices.has_sorts() && answer != nullptr && !is_screened;
    const Tensor* output = has_claims ? &answer->at(call.outputs.names().at(which)) : nullptr;
    for (int64_t i = 0; i < std::ssize(ids); ++i) {
      if (has_claims && i < output->count())
        choices.note_result(evaluator.origin(ids[i], true), output->at(i));
      if (numbers[i].radius >= 1 && evaluator.origin(ids[i], true) == kAnything)
        numbers[i].flags |= kUndefined;
    }
    return numbers;
  }

  // For each output, the elements whose intervals are too wide.
  std::vector<std::vector<size_t>> wide_among(const Lists& lists) const {
    std::vector<std::vector<size_t>> wide;
    for (const auto& [name, spec] : call.outputs)
      wide.push_back(wide_elements(lists.at(wide.size()), spec.dtype, profile));
    return wide;
  }
};

bool is_worth_screening(const Call& call) {
  return call.input_elements() + output_elements(call) >= 2 * kFewestElementsToScreen;
}

std::string Tracer::cached_trace(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = traces_.find(key);
  return found != traces_.end() ? found->second : "";
}

void Tracer::cache_trace(const std::string& key, const std::string& trace) const {
  const size_t bytes = key.size() + trace.size();
  if (key.empty() || bytes > kMostBytesOfACachedTrace) return;
  const std::scoped_lock lock(mutex_);
  cached_bytes_ += bytes;
  if (cached_bytes_ > kMostCachedBytes) {
    traces_.clear();
    cached_bytes_ = bytes;
  }
  traces_.emplace(key, trace);
}

void Tracer::open(Task& task) const {
  if (!task.trace.empty() || task.conversation) return;
  const std::string key = task.request.as_key(kMostBytesOfACachedTrace);
  task.trace = cached_trace(key);
  if (!task.trace.empty()) return;
  Conversation say = connect_();
  std::string message = say(task.request.text, task.request.tensors);
  const std::vector<Step> steps = read_steps(message);
  if (steps.back().name == "done") cache_trace(key, message);
  if (steps.back().is_question()) {
    task.conversation = std::move(say);
    task.opening = std::move(message);
  } else {
    task.trace = std::move(message);
  }
}

std::optional<Lists> Tracer::follow(Task& task, Evaluator& evaluator, Choices& choices,
                                    const Decide& decide) const {
  for (const auto& [name, tensor] : task.call.inputs) {
    if (is_bounded(tensor.dtype) && !task.is_screened) evaluator.add_values(tensor);
  }
  if (task.given != nullptr) {
    for (const auto& [name, numbers] : *task.given)
      evaluator.add_list(numbers, Evaluator::Kind::plain);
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
      if (step.name == "too large") throw TooLarge("the golden's tensors are too large to bound");
      if (step.name == "done") return results;
      if (step.name == "narrow") {
        task.is_narrow = true;
      } else if (step.name == "screening") {
        task.add_screening(step);
      } else if (step.name == "result") {
        results.push_back(task.result_of(step, results.size(), evaluator, choices));
      } else if (step.is_question()) {
        task.has_escaped |= step.word == "escapes";
        reply = reply_to(step, evaluator, choices, decide);
      } else {
        apply(step, leeway, choices, evaluator);
      }
    }
    if (reply.empty() || !say) throw DeviceError("the trace of a golden is cut short");
    message = say(reply, {});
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
    Choices choices(task.claims_or_null());
    std::optional<Lists> one = follow(task, tape, choices, [&](std::vector<Number>& numbers) {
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
    task.returned = next == 0 ? choices.returned() : agreed(task.returned, choices.returned());
    task.has_read_a_choice |= tape.has_read_a_choice();
    task.choices_stand &= next == 0 && choices.stands();
    task.rounds_a_softmax |= tape.rounds_a_softmax();
    if (!one || task.has_escaped) return std::nullopt;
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

Lists Tracer::derive_outputs(Task& task) const {
  if (task.answer != nullptr) task.claims.reset();
  std::optional<Lists> lists = derive(task);
  const bool is_settled = task.claims || task.choices_stand || !task.has_read_a_choice;
  task.claims = task.returned;
  // Which index an output holds may depend on another tie. A claim counts only if it stays put.
  while (!is_settled) {
    lists = derive(task);
    Claims confirmed = agreed(*task.claims, task.returned);
    if (!lists || confirmed == *task.claims) break;
    task.claims = std::move(confirmed);
  }
  Lists outputs;
  for (const auto& [name, spec] : task.call.outputs) {
    if (task.is_screened && !task.screenings.contains(name)) return {};
    outputs.push_back(lists ? std::move(lists->at(outputs.size()))
                            : std::vector(task.count_of(name), exact::kAnything));
    if (std::ssize(outputs.back()) != task.count_of(name))
      throw DeviceError("the trace of a golden is garbled");
  }
  return outputs;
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
      if (is_needed && !task.is_screened)
        throw TooLarge("the golden's bounds would take too long to estimate");
      return;
    }
    task.work = 0;
    sample.start(index);
    std::mt19937 coin(index);
    int64_t branches = 0;
    int64_t guesses = 0;
    Choices choices(task.claims_or_null());
    const std::optional<Lists> lists =
        follow(task, sample, choices, [&](std::vector<Number>& numbers) {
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

Bounds Tracer::bounds_of(Task& task) const {
  Lists outputs = derive_outputs(task);
  if (outputs.empty()) return {};
  if (!task.rounds_a_softmax) estimate(task, outputs);
  return {named(std::move(outputs), task.call), task.screenings,
          task.answer == nullptr && task.has_read_a_choice};
}

std::optional<Bounds> Tracer::screen(const Call& call, const Profile& profile,
                                     const Named<Tensor>& answer, int64_t most_work) const {
  Task task{kGolden, call, profile,
            request_to_screen({settings_.file, settings_.op}, call, answer, most_work)};
  task.is_screened = true;
  Bounds bounds = bounds_of(task);
  return bounds.screenings.empty() ? std::nullopt : std::optional(std::move(bounds));
}

Bounds Tracer::golden(const Call& call, const Profile& profile, const Named<Tensor>* answer,
                      Screen how) const {
  // PyTorch rounds ties to even, and its functions are as accurate as the profiles assume.
  const Accuracy usual;
  const bool is_pytorch_legal =
      profile.ties != Ties::away_from_zero && profile.accuracy.exp >= usual.exp &&
      profile.accuracy.rsqrt >= usual.rsqrt && profile.accuracy.sigmoid >= usual.sigmoid;
  if (how != Screen::never && is_pytorch_legal && is_worth_screening(call)) {
    std::optional<Bounds> bounds = screen(call, profile, *answer, 0);
    // A finding should say which elements are wrong.
    if (bounds && is_wrong_in_part(*bounds, *answer, profile.ties)) {
      try {
        const int64_t work = how == Screen::briefly ? kWorkOfABriefLook : kWorkOfAThoroughLook;
        if (auto more = screen(call, profile, *answer, work)) return std::move(*more);
      } catch (const TooLarge&) {
        return std::move(*bounds);
      }
    }
    if (bounds) return std::move(*bounds);
  }
  Task task{kGolden, call, profile, request_for({settings_.file, settings_.op}, call)};
  task.answer = answer;
  return bounds_of(task);
}

Intervals Tracer::derived(const Call& call, const Profile& profile,
                          const Named<Tensor>& answer) const {
  Task task{kGolden, call, profile, request_for({settings_.file, settings_.op}, call)};
  task.answer = &answer;
  return named(derive_outputs(task), call);
}

std::vector<Number> Tracer::law(int law, const Call& call, const Intervals& outputs,
                                const Profile& profile) const {
  Task task{law, call, profile, request_for({settings_.file, settings_.op, law}, call), &outputs};
  std::optional<Lists> lists = derive(task);
  return lists && !lists->empty() ? std::move(lists->front()) : std::vector<Number>();
}

Bounded block_of(const std::vector<Number>& numbers, Span span) {
  return tabulate(span.count, [&](int64_t i) { return numbers[span.begin + i]; });
}

}  // namespace opsieve::traced
