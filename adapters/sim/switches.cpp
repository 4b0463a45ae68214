#include "adapters/sim/switches.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>
#include <random>

namespace opsieve::sim {
namespace {

std::map<std::string_view, const Switch*>& switches() {
  static std::map<std::string_view, const Switch*> by_name;
  return by_name;
}

std::mt19937 timing;  // NOLINT(bugprone-random-generator-seed): seed_races seeds it.

std::string column(std::string_view text, size_t width) {
  return std::string(text).append(std::max(width, text.size() + 1) - text.size(), ' ');
}

}  // namespace

Switch::Switch(std::string_view kind, std::string_view name, std::string_view summary,
               const Chip* only_on)
    : kind_(kind), summary_(summary), only_on_(only_on) {
  switches()[name] = this;
}

void Switch::select(std::string_view kind, std::string_view names) {
  for (const auto& [name, each] : switches()) {
    if (each->kind_ == kind) each->is_on_ = false;
  }
  for (size_t begin = 0; !names.empty() && begin <= names.size();) {
    const size_t end = std::min(names.find('+', begin), names.size());
    switch_on(kind, names.substr(begin, end - begin));
    begin = end + 1;
  }
}

void Switch::switch_on(std::string_view kind, std::string_view name) {
  const auto found = switches().find(name);
  if (found == switches().end() || found->second->kind_ != kind) {
    std::string text = '"' + std::string(name) + "\" is not a " + std::string(kind) +
                       "; these are, with their chips:";
    for (const auto& [known, each] : switches()) {
      if (each->kind_ != kind) continue;
      text += '\n' + column(known, 30);
      text += column(each->only_on_ != nullptr ? each->only_on_->name : "any", 5);
      text += each->summary_;
    }
    throw Failure{acl::kInvalidParameter, text};
  }
  const Switch& chosen = *found->second;
  if (chosen.only_on_ != nullptr && chosen.only_on_ != &chip()) {
    throw Failure{acl::kInvalidParameter,
                  std::string(name) + " needs chip=" + std::string(chosen.only_on_->name)};
  }
  chosen.is_on_ = true;
}

void deadlock() { throw Failure{acl::kVectorCoreTimeout, "a core is still waiting at a barrier"}; }

void spin() {
  for (;;) pause();
}

void die_of(int signal) {
  std::raise(signal);
  std::abort();
}

bool one_in(int times) { return timing() % times == 0; }

void seed_races(std::string_view seed) {
  std::seed_seq letters(seed.begin(), seed.end());
  seed.empty() ? timing.seed(std::random_device()()) : timing.seed(letters);
}

}  // namespace opsieve::sim
