// The program opsieve-worker. It starts as the keeper, the process between opsieve and a device's
// workers. The keeper never loads a device. It starts a worker when told to, adopts whatever that
// worker forks, and kills all of it when the worker ends or opsieve does, however it does.

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "adapters/guard/heap.h"
#include "adapters/module.h"
#include "adapters/worker/channel.h"
#include "adapters/worker/native.h"

namespace opsieve::worker {
namespace {

// For a hung worker to say where it is.
constexpr int kLastWordsMilliseconds = 100;

pid_t parent_of(pid_t process) {
  const FileDescriptor file(open(fmt::format("/proc/{}/stat", process).c_str(), O_RDONLY));
  std::array<char, 256> text{};
  if (read(file.get(), text.data(), text.size() - 1) <= 0) return 0;
  // As "12 (any name) S 1 ...".
  const char* name_end = std::strrchr(text.data(), ')');
  return name_end != nullptr ? static_cast<pid_t>(std::strtol(name_end + 3, nullptr, 10)) : 0;
}

std::vector<pid_t> children_but(pid_t spared) {
  std::vector<pid_t> children;
  DIR* processes = opendir("/proc");
  if (processes == nullptr) return children;
  while (const dirent* entry = readdir(processes)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process > 0 && process != spared && parent_of(process) == getpid())
      children.push_back(process);
  }
  closedir(processes);
  return children;
}

// Kills a child and its process group.
void kill_with_group(pid_t child) {
  // Or one that forks without pause could stay ahead.
  if (const pid_t group = getpgid(child); group > 1 && group != getpgrp()) kill(-group, SIGKILL);
  kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

// Each child that dies leaves its own children to this process.
void kill_descendants_but(pid_t spared) {
  for (std::vector<pid_t> children; !(children = children_but(spared)).empty();) {
    for (const pid_t child : children) kill_with_group(child);
  }
}

class Keeper {
 public:
  // Give one of the two. With `serve`, each worker is a fork that runs it and exits with its
  // result. `fork_server` is the command of a program that is slow to start, and so is started
  // once. Each byte sent to its kForkServerFd asks for a worker. That worker's process id comes
  // back, and later its wait status.
  Keeper(std::function<int()> serve, char** fork_server)
      : serve_(std::move(serve)), fork_server_(fork_server) {
    // qemu-user 7 does not know this. A worker's process group is still killed there.
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 && errno != EINVAL)
      checked(-1, "adopt a worker's children");
    // Shrinking a crash repeats it hundreds of times.
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    sigset_t watched;
    sigemptyset(&watched);
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&watched, signal);
    sigprocmask(SIG_BLOCK, &watched, &usual_mask_);
    signals_ = FileDescriptor(checked(signalfd(-1, &watched, SFD_CLOEXEC), "watch a worker"));
  }
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper() { kill_descendants_but(0); }

