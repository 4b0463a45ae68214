#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

}  // namespace opsieve::worker
