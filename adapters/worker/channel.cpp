#include "adapters/worker/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>

namespace opsieve::worker {
namespace {

constexpr std::string_view kMark = "opsieve\n";
constexpr size_t kHeaderBytes = kMark.size() + sizeof(uint64_t);

constexpr std::chrono::microseconds kTimeAwake(500);
// The calls of one large case miss too, and say nothing of the next case.
constexpr int kFreeMisses = 2;
constexpr int kMostDoublings = 10;

}  // namespace

std::pair<FileDescriptor, FileDescriptor> socket_pair(int type) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

std::string frame(std::string_view message) {
  const uint64_t length = message.size();
  std::string bytes;
  bytes.reserve(kHeaderBytes + length);
  bytes.append(kMark).append(reinterpret_cast<const char*>(&length), sizeof length).append(message);
  return bytes;
}

bool FrameReader::read_from(int fd) {
  std::array<char, 65536> piece;
  ssize_t got = 0;
  do {
    got = ::read(fd, piece.data(), piece.size());
  } while (got < 0 && errno == EINTR);
  if (got > 0) pending_.append(piece.data(), got);
  return got > 0;
}

std::optional<std::string> FrameReader::next() {
  if (pending_.size() < kHeaderBytes || is_corrupt()) return std::nullopt;
  uint64_t length = 0;
  std::memcpy(&length, pending_.data() + kMark.size(), sizeof length);
  if (pending_.size() - kHeaderBytes < length) return std::nullopt;
  std::string message = pending_.substr(kHeaderBytes, length);
  pending_.erase(0, kHeaderBytes + length);
  return message;
}

bool FrameReader::is_corrupt() const {
  return !kMark.starts_with(std::string_view(pending_).substr(0, kMark.size()));
}

bool send_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

void SpinWait::wait(std::span<pollfd> events, int milliseconds) {
  using Clock = std::chrono::steady_clock;
  const auto is_ready = [&](int limit) { return poll(events.data(), events.size(), limit) != 0; };
  if (waits_to_sleep_through_ > 0) {
    --waits_to_sleep_through_;
  } else {
    if (is_ready(0)) return;
    for (const auto until = Clock::now() + kTimeAwake; Clock::now() < until;) {
      if (!is_ready(0)) continue;
      // An answer that came while this process was off its core was not worth staying awake for.
      if (Clock::now() < until) misses_in_a_row_ = 0;
      return;
    }
    misses_in_a_row_ = std::min(misses_in_a_row_ + 1, kFreeMisses + kMostDoublings);
    waits_to_sleep_through_ = (1 << std::max(misses_in_a_row_ - kFreeMisses, 0)) - 1;
  }
  is_ready(milliseconds);
}

}  // namespace opsieve::worker
