#include "adapters/ascendc/machine/global_memory.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

#include "adapters/ascendc/machine/core.h"
#include "adapters/ascendc/machine/vector/lanes.h"

namespace opsieve::ascendc {
namespace {

// A workspace may be large and hardly used, so only its start is poisoned and copied.
constexpr int64_t kWatchedWorkspaceBytes = 16 << 10;
constexpr int64_t kCacheLineBytes = 64;

int64_t user_offset(const Region& region) {
  const bool has_system_part =
      region.role == Region::Role::kWorkspace && region.bytes >= kSystemWorkspaceBytes;
  return has_system_part ? kSystemWorkspaceBytes : 0;
}

int64_t offset_in(const Region& region, const void* address) {
  return static_cast<int64_t>(reinterpret_cast<uintptr_t>(address) -
                              reinterpret_cast<uintptr_t>(region.address));
}

// Zero inside the region, and one at its end.
uint64_t distance_to(const Region& region, const void* address) {
  const int64_t offset = offset_in(region, address);
  if (offset < 0) return 1 - static_cast<uint64_t>(offset);
  return static_cast<uint64_t>(offset) < region.bytes ? 0 : offset - region.bytes + 1;
}

bool is_writable(const Region& region) {
  return region.role == Region::Role::kOutput || region.role == Region::Role::kWorkspace;
}

}  // namespace

void GlobalMemory::open(const std::vector<Region>& regions, uint16_t poison) {
  areas_.resize(regions.size());
  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    Area& area = areas_[i];
    area.region = &region;
    area.data = static_cast<uint8_t*>(region.address);
    area.copy_begin = region.written ? 0 : user_offset(region);
    int64_t bytes = is_writable(region) ? region.bytes - area.copy_begin : 0;
    uint8_t* watched = area.data + area.copy_begin;
    if (region.role == Region::Role::kWorkspace && !region.written) {
      bytes = std::min(bytes, kWatchedWorkspaceBytes);
      for (int64_t byte = 0; byte < bytes; ++byte) watched[byte] = poison >> (byte % 2 * 8);
    }
    area.copy.assign(watched, watched + bytes);
    area.writes.clear();
    area.reads.clear();
    area.cache_lines.clear();
  }
  has_early_read_ = false;
}

void GlobalMemory::restore() {
  for (Area& area : areas_) std::ranges::copy(area.copy, area.data + area.copy_begin);
}

GlobalMemory::Stamp GlobalMemory::present() {
  return {core().site, core().index, core().pipes.now(), core().pipes.pipe()};
}

bool GlobalMemory::precedes(const Stamp& stamp) {
  if (stamp.core == core().index) return core().follows(stamp.pipe, stamp.time);
  const std::vector<Clocks>& others = core().other_cores;
  return !others.empty() && stamp.time <= others[stamp.core][static_cast<int>(stamp.pipe)];
}

Cause GlobalMemory::race(const Stamp& earlier, const char* of_pipes, const char* of_cores) {
  const bool is_own = earlier.core == core().index;
  return {is_own ? Report::Kind::kPipeRace : Report::Kind::kCoreRace,
          is_own ? of_pipes : of_cores,
          core().site,
          earlier.site,
          core().index,
          earlier.core};
}

GlobalMemory::Pieces::iterator GlobalMemory::first_after(Pieces& pieces, int64_t begin) {
  auto piece = pieces.upper_bound(begin);
  if (piece != pieces.begin() && std::prev(piece)->second.end > begin) --piece;
  return piece;
}

void GlobalMemory::assign(Pieces& pieces, int64_t begin, const Piece& piece) {
  auto next = first_after(pieces, begin);
  while (next != pieces.end() && next->first < piece.end) {
    if (next->second.end > piece.end) pieces.emplace_hint(std::next(next), piece.end, next->second);
    if (next->first < begin) {
      (next++)->second.end = begin;
    } else {
      next = pieces.erase(next);
    }
  }
  if (next != pieces.begin()) {
    Piece& last = std::prev(next)->second;
    if (last.end == begin && last.stamp.time == piece.stamp.time &&
        last.stamp.core == piece.stamp.core && last.shadow == piece.shadow) {
      last.end = piece.end;
      return;
    }
  }
  pieces.emplace_hint(next, begin, piece);
}

