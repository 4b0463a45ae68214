#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opsieve {

// One reason that a result can be wrong.
enum class Check : uint8_t {
  value,
  invariant,
  unwritten,
  overrun,
  input_changed,
  nondeterministic,
  refused_valid,
  accepted_invalid,
  crash,
  timeout,
  sanitizer,
};

std::string_view name_of(Check check);
std::vector<std::string> names_of(const std::vector<Check>& checks);
// Throws InputError.
Check parse_check(std::string_view name);

// How an output's values are wrong.
enum class DamageKind : uint8_t {
  none,    // the failure is not one of values
  slight,  // only a few steps of its dtype from an allowed value
  far,
  zero,
  nan,
  infinity,
  finite,  // where only NaN or an infinity is allowed
  shape,   // the output is missing, or has the wrong shape or dtype
};

// What is wrong, in terms that many cases share.
struct Symptom {
  Check check = Check::value;
  // What failed: an output, an input, an invariant, or a rule of the contract or of the chip. May
  // be empty.
  std::string part;
  DamageKind damage = DamageKind::none;
  // Of a crash or a refusal: the message without its numbers. Of a sanitizer's report: the kernel's
  // file and line.
  std::string gist;

  // The kind of damage or the gist, as files store it.
  std::string damage_text() const;
  void set_damage(const std::string& text);

  bool is_at(const Symptom& other) const { return check == other.check && part == other.part; }
  bool has_no_answer() const {
    return check == Check::crash || check == Check::timeout || check == Check::sanitizer ||
           check == Check::refused_valid;
  }
  bool is_slight() const { return damage == DamageKind::slight; }
  // Wrong numbers take many forms, which one bug may all show. Other damage names its cause.
  bool has_many_forms() const { return check == Check::value && damage != DamageKind::shape; }
  bool depends_on_values() const {
    return has_many_forms() || check == Check::invariant || check == Check::nondeterministic;
  }

  bool operator==(const Symptom&) const = default;
};

// The first and the last index of an axis at which an element is wrong.
struct WrongRange {
  int64_t first = 0;
  int64_t last = 0;
  // Of the axis.
  int64_t size = 0;
};

struct Failure : Symptom {
  // As "result[0] = 256, allowed 258 exactly (1 of 1 elements wrong)".
  std::string evidence;
  // Where the wrong elements lie and what they have in common, if that is worth saying.
  std::string extent;

  // These are of wrong or unwritten elements, and are not stored.
  int64_t wrong_elements = 0;
  // The last axis, and all the others as one.
  WrongRange columns;
  WrongRange rows;
  // The largest error as a share of the value, up to 1.
  double relative_error = 0;
};

}  // namespace opsieve
