// Which instructions of a core are sure to have finished before which others: a vector clock for
// each pipe.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "adapters/ascendc/include/kernel/model/instructions.h"

namespace opsieve::ascendc {

constexpr int kPipes = 4;
// For each pipe, the time up to which its instructions have finished. Time counts the instructions
// of the core.
using Clocks = std::array<uint32_t, kPipes>;

void join(Clocks& clocks, const Clocks& other);
const char* pipe_name(Pipe pipe);

class Pipes {
 public:
  void reset();
  // Starts an instruction.
  void issue(Pipe pipe);
  Pipe pipe() const { return pipe_; }
  uint32_t now() const { return now_; }
  // Whether the instruction of `pipe` at `time` finished before the present one began.
  bool has_finished(Pipe pipe, uint32_t time) const {
    return time <= known_[static_cast<int>(pipe_)][static_cast<int>(pipe)] || time == now_;
  }

  // What a flag that this pipe sets tells its receiver.
  Clocks release(Pipe pipe) const;
  void acquire(Pipe pipe, const Clocks& clocks);
  void order(Pipe first, Pipe second) { acquire(second, release(first)); }

  // Flags that are set and not yet waited for, oldest first.
  struct Flag {
    int id;
    Clocks clocks;
  };
  std::vector<Flag> flags;
  std::array<uint8_t, kPipes * kPipes> allocated_events{};
  std::array<Clocks, 32> mutexes{};

 private:
  std::array<Clocks, kPipes> known_{};
  uint32_t now_ = 0;
  Pipe pipe_ = Pipe::kScalar;
};

}  // namespace opsieve::ascendc
