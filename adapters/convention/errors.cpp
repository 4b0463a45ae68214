#include "adapters/convention/errors.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"
#include "core/lists.h"

namespace opsieve::convention {
namespace {

using Status = Outcome::Status;

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::any_of(phrases.begin(), phrases.end(), [&](std::string_view phrase) {
    return text.find(phrase) != std::string_view::npos;
  });
}

// What follows the first `marker`, or else `otherwise`.
std::string_view after(std::string_view text, std::string_view marker, std::string_view otherwise) {
  const size_t at = text.find(marker);
  return at == std::string_view::npos ? otherwise : text.substr(at + marker.size());
}

// The aclError or aclnnStatus, or 0.
int code_in(std::string_view text) {
  const std::string_view digits = after(text, "error code is ", "");
  int code = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), code);
  return code;
}

// From a line such as "[PID: 465] 2026-02-09-17:11:34.368.749 AclNN_Parameter_Error(EZ1001): ...".
std::string without_stamp(std::string_view line) {
  const size_t at = line.find("[PID: ");
  if (at == std::string_view::npos) return std::string(line);
  return std::string(line.substr(0, at)).append(after(after(line.substr(at), "] ", ""), " ", ""));
}

std::string plain(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string& line : split(after(text, " NPU function error: ", text), '\n')) {
    const bool is_stamp = line.starts_with("[ERROR] ") && mentions(line, {"(PID:"});
    if (!is_stamp && !line.empty()) lines.push_back(without_stamp(line));
  }
  return join(lines, "\n");
}

Status status_of(std::string_view text) {
  const int code = code_in(text);
  if (is_one_of(code, {507046, 507047, 107019, 107020, 507014, 507034, 507017, 507048})) {
    return Status::timed_out;
  }
  // After an error in its task queue, torch_npu drops every later call.
  if (code / 1000 == 507 || mentions(text, {"The Inner error is reported as above"})) {
    return Status::crashed;
  }
  if (is_one_of(code, {207001, 207018, 200000}) ||
      mentions(text, {"out of memory", "can't allocate memory"})) {
    return Status::exhausted;
  }
  if (mentions(text, {"GetWorkspaceSize not in ", "requires CANN"})) return Status::unsupported;
  return Status::refused;
}

}  // namespace

Outcome outcome_of_error(std::string_view text) {
  std::string message = plain(text);
  const int code = code_in(text);
  if (is_one_of(code, {507008, 507010, 507033, 507053, 507054, 507055, 507899})) {
    throw DeviceError("{}", message);
  }
  const Status status = status_of(text);
  return {.status = status,
          .message = std::move(message),
          .device_faulted = is_one_of(status, {Status::crashed, Status::timed_out})};
}

}  // namespace opsieve::convention
