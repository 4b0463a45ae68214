#include "adapters/torch_errors.h"

#include <charconv>

#include "adapters/aclnn/status.h"
#include "core/util/error.h"
#include "core/util/lists.h"

namespace opsieve {
namespace {

using acl::Meaning;
using acl::mentions;
using Status = Outcome::Status;

// What follows the first `marker`, or else `otherwise`.
std::string_view after(std::string_view text, std::string_view marker, std::string_view otherwise) {
  const size_t at = text.find(marker);
  return at == std::string_view::npos ? otherwise : text.substr(at + marker.size());
}

// The aclError or aclnnStatus, or 0. torch_npu writes "error code is 1" and "error code:1".
int code_in(std::string_view text) {
  std::string_view digits = after(text, "error code is ", after(text, "error code:", ""));
  if (digits.starts_with(' ')) digits.remove_prefix(1);
  int code = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), code);
  return code;
}

std::string plain(std::string_view text) {
  std::vector<std::string> lines = split(after(text, " NPU function error: ", text), '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("[ERROR] ") && mentions(line, {"(PID:"});
  });
  return acl::without_stamps(join(lines, "\n"));
}

// What CANN says, and then what PyTorch, torch_npu and CUDA say in their own words.
Meaning meaning_of_text(std::string_view text) {
  const Meaning meaning = acl::meaning_of(code_in(text), text);
  if (is_one_of(meaning, {Meaning::broken, Meaning::timeout, Meaning::fault})) return meaning;
  // After an error in its task queue, torch_npu drops every later call.
  if (mentions(text, {"The Inner error is reported as above", "illegal memory access"})) {
    return Meaning::fault;
  }
  if (mentions(text, {"out of memory", "can't allocate memory", "Failed to allocate memory"})) {
    return Meaning::out_of_memory;
  }
  if (mentions(text, {"GetWorkspaceSize not in ", "requires CANN"})) return Meaning::unsupported;
  return meaning;
}

}  // namespace

Outcome outcome_of_error(std::string_view text) {
  const std::string message = plain(text);
  switch (meaning_of_text(text)) {
    case Meaning::broken: throw DeviceError("{}", message);
    case Meaning::unsupported: return Outcome::lack(message);
    case Meaning::out_of_memory: return {Status::exhausted, message};
    case Meaning::fault:
      return {.status = Status::crashed, .message = message, .device_faulted = true};
    case Meaning::timeout:
      return {.status = Status::timed_out, .message = message, .device_faulted = true};
    // The caller of ACL is then the code under test, and not opsieve.
    case Meaning::misuse:
    case Meaning::other: break;
  }
  return Outcome::refusal(message);
}

}  // namespace opsieve