GlobalMemory::Area& GlobalMemory::locate(const Global& tensor, int64_t offset, int64_t bytes,
                                         bool writes, int64_t& begin) {
  const char* verb = writes ? "writes" : "reads";
  if (reinterpret_cast<uintptr_t>(tensor.base) < 4096 || areas_.empty()) {
    fail(Report::Kind::kGlobalBounds, core().site,
         "%s a global tensor that has no memory: its argument is absent or empty, or "
         "SetGlobalBuffer was not called.",
         verb);
  }
  // The tensor belongs to the region that it was set to, even if it has strayed into another. Of
  // two at one address, the kernel may write the output.
  Area* nearest = nullptr;
  uint64_t least = UINT64_MAX;
  for (Area& area : areas_) {
    const uint64_t distance = distance_to(*area.region, tensor.base);
    if (distance > least || (distance == least && !is_writable(*area.region))) continue;
    least = distance;
    nearest = &area;
  }
  const Region& region = *nearest->region;
  begin = offset_in(region, tensor.address) + offset;
  const auto size = static_cast<int64_t>(region.bytes);
  if (begin < 0 || begin > size || bytes > size - begin) {
    const int64_t skipped = user_offset(region);
    fail(Report::Kind::kGlobalBounds, core().site,
         "%s outside %s: bytes %" PRId64 " to %" PRId64 " of %" PRId64 "%s.", verb,
         region.name.c_str(), begin - skipped, begin + bytes - 1 - skipped, size - skipped,
         skipped > 0 ? ", not counting the system's part" : "");
  }
  if (writes && !is_writable(region)) {
    fail(Report::Kind::kInputWritten, core().site, "writes to %s, which is an input.",
         region.name.c_str());
  }
  return *nearest;
}

void GlobalMemory::read_unwritten(const Area& area, int64_t begin, int64_t end, uint8_t* data,
                                  Shadow* shadow) {
  if (begin >= end) return;
  const Shadow cause = undefined(area.region->role == Region::Role::kWorkspace
                                     ? "reads a part of the workspace that nothing has written."
                                     : "reads a part of an output that nothing has written.");
  const auto is_changed = [&](int64_t byte) {
    const int64_t index = byte - area.copy_begin;
    return index >= 0 && index < std::ssize(area.copy) && area.copy[index] != area.data[byte] &&
           byte >= begin && byte < end;
  };
  for (int64_t byte = begin; byte < end; ++byte) {
    if (is_changed(byte) || is_changed(byte ^ 1)) continue;
    shadow[byte - begin] = cause;
    data[byte - begin] = run().poison >> (byte % 2 * 8);
  }
}

bool GlobalMemory::fetch(Area& area, int64_t begin, int64_t bytes, uint8_t* data, Shadow* shadow,
                         bool atomic) {
  std::memcpy(data, area.data + begin, bytes);
  if (!is_writable(*area.region)) return false;
  const int64_t end = begin + bytes;
  bool is_shadowed = false;
  const auto shadow_from = [&](int64_t byte) {
    if (!is_shadowed) std::fill_n(shadow, bytes, 0);
    is_shadowed = true;
    return shadow + (byte - begin);
  };
  int64_t done = begin;
  const auto skip_to = [&](int64_t byte) {
    if (byte > done && !area.region->written) {
      read_unwritten(area, done, byte, data + (done - begin), shadow_from(done));
    }
  };
  for (auto next = first_after(area.writes, begin); next != area.writes.end() && next->first < end;
       ++next) {
    const Piece& piece = next->second;
    skip_to(next->first);
    const int64_t low = std::max(next->first, begin);
    done = std::min(piece.end, end);
    Shadow cause = piece.shadow;
    if (!(atomic && piece.is_atomic) && !precedes(piece.stamp)) {
      cause = run().causes.add(race(
          piece.stamp, "reads global memory that %s may still be writing: no wait orders them.",
          "reads global memory that %s writes: no barrier orders them."));
    }
    if (cause != 0) std::fill_n(shadow_from(low), done - low, cause);
  }
  skip_to(end);
  if (run().launch->cores > 1) assign(area.reads, begin, {end, present(), 0, atomic});
  return is_shadowed;
}

bool GlobalMemory::read(const Global& tensor, int64_t offset, int64_t bytes, uint8_t* data,
                        Shadow* shadow) {
  int64_t begin = 0;
  Area& area = locate(tensor, offset, bytes, false, begin);
  return fetch(area, begin, bytes, data, shadow, false);
}

