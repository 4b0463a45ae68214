#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "adapters/worker/channel.h"
#include "core/device.h"

namespace opsieve::worker {

// opsieve's hold on one keeper, and through it on one worker at a time. Every method throws
// DeviceError if the keeper is lost.
class Process {
 public:
  struct Event {
    // After any but the first, the worker and all its children are gone.
    enum class Kind : uint8_t { message, ended, silent, still_compiling, cancelled };

    Kind kind;
    // The message, or how the worker ended, as "died of SIGSEGV".
    std::string text;
    // The wait, not counting what came before the worker last said that it was compiling.
    double seconds = 0;
  };

  Process(const std::vector<std::string>& arguments, int arena, const std::atomic<bool>* cancelled);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Called every few seconds of a silence, with the seconds so far and the limit.
  std::function<void(double, double)> on_long_wait;

  bool has_worker() const { return has_worker_; }
  bool is_cancelled() const { return cancelled_ != nullptr && *cancelled_; }
  // These wait for the worker's next message.
  Event start(double limit_seconds);
  // The wait starts once the idle task is done.
  Event ask(std::string_view request, double limit_seconds, const IdleTask& idle_task = {});
  void kill();
  // The end of what the worker has written to stderr since it was last started or asked.
  const std::string& last_words() const { return stderr_tail_; }
  // Over all its workers.
  double seconds_compiling() const { return seconds_compiling_; }

 private:
  struct Ready {
    bool channel;
    bool control;
  };

  Event await(double limit_seconds);
  Ready wait_a_moment();
  void command(Command command);
  void send_some();
  bool read_stderr();
  std::string collect_end();

  const std::atomic<bool>* cancelled_;
  bool shows_output_;
  FileDescriptor channel_;
  // Kept to throw away what a dead worker did not read.
  FileDescriptor workers_channel_;
  FileDescriptor control_;
  FileDescriptor stderr_;
  pid_t keeper_ = 0;
  bool has_worker_ = false;
  std::string request_;
  // The end of the request.
  std::string_view unsent_;
  FrameReader reader_;
  SpinWait spin_wait_;
  std::string stderr_tail_;
  double seconds_compiling_ = 0;
};

}  // namespace opsieve::worker
