#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/util/descriptor.h"

namespace opsieve {

// Memory for a call's tensors that another process can map: a row of equal slots, each followed by
// guard pages. It is a file with no name, so it needs no /dev/shm and ends with its last user.
// Only touched pages take memory, and a call that fits needs no system call.
class Arena {
 public:
  // A multiple of every page size.
  static constexpr int64_t kGuardBytes = int64_t{1} << 20;

  struct Geometry {
    int64_t slots = 0;
    int64_t slot_bytes = 0;

    bool operator==(const Geometry&) const = default;
  };

  // An address that means the same in every process.
  struct Place {
    int64_t slot;
    int64_t before_end;
  };

  // These and the methods that map throw DeviceError.
  Arena();
  explicit Arena(FileDescriptor file) : file_(std::move(file)) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  // Makes room for this many bytes at the end of each slot. What the arena held is lost.
  void reserve(std::span<const int64_t> bytes);
  // Follows the process that called `reserve`.
  void map(Geometry geometry);
  // From now on this process's writes are its own, as a forked child expects.
  void stop_sharing() const;

  int file() const { return file_.get(); }
  const Geometry& geometry() const { return geometry_; }
  std::byte* address(Place place) const;
  Place place_of(const std::byte* address) const;
  bool contains(const std::byte* address) const;

 private:
  int64_t stride() const { return geometry_.slot_bytes + kGuardBytes; }
  int64_t size() const { return geometry_.slots * stride(); }
  bool map_slots(int sharing) const;
  void unmap();

  FileDescriptor file_;
  Geometry geometry_;
  std::byte* base_ = nullptr;
  // The most that each slot has held since its pages were last given back.
  std::vector<int64_t> touched_;
};

}  // namespace opsieve