void GlobalMemory::store(Area& area, int64_t begin, int64_t bytes, const uint8_t* data,
                         const Shadow* shadow, bool atomic) {
  const int64_t end = begin + bytes;
  for (auto next = first_after(area.reads, begin); next != area.reads.end() && next->first < end;
       ++next) {
    const Piece& piece = next->second;
    has_early_read_ |=
        piece.stamp.core != core().index && !(atomic && piece.is_atomic) && !precedes(piece.stamp);
  }
  // An atomic write has met its rivals as a read already.
  for (auto next = first_after(area.writes, begin);
       !atomic && next != area.writes.end() && next->first < end; ++next) {
    const Piece& piece = next->second;
    if (precedes(piece.stamp)) continue;
    const int64_t low = std::max(next->first, begin);
    const int64_t count = std::min(piece.end, end) - low;
    // The order of two writes of the same values does not matter.
    if (piece.shadow == 0 && !piece.is_atomic &&
        std::memcmp(area.data + low, data + (low - begin), count) == 0) {
      continue;
    }
    if (shadow != raced_.data() || raced_.empty()) {
      raced_.assign(bytes, 0);
      if (shadow != nullptr) std::copy_n(shadow, bytes, raced_.data());
      shadow = raced_.data();
    }
    std::fill_n(
        &raced_[low - begin], count,
        run().causes.add(race(
            piece.stamp, "writes global memory that %s may still be writing: no wait orders them.",
            "writes global memory that %s also writes: no barrier orders them.")));
  }
  std::memcpy(area.data + begin, data, bytes);
  for (int64_t low = 0, high = 0; low < bytes; low = high) {
    const Shadow first = shadow == nullptr ? 0 : shadow[low];
    high = shadow == nullptr ? bytes : low + 1;
    while (high < bytes && shadow[high] == first) ++high;
    assign(area.writes, begin + low, {begin + high, present(), first, atomic});
  }
}

void GlobalMemory::write(const Global& tensor, int64_t offset, int64_t bytes, const uint8_t* data,
                         const Shadow* shadow) {
  int64_t begin = 0;
  Area& area = locate(tensor, offset, bytes, true, begin);
  store(area, begin, bytes, data, shadow, false);
}

void GlobalMemory::update(const Global& tensor, int64_t offset, int64_t bytes, const uint8_t* data,
                          const Shadow* shadow, Op op, Type type) {
  int64_t begin = 0;
  Area& area = locate(tensor, offset, bytes, true, begin);
  sums_.resize(bytes);
  shadows_.assign(bytes, 0);
  bool is_shadowed = fetch(area, begin, bytes, sums_.data(), shadows_.data(), true);
  for (int64_t done = 0; done < bytes; done += kVectorBytes) {
    const auto count = static_cast<int>(std::min<int64_t>(bytes - done, kVectorBytes));
    Vector sum;
    Vector term;
    sum.state = term.state = Vector::State::kDefined;
    std::memcpy(sum.data, &sums_[done], count);
    std::memcpy(term.data, data + done, count);
    compute({op}, {type, &sum}, {type, &sum}, {type, &term}, count / bytes_of(type));
    std::memcpy(&sums_[done], sum.data, count);
  }
  for (int64_t byte = 0; shadow != nullptr && byte < bytes; ++byte) {
    if (shadow[byte] != 0) shadows_[byte] = shadow[byte];
    is_shadowed = true;
  }
  store(area, begin, bytes, sums_.data(), is_shadowed ? shadows_.data() : nullptr, true);
}

void GlobalMemory::claim_cache_line(const Global& tensor) {
  int64_t begin = 0;
  Area& area = locate(tensor, 0, 1, true, begin);
  Stamp& last = area.cache_lines.try_emplace(begin / kCacheLineBytes, present()).first->second;
  const Stamp earlier = last;
  last = present();
  if (earlier.core == core().index || precedes(earlier)) return;
  // Whichever core writes the line back last undoes the other's write.
  const auto written = first_after(area.writes, begin);
  if (written == area.writes.end() || written->second.shadow != 0) return;
  written->second.shadow = run().causes.add(
      race(earlier, "", "writes to a cache line of 64 bytes that %s also writes: one is lost."));
}

void GlobalMemory::check_bounds(const Global& tensor, int64_t bytes) {
  int64_t begin = 0;
  locate(tensor, 0, bytes, false, begin);
}

uint8_t* GlobalMemory::workspace(bool of_user) const {
  for (const Area& area : areas_) {
    if (area.region->role != Region::Role::kWorkspace) continue;
    return area.data + (of_user ? user_offset(*area.region) : 0);
  }
  return nullptr;
}

std::optional<Report> GlobalMemory::check_outputs() const {
  for (const Area& area : areas_) {
    if (area.region->role != Region::Role::kOutput) continue;
    for (const auto& [begin, piece] : area.writes) {
      if (piece.shadow == 0) continue;
      return report_of(run().causes.of(piece.shadow),
                       "The value reaches byte " + std::to_string(begin) + " of " +
                           area.region->name + " through " + describe(piece.stamp.site) + ".");
    }
  }
  return std::nullopt;
}

std::vector<uint8_t> GlobalMemory::outputs() const {
  std::vector<uint8_t> bytes;
  for (const Area& area : areas_) {
    if (area.region->role != Region::Role::kOutput) continue;
    bytes.insert(bytes.end(), area.data, area.data + area.region->bytes);
  }
  return bytes;
}

}  // namespace opsieve::ascendc
