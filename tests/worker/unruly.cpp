// The example plugin, which after a correct answer does what its option `do` says. With `every=N`
// it does so only when its first input's count of elements is 1 more than a multiple of N.

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "tests/plugin/example.h"

namespace {

const OpsievePlugin* example = nullptr;
std::string deed;
int64_t every = 1;
// A line goes here for each start, call and deed.
std::string log_path;
std::string name;

void note(const std::string& event) {
  if (log_path.empty()) return;
  const std::string line = event + " " + std::to_string(getpid()) + " " + name + "\n";
  const int file = open(log_path.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0644);
  if (write(file, line.data(), line.size()) < 0) std::abort();
  close(file);
}

int64_t count_of(const OpsieveTensor& tensor) {
  int64_t count = 1;
  for (int axis = 0; axis < tensor.dl.ndim; ++axis) count *= tensor.dl.shape[axis];
  return count;
}

volatile char* storage_of(const OpsieveTensor& tensor) {
  return static_cast<char*>(tensor.dl.data);
}

[[noreturn]] void hang() {
  while (true) pause();
}

// Two generations, out of the worker's session, that would live for ever.
void start_daemons() {
  if (fork() != 0) return;
  setsid();
  fork();
  hang();
}

void flood() {
  // It starts as a message to opsieve does.
  const std::string noise = "opsieve\n" + std::string(100000, '\xff');
  for (int fd = 1; fd < 20; ++fd) {
    if (write(fd, noise.data(), noise.size()) < 0) continue;
  }
}

void abuse_process() {
  if (deed == "fork" || deed == "fork-and-hang") start_daemons();
  if (deed == "fork-and-return") fork();
  if (deed == "flood") flood();
  if (deed == "exit") _exit(0);
  if (deed == "kill") raise(SIGKILL);
  if (deed == "kill-group") kill(0, SIGKILL);
  if (deed == "segfault") {
    std::fputs("tile 7 is out of range\n", stderr);
    raise(SIGSEGV);
  }
  if (deed == "hang" || deed == "fork-and-hang") {
    for (const int signal : {SIGABRT, SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
    note("hanging");
    hang();
  }
}

void abuse_memory(const OpsieveTensor& input, const OpsieveTensor& output) {
  volatile char* in = storage_of(input);
  volatile char* out = storage_of(output);
  if (deed == "write-past-output") out[output.storage_bytes + 2] = 0;
  if (deed == "write-before-output") out[-1] = 0;
  if (deed == "write-past-input") in[input.storage_bytes] = 0;
  if (deed == "write-input") in[input.dl.byte_offset + 3] = 0x42;
  if (deed == "write-gap") in[input.dl.byte_offset + 4] = 0;
  if (deed == "read-past-input") static_cast<void>(+in[input.storage_bytes]);
  for (int byte = 0; byte < 4; ++byte) {
    if (deed == "use-gap") out[byte] = in[input.dl.byte_offset + 4 + byte];
    if (deed == "use-before-input") out[byte] = in[byte - 4];
  }
}

bool card_is_dead() { return deed == "kill-card" && access("dead", F_OK) == 0; }

OpsieveStatus run(const OpsieveCall* call, void*) {
  note("call");
  if (card_is_dead()) return opsieve_fail(call, OPSIEVE_FAULTED, "the card does not respond");
  if (deed == "write-nothing") return OPSIEVE_OK;
  const OpsieveStatus status = example->run(call, example->state);
  if (status != OPSIEVE_OK || count_of(*call->inputs[0]) % every != 1 % every) return status;
  if (deed == "fault-card" || deed == "kill-card") {
    close(creat("dead", 0644));
    return opsieve_fail(call, OPSIEVE_FAULTED, "vector core exception");
  }
  abuse_process();
  abuse_memory(*call->inputs[0], *call->outputs[0]);
  return status;
}

}  // namespace

const OpsievePlugin* opsieve_plugin(const OpsieveHost* host) {
  const auto option = [&](const char* key, const char* otherwise) {
    const OpsieveAttribute* given = opsieve_attribute(host->options, key);
    return given != nullptr ? given->text : otherwise;
  };
  deed = option("do", "");
  every = std::stoll(option("every", "1"));
  log_path = option("log", "");
  name = option("name", "-");
  example = open_example(host);
  note("start");
  static const OpsievePlugin kPlugin{
      .version = OPSIEVE_PLUGIN_VERSION, .run = run, .where = example->where};
  return &kPlugin;
}
