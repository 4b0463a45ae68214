#include "adapters/guard/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <functional>

namespace opsieve {
namespace {

constexpr int64_t kLeastSlotBytes = int64_t{1} << 20;
// Pages that earlier calls touched are kept for later ones, up to this much.
constexpr int64_t kMostIdleBytes = int64_t{128} << 20;

}  // namespace

Arena::Arena() : file_(checked(memfd_create("opsieve", MFD_CLOEXEC), "make shared memory")) {}

Arena::~Arena() { unmap(); }

void Arena::reserve(std::span<const int64_t> bytes) {
  Geometry wanted{std::max<int64_t>(geometry_.slots, std::ssize(bytes)),
                  std::max(geometry_.slot_bytes, kLeastSlotBytes)};
  touched_.resize(wanted.slots);
  int64_t idle = 0;
  for (int64_t slot = 0; slot < wanted.slots; ++slot) {
    const int64_t needed = slot < std::ssize(bytes) ? bytes[slot] : 0;
    wanted.slot_bytes = std::max<int64_t>(wanted.slot_bytes, std::bit_ceil<uint64_t>(needed));
    touched_[slot] = std::max(touched_[slot], needed);
    idle += touched_[slot] - needed;
  }
  if (wanted == geometry_ && idle <= kMostIdleBytes) return;
  checked(ftruncate(file(), 0), "free shared memory");
  checked(ftruncate(file(), wanted.slots * (wanted.slot_bytes + kGuardBytes)),
          "grow shared memory");
  touched_.assign(bytes.begin(), bytes.end());
  map(wanted);
}

void Arena::map(Geometry geometry) {
  if (geometry == geometry_) return;
  unmap();
  geometry_ = geometry;
  if (size() == 0) return;
  void* base = mmap(nullptr, size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base != MAP_FAILED) base_ = static_cast<std::byte*>(base);
  checked(base_ != nullptr && map_slots(MAP_SHARED) ? 0 : -1, "map shared memory");
}

void Arena::stop_sharing() const { map_slots(MAP_PRIVATE | MAP_NORESERVE); }

bool Arena::map_slots(int sharing) const {
  for (int64_t start = 0; start < size(); start += stride()) {
    if (mmap(base_ + start, geometry_.slot_bytes, PROT_READ | PROT_WRITE, sharing | MAP_FIXED,
             file(), start) == MAP_FAILED) {
      return false;
    }
  }
  return true;
}

void Arena::unmap() {
  if (base_ != nullptr) munmap(base_, size());
  base_ = nullptr;
}

std::byte* Arena::address(Place place) const {
  return base_ + place.slot * stride() + geometry_.slot_bytes - place.before_end;
}

Arena::Place Arena::place_of(const std::byte* address) const {
  const int64_t position = address - base_;
  return {position / stride(), geometry_.slot_bytes - position % stride()};
}

bool Arena::contains(const std::byte* address) const {
  return !std::less()(address, base_) && std::less()(address, base_ + size());
}

}  // namespace opsieve
