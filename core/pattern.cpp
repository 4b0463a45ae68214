#include "core/pattern.h"

#include "core/util/lists.h"

namespace opsieve {

Pattern parse_pattern(std::string_view text) {
  Pattern pattern;
  for (std::string entry : split(text.substr(1, text.size() - 2), ',')) {
    const bool is_group = entry.ends_with("...");
    std::erase_if(entry, [](char c) { return c == ' ' || c == '.'; });
    if (!entry.empty()) pattern.push_back({Expression::parse(entry), is_group ? entry : ""});
  }
  return pattern;
}

std::string format_pattern(const Pattern& pattern) {
  const auto text_of = [](const Extent& entry) {
    if (entry.group.empty()) return entry.size.text();
    return entry.size.is_symbol() ? entry.group + "..." : "ones(" + entry.group + ")";
  };
  return "[" + join(transformed(pattern, text_of), ", ") + "]";
}

const Pattern* Forms::pattern_for(const Named<Value>& facts) const {
  for (const Form& form : *this) {
    if (form.when.holds(facts)) return &form.pattern;
  }
  return nullptr;
}

Expression Substitution::spell(const Expression& size) const {
  return size.rewritten([&](const Expression& part) {
    const Expression* other = stand_ins.find(part.text());
    const std::vector<Expression>* factors = axes.find(part.text());
    if (other == nullptr && factors == nullptr) return part;
    const Expression spelled = other != nullptr ? spell(*other) : Expression::product(*factors);
    const bool is_bare = size.is_symbol() || spelled.operands().empty();
    return is_bare ? spelled : Expression::of(Expression::Kind::brackets, {spelled});
  });
}

std::vector<Expression> Substitution::spell(const Pattern& pattern) const {
  std::vector<Expression> shape;
  for (const auto& [size, group] : pattern) {
    if (group.empty()) shape.push_back(spell(size));
    if (const std::vector<Expression>* names = axes.find(group)) shape = shape + *names;
  }
  return shape;
}

std::vector<Expression> axis_names(std::string_view stem, int64_t count) {
  std::vector<Expression> names;
  for (int64_t i = 1; i <= count; ++i)
    names.push_back(Expression::symbol(std::string(stem) + (count > 1 ? std::to_string(i) : "")));
  return names;
}

std::vector<Expression> operator+(std::vector<Expression> first, const Expression& last) {
  first.push_back(last);
  return first;
}

}  // namespace opsieve
