#include "fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <bit>

#include "campaign/edits.h"
#include "campaign/undoing.h"
#include "campaign/variations.h"
#include "core/error.h"
#include "properties/generate.h"

namespace opsieve {
namespace {

// The sanitizers make large cases slow, so they are rare unless a comparison asks for one.
constexpr int64_t kUsualElements = 1 << 15;
constexpr int64_t kMostElements = 1 << 22;
constexpr size_t kMostQueued = 4096;
// What kernels scale a size by: bytes, halves, packing.
constexpr int64_t kMostMultiple = 64;
constexpr int64_t kFarthestTarget = int64_t{1} << 32;

int64_t nearby_size(Draw& draw, int64_t size) {
  const int64_t unit = int64_t{1} << draw.between(0, 12);
  return draw.one_of<int64_t>({1, size + 1, size - 1, 2 * size, size / 2, size + unit, size - unit,
                               unit, unit + 1, (size / unit + 1) * unit, draw.between(0, 300)});
}

}  // namespace

void Mutator::steer(const Case& c, const std::vector<Comparand>& comparisons) {
  for (const std::string& feature : size_features(c, subject_.schema())) {
    const int64_t size = size_in(c, subject_.schema(), feature);
    const auto follow = [&](const Comparand& each, int64_t seen, int64_t wanted) {
      if (std::max(seen, wanted) > kFarthestTarget || std::min(seen, wanted) < -kFarthestTarget)
        return;
      // 1 and 2 divide too much to be recognised.
      const int64_t multiple = size > 2 && seen > 0 && seen % size == 0 ? seen / size : 0;
      if (multiple > 0 && multiple <= kMostMultiple) {
        // Again and again, ever more rarely: the first case may have been the wrong one to move.
        if (!std::has_single_bit(++sightings_[{each.site, feature, multiple}])) return;
        for (const int64_t step : {0, 1, -1}) queue(c, feature, wanted / multiple + step);
      } else if (each.is_constant && std::abs(wanted - seen) > 8 &&
                 ++sightings_[{each.site, feature, 0}] == 1) {
        // A compiler tests a range by subtracting its start.
        queue(c, feature, size + wanted - seen - 1);
      }
    };
    for (const Comparand& each : comparisons) {
      follow(each, each.seen, each.wanted);
      if (!each.is_constant) follow(each, each.wanted, each.seen);
    }
  }
}

void Mutator::queue(const Case& c, const std::string& feature, int64_t size) {
  // The generator tries the smallest sizes anyway.
  if (size <= 8 || size > kMostElements || steered_.size() >= kMostQueued) return;
  steered_.push_back(with_size(c, feature, size));
}

std::optional<Case> Mutator::mutate(const std::optional<Case>& parent, uint32_t seed) {
  RandomDraw draw(seed, subject_.name(), "", 0);
  while (!steered_.empty() && !draw.one_in(4)) {
    Case next = std::move(steered_.front());
    steered_.pop_front();
    if (is_usable(next, kMostElements, true)) return next;
  }
  const int64_t most_elements = draw.one_in(64) ? kMostElements : kUsualElements;
  for (int attempt = 0; attempt < 8 && parent && !draw.one_in(4); ++attempt) {
    try {
      Case child = edit(*parent, draw);
      // A chip refuses most of what it does not document.
      if (is_usable(child, most_elements, scope_.chip == Chip::generic || draw.one_in(8)))
        return child;
    } catch (const InputError&) {
      continue;
    }
  }
  std::optional<Case> fresh;
  for (int attempt = 0; attempt < 8 && !(fresh && is_within(*fresh, most_elements)); ++attempt) {
    std::array<uint8_t, 512> bytes{};
    for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(draw.below(256));
    fresh = case_from_bytes(subject_, scope_, bytes);
  }
  return fresh;
}

Case Mutator::edit(Case c, Draw& draw) const {
  const Schema& schema = subject_.schema();
  const std::vector<std::string> sizes = size_features(c, schema);
  const std::vector<std::string> tensors = data_tensors(c, schema);
  if (tensors.empty()) return c;
  const size_t way = draw.weighted({sizes.empty() ? 0 : 5, 3, 3, 1});
  if (way == 0) {
    const std::string feature = draw.one_of(sizes);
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
    const Mood mood = draw_mood(draw);
    spec.values = draw_values(draw, mood, spec.dtype, {}, static_cast<int>(spec.shape.size()));
  } else if (!spec.shape.empty() && schema.tensor(name)->role == TensorArgument::Role::data) {
    const std::string_view kind = draw.one_of(layout_kinds());
    spec.values.overrides.clear();
    spec.layout = draw_layout(draw, kind, shapes_of(c).at(name));
  }
  return c;
}

// Invalid cases are the generator's to make, since it breaks exactly one rule.
bool Mutator::is_usable(const Case& c, int64_t most_elements, bool may_stray) const {
  try {
    if (!is_within(c, most_elements) || !meets(c, subject_.schema(), scope_.where)) return false;
    const Call call = materialise(c, subject_.schema(), scope_.max_bytes);
    const Standing standing = rule_on(subject_.op, call, scope_.chip).standing;
    return standing == Standing::documented || (may_stray && standing == Standing::undocumented);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace opsieve
