#pragma once

#include <string_view>

#include "core/features.h"
#include "properties/catalog.h"

// What a device is really sent. A case's own names for its sizes cannot say that: it may have none,
// or a shape such as [L+1].
namespace opsieve {

// For Subject::dimensions: the sizes of axes that play one part, as M, or M1, M2, ...
void add_axes(Named<int64_t>& dims, std::string_view stem, const Shape& sizes);
// For Subject::dimensions: a tensor's own extent along a dimension that it may broadcast.
void add_own_extent(Named<int64_t>& dims, std::string_view tensor, int64_t extent);

// The features (features.h) of a case, with the dimensions that its shapes give.
class CallFeatures {
 public:
  // Throws InputError if the case's shapes cannot be worked out.
  CallFeatures(const Subject& subject, const Case& c);

  const Features& values() const { return values_; }
  // A call that lacks the feature does not meet the condition.
  bool meet(const Condition& condition) const;
  // The same, but a condition does not bind a call that has no use for its feature, as one on the
  // dtype of a tensor that is not given.
  bool allow(const Condition& condition) const;

 private:
  bool has_every_part(const Condition& condition) const;

  Features values_;
  // Of each tensor, under the name that it shares with others. They need not agree.
  std::vector<std::pair<Feature, Value>> dtypes_;
  bool has_dimensions_ = false;
};

}  // namespace opsieve
