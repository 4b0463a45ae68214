#pragma once

#include <poll.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/util/descriptor.h"

// How opsieve, a keeper and a worker talk. python/opsieve/worker/channel.py is the Python end.
namespace opsieve::worker {

// What a keeper inherits. The numbers are high, so that a device that writes to a small number of
// its own choosing reaches none of them.
inline constexpr int kChannelFd = 100;  // frames to and from the worker
inline constexpr int kArenaFd = 101;
inline constexpr int kControlFd = 102;     // commands to the keeper, and wait statuses back
inline constexpr int kForkServerFd = 103;  // between the keeper and a fork server

// The keeper answers each start with one wait status, once that worker and its children are gone.
enum class Command : char { start = 's', kill = 'k' };

// Both ends of a new socket, of a type such as SOCK_STREAM. Throws DeviceError.
std::pair<FileDescriptor, FileDescriptor> socket_pair(int type);

// A frame is a mark, a length and that many bytes. An empty one tells a worker to end; from a
// worker, it says that the call is still being compiled.
std::string frame(std::string_view message);

// Collects frames from a stream that arrives in pieces.
class FrameReader {
 public:
  // Reads once. False at the end of the stream, or if a non-blocking one has nothing.
  bool read_from(int fd);
  std::optional<std::string> next();
  bool is_corrupt() const;

 private:
  std::string pending_;
};

// Blocks. False if the other end is gone.
bool send_all(int fd, std::string_view bytes);

// Waking an idle core can take longer than a small case does, so a wait begins awake. Where that
// seldom pays, as when both ends share a core, it is seldom tried.
class SpinWait {
 public:
  // As poll(2).
  void wait(std::span<pollfd> events, int milliseconds);

 private:
  int misses_in_a_row_ = 0;
  int waits_to_sleep_through_ = 0;
};

}  // namespace opsieve::worker
