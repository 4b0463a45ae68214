#include "fuzz/mutator.h"

#include <algorithm>
#include <array>
#include <bit>

#include "campaign/search/neighbours.h"
#include "core/util/error.h"
#include "properties/edit/edits.h"
#include "properties/edit/vary_feature.h"
#include "properties/generate/generate.h"

namespace opsieve {
namespace {

// The sanitizers make large cases slow, so they are rare unless a comparison asks for one.
constexpr int64_t kUsualElements = 1 << 15;
constexpr int64_t kMostElements = 1 << 22;
constexpr int64_t kMostListed = 256;
constexpr size_t kMostQueued = 4096;
// What kernels scale a size by: bytes, halves, packing.
constexpr int64_t kMostMultiple = 64;
constexpr int64_t kFarthestTarget = int64_t{1} << 32;

}  // namespace

Mutator::Mutator(const Subject& subject, Scope scope, std::vector<Case> seeds)
    : subject_(subject), scope_(std::move(scope)), seeds_(std::move(seeds)) {
  // An input is one short file, which cannot hold a model's tensors.
  for (Case& c : seeds_) {
    std::vector<std::string> tensors = data_tensors(c, subject.schema());
    std::erase_if(tensors, [&](const std::string& name) {
      const Recipe& values = c.tensors.at(name).values;
      return values.kind != Recipe::Kind::literal || values.literal.count() <= kMostListed;
    });
    c = with_ordinary_values(std::move(c), tensors, 1);
  }
}

void Mutator::steer(const Case& c, const std::vector<Comparand>& comparisons) {
  for (const Feature& feature : size_features(c, subject_.schema())) {
    const int64_t size = size_in(c, subject_.schema(), feature);
    const auto follow = [&](const Comparand& each, int64_t seen, int64_t wanted) {
      if (std::max(seen, wanted) > kFarthestTarget || std::min(seen, wanted) < -kFarthestTarget)
        return;
      // 1 and 2 divide too much to be recognised.
      const int64_t multiple = size > 2 && seen > 0 && seen % size == 0 ? seen / size : 0;
      if (multiple > 0 && multiple <= kMostMultiple) {
        // Again and again, ever more rarely: the first case may have been the wrong one to move.
        if (!std::has_single_bit(++times_seen_[{each.site, feature.text(), multiple}])) return;
        for (const int64_t step : {0, 1, -1}) queue(c, feature, wanted / multiple + step);
      } else if (each.is_constant && std::abs(wanted - seen) > 8 &&
                 ++times_seen_[{each.site, feature.text(), 0}] == 1) {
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

void Mutator::queue(const Case& c, const Feature& feature, int64_t size) {
  // The generator tries the smallest sizes anyway.
  if (size <= 8 || size > kMostElements || steered_.size() >= kMostQueued) return;
  steered_.push_back(with_size(c, feature, size));
}

std::optional<Case> Mutator::mutate(const std::optional<Case>& parent, uint32_t seed) {
  RandomDraw draw(seed, subject_.name(), "", 0);
  // Before the queue, which an instrumented device can keep full.
  if (!seeds_.empty() && draw.one_in(2))
    return nth_neighbour(seeds_, subject_, scope_, seed, neighbours_++);
  while (!steered_.empty() && !draw.one_in(4)) {
    Case next = std::move(steered_.front());
    steered_.pop_front();
    if (is_fit_to_send(next, subject_, scope_, kMostElements, true)) return next;
  }
  const int64_t most_elements = draw.one_in(64) ? kMostElements : kUsualElements;
  for (int attempt = 0; attempt < 8 && parent && !draw.one_in(4); ++attempt) {
    try {
      Case child = edited(*parent, subject_.schema(), draw);
      // A chip refuses most of what it does not document.
      if (is_fit_to_send(child, subject_, scope_, most_elements,
                         scope_.chip == Chip::generic || draw.one_in(8)))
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

}  // namespace opsieve
