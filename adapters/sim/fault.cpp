#include "adapters/sim/fault.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

namespace opsieve::sim {
namespace {

std::map<std::string_view, const Fault*>& faults() {
  static std::map<std::string_view, const Fault*> by_name;
  return by_name;
}

std::string column(std::string_view text, size_t width) {
  return std::string(text).append(std::max(width, text.size() + 1) - text.size(), ' ');
}

}  // namespace

Fault::Fault(std::string_view name, std::string_view summary, const Chip* only_on)
    : name_(name), summary_(summary), only_on_(only_on) {
  faults()[name] = this;
}

void Fault::select(std::string_view names) {
  for (const auto& [name, fault] : faults()) fault->is_on_ = false;
  for (size_t begin = 0; !names.empty() && begin <= names.size();) {
    const size_t end = std::min(names.find('+', begin), names.size());
    switch_on(names.substr(begin, end - begin));
    begin = end + 1;
  }
}

void Fault::switch_on(std::string_view name) {
  const auto found = faults().find(name);
  if (found == faults().end()) {
    std::string text = '"' + std::string(name) + "\" is not a fault; these are, with their chips:";
    for (const auto& [known, fault] : faults()) {
      text += '\n' + column(known, 30);
      text += column(fault->only_on_ != nullptr ? fault->only_on_->name : "any", 5);
      text += fault->summary_;
    }
    throw Failure{acl::kInvalidParameter, text};
  }
  const Fault& fault = *found->second;
  if (fault.only_on_ != nullptr && fault.only_on_ != &chip()) {
    throw Failure{acl::kInvalidParameter,
                  std::string(fault.name_) + " needs chip=" + std::string(fault.only_on_->name)};
  }
  fault.is_on_ = true;
}

void deadlock() { throw Failure{acl::kVectorCoreTimeout, "a core is still waiting at a barrier"}; }

void spin() {
  for (;;) pause();
}

void die_of(int signal) {
  std::raise(signal);
  std::abort();
}

}  // namespace opsieve::sim
