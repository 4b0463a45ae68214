#include "campaign/search/neighbours.h"

#include <algorithm>

#include "campaign/record/case_inputs.h"
#include "core/util/error.h"
#include "core/util/lists.h"
#include "properties/edit/edits.h"
#include "properties/edit/name_dimensions.h"
#include "properties/edit/undo_condition.h"
#include "properties/edit/vary_feature.h"

namespace opsieve {
namespace {

constexpr int kMostAttempts = 16;
// A neighbour may be this many times its seed's size, or any size that costs little.
constexpr int64_t kMostGrowth = 4;
constexpr int64_t kCheapElements = 1 << 16;

int64_t nearby_size(Draw& draw, int64_t size) {
  const int64_t unit = int64_t{1} << draw.between(0, 12);
  return draw.one_of<int64_t>({1, size + 1, size - 1, 2 * size, size / 2, size + unit, size - unit,
                               unit, unit + 1, (size / unit + 1) * unit, draw.between(0, 300)});
}

}  // namespace

Case edited(Case c, const Schema& schema, Draw& draw) {
  const std::vector<Feature> sizes = size_features(c, schema);
  const std::vector<std::string> tensors = data_tensors(c, schema);
  if (tensors.empty()) return c;
  const size_t way = draw.weighted({sizes.empty() ? 0 : 5, 3, 3, 1});
  if (way == 0) {
    const Feature& feature = draw.one_of(sizes);
    return with_size(c, feature, nearby_size(draw, size_in(c, schema, feature)));
  }
  if (way == 1) {
    const std::vector<Case> others =
        other_choices(c, schema, draw.one_of(choice_features(c, schema)));
    return others.empty() ? c : draw.one_of(others);
  }
  const std::string name = draw.one_of(tensors);
  TensorSpec& spec = c.tensors.at(name);
  if (way == 2) {
    const ValueProfile value_profile = draw_value_profile(draw);
    spec.values =
        draw_values(draw, value_profile, spec.dtype, {}, static_cast<int>(spec.shape.size()));
  } else if (!spec.shape.empty() && schema.tensor(name)->role == TensorArgument::Role::data) {
    const std::string_view kind = draw.one_of(kLayoutKinds);
    spec.values.overrides.clear();
    spec.layout = draw_layout(draw, kind, shapes_of(c).at(name));
  }
  return c;
}

// Invalid cases are the generator's to make, since it breaks exactly one rule.
bool is_fit_to_send(const Case& c, const Subject& subject, const Scope& scope,
                    int64_t most_elements, bool may_stray) {
  try {
    if (!is_within(c, most_elements) || !meets(c, subject.schema(), scope.where)) return false;
    const Call call = materialise(c, subject.schema(), scope.max_bytes);
    const Validity validity = rule_on(subject.op, call, scope.chip).validity;
    return validity == Validity::documented || (may_stray && validity == Validity::undocumented);
  } catch (const InputError&) {
    return false;
  }
}

Named<std::vector<Case>> read_seeds(const std::vector<std::filesystem::path>& paths,
                                    const std::vector<std::string>& operators,
                                    const Catalog& catalog, const Scope& scope) {
  Named<std::vector<Case>> seeds;
  for (const std::string& op : operators) seeds.set(op, {});
  for (CaseInput& input : read_case_inputs(paths, catalog, scope)) {
    const std::string op = input.c.op;
    if (operators.empty() && !seeds.contains(op)) seeds.set(op, {});
    if (std::vector<Case>* own = seeds.find(op))
      own->push_back(with_named_dims(std::move(input.c), catalog.at(op).schema()));
  }
  if (seeds.empty()) throw InputError("--around: {} holds no case", paths.front().string());
  for (const auto& [op, own] : seeds) {
    if (own.empty()) throw InputError("--around: there is no case of {}", op);
  }
  return seeds;
}

std::optional<Case> nth_neighbour(const std::vector<Case>& seeds, const Subject& subject,
                                  const Scope& scope, uint64_t seed, int64_t index) {
  if (index % 2 == 0 && index / 2 < std::ssize(seeds) &&
      meets(seeds[index / 2], subject.schema(), scope.where)) {
    return seeds[index / 2];
  }
  RandomDraw draw(seed, subject.name(), "around", index);
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    Case c = seeds[draw.below(seeds.size())];
    const int64_t most_elements =
        std::max(kMostGrowth * input_elements(shapes_of(c, INT64_MAX)), kCheapElements);
    try {
      for (int64_t edits = draw.between(1, 3); edits > 0 && is_within(c, most_elements); --edits)
        c = edited(std::move(c), subject.schema(), draw);
    } catch (const InputError&) {
      continue;
    }
    c.note.clear();
    // A chip refuses most of what it does not document, which may be all that lies near a seed.
    const bool may_stray = scope.chip == Chip::generic || attempt >= kMostAttempts / 2;
    if (is_fit_to_send(c, subject, scope, most_elements, may_stray)) return c;
  }
  return std::nullopt;
}

}  // namespace opsieve
