#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/util/named.h"

namespace opsieve {

// KIND[:ARG][,key=value...]
struct DeviceSpec {
  std::string text;
  std::string kind;
  std::string argument;
  Named<std::string> options;
  // No part of the text: Signature::aclnn_bindings, for each operator that comes from a file.
  Named<std::string> aclnn_bindings;
  // For each operator of the run: its Signature's lists as JSON, or nothing for a built-in one.
  Named<std::string> signatures;
  // A device calls this many times a second while it compiles a kernel.
  std::function<void()> while_compiling = [] {};

  // These throw InputError.
  static DeviceSpec parse(std::string_view text);
  void allow_only(std::initializer_list<std::string_view> keys) const;
  // An option that is given must have a value.
  std::string option(std::string_view key, const std::string& otherwise = "") const;

  // Whether its argument is a plugin or a Python file, and not a module or a card.
  bool names_a_file() const;
};

// The fact by which a device names, with spaces between them, the only operators that it has.
inline constexpr std::string_view kOperatorsFact = "operator";

// Throws InputError unless there are devices of its kind.
void check_kind(const DeviceSpec& spec);

}  // namespace opsieve