  // Returns when opsieve is gone.
  void run() {
    while (true) {
      std::array<pollfd, 3> events{
          {{kControlFd, POLLIN}, {signals_.get(), POLLIN}, {fork_server_channel_.get(), POLLIN}}};
      if (poll(events.data(), events.size(), -1) < 0) continue;
      if (events[2].revents != 0) read_from_fork_server();
      if (events[1].revents != 0) {
        signalfd_siginfo signal{};
        if (read(signals_.get(), &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD) return;
        reap();
      }
      if (events[0].revents != 0) {
        Command command = Command::kill;
        if (read(kControlFd, &command, 1) != 1) return;
        command == Command::start ? start() : stop();
      }
    }
  }

 private:
  pid_t fork_child() {
    const pid_t child = checked(fork(), "start a worker");
    if (child != 0) return child;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(kControlFd);
    signals_ = FileDescriptor();
    sigprocmask(SIG_SETMASK, &usual_mask_, nullptr);
    // When memory runs out, the system is to pick the worker rather than opsieve.
    const FileDescriptor score(open("/proc/self/oom_score_adj", O_WRONLY));
    [[maybe_unused]] const ssize_t ignored = write(score.get(), "1000", 4);
    return 0;
  }

  void start_fork_server() {
    FileDescriptor its_end;
    std::tie(fork_server_channel_, its_end) = socket_pair(SOCK_SEQPACKET);
    server_ = fork_child();
    if (server_ != 0) return;
    dup2(its_end.get(), kForkServerFd);
    execvp(fork_server_[0], fork_server_);
    fmt::print(stderr, "cannot run {}: {}\n", fork_server_[0], std::strerror(errno));
    _exit(127);
  }

  void start() {
    awaits_end_ = true;
    if (fork_server_ != nullptr) {
      if (server_ == 0) start_fork_server();
      send_all(fork_server_channel_.get(), "s");
      return;
    }
    worker_ = fork_child();
    if (worker_ != 0) return;
    fcntl(kChannelFd, F_SETFD, FD_CLOEXEC);
    fcntl(kArenaFd, F_SETFD, FD_CLOEXEC);
    // Not _exit: a sanitizer or a coverage tool reports at exit.
    std::exit(serve_());
  }

  // First a new worker gives its id, and then the server gives that worker's wait status.
  void read_from_fork_server() {
    int number = 0;
    if (recv(fork_server_channel_.get(), &number, sizeof number, 0) != sizeof number) {
      fork_server_channel_ = FileDescriptor();
    } else if (worker_ == 0) {
      worker_ = number;
    } else {
      report_end(number);
    }
  }

  // Its end is reported as any other is.
  void stop() {
    if (!awaits_end_) return;
    if (worker_ != 0) {
      kill(worker_, SIGABRT);
      pollfd ended{server_ != 0 ? fork_server_channel_.get() : signals_.get(), POLLIN};
      poll(&ended, 1, kLastWordsMilliseconds);
    }
    kill(worker_ != 0 ? worker_ : server_, SIGKILL);
  }

  void reap() {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != (server_ != 0 ? server_ : worker_)) continue;
      // A server's worker dies with it.
      server_ = 0;
      fork_server_channel_ = FileDescriptor();
      if (awaits_end_) report_end(status);
    }
  }

  void report_end(int status) {
    kill_descendants_but(server_);
    worker_ = 0;
    awaits_end_ = false;
    send_all(kControlFd, {reinterpret_cast<const char*>(&status), sizeof status});
  }

  std::function<int()> serve_;
  char** fork_server_;
  sigset_t usual_mask_{};
  FileDescriptor signals_;
  FileDescriptor fork_server_channel_;
  pid_t server_ = 0;
  pid_t worker_ = 0;
  bool awaits_end_ = false;
};

}  // namespace
}  // namespace opsieve::worker

int main(int argc, char** argv) {
  using namespace opsieve;
  const std::string_view mode = argc > 2 && fcntl(worker::kControlFd, F_GETFD) >= 0 ? argv[1] : "";
  try {
    if (mode == "native" && argc >= 4) {
      keep_heap_warm();
      const auto open_device = [&] {
        DeviceSpec spec = DeviceSpec::parse(argv[3]);
        for (int i = 4; i + 2 < argc; i += 3) {
          const bool is_binding = std::string_view(argv[i]) == "aclnn";
          (is_binding ? spec.aclnn_bindings : spec.signatures).set(argv[i + 1], argv[i + 2]);
        }
        spec.while_compiling = worker::say_still_compiling;
        return open_from_module(argv[2], spec);
      };
      worker::Keeper([&] { return worker::serve(open_device); }, nullptr).run();
    } else if (mode == "fork-server") {
      worker::Keeper(nullptr, argv + 2).run();
    } else {
      std::fputs("opsieve-worker runs a device for opsieve, which starts it.\n", stderr);
      return 2;
    }
  } catch (const DeviceError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 3;
  }
  return 0;
}
