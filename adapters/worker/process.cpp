#include "adapters/worker/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>

#include "adapters/install.h"

namespace opsieve::worker {
namespace {

using Kind = Process::Event::Kind;

constexpr int kMomentMilliseconds = 20;
constexpr double kLongestCompileSeconds = 900;
// After Ctrl-C, a call that is quick still gets its answer.
constexpr double kSecondsOnceCancelled = 0.2;
constexpr double kSecondsBetweenNotices = 8;
constexpr double kSecondsToShutDown = 5;
// A process that is stuck in a driver takes a while to die.
constexpr double kSecondsToDie = 120;
constexpr size_t kTailBytes = 16384;

// Counts little of the time for which this process was stopped, as by Ctrl-Z.
class WaitingClock {
 public:
  double tick() {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> step = now - std::exchange(last_, now);
    return seconds_ += std::min(step.count(), 2e-3 * kMomentMilliseconds);
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  double seconds_ = 0;
};

void discard_input(int socket) {
  std::array<char, 4096> piece;
  while (recv(socket, piece.data(), piece.size(), MSG_DONTWAIT) > 0) continue;
}

struct Inherited {
  int ours;
  int its;
};

// In a session of its own, where the terminal's Ctrl-C does not reach it.
pid_t spawn(std::vector<std::string> words, const std::vector<Inherited>& files) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<FileDescriptor> copies;
  for (const Inherited& file : files) {
    // Above every number that the child uses, or one could overwrite another.
    const int copy = checked(fcntl(file.ours, F_DUPFD_CLOEXEC, kForkServerFd + 1), "open a file");
    posix_spawn_file_actions_adddup2(&actions, copies.emplace_back(copy).get(), file.its);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(), [](auto& word) { return word.data(); });
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw DeviceError("cannot run {}: {}", words[0], std::generic_category().message(error));
  return child;
}

std::string describe_end(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  switch (WTERMSIG(status)) {
    case SIGSEGV: return "died of SIGSEGV";
    case SIGABRT: return "died of SIGABRT";
    case SIGBUS: return "died of SIGBUS";
    case SIGFPE: return "died of SIGFPE";
    case SIGILL: return "died of SIGILL";
    case SIGTRAP: return "died of SIGTRAP";
    case SIGPIPE: return "died of SIGPIPE";
    case SIGINT: return "died of SIGINT";
    case SIGTERM: return "died of SIGTERM";
    case SIGKILL: return "died of SIGKILL, as when memory runs out";
    default: return fmt::format("died of signal {}", WTERMSIG(status));
  }
}

}  // namespace

Process::Process(const std::vector<std::string>& arguments, int arena,
                 const std::atomic<bool>* cancelled)
    : cancelled_(cancelled), shows_output_(std::getenv("OPSIEVE_DEVICE_OUTPUT") != nullptr) {
  std::tie(channel_, workers_channel_) = socket_pair(SOCK_STREAM);
  FileDescriptor keepers_control;
  std::tie(control_, keepers_control) = socket_pair(SOCK_SEQPACKET);
  std::array<int, 2> pipe{};
  checked(pipe2(pipe.data(), O_CLOEXEC), "make a pipe");
  stderr_ = FileDescriptor(pipe[0]);
  const FileDescriptor workers_stderr(pipe[1]);
  for (const int fd : {channel_.get(), stderr_.get()}) fcntl(fd, F_SETFL, O_NONBLOCK);
  const FileDescriptor null(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));

  const auto words = std::vector<std::string>{program_folder() / "opsieve-worker"} + arguments;
  keeper_ = spawn(words, {{null.get(), STDIN_FILENO},
                          {shows_output_ ? STDERR_FILENO : null.get(), STDOUT_FILENO},
                          {workers_stderr.get(), STDERR_FILENO},
                          {workers_channel_.get(), kChannelFd},
                          {arena, kArenaFd},
                          {keepers_control.get(), kControlFd}});
}

Process::~Process() {
  try {
    // The device gets to release its card.
    if (has_worker_) ask("", kSecondsToShutDown);
  } catch (const DeviceError&) {
    return;  // the keeper is gone or stuck, and not to be waited for
  }
  control_ = FileDescriptor();
  while (waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) continue;
}

