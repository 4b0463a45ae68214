#include "adapters/ascendc/machine/fiber.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

// AddressSanitizer must be told when the stack changes. These are null in a process without it.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack, size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** stack, size_t* bytes);
[[gnu::weak]] void __asan_handle_no_return();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace opsieve::ascendc {
namespace {

constexpr size_t kStackBytes = size_t{2} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;

Fiber* entering = nullptr;

void begin_switch(void** saved, const void* stack, size_t bytes) {
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(saved, stack, bytes);
}

void end_switch(void* saved, const void** stack, size_t* bytes) {
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(saved, stack, bytes);
  }
}

// Like swapcontext, for which AddressSanitizer prints a warning.
[[gnu::noinline]] void switch_context(ucontext_t& from, const ucontext_t& to) {
  volatile bool is_back = false;
  getcontext(&from);
  if (is_back) return;
  is_back = true;
  setcontext(&to);
}

}  // namespace

Fiber::Fiber()
    : stack_(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (stack_ == MAP_FAILED) throw std::bad_alloc();
  mprotect(stack_, kGuardBytes, PROT_NONE);
}

Fiber::~Fiber() { munmap(stack_, kStackBytes); }

void Fiber::enter() {
  end_switch(nullptr, &entering->caller_stack_, &entering->caller_stack_bytes_);
  entering->body_();
}

void Fiber::start(void (*body)()) {
  body_ = body;
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_;
  own_.uc_stack.ss_size = kStackBytes;
  own_.uc_link = nullptr;
  makecontext(&own_, enter, 0);
  entering = this;
  resume();
}

void Fiber::resume() {
  void* saved = nullptr;
  begin_switch(&saved, stack_, kStackBytes);
  switch_context(caller_, own_);
  end_switch(saved, nullptr, nullptr);
}

void Fiber::suspend() {
  void* saved = nullptr;
  begin_switch(&saved, caller_stack_, caller_stack_bytes_);
  switch_context(own_, caller_);
  end_switch(saved, &caller_stack_, &caller_stack_bytes_);
}

void Fiber::leave() {
  // The frames that are dropped must not leave their red zones on the stack.
  if (__asan_handle_no_return != nullptr) __asan_handle_no_return();
  begin_switch(nullptr, caller_stack_, caller_stack_bytes_);
  setcontext(&caller_);
  std::abort();
}

}  // namespace opsieve::ascendc
