#include "campaign/likeness.h"

#include <algorithm>
#include <cctype>

#include "core/lists.h"
#include "properties/features.h"

namespace opsieve {
namespace {

using Test = Condition::Test;

// One limit in bytes is this many times larger in elements of one dtype than of another.
constexpr int64_t kNearFactor = 4;
// A lower threshold than this is no tile that fills a buffer.
constexpr int64_t kLeastTile = 1024;

bool is_on_size(const Condition& condition, const Schema& schema) {
  return condition.is_limit() || condition.is_residue() ||
         (std::holds_alternative<int64_t>(condition.values.front()) &&
          schema.attribute(condition.feature) == nullptr);
}

bool is_on_dtype(const Condition& condition, const Schema& schema) {
  const AttributeArgument* attribute = schema.attribute(condition.feature);
  return (attribute != nullptr && attribute->type == AttributeArgument::Type::dtype) ||
         std::any_of(schema.tensors.begin(), schema.tensors.end(), [&](const TensorArgument& each) {
           return each.dtype_name == condition.feature;
         });
}

// "layout" for "x.layout". Empty for a feature of no tensor.
std::string aspect_of(const Condition& condition) {
  const size_t dot = condition.feature.find('.');
  return dot == std::string::npos ? "" : condition.feature.substr(dot + 1);
}

bool is_on_view(const Condition& condition) {
  return is_one_of(aspect_of(condition), {"layout", "offset"});
}

bool is_on_emptiness(const Condition& condition) {
  // Dimensions are capitals, and an attribute such as out_flag may be 0 too.
  const bool is_size = std::isupper(static_cast<unsigned char>(condition.feature.front())) != 0 ||
                       condition.feature.ends_with(')');
  return is_size && parts_of(condition.feature).size() == 1 &&
         condition.values == std::vector<Value>{int64_t{0}} &&
         is_one_of(condition.test, {Test::one_of, Test::at_most});
}

bool share_a_dimension(const Condition& a, const Condition& b, const Schema& schema) {
  const std::vector<std::string> parts = parts_of(a.feature);
  const std::vector<std::string> others = parts_of(b.feature);
  return std::any_of(others.begin(), others.end(), [&](const std::string& part) {
    const auto stands_for_it = [&](const auto& implied) {
      return (implied.first == part && contains(parts, implied.second)) ||
             (implied.second == part && contains(parts, implied.first));
    };
    return part != kItemSize &&
           (contains(parts, part) || contains(parts, twin_of(part, schema)) ||
            std::any_of(schema.implied_dims.begin(), schema.implied_dims.end(), stands_for_it));
  });
}

bool are_alike(const Condition& a, const Condition& b, const Schema& schema) {
  if (is_on_size(a, schema) && is_on_size(b, schema) && aspect_of(a).empty()) {
    const int64_t least = std::min(a.number(), b.number());
    const int64_t most = std::max(a.number(), b.number());
    const bool is_same_test = a.test == b.test || (a.is_residue() && b.is_residue() &&
                                                   a.holds(int64_t{0}) == b.holds(int64_t{0}));
    return is_same_test && share_a_dimension(a, b, schema) &&
           (least == most || most <= kNearFactor * least);
  }
  if (aspect_of(a) != aspect_of(b)) return false;
  if (aspect_of(a).empty() && a.feature != b.feature) return false;
  const AttributeArgument* attribute = schema.attribute(a.feature);
  const bool is_real = attribute != nullptr && attribute->type == AttributeArgument::Type::real;
  return aspect_of(a) == "layout" || (is_real && a.test == b.test) || is_on_dtype(a, schema) ||
         (a.test == b.test && a.values == b.values);
}

}  // namespace

std::string twin_of(const std::string& name, const Schema& schema) {
  for (const auto& [first, second] : schema.twins) {
    if (name == first || name == second) return name == first ? second : first;
  }
  return name;
}

Conditions telling_conditions(Conditions conditions) {
  std::erase_if(conditions, [](const Condition& each) {
    return each.test == Test::at_least && each.number() > 1 && each.number() <= 4;
  });
  return conditions;
}

Conditions specific_conditions(Conditions conditions) {
  std::erase_if(conditions, [](const Condition& each) {
    const auto* size = std::get_if<int64_t>(&each.values.front());
    const bool is_far = size != nullptr && *size > 8 && each.test != Test::at_most;
    return !(is_on_view(each) || is_on_emptiness(each) || each.is_residue() || is_far ||
             format_value(each.values.front()) == kPowerOfTwo);
  });
  return conditions;
}

bool share_a_specific_condition(const Conditions& a, const Conditions& b, const Schema& schema) {
  for (const Condition& one : specific_conditions(a)) {
    for (const Condition& other : specific_conditions(b)) {
      if (is_on_emptiness(one) && is_on_emptiness(other) && one.test == other.test) return true;
      const bool is_same =
          one.test == other.test && (is_on_view(one) || one.values == other.values);
      if (is_same &&
          (is_on_view(one) ? one.feature == other.feature : share_a_dimension(one, other, schema)))
        return true;
    }
  }
  return false;
}

bool both_need_an_empty_group(const Conditions& a, const Conditions& b) {
  const auto counts_with_a_zero = [](const Conditions& conditions) {
    for (const Condition& each : conditions) {
      const bool is_extreme = each.feature.starts_with("min(") || each.feature.starts_with("max(");
      if (is_extreme && is_on_emptiness(each)) return each.feature.substr(3);
    }
    return std::string();
  };
  const std::string counts = counts_with_a_zero(a);
  return !counts.empty() && counts == counts_with_a_zero(b);
}

bool differ_only_in_scale(const Conditions& a, const Conditions& b, const Schema& schema) {
  const auto rest_of = [&](Conditions conditions) {
    std::erase_if(conditions, [&](const Condition& each) {
      return (each.test == Test::at_least && is_on_size(each, schema) && !is_on_view(each)) ||
             is_on_dtype(each, schema);
    });
    return conditions;
  };
  return !rest_of(a).empty() && rest_of(a) == rest_of(b);
}

bool share_a_moving_threshold(const Conditions& a, const Conditions& b, const Schema& schema) {
  const auto sizes_of = [&](Conditions conditions) {
    std::erase_if(conditions, [&](const Condition& each) { return !is_on_size(each, schema); });
    return telling_conditions(conditions);
  };
  const Conditions of_a = sizes_of(a);
  const Conditions of_b = sizes_of(b);
  if (of_a.size() != 1 || of_b.size() != 1) return false;
  const auto [least, most] = std::minmax({of_a[0].number(), of_b[0].number()});
  return of_a[0].test == Test::at_least && of_b[0].test == Test::at_least &&
         of_a[0].feature == of_b[0].feature && least >= kLeastTile && most <= 2 * least;
}

bool are_among(const Conditions& some, const Conditions& all, const Schema& schema) {
  const Conditions telling = telling_conditions(some).empty() ? some : telling_conditions(some);
  return std::all_of(telling.begin(), telling.end(), [&](const Condition& wanted) {
    return std::any_of(all.begin(), all.end(),
                       [&](const Condition& each) { return are_alike(each, wanted, schema); });
  });
}

bool are_alike(const Conditions& a, const Conditions& b, const Schema& schema) {
  const bool has_telling = !telling_conditions(a).empty();
  const auto covers = [&](const Conditions& some, const Conditions& all) {
    // A size in bytes is another in each dtype, so a dtype beside a size is no difference.
    const Conditions telling = has_telling ? telling_conditions(all) : all;
    const bool has_size =
        has_telling && std::any_of(telling.begin(), telling.end(),
                                   [&](const Condition& each) { return is_on_size(each, schema); });
    return std::all_of(telling.begin(), telling.end(), [&](const Condition& wanted) {
      return (has_size && is_on_dtype(wanted, schema)) ||
             std::any_of(some.begin(), some.end(),
                         [&](const Condition& each) { return are_alike(each, wanted, schema); });
    });
  };
  return covers(a, b) && covers(b, a);
}

}  // namespace opsieve
