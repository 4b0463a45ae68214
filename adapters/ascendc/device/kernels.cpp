#include "adapters/ascendc/device/kernels.h"

#include "core/util/lists.h"

namespace opsieve::ascendc {

const KernelLibrary* Kernels::prepare(const std::vector<int32_t>& dtypes, uint64_t key) {
  auto known = by_call_.find({dtypes, key});
  if (known == by_call_.end()) {
    std::optional<fs::path> built;
    patiently_([&] { built = builder_.build(dtypes, key); });
    Loaded* loaded = built ? &loaded_from(*built) : nullptr;
    if (loaded != nullptr) {
      const std::vector<uint64_t>& declared = loaded->library.declared_keys;
      if (!declared.empty() && !contains(declared, key)) loaded = nullptr;
    }
    if (loaded != nullptr) news_.push_back({"", key, true});
    known = by_call_.emplace(std::pair(dtypes, key), loaded).first;
  }
  if (known->second == nullptr) return nullptr;
  known->second->has_run = true;
  *known->second->library.key = key;
  return &known->second->library;
}

Kernels::Loaded& Kernels::loaded_from(const fs::path& built) {
  if (const auto known = by_folder_.find(built); known != by_folder_.end()) return known->second;
  KernelLibrary library = KernelBuilder::load(built);
  Loaded& loaded = by_folder_[built] = {std::move(library)};
  std::map<std::string, std::string> names;
  std::set<std::pair<std::string_view, int>> listed;
  for (BlockLine& each : loaded.library.lines) {
    if (!names.contains(each.file)) names[each.file] = shown_(each.file);
    each.file = names[each.file];
    loaded.unreached.push_back(&each);
    if (listed.emplace(each.file, each.line).second)
      news_.push_back({each.file, static_cast<uint64_t>(each.line)});
  }
  for (const uint64_t key : loaded.library.declared_keys + builder_.template_keys())
    news_.push_back({"", key});
  return loaded;
}

void Kernels::take_coverage(std::vector<CoveragePoint>& points) {
  for (auto& [folder, loaded] : by_folder_) {
    if (!std::exchange(loaded.has_run, false)) continue;
    const std::span<uint8_t> counters = loaded.library.counters;
    std::erase_if(loaded.unreached, [&](const BlockLine* each) {
      if (counters[each->block] == 0) return false;
      news_.push_back({each->file, static_cast<uint64_t>(each->line), true});
      return true;
    });
  }
  points.insert(points.end(), news_.begin(), news_.end());
  news_.clear();
}

}  // namespace opsieve::ascendc
