#pragma once

#include <functional>

namespace opsieve::worker {

// The keeper is the process between opsieve and a device's workers. It never loads a device. It
// starts a worker when told to, adopts whatever that worker forks, and kills all of it when the
// worker ends or opsieve does, however it does. Both functions return when opsieve is gone.

// Each worker is a fork that runs `serve` and exits with its result.
void keep_native_workers(const std::function<int()>& serve);

// Workers come from a program that is slow to start, and so is started once. Each byte sent to its
// kForkServerFd asks for a worker. That worker's process id comes back, and later its wait status.
void keep_forked_workers(char** fork_server);

}  // namespace opsieve::worker
