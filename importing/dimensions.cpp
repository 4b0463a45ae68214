#include "importing/dimensions.h"

#include <algorithm>
#include <numeric>

#include "core/features.h"
#include "core/util/error.h"
#include "properties/edit/edits.h"
#include "properties/edit/name_dimensions.h"

namespace opsieve::importing {
namespace {

bool is_group(const std::string& entry) { return entry.ends_with("..."); }

class Namer {
 public:
  Namer(Case& c, const Schema& schema)
      : case_(c), schema_(schema), shapes_(shapes_of(c, INT64_MAX)) {}

  // False if the first tensor does not line up with the schema, as a flattened one does not.
  bool run() {
    Named<std::vector<Expression>> entries;
    for (const auto& [name, shape] : shapes_) {
      const TensorArgument& argument = *schema_.tensor(name);
      const std::vector<Expression>& own = entries.set(name, entries_of(argument, shape));
      if (entries.size() == 1 && own.size() != shape.size()) return false;
      for (size_t axis = 0; axis < own.size(); ++axis) define(argument, own[axis], shape[axis]);
    }
    Named<std::vector<Expression>> named;
    for (const auto& [name, shape] : shapes_) {
      std::vector<Expression>& extents = named.set(name, entries.at(name));
      extents.resize(shape.size());
      for (size_t axis = 0; axis < shape.size(); ++axis)
        extents[axis] = spelling_of(extents[axis], shape[axis]);
    }
    for (auto& [name, spec] : case_.tensors) spec.shape = named.at(name);
    return true;
  }

 private:
  // The schema's entry for each axis, with T1, T2 for T.... Empty if they do not line up.
  std::vector<Expression> entries_of(const TensorArgument& argument, const Shape& shape) const {
    const std::vector<std::string> pattern = pattern_in(case_, schema_, argument);
    const auto groups = std::count_if(pattern.begin(), pattern.end(), is_group);
    const int64_t spare = std::ssize(shape) - (std::ssize(pattern) - groups);
    const int64_t first = groups == 2 ? first_group_of(pattern, std::ssize(shape)) : spare;
    if (groups > 2 || (groups == 0 && spare != 0) || first < 0 || first > spare) return {};
    std::vector<Expression> entries;
    int64_t axes = first;
    for (const std::string& entry : pattern) {
      if (!is_group(entry)) {
        entries.push_back(entry);
        continue;
      }
      for (int64_t i = 1; i <= axes; ++i)
        entries.push_back(entry.substr(0, entry.size() - 3) + std::to_string(i));
      axes = spare - first;
    }
    const int64_t* packing = schema_.packing.find(name_of(case_.tensors.at(argument.name).dtype));
    if (packing != nullptr && &argument == &schema_.tensors.front() && !entries.empty())
      entries.back() += "/" + std::to_string(*packing);
    return entries;
  }

  // How many axes the first of two groups has: an axis says, or a tensor that is just the second.
  int64_t first_group_of(const std::vector<std::string>& pattern, int64_t rank) const {
    for (const AttributeArgument& attribute : schema_.attributes) {
      const auto* axis = std::get_if<int64_t>(case_.attributes.find(attribute.name));
      if (attribute.type == AttributeArgument::Type::axis && axis != nullptr && pattern.size() == 3)
        return *axis < 0 ? *axis + rank : *axis;
    }
    for (const auto& [name, shape] : shapes_) {
      if (pattern_of(*schema_.tensor(name)) == std::vector{pattern.back()})
        return rank - std::ssize(shape) - (std::ssize(pattern) - 2);
    }
    return -1;
  }

  // From an entry such as D, 2*H or L/8.
  void define(const TensorArgument& argument, std::string entry, int64_t extent) {
    if (entry.starts_with("2*") && extent % 2 == 0) {
      entry.erase(0, 2);
      extent /= 2;
    } else if (const size_t slash = entry.find('/'); slash != std::string::npos) {
      const Value divisor = parse_value(entry.substr(slash + 1));
      const auto* whole = std::get_if<int64_t>(&divisor);
      if (whole == nullptr || __builtin_mul_overflow(extent, *whole, &extent)) return;
      entry.erase(slash);
    }
    if (!is_identifier(entry) || case_.dims.contains(entry) || schema_.attribute(entry) != nullptr)
      return;
    const std::string* implied = schema_.implied_dims.find(entry);
    if (implied != nullptr && is_identifier(*implied) && gives(*implied, extent)) return;
    // One count for each index of an axis.
    if (argument.role == TensorArgument::Role::counts && gives("R", extent)) return;
    case_.dims.set(entry, extent);
  }

  Expression spelling_of(const Expression& entry, int64_t extent) const {
    const std::string* implied = schema_.implied_dims.find(entry);
    // One count repeats every index.
    if (entry.starts_with("sum(") && counts_of(case_, symbols_of(entry)[0].name).size() == 1 &&
        gives("R*" + entry, extent)) {
      return "R*" + entry;
    }
    if (gives(entry, extent)) return entry;
    if (extent <= 1) return std::to_string(extent);
    if (implied != nullptr && gives(*implied, extent)) return *implied;
    if (gives("R", extent)) return "R";
    for (const auto& [name, size] : case_.dims) {
      if (size == extent) return name;
    }
    return std::to_string(extent);
  }

  bool gives(const Expression& expression, int64_t extent) const {
    bool is_known = !expression.empty();
    const auto look_up = [&](const Symbol& symbol) -> int64_t {
      if (!symbol.is_sum && case_.dims.contains(symbol.name)) return case_.dims.at(symbol.name);
      const bool is_given = symbol.is_sum || !case_.tensors.contains(symbol.name);
      const std::vector<double> counts =
          is_given ? counts_of(case_, symbol.name) : std::vector<double>();
      is_known = is_known && !counts.empty();
      return static_cast<int64_t>(
          round_to(DType::int64, std::accumulate(counts.begin(), counts.end(), 0.0)));
    };
    try {
      return is_known && evaluate(expression, look_up) == extent && is_known;
    } catch (const InputError&) {
      return false;
    }
  }

  Case& case_;
  const Schema& schema_;
  Named<Shape> shapes_;
};

}  // namespace

Case with_schema_dims(Case c, const Schema& schema) {
  const bool has_lined_up = Namer(c, schema).run();
  return has_lined_up ? tidied(std::move(c)) : with_named_dims(std::move(c), schema);
}

}  // namespace opsieve::importing