Process::Event Process::start(double limit_seconds) {
  stderr_tail_.clear();
  command(Command::start);
  has_worker_ = true;
  return await(limit_seconds);
}

Process::Event Process::ask(std::string_view request, double limit_seconds,
                            const IdleTask& idle_task) {
  stderr_tail_.clear();
  request_ = frame(request);
  unsent_ = request_;
  send_some();
  if (idle_task) idle_task();
  return await(limit_seconds);
}

Process::Event Process::await(double limit_seconds) {
  const auto give_up = [&](Kind kind, std::string text = "") {
    kill();
    return Event{kind, std::move(text)};
  };
  WaitingClock clock;
  double compiled_at = 0;
  double noticed_at = 0;
  while (true) {
    const Ready ready = wait_a_moment();
    const double now = clock.tick();
    if (ready.channel) reader_.read_from(channel_.get());
    while (std::optional<std::string> message = reader_.next()) {
      if (!message->empty()) return {Kind::message, std::move(*message), now - compiled_at};
      seconds_compiling_ += now - std::exchange(compiled_at, now);
    }
    if (reader_.is_corrupt()) return give_up(Kind::ended, "wrote to opsieve's own socket");
    // What a worker sent before it ended comes first.
    if (ready.control && !ready.channel) return {Kind::ended, collect_end()};
    if (is_cancelled() && now > kSecondsOnceCancelled) return give_up(Kind::cancelled);
    if (compiled_at > kLongestCompileSeconds) return give_up(Kind::still_compiling);
    if (now - compiled_at > limit_seconds && !ready.channel) return give_up(Kind::silent);
    if (on_long_wait && now - std::max(noticed_at, compiled_at) >= kSecondsBetweenNotices) {
      on_long_wait(now - compiled_at, limit_seconds);
      noticed_at = now;
    }
  }
}

void Process::kill() {
  if (!has_worker_) return;
  command(Command::kill);
  for (WaitingClock clock; !wait_a_moment().control; discard_input(channel_.get())) {
    if (clock.tick() > kSecondsToDie) throw DeviceError("a worker cannot be killed");
  }
  collect_end();
}

Process::Ready Process::wait_a_moment() {
  const auto for_channel = static_cast<int16_t>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 3> events{
      {{control_.get(), POLLIN}, {channel_.get(), for_channel}, {stderr_.get(), POLLIN}}};
  spin_wait_.wait(events, kMomentMilliseconds);
  if ((events[1].revents & POLLOUT) != 0) send_some();
  if (events[2].revents != 0) read_stderr();
  return {.channel = (events[1].revents & POLLIN) != 0, .control = events[0].revents != 0};
}

// A keeper that is gone shows as the end of its socket.
void Process::command(Command command) {
  send_all(control_.get(), {reinterpret_cast<const char*>(&command), 1});
}

void Process::send_some() {
  const ssize_t sent = send(channel_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent > 0) unsent_.remove_prefix(sent);
}

bool Process::read_stderr() {
  std::array<char, 65536> piece;
  const ssize_t got = read(stderr_.get(), piece.data(), piece.size());
  if (got <= 0) return false;
  if (shows_output_) std::fwrite(piece.data(), 1, got, stderr);
  stderr_tail_.append(piece.data(), got);
  if (stderr_tail_.size() > kTailBytes) stderr_tail_.erase(0, stderr_tail_.size() - kTailBytes);
  return true;
}

std::string Process::collect_end() {
  int status = 0;
  const bool has_status = recv(control_.get(), &status, sizeof status, 0) == sizeof status;
  // A pipe holds no more than this, and if the keeper is lost a writer may be left.
  for (int pieces = 0; pieces < 16 && read_stderr(); ++pieces) continue;
  has_worker_ = false;
  if (!has_status) {
    throw DeviceError("opsieve-worker ended unexpectedly{}{}", stderr_tail_.empty() ? "" : "\n",
                      stderr_tail_);
  }
  discard_input(channel_.get());
  discard_input(workers_channel_.get());
  reader_ = {};
  unsent_ = {};
  return describe_end(status);
}

}  // namespace opsieve::worker
