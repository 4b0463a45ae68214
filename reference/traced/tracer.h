#pragma once

#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>

#include "core/call.h"
#include "reference/results.h"
#include "reference/traced/steps.h"

namespace opsieve::traced {

// Sends one message and its tensors to a Python process that runs goldens, and returns the reply.
using Conversation = std::function<std::string(std::string_view, std::span<const Tensor>)>;
using Connect = std::function<Conversation()>;

// The numbers of some tensors, each in row-major order.
using Intervals = Named<std::vector<Number>>;
// The same, in the order of a function's results.
using Lists = std::vector<std::vector<Number>>;
Bounded block_of(const std::vector<Number>& numbers, Span span);

struct Bounds {
  Intervals intervals;
  // If the case was screened, the intervals are those of these elements.
  Named<Screening> screenings;
  // There was no answer to show how a tie was broken, and some result depends on that.
  bool has_open_tie = false;
};

// Whether a case has so many elements that screening pays.
bool is_worth_screening(const Call& call);

// Bounds the results of an operator file's functions. Python runs them on ids and reports what was
// done to those; all arithmetic happens here. Several threads may use it at once.
class Tracer {
 public:
  struct Settings {
    std::string file;
    std::string op;
    bool distributes = false;
    bool any_tie = false;
    const std::atomic<bool>* cancelled = nullptr;
  };

  Tracer(Settings settings, Connect connect)
      : settings_(std::move(settings)), connect_(std::move(connect)) {}

  // These throw GoldenError for a mistake in the file, and TooLarge.
  // Where a derived interval tells nothing, it is narrowed to an estimate (estimate.h). `answer`
  // has the device's outputs, or is null.
  Bounds golden(const Call& call, const Profile& profile, const Named<Tensor>* answer,
                Screen how) const;
  // The derived intervals alone, of every element.
  Intervals derived(const Call& call, const Profile& profile, const Named<Tensor>& answer) const;
  // Where the file's law number `law` holds: truth values, or none if it does not apply.
  std::vector<Number> law(int law, const Call& call, const Intervals& outputs,
                          const Profile& profile) const;

 private:
  struct Task;
  // Chooses a value for each of the whole numbers that the golden branches on. It may leave some
  // undecided.
  using Decide = std::function<void(std::vector<Number>&)>;

  // Gets the whole trace, or else starts a conversation.
  void open(Task& task) const;
  // The intervals over every way that the function may branch.
  // Empty if the bounds cannot follow it.
  std::optional<Lists> derive(Task& task) const;
  // The same, given the ties as the answer breaks them. It allows anything where it cannot follow.
  Lists derive_outputs(Task& task) const;
  Bounds bounds_of(Task& task) const;
  // Empty if the golden needs more than a plain evaluation can tell it.
  std::optional<Bounds> screen(const Call& call, const Profile& profile,
                               const Named<Tensor>& answer, int64_t most_work) const;
  void estimate(Task& task, Lists& outputs) const;
  // One way through the function. Empty if a branch stayed undecided.
  std::optional<Lists> follow(Task& task, Evaluator& evaluator, Choices& choices,
                              const Decide& decide) const;
  std::string cached_trace(const std::string& key) const;
  void cache_trace(const std::string& key, const std::string& trace) const;

  Settings settings_;
  Connect connect_;
  // By request. A function that read no floating value takes the same steps for all values.
  mutable std::unordered_map<std::string, std::string> traces_;
  mutable size_t cached_bytes_ = 0;
  mutable std::mutex mutex_;
};

}  // namespace opsieve::traced
