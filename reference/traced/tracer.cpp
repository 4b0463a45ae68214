#include "reference/traced/tracer.h"

#include <fmt/ranges.h>

#include <cmath>

#include "core/error.h"
#include "core/json.h"
#include "reference/bounds/exact.h"

namespace opsieve::traced {
namespace {

constexpr int kGolden = -1;
// The most ways through a golden's branches that are followed.
constexpr size_t kMostPaths = 16;
constexpr size_t kLongestRemembered = 1 << 16;
constexpr size_t kMostRememberedBytes = 1 << 23;

// Python gets integers as they are, and floating values as ids alone.
bool is_bounded(DType dtype) { return is_float(dtype) || is_float8(dtype); }

std::vector<Number> numbers_of(const Ids& ids, Tape& tape, std::optional<DType> before_cast = {}) {
  std::vector<Number> numbers(ids.size());
  for (const Span span : blocks(std::ssize(ids))) {
    const Ids part = block_of(ids, span);
    const Bounded block = tape.values(before_cast ? tape.before_cast(part, *before_cast) : part);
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

}  // namespace

// One way through a function.
struct Tracer::Run {
  Tape tape;
  Leeway leeway;
  // For each whole number that the bounds could not decide, how far above its least it is taken.
  std::vector<int64_t> path;
  size_t turns = 0;
  std::vector<std::vector<int64_t>>& other_paths;

  Number decide(const Number& number) {
    const double least = std::ceil(number.low());
    const double others = std::floor(number.high()) - least;
    if (number.flags != 0 || !(others >= 1 && others < kMostPaths)) return number;
    if (turns == path.size()) {
      for (int64_t other = 1; other <= static_cast<int64_t>(others); ++other)
        other_paths.emplace_back(path).push_back(other);
      path.push_back(0);
    }
    return {least + static_cast<double>(path[turns++])};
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

std::string Tracer::recall(const std::string& request) const {
  const std::scoped_lock lock(mutex_);
  const auto found = traces_.find(request);
  return found != traces_.end() ? found->second : "";
}

void Tracer::remember(const std::string& request, const std::string& trace) const {
  const size_t bytes = request.size() + trace.size();
  if (bytes > kLongestRemembered) return;
  const std::scoped_lock lock(mutex_);
  remembered_bytes_ += bytes;
  if (remembered_bytes_ > kMostRememberedBytes) {
    traces_.clear();
    remembered_bytes_ = bytes;
  }
  traces_.emplace(request, trace);
}

std::optional<Tracer::Lists> Tracer::follow(Run& run, const std::string& request) const {
  Conversation say;
  std::string message = recall(request);
  if (message.empty()) message = (say = connect_())(request);
  Lists results;
  for (bool is_first = true;; is_first = false) {
    std::string reply;
    for (const Step& step : read_steps(message)) {
      if (step.name == "mistake") throw GoldenError("{}", step.arrays.at(0));
      if (step.name == "too large") throw InputError("the golden's tensors are too large to bound");
      if (step.name == "undecided") return std::nullopt;
      if (step.name == "done") {
        if (is_first && say) remember(request, message);
        return results;
      }
      if (step.name == "result") {
        results.push_back(numbers_of(ids_in(step, 0, run.tape), run.tape, parse_dtype(step.word)));
      } else if (step.name == "ask" || step.name == "branch") {
        std::vector<Number> numbers = numbers_of(ids_in(step, 0, run.tape), run.tape);
        if (step.name == "branch") numbers.at(0) = run.decide(numbers.at(0));
        reply = answer_with(numbers);
      } else {
        apply(step, run.leeway, run.tape);
      }
    }
    if (reply.empty()) throw DeviceError("the trace of a golden is cut short");
    message = say(reply);
  }
}

std::optional<Tracer::Lists> Tracer::trace(int law, const Call& call, const Intervals& outputs,
                                           const Arithmetic& f) const {
  const std::string request = request_for(law, call);
  std::optional<Lists> all;
  std::vector<std::vector<int64_t>> paths(1);
  for (size_t next = 0; next < paths.size(); ++next) {
    if (paths.size() > kMostPaths) return std::nullopt;
    Run run{
        Tape(f, settings_.distributes), {settings_.any_tie, law != kGolden}, paths[next], 0, paths};
    for (const auto& [name, tensor] : call.inputs) {
      if (is_bounded(tensor.dtype)) run.tape.add_values(tensor);
    }
    for (const auto& output : outputs) {
      run.tape.add_numbers(std::ssize(output.second), Tape::Kind::plain,
                           [&](Span span) { return block_of(output.second, span); });
    }
    std::optional<Lists> one = follow(run, request);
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

Intervals Tracer::golden(const Call& call, const Arithmetic& f) const {
  std::optional<Lists> lists = trace(kGolden, call, {}, f);
  Intervals outputs;
  for (const auto& [name, spec] : call.outputs) {
    const auto count = static_cast<size_t>(element_count(spec.shape));
    std::vector<Number> numbers =
        lists ? std::move(lists->at(outputs.size())) : std::vector(count, exact::kAnything);
    if (numbers.size() != count) throw DeviceError("the trace of a golden is garbled");
    outputs.set(name, std::move(numbers));
  }
  return outputs;
}

std::vector<Number> Tracer::law(int law, const Call& call, const Intervals& outputs,
                                const Arithmetic& f) const {
  std::optional<Lists> lists = trace(law, call, outputs, f);
  return lists && !lists->empty() ? std::move(lists->front()) : std::vector<Number>();
}

Bounded block_of(const std::vector<Number>& numbers, Span span) {
  Bounded block(span.count);
  for (int64_t i = 0; i < span.count; ++i) block.set(i, numbers[span.begin + i]);
  return block;
}

}  // namespace opsieve::traced
