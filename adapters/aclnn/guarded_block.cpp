#include "adapters/aclnn/guarded_block.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

namespace opsieve::aclnn {
namespace {

// Four vectors on each side.
constexpr int64_t kBandBytes = 1024;
constexpr int64_t kBlockBytes = 32;
// Of aclrtMalloc's addresses.
constexpr int64_t kAlignment = 64;
constexpr int64_t kHugePageBytes = 2 << 20;
constexpr int64_t kWindowBytes = 256 << 10;

int64_t round_up(int64_t bytes, int64_t unit) { return (bytes + unit - 1) / unit * unit; }

struct Change {
  int64_t first;
  int64_t last;
  int64_t count;
};

std::optional<Change> change_in(std::span<const std::byte> bytes, uint8_t band) {
  const auto differs = [&](std::byte byte) { return byte != std::byte{band}; };
  if (!differs(bytes[0]) && std::memcmp(&bytes[0], &bytes[1], bytes.size() - 1) == 0)
    return std::nullopt;
  return Change{std::find_if(bytes.begin(), bytes.end(), differs) - bytes.begin(),
                bytes.rend() - std::find_if(bytes.rbegin(), bytes.rend(), differs) - 1,
                std::count_if(bytes.begin(), bytes.end(), differs)};
}

MemoryFault overrun(const Piece& piece, const Change& change, std::string_view where) {
  return {MemoryFault::Kind::overrun, std::string(piece.name),
          fmt::format("{} byte{} changed, {}", change.count, change.count == 1 ? "" : "s", where)};
}

}  // namespace

int64_t GuardedBlock::padding_of(const Piece& piece) const {
  if (piece.bytes == 0) return 0;
  return round_up(piece.bytes, kBlockBytes) + padding_.bytes_after_last_block - piece.bytes;
}

int64_t GuardedBlock::bytes_after(const Piece& piece) const {
  return round_up(piece.bytes + padding_of(piece), kAlignment) - piece.bytes + kBandBytes;
}

void GuardedBlock::reserve(int64_t bytes) {
  window_.resize(kWindowBytes);
  if (bytes <= capacity_) return;
  runtime_.release(std::exchange(memory_, nullptr));
  capacity_ = 0;
  const int64_t roomy = round_up(bytes + bytes / 8, kHugePageBytes);
  memory_ = runtime_.allocate(roomy);
  capacity_ = roomy;
}

void GuardedBlock::place(std::span<Piece> pieces, uint8_t poison) {
  int64_t total = 0;
  for (const Piece& piece : pieces) total += kBandBytes + piece.bytes + bytes_after(piece);
  reserve(total);
  // Flush with the end, so that what lies past the last band does not depend on earlier calls.
  window_start_ = memory_ + capacity_ - total;
  window_bytes_ = 0;
  for (Piece& piece : pieces) {
    write(nullptr, piece.band, kBandBytes);
    piece.address = window_start_ + window_bytes_;
    write(piece.starts_as_poison ? nullptr : piece.host, poison, piece.bytes);
    write(nullptr, piece.band, bytes_after(piece));
  }
  flush();
}

void GuardedBlock::write(const std::byte* from, uint8_t otherwise, int64_t bytes) {
  if (window_bytes_ + bytes > kWindowBytes) flush();
  if (bytes > kWindowBytes) {
    from != nullptr ? runtime_.upload(window_start_, from, bytes)
                    : runtime_.fill(window_start_, otherwise, bytes);
    window_start_ += bytes;
    return;
  }
  std::byte* to = window_.data() + window_bytes_;
  from != nullptr ? std::memcpy(to, from, bytes) : std::memset(to, otherwise, bytes);
  window_bytes_ += bytes;
}

void GuardedBlock::flush() {
  runtime_.upload(window_start_, window_.data(), window_bytes_);
  window_start_ += std::exchange(window_bytes_, 0);
}

std::span<const std::byte> GuardedBlock::read(const std::byte* from, int64_t bytes) {
  if (from < window_start_ || from + bytes > window_start_ + window_bytes_) {
    window_start_ += from - window_start_;
    window_bytes_ = std::min(kWindowBytes, memory_ + capacity_ - from);
    runtime_.download(window_.data(), from, window_bytes_);
  }
  return std::span(window_).subspan(from - window_start_, bytes);
}

void GuardedBlock::collect(std::span<const Piece> pieces, std::vector<MemoryFault>& faults) {
  for (const Piece& piece : pieces) {
    const auto before = change_in(read(piece.address - kBandBytes, kBandBytes), piece.band);
    if (piece.host != nullptr && piece.bytes > kWindowBytes) {
      runtime_.download(piece.host, piece.address, piece.bytes);
    } else if (piece.host != nullptr) {
      std::memcpy(piece.host, read(piece.address, piece.bytes).data(), piece.bytes);
    }
    const int64_t padding = padding_of(piece);
    const auto after = change_in(read(piece.address + piece.bytes, bytes_after(piece)), piece.band);
    if (after && (after->last >= padding || padding_.is_guarded)) {
      faults.push_back(
          overrun(piece, *after,
                  fmt::format("from {} bytes past its end{}", after->first,
                              after->last < padding ? ", inside the allocation's padding" : "")));
    }
    if (before) {
      faults.push_back(
          overrun(piece, *before,
                  fmt::format("up to {} bytes before its start", kBandBytes - 1 - before->last)));
    }
  }
}

}  // namespace opsieve::aclnn
