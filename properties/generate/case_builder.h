#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/case.h"
#include "core/condition.h"
#include "properties/generate/draw.h"
#include "properties/generate/sizes.h"
#include "properties/generate/values.h"
#include "reference/operator.h"
#include "reference/target.h"

namespace opsieve {

// The cases that a run asks for.
struct Scope {
  Chip chip = Chip::generic;
  std::vector<Condition> where;
  bool breaks_cases = true;
  int64_t max_bytes = kDefaultMaxBytes;
  // The features that stay the same over long runs of cases, for a device that compiles for each.
  std::vector<Feature> batched_by;
};

// A case being drawn. A generator says what is the operator's own: which choices there are, the
// shapes, and what it knows of sizes and values. Size classes, layouts, most ways to break a case,
// and the run's conditions are applied here.
class CaseBuilder {
 public:
  CaseBuilder(Draw& draw, const Operator& op, const Scope& scope);

  Draw& draw() const { return draw_; }
  const Scope& scope() const { return scope_; }
  // The chip whose documentation this case should stay inside; generic if it may stray.
  Chip aim() const { return aim_; }
  bool strays() const { return aim_ == Chip::generic; }

  // A choice that conditions know by the name `feature`. List an option twice to double its chance.
  Value choose(const Feature& feature, std::vector<Value> options);
  DType dtype(const Feature& feature, const std::vector<DType>& options);
  Value attribute(std::string_view name, std::vector<Value> options);
  bool has(std::string_view optional_tensor);

  // Whether this is one of the few large cases.
  bool is_expensive() const { return size_plan_.is_expensive(); }
  // Whether the case is there for its bulk, and not for one particular size.
  bool is_bulky() const {
    return is_expensive() &&
           (size_plan_.stratum->way.fills || size_plan_.stratum->way.is_general());
  }
  // About the most elements that the main tensor will have.
  int64_t budget() const {
    return std::min(size_plan_.stratum->elements, size_plan_.most_elements);
  }
  // Draws the dimensions together. The main tensor has `factor` elements for each one of their
  // product, and each of its elements costs as much as `cost` do.
  void sizes(const std::vector<Dim>& dims, int64_t cost = 1, int64_t factor = 1);
  int64_t size(std::string_view dim) const { return case_.dims.at(dim); }
  // Sets a dimension that follows from the others, moved if a condition asks.
  void derive(std::string dim, int64_t size, int64_t multiple_of = 1);
  bool is_limited(const Feature& feature) const;
  // Whether a condition names the greatest of these counts, the least or their sum.
  bool are_counts_limited(std::string_view tensor) const;
  // What the generator has said of each dimension.
  const Named<Dim>& dims() const { return dims_; }
  // Removes a dimension that only served to share out the size, and returns it.
  int64_t take(std::string_view dim);
  int64_t product(const std::vector<Expression>& dims) const;

  TensorSpec& tensor(std::string_view name, DType dtype, std::vector<Expression> shape,
                     const ValueHints& hints = {});
  Case& so_far() { return case_; }

  // Offers a way to make the case invalid, besides wrong extents, ranks and dtypes.
  void can_break(std::function<void(Case&)> change) { breaks_.push_back(std::move(change)); }
  void can_break_attribute(std::string name, std::vector<Value> wrong_values);
  // The documentation excludes views, so they are left to the cases that stray.
  void documents_dense_only() { dense_only_ = true; }
  // It may still have a storage offset.
  void keeps_contiguous(const std::string& tensor) { contiguous_.push_back(tensor); }
  void never_breaks() { may_break_ = false; }

  Case finish() &&;

 private:
  bool allows(const Feature& feature, const Value& value) const;
  void break_one_thing();
  void lay_out(const TensorArgument& argument, const Shape& shape, bool wants_view);
  void share_order(const std::string& tensor);

  Draw& draw_;
  const Schema& schema_;
  const Scope& scope_;
  SizePlan size_plan_;
  Chip aim_;
  ValueProfile value_profile_;
  Case case_;
  Named<Dim> dims_;
  std::vector<std::function<void(Case&)>> breaks_;
  bool dense_only_ = false;
  std::vector<std::string> contiguous_;
  bool may_break_ = true;
};

// `kind` is one of kLayoutKinds. A 0-D tensor can only be dense or have an offset.
Layout draw_layout(Draw& draw, std::string_view kind, const Shape& shape);

}  // namespace opsieve
