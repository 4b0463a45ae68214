#include "adapters/worker/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace opsieve::worker {
namespace {

constexpr std::string_view kMark = "opsieve\n";
constexpr size_t kHeaderBytes = kMark.size() + sizeof(uint64_t);

}  // namespace

std::string frame(std::string_view message) {
  const uint64_t length = message.size();
  std::string bytes(kMark);
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length);
  return bytes.append(message);
}

bool FrameReader::read_from(int fd) {
  std::array<char, 16384> piece;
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

}  // namespace opsieve::worker
