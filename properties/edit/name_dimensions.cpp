#include "properties/edit/name_dimensions.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/features.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"

namespace opsieve {
namespace {

class Namer {
 public:
  Namer(Case& c, const Schema& schema)
      : case_(c), schema_(schema), shapes_(shapes_of(c, INT64_MAX)) {}

  void name_all() {
    std::vector<std::vector<Expression>> named;
    for (const auto& [name, shape] : shapes_)
      named.push_back(name_axes(*schema_.tensor(name), shape));
    auto next = named.begin();
    for (auto& [name, spec] : case_.tensors) spec.shape = *next++;
  }

 private:
  std::vector<Expression> name_axes(const TensorArgument& argument, const Shape& shape) {
    const std::vector<std::string> pattern = pattern_in(case_, schema_, argument);
    std::vector<Expression> extents(shape.size());
    std::string stem = "X";
    // From the right, where the schema's entries and the axes line up.
    auto entry = pattern.rbegin();
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (entry != pattern.rend() && entry->ends_with("...")) {
        stem = entry->substr(0, entry->size() - 3);
        entry = pattern.rend();
      }
      extents[axis] = as_sum(pattern, shape, axis, extents);
      if (axis + 1 == shape.size() && entry != pattern.rend() && packing_of(argument) > 1)
        extents[axis] = as_packed(*entry, shape[axis], packing_of(argument));
      if (extents[axis].empty() && entry != pattern.rend())
        extents[axis] = as_entry(*entry, shape[axis]);
      if (extents[axis].empty()) extents[axis] = as_any(stem, shape[axis]);
      if (entry != pattern.rend()) ++entry;
    }
    return extents;
  }

  int64_t packing_of(const TensorArgument& argument) const {
    const int64_t* packing = schema_.packing.find(name_of(case_.tensors.at(argument.name).dtype));
    return packing != nullptr && &argument == &schema_.tensors.front() ? *packing : 1;
  }

  // The dimension counts values, as it does for a dtype that is not packed.
  Expression as_packed(const std::string& dim, int64_t extent, int64_t packing) {
    case_.dims.set(dim, extent * packing);
    return fmt::format("{}/{}", dim, packing);
  }

  // The one axis that a tensor of counts gives the size of.
  Expression as_sum(const std::vector<std::string>& pattern, const Shape& shape, size_t axis,
                    const std::vector<Expression>& so_far) {
    const auto has_sum = [](const std::string& text) {
      return text.find("sum(") != std::string::npos;
    };
    const auto entry = std::find_if(pattern.begin(), pattern.end(), has_sum);
    if (entry == pattern.end() || std::any_of(so_far.begin(), so_far.end(), has_sum)) return "";
    const std::vector<double> counts = counts_of(case_, symbols_of(*entry).front().name);
    const auto sum = static_cast<int64_t>(
        round_to(DType::int64, std::accumulate(counts.begin(), counts.end(), 0.0)));
    const int64_t extent = shape[axis];
    if (sum < 0 || appears_elsewhere(extent)) return "";
    // One count repeats every index. If it is 0, only another tensor tells how many there are.
    const int64_t indices = counts.size() != 1 ? 1 : sum > 0 ? extent / sum : longest(shape, axis);
    if (extent != indices * sum) return "";
    return indices == 1 ? *entry : as_any("R", indices) + "*" + *entry;
  }

  // Of that axis, among the tensors of this rank.
  int64_t longest(const Shape& like, size_t axis) const {
    int64_t most = 1;
    for (const auto& [name, shape] : shapes_) {
      if (shape.size() == like.size()) most = std::max(most, shape[axis]);
    }
    return most;
  }

  bool appears_elsewhere(int64_t extent) const {
    return std::count_if(shapes_.begin(), shapes_.end(),
                         [&](const auto& each) { return contains(each.second, extent); }) > 1;
  }

  Expression as_entry(const std::string& entry, int64_t extent) {
    const std::vector<Symbol> symbols = symbols_of(entry);
    if (is_identifier(entry) && !case_.dims.contains(entry)) {
      const std::string* implied = schema_.implied_dims.find(entry);
      if (implied != nullptr && case_.dims.contains(*implied) && case_.dims.at(*implied) == extent)
        return *implied;
      // As the counts' length is one of the axes that the schema leaves open.
      if (extent > 1 && !name_with(extent).empty()) return "";
      case_.dims.set(entry, extent);
    }
    if (!std::all_of(symbols.begin(), symbols.end(),
                     [&](const Symbol& s) { return case_.dims.contains(s.name); }))
      return "";
    const int64_t value =
        evaluate(entry, [&](const Symbol& symbol) { return case_.dims.at(symbol.name); });
    return value == extent ? entry : "";
  }

  Expression as_any(const std::string& stem, int64_t extent) {
    if (extent <= 1) return std::to_string(extent);
    if (std::string known = name_with(extent); !known.empty()) return known;
    std::string name = fmt::format("{}{}", stem, case_.dims.size() + 1);
    case_.dims.set(name, extent);
    open_names_.push_back(name);
    return name;
  }

  std::string name_with(int64_t extent) const {
    for (const std::string& name : open_names_) {
      if (case_.dims.at(name) == extent) return name;
    }
    return "";
  }

  Case& case_;
  const Schema& schema_;
  Named<Shape> shapes_;
  // Those that were made up.
  std::vector<std::string> open_names_;
};

}  // namespace

Case with_named_dims(Case c, const Schema& schema) {
  c = tidied(std::move(c));
  if (c.dims.empty()) Namer(c, schema).name_all();
  return tidied(std::move(c));
}

}  // namespace opsieve
