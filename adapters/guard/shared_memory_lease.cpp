#include "adapters/guard/shared_memory_lease.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <string_view>
#include <utility>

namespace opsieve {
namespace {

constexpr int64_t kPieceBytes = 2 << 20;

int64_t piece_bytes(const Tensor& tensor, int64_t at) {
  return std::min(kPieceBytes, tensor.storage_bytes - at);
}

size_t hash_of(const std::byte* bytes, int64_t count) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes), size_t(count)});
}

// Copies, and then gives back the pages that lie wholly in the source. If that fails, they stay.
void move_piece(std::byte* from, std::byte* to, int64_t count, int advice) {
  static const int64_t kPage = sysconf(_SC_PAGESIZE);
  std::memcpy(to, from, count);
  const auto to_a_page = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(from) % kPage);
  if (count > to_a_page) madvise(from + to_a_page, (count - to_a_page) / kPage * kPage, advice);
}

}  // namespace

void move_out_of_shared(std::byte* shared, const Tensor& to) {
  for (int64_t at = 0; at < to.storage_bytes; at += kPieceBytes)
    move_piece(shared + at, to.storage.get() + at, piece_bytes(to, at), MADV_REMOVE);
}

SharedMemoryLease::SharedMemoryLease(Tensor owner, std::byte* shared)
    : owner_(std::move(owner)), shared_(shared) {
  for (int64_t at = 0; at < owner_.storage_bytes; at += kPieceBytes) {
    const int64_t count = piece_bytes(owner_, at);
    hashes_.push_back(hash_of(owner_.storage.get() + at, count));
    move_piece(owner_.storage.get() + at, shared_ + at, count, MADV_DONTNEED);
  }
}

bool SharedMemoryLease::end() {
  if (std::exchange(has_ended_, true)) return was_intact_;
  for (int64_t at = 0; at < owner_.storage_bytes && was_intact_; at += kPieceBytes)
    was_intact_ = hash_of(shared_ + at, piece_bytes(owner_, at)) == hashes_[at / kPieceBytes];
  if (was_intact_) {
    move_out_of_shared(shared_, owner_);
  } else {
    refill_of(owner_)->write_again(owner_.storage.get());
  }
  return was_intact_;
}

}  // namespace opsieve
