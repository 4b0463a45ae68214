#pragma once

#include <string>
#include <vector>

#include "core/expression.h"

// The shapes that a schema gives its tensors, such as [T..., 2*H].
namespace opsieve {

// One entry of a pattern: an axis, or a group of any number of axes.
struct Extent {
  // For a group, its name as in "T...", or 1 as in "ones(T)".
  Expression size;
  // Empty for one axis.
  std::string group;

  bool operator==(const Extent&) const = default;
};

using Pattern = std::vector<Extent>;

Pattern parse_pattern(std::string_view text);
std::string format_pattern(const Pattern& pattern);

struct Form {
  Expression when;
  Pattern pattern;
};

// A tensor has the first of its forms whose condition holds.
struct Forms : std::vector<Form> {
  using vector::vector;
  // NOLINTNEXTLINE(google-explicit-constructor): most tensors have one form, written as text.
  Forms(const char* pattern) : vector{{{}, parse_pattern(pattern)}} {}

  // Null if no condition holds.
  const Pattern* pattern_for(const Named<Value>& facts) const;
};

// What the names of a schema stand for in one case.
struct Substitution {
  // The case's dimensions that a dimension or a group is the product of.
  Named<std::vector<Expression>> axes;
  // The dimensions that are always equal to something else, as Bc is after "Bc in (B, 1)".
  Named<Expression> stand_ins;

  Expression spell(const Expression& size) const;
  std::vector<Expression> spell(const Pattern& pattern) const;
};

// Names for `count` axes that play one part: {"M"}, or {"M1", "M2", ...}.
std::vector<Expression> axis_names(std::string_view stem, int64_t count);
std::vector<Expression> operator+(std::vector<Expression> first, const Expression& last);

}  // namespace opsieve
