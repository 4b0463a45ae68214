#include "campaign/shrink/shrink.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/features.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/name_dimensions.h"
#include "properties/edit/vary_feature.h"
#include "properties/generate/breaking.h"

namespace opsieve {
namespace {

// A tensor of up to this many elements is written out, so that single values can be changed.
constexpr int64_t kMostLiteralElements = 16384;
// Each pass cuts a list into at most this many pieces.
constexpr int64_t kMostPieces = 64;

// Failing sizes are not monotonic: small ones and small residues are tried before any bisection.
std::vector<int64_t> small_sizes(int64_t size) {
  std::vector<int64_t> sizes = {1, 2, 3, 4, 5, 6, 8};
  for (int64_t power = 8; power < size; power *= 2) {
    sizes.insert(sizes.end(), {power, power + 1, power + size % power});
  }
  std::erase_if(sizes, [&](int64_t other) { return other >= size; });
  std::sort(sizes.begin(), sizes.end());
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

// The plainest first, and all plainer than the value itself.
std::vector<double> plainer_values(double value) {
  std::vector<double> values = {0, 1, -1, std::abs(value)};
  if (std::isfinite(value)) {
    const double power = std::ldexp(1.0, std::ilogb(value));
    for (const double grain : {power, power / 8, 1.0})
      values.push_back(std::round(value / grain) * grain);
  }
  values.erase(std::find(values.begin(), values.end(), value), values.end());
  return values;
}

// A list of passes, each of which tries cases that are simpler in one way and keeps those that
// fail. They run until none makes progress.
class Shrinker {
 public:
  Shrinker(Case failing, const Schema& schema, const std::function<bool(const Case&)>& fails,
           bool values_matter, const Budget& budget)
      : best_(std::move(failing)),
        schema_(schema),
        fails_(fails),
        values_matter_(values_matter),
        budget_(budget) {}

  Case run() {
    attempt([&] { return with_named_dims(best_, schema_); });
    lower_each_to_one();
    soften_breaks();
    simplify_recipes();
    until_stuck({&Shrinker::lower_each_to_one, &Shrinker::simplify_choices, &Shrinker::lower_sizes,
                 &Shrinker::merge_axes, &Shrinker::drop_axes, &Shrinker::remove_ranges});
    until_stuck({&Shrinker::trade_sizes, &Shrinker::widen_dtypes});
    simplify_values();
    // With plain values, more may go.
    until_stuck({&Shrinker::simplify_choices, &Shrinker::remove_ranges, &Shrinker::drop_axes});
    return tidied(best_);
  }

 private:
  void until_stuck(std::initializer_list<void (Shrinker::*)()> passes) {
    for (int64_t before = -1; before != steps_ && !budget_.is_spent();) {
      before = steps_;
      for (const auto pass : passes) (this->*pass)();
    }
  }

  template <class Make>
  bool attempt(Make make) {
    if (budget_.is_spent()) return false;
    try {
      Case candidate = make();
      if (!fails_(candidate)) return false;
      best_ = std::move(candidate);
    } catch (const InputError&) {
      return false;
    }
    ++steps_;
    return true;
  }

  template <class Change>
  bool attempt_tensor(const std::string& name, Change change) {
    return attempt([&] {
      Case candidate = best_;
      change(candidate.tensors.at(name));
      return candidate;
    });
  }

  template <class Make>
  bool attempt_with_luck(Make make) {
    int64_t elements = INT64_MAX;
    const bool failed = attempt([&] {
      Case candidate = make();
      elements = input_elements(shapes_of(candidate));
      return candidate;
    });
    const uint32_t tries = !values_matter_ || elements > 4096 ? 0 : elements > 16 ? 3 : 24;
    for (uint32_t seed = 0; !failed && seed < tries; ++seed) {
      if (attempt([&] { return with_other_values(make(), seed); })) return true;
    }
    return failed;
  }

  // By turns ordinary values, and 1 beside the number that just absorbs it.
  Case with_other_values(Case c, uint32_t seed) const {
    const std::vector<std::string> names = data_tensors(c, schema_);
    c = with_ordinary_values(std::move(c), names, seed);
    for (const std::string& name : names) {
      TensorSpec& spec = c.tensors.at(name);
      if (seed % 3 == 0 || !is_float(spec.dtype)) continue;
      const double large = 1 / format_of(spec.dtype).unit_roundoff();
      spec.values.specials = {1, 1, large, -large};
      spec.values.special_share = 1;
    }
    return c;
  }

  int64_t size(const std::string& feature) const { return size_in(best_, schema_, feature); }

  std::vector<std::string> sizes() const {
    std::vector<std::string> names = best_.dims.names();
    for (const std::string& feature : size_features(best_, schema_)) {
      if (feature.ends_with(')')) names.push_back(feature);
    }
    return names;
  }

  // The cheapest step and the largest, so it goes before anything that runs a large case often.
  void lower_each_to_one() {
    for (const std::string& name : sizes()) {
      if (size(name) > 1) attempt([&] { return with_size(best_, name, 1); });
    }
  }

  void simplify_recipes() {
    for (const std::string& name : data_tensors(best_, schema_)) {
      if (attempt([&] { return with_ordinary_values(best_, {name}, 0); })) continue;
      // One edge value everywhere needs no large tensor to turn up in.
      const Recipe recipe = best_.tensors.at(name).values;
      for (const double special : recipe.specials) {
        if (attempt_tensor(name,
                           [&](TensorSpec& spec) { spec.values = Recipe::constant(special); }))
          break;
      }
    }
  }

  // An extent that is wrong by eight may as well be wrong by one.
  void soften_breaks() {
    Case softer = best_;
    bool differs = false;
    for (auto& [name, spec] : softer.tensors) {
      for (Expression& extent : spec.shape) {
        differs |= softened(extent) != extent;
        extent = softened(extent);
      }
    }
    if (differs) attempt([&] { return softer; });
  }

  // Broadcast where the schema allows it; or, as for a scale with a value for each row, one value.
  void simplify_form(const std::string& name) {
    const std::vector<Expression> shape = best_.tensors.at(name).shape;
    const std::vector<Expression> ones(shape.size(), "1");
    if (contains(shape, Expression::symbol(schema_.broadcasts.at(name)))) {
      attempt([&] { return with_broadcast_toggled(best_, schema_, name); });
    } else if (shape != ones) {
      attempt([&] { return with_shape(best_, schema_, name, ones); });
    }
  }

  void simplify_choices() {
    for (const std::string& name : best_.tensors.names()) {
      if (schema_.tensor(name)->optional &&
          attempt([&] { return other_choices(best_, schema_, name).at(0); }))
        continue;
      if (schema_.broadcasts.contains(name)) simplify_form(name);

      const Layout layout = best_.tensors.at(name).layout;
      for (const Layout& plainer : {Layout(), Layout{layout.order, layout.step, layout.padding, 0},
                                    Layout{.offset = std::min<int64_t>(layout.offset, 1)}}) {
        if (plainer == layout ||
            attempt_tensor(name, [&](TensorSpec& spec) { spec.layout = plainer; }))
          break;
      }
    }
    for (const std::string& name : best_.attributes.names()) {
      const AttributeArgument& attribute = *schema_.attribute(name);
      const auto* axis = std::get_if<int64_t>(&best_.attributes.at(name));
      if (attribute.type == AttributeArgument::Type::axis) {
        // An axis reads best counted from the front.
        if (axis != nullptr && *axis < 0)
          attempt([&] { return other_choices(best_, schema_, name).back(); });
      } else if (schema_.tensor(name) == nullptr &&
                 (!attribute.is_always_listed ||
                  best_.attributes.at(name) != attribute.default_value)) {
        attempt([&] { return with_attribute(best_, attribute, attribute.default_value); });
      }
    }
  }

  void lower_sizes() {
    for (const std::string& name : sizes()) {
      if (std::pair(name, steps_) != last_lowered_) lower_size(name);
    }
  }

  void lower_size(const std::string& name) {
    if (name.starts_with("sum(") && size(name) > 0)
      attempt([&] { return with_size(best_, name, 0); });
    for (const int64_t smaller : small_sizes(size(name))) {
      if (attempt_with_luck([&] { return with_size(best_, name, smaller); })) break;
    }
    // Taking away powers of two bisects a threshold and keeps the lower residues.
    for (auto step = static_cast<int64_t>(std::bit_floor<uint64_t>(size(name))); step > 0;
         step /= 2) {
      const int64_t smaller = size(name) - step;
      if (smaller > 8 || smaller == 7) attempt([&] { return with_size(best_, name, smaller); });
    }
    last_lowered_ = {name, steps_};
  }

  // Fewer elements, then fewer sizes above 1.
  std::pair<int64_t, int64_t> bulk() const {
    const std::vector<std::string> names = sizes();
    return {input_elements(shapes_of(best_, INT64_MAX)),
            std::count_if(names.begin(), names.end(),
                          [&](const std::string& name) { return size(name) > 1; })};
  }

  // Takes a step that may be sideways, and keeps it if lowering a size then pays.
  template <class Make>
  bool attempt_detour(const std::string& then_lower, Make make) {
    const Case before = best_;
    const auto bulk_before = bulk();
    const int64_t steps_before = steps_;
    if (!attempt(make)) return false;
    lower_size(then_lower);
    if (bulk() < bulk_before) return true;
    best_ = before;
    steps_ = steps_before;
    return false;
  }

  // Where a product or a sum of sizes matters, one of them can take it all.
  void trade_sizes() {
    for (const std::string& from : sizes()) {
      for (const std::string& to : sizes()) {
        for (const int64_t least : {1, 2, 4, 8}) {
          if (from == to || size(from) <= least || size(from) * size(to) <= 16) break;
          const int64_t product = (size(from) * size(to) + least - 1) / least;
          const auto moves = [&](int64_t unit) {
            const int64_t rounded = (product + unit - 1) / unit * unit;
            return (unit == 1 || rounded != product) && attempt_detour(to, [&] {
                     return with_size(with_size(best_, from, least), to, rounded);
                   });
          };
          if (moves(1) || moves(16)) break;
        }
      }
    }
  }

  // A limit in bytes takes the fewest elements of the widest dtype.
  void widen_dtypes() {
    const TensorArgument& first = schema_.tensors.front();
    for (const DType dtype : first.dtypes) {
      for (const std::string& name : sizes()) {
        if (size(name) <= 8 || size_of(dtype) <= size(std::string(kItemSize))) continue;
        attempt_detour(name, [&] { return with_dtype(best_, schema_, first.dtype_name, dtype); });
      }
    }
  }

  // A kernel mostly sees only the product of T1 and T2.
  void merge_axes() {
    for (const std::string& stem : size_features(best_, schema_)) {
      const auto is_large_part = [&](const auto& dim) {
        return stem_of(dim.first) == stem && dim.second > 1;
      };
      if (std::count_if(best_.dims.begin(), best_.dims.end(), is_large_part) > 1 &&
          !best_.dims.contains(stem)) {
        attempt_with_luck([&] { return with_size(best_, stem, size(stem)); });
      }
    }
  }

  // One axis of each kind stays, for the explanation to vary.
  void drop_axes() {
    std::vector<std::string> spare = idle_axes(best_, schema_);
    std::vector<std::string> stems;
    for (const auto& [name, extent] : best_.dims) {
      if (extent != 1) stems.push_back(stem_of(name));
    }
    std::erase_if(spare, [&](const std::string& name) {
      const bool is_first = !contains(stems, stem_of(name));
      stems.push_back(stem_of(name));
      return is_first;
    });
    if (!spare.empty() && !attempt([&] { return tidied(without_axes(best_, schema_, spare)); })) {
      for (const std::string& name : spare)
        attempt([&] { return without_axes(best_, schema_, {name}); });
    }
    // A parameter that only repeats the first tensor's rank, as a scale of [1, 1, L] does.
    for (const std::string& name : best_.tensors.names()) {
      const std::vector<Expression>& shape = best_.tensors.at(name).shape;
      if (shape.size() > 1 && shape[0] == "1")
        attempt_tensor(name, [](TensorSpec& spec) { drop_axis(spec, 0); });
    }
  }

  void write_out_small_tensors() {
    for (const auto& [name, shape] : shapes_of(best_, INT64_MAX)) {
      TensorSpec& spec = best_.tensors.at(name);
      if (element_count(shape) <= kMostLiteralElements) spec.values = literal_of(spec, shape);
    }
  }

  // Lowering a size keeps the first indices. This also finds what is needed among the later ones.
  void remove_ranges() {
    // A large case has been bisected already, and each try of it is dear.
    if (!is_within(best_, 4 * kMostLiteralElements)) return;
    write_out_small_tensors();
    for (const std::string& name : sizes()) {
      const bool is_counts = name.ends_with(')');
      if (is_counts && counts_of(best_, name.substr(4, name.size() - 5)).size() != 1) continue;
      for (auto length = static_cast<int64_t>(std::bit_floor<uint64_t>(size(name))); length > 0;
           length /= 2) {
        for (int64_t begin = 0, tries = 0;
             begin + length <= size(name) && length < size(name) && tries < kMostPieces / 4;
             ++tries) {
          if (!attempt([&] { return without_range(best_, name, begin, length); })) begin += length;
        }
      }
    }
  }

  void simplify_values() {
    for (const std::string& name : data_tensors(best_, schema_)) {
      for (const double plain : {0.0, 1.0}) {
        if (attempt_tensor(name, [&](TensorSpec& spec) { spec.values = Recipe::constant(plain); }))
          break;
      }
    }
    write_out_small_tensors();
    for (const std::string& name : data_tensors(best_, schema_)) {
      if (!is_literal(best_.tensors.at(name))) continue;
      const int64_t count = best_.tensors.at(name).values.literal.count();
      for (int64_t length = (count + 1) / 2; length > 1 && nonzeros(name) <= length * kMostPieces;
           length /= 2) {
        for (int64_t begin = 0; begin < count; begin += length) {
          if (!attempt_values(name, begin, length, 0)) attempt_values(name, begin, length, 1);
        }
      }
      simplify_each_value(name);
    }
  }

  // Pieces that are 0 already cost no call.
  int64_t nonzeros(const std::string& name) const {
    const std::vector<double> values = best_.tensors.at(name).values.literal.values();
    return std::ssize(values) - std::count(values.begin(), values.end(), 0.0);
  }

  void simplify_each_value(const std::string& name) {
    const std::vector<double> values = best_.tensors.at(name).values.literal.values();
    for (int64_t i = 0, tried = 0; i < std::ssize(values) && tried < kMostPieces; ++i) {
      if (values[i] == 0 || values[i] == 1) continue;
      ++tried;
      for (const double plainer : plainer_values(values[i])) {
        if (attempt_values(name, i, 1, plainer)) break;
      }
    }
  }

  // Sets some elements to a value, leaving those that are already as plain.
  bool attempt_values(const std::string& name, int64_t begin, int64_t length, double value) {
    const Tensor& now = best_.tensors.at(name).values.literal;
    std::optional<Tensor> changed;
    for (int64_t i = begin; i < std::min(begin + length, now.count()); ++i) {
      if (now.at(i) == 0 || now.at(i) == value) continue;
      if (!changed) changed = now.clone();
      encode(now.dtype, value, changed->address(i));
    }
    return !changed ||
           attempt_tensor(name, [&](TensorSpec& spec) { spec.values = Recipe::of(*changed); });
  }

  Case best_;
  const Schema& schema_;
  const std::function<bool(const Case&)>& fails_;
  bool values_matter_;
  const Budget& budget_;
  int64_t steps_ = 0;
  // A size need not be lowered again until something else has changed.
  std::pair<std::string, int64_t> last_lowered_;
};

}  // namespace

Case shrink(Case failing, const Schema& schema, const std::function<bool(const Case&)>& fails,
            bool values_matter, const Budget& budget) {
  return Shrinker(std::move(failing), schema, fails, values_matter, budget).run();
}

}  // namespace opsieve
