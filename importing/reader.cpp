#include "importing/reader.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace opsieve::importing {
namespace {

// The working folder is taken off the path, where a file that came with the cases could otherwise
// be imported in place of one of Python's.
constexpr std::string_view kBootstrap =
    "import sys; sys.path[:] = [sys.argv[1]] + [p for p in sys.path if p]; "
    "from opsieve.importing.server import main; main()";

}  // namespace

Reader::~Reader() {
  if (channel_ >= 0) ::close(channel_);
  if (process_ <= 0) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

void Reader::start() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw DeviceError("cannot open a channel: {}", std::generic_category().message(errno));
  channel_ = ends[0];
  std::array<std::string, 5> words = {python_.interpreter, "-I", "-c", std::string(kBootstrap),
                                      python_.package_folder};
  std::array<char*, words.size() + 1> pointers{};
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const int code =
      posix_spawnp(&process_, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  if (code == 0) return;
  process_ = 0;
  throw DeviceError("cannot run {}: {}; these files are read with Python 3.9 or later (--python)",
                    python_.interpreter, std::generic_category().message(code));
}

void Reader::fail() const {
  throw DeviceError(
      "{} ended before it had read the file; it must be Python 3.9 or later (--python)",
      python_.interpreter);
}

void Reader::ask(std::string_view request, const std::filesystem::path& file) {
  if (channel_ < 0) start();
  // In hexadecimal, since a path may hold any bytes.
  std::string line = std::string(request) + " ";
  for (const char c : file.native()) line += fmt::format("{:02x}", static_cast<unsigned char>(c));
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(channel_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) fail();
    if (sent > 0) rest.remove_prefix(sent);
  }
}

Field Reader::next() {
  size_t end = received_.find('\n', consumed_);
  while (end == std::string::npos) {
    received_.erase(0, std::exchange(consumed_, 0));
    std::array<char, 1 << 16> block;
    const ssize_t got = ::read(channel_, block.data(), block.size());
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) fail();
    received_.append(block.data(), got);
    end = received_.find('\n', received_.size() - got);
  }
  const size_t begin = std::exchange(consumed_, end + 1);
  try {
    return Field::parse(std::string_view(received_).substr(begin, end - begin));
  } catch (const InputError&) {
    fail();
  }
}

}  // namespace opsieve::importing
