// A stack of its own for a core that may have to wait for the others.
#pragma once

#include <ucontext.h>

#include <cstddef>

namespace opsieve::ascendc {

class Fiber {
 public:
  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Drops whatever the fiber was doing, and runs `body` until it suspends. It must not return.
  void start(void (*body)());
  void resume();
  // Called on the fiber. Goes back to the caller of start or resume.
  void suspend();
  // The same, when the fiber will not be resumed.
  [[noreturn]] void leave();

 private:
  static void enter();

  void (*body_)() = nullptr;
  void* stack_;
  ucontext_t own_{};
  ucontext_t caller_{};
  const void* caller_stack_ = nullptr;
  std::size_t caller_stack_bytes_ = 0;
};

}  // namespace opsieve::ascendc
