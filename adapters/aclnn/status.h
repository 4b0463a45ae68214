#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "core/util/lists.h"

// What ACL's status codes and error messages mean, for every adapter that meets them.
namespace opsieve::acl {

enum class Meaning : uint8_t {
  other,  // a refusal if it comes from an operator's first phase
  unsupported,
  out_of_memory,
  fault,
  timeout,
  misuse,  // of the interface, by the caller
  broken,  // the install, the driver or the hardware
};

struct Code {
  Meaning meaning;
  std::string_view name;
};

inline Code decode_status(int32_t status) {
  using enum Meaning;
  static const std::pair<Code, std::vector<int32_t>> kStatuses[] = {
      {{other, "null argument"}, {161001}},
      {{other, "invalid argument"}, {161002}},
      {{other, "shape inference refused"}, {561001}},
      {{other, "tiling refused"}, {561002}},
      {{other, "no kernel"}, {561003}},
      {{other, "inner error"}, {561000, 561103}},
      {{unsupported, "unsupported feature"}, {200006, 207000}},
      {{out_of_memory, "out of memory"}, {200000, 207001, 207018}},
      {{fault, "AI core exception"}, {507015}},
      {{fault, "vector core exception"}, {507035}},
      {{fault, "AI CPU exception"}, {507018}},
      {{fault, "read out of bounds"}, {507042, 507044}},
      {{fault, "write out of bounds"}, {507043, 507045}},
      {{fault, "runtime error"}, {361001}},
      {{timeout, "wait timed out"}, {107019, 107020, 507046, 507047}},
      {{timeout, "kernel timed out"}, {507014, 507017, 507034, 507048}},
      {{misuse, "invalid parameter"}, {100000, 107000}},
      {{misuse, "not initialised"}, {100001}},
      {{misuse, "wrong context"}, {107002, 107003}},
      {{broken, "no usable card"}, {107001, 207004, 507008, 507033}},
      {{broken, "kernel package not found"}, {561107, 561112}},
      {{broken, "bad kernel metadata"}, {561108, 561109, 561110, 561111, 561113}},
      {{broken, "hardware or driver error"}, {507010, 507053, 507054, 507055, 507899}}};
  for (const auto& [code, statuses] : kStatuses) {
    if (contains(statuses, status)) return code;
  }
  return status / 1000 == 507 ? Code{fault, "device error"} : Code{other, "error"};
}

inline bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](std::string_view phrase) { return text.find(phrase) != text.npos; });
}

// Since 9.1, an operator that is not in the chip's list of kernels gets one message with three
// possible causes: another chip's operator, a damaged list, or a missing package. So the install is
// at fault only where the chip is known to have the operator.
inline bool is_absent_by_design(std::string_view message) {
  if (mentions(message, {"ascend950"})) return false;
  if (mentions(message, {"ascend910b", "ascend910_93"})) {
    return mentions(message, {"SwigluGroupQuantGrad"});
  }
  return mentions(message, {"SoC version"});
}

inline bool says_install_is_damaged(std::string_view message) {
  // EZ1002 to EZ1005 are the codes, since 9.1, of files that cannot be found, opened or parsed.
  return mentions(message, {"EZ1002", "EZ1003", "EZ1004", "EZ1005", "operator package is damaged",
                            "Failed to parse kernel in", "cannot open config json file",
                            "Cannot parse json for config file", "does not contains any bin list",
                            "read binary_info_config.json failed", "May not set ASCEND_OPP_PATH",
                            "opp kernel real path can not be found"}) ||
         (mentions(message, {"binary_info_config.json"}) && mentions(message, {"is damaged"}) &&
          !is_absent_by_design(message));
}

// The words differ between releases, and between generated and hand-written aclnn functions.
inline bool says_chip_lacks_operator(std::string_view message) {
  return mentions(message, {"EZ1013", "JSON configuration file of operator",
                            "Parse dynamic kernel config fail", "does not has any binary",
                            "does not support opType", "not support soc version"}) ||
         (mentions(message, {"SoC version"}) && mentions(message, {"verification failed"}));
}

// aclnn gives the same few statuses for a bad argument, an operator that the chip lacks and a
// damaged install. Only the message tells them apart. `status` is 0 if it is not known.
inline Meaning meaning_of(int32_t status, std::string_view message) {
  const Meaning by_status = decode_status(status).meaning;
  const bool is_inner_error = status / 1000 == 561;
  if (by_status != Meaning::other && !is_inner_error) return by_status;
  // A file that cannot be read is then reported as missing too, so damage comes first.
  if (says_install_is_damaged(message)) return Meaning::broken;
  return says_chip_lacks_operator(message) ? Meaning::unsupported : by_status;
}

// Without empty lines, and without stamps such as "[PID: 465] 2026-02-09-17:11:34.368.749 ", so
// that one cause always reads the same.
inline std::string without_stamps(std::string_view message) {
  std::vector<std::string> lines = split(message, '\n');
  for (std::string& line : lines) {
    const size_t stamp = line.find("[PID: ");
    const size_t time = line.find("] ", stamp);
    const size_t end = time == line.npos ? time : line.find(' ', time + 2);
    if (end != line.npos) line.erase(stamp, end + 1 - stamp);
  }
  std::erase(lines, "");
  return join(lines, "\n");
}

}  // namespace opsieve::acl
