#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "properties/check/trial.h"
#include "properties/generate/case_builder.h"
#include "reference/operator.h"

namespace opsieve {

// All that opsieve knows of one operator.
struct Subject {
  Operator op;
  std::function<void(CaseBuilder&)> generate;
  std::vector<Invariant> invariants;
  // The sizes that a call's shapes give the dimensions; empty if they give none. Only an operator
  // whose schema does not have all its shapes needs it.
  std::function<std::optional<Named<int64_t>>(const Call&)> dimensions;
  bool is_built_in = false;

  const Schema& schema() const { return op.schema; }
  const std::string& name() const { return op.schema.name; }
};

// The operators of a run. References to them stay valid as more are added.
class Catalog {
 public:
  static Catalog built_in();

  // It takes the place of any that has its name. Call it before that one is referred to.
  void add(Subject subject);
  // Asked for an operator that is missing, which it may then add.
  std::function<void(std::string_view name)> on_missing;
  // Those that it could add.
  std::function<std::vector<std::string>()> names_on_request;
  // By its name or an alias; null if there is none.
  const Subject* find(std::string_view name) const;
  // The same, but asks for one that is missing.
  const Subject* fetch(std::string_view name) const;
  // The same, but throws InputError.
  const Subject& at(std::string_view name) const;

  auto begin() const { return subjects_.begin(); }
  auto end() const { return subjects_.end(); }

 private:
  std::deque<Subject> subjects_;
};

#define OPSIEVE_DECLARE_SUBJECT(name) Subject name##_subject();
OPSIEVE_BUILT_IN_OPERATORS(OPSIEVE_DECLARE_SUBJECT)

}  // namespace opsieve
