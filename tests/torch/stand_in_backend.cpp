// A PrivateUse1 backend named "npu", over host memory, with torch_npu's entry points.

#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/ops/_reshape_alias_native.h>
#include <ATen/ops/as_strided_native.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/view_native.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <map>

#include "tests/torch/stand_in.h"

namespace stand_in {
namespace {

constexpr c10::DeviceType kNpu = c10::DeviceType::PrivateUse1;
constexpr int kCards = 2;

c10::DeviceIndex started_card = -1;

// Like torch_npu's, it rounds sizes up and hands freed blocks out again as they are.
struct CachingAllocator final : c10::Allocator {
  struct Block {
    std::vector<std::byte> bytes;
  };
  static constexpr size_t kLargestKept = 1 << 16;

  static std::map<size_t, std::vector<Block*>>& freed() {
    static auto* blocks = new std::map<size_t, std::vector<Block*>>;
    return *blocks;
  }

  static void release(void* context) {
    auto* block = static_cast<Block*>(context);
    if (block->bytes.size() > kLargestKept) return delete block;
    freed()[block->bytes.size()].push_back(block);
  }

  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK(started_card >= 0, "init_npu was not called");
    const size_t size = (bytes / 512 + 1) * 512;
    std::vector<Block*>& alike = freed()[size];
    if (alike.empty()) alike.push_back(new Block{std::vector<std::byte>(size)});
    Block* block = alike.back();
    alike.pop_back();
    return {block->bytes.data(), block, release, {kNpu, started_card}};
  }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
} allocator;

struct Hooks final : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
};

at::Tensor empty_strided(at::IntArrayRef shape, at::IntArrayRef strides,
                         std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
                         std::optional<at::Device> device, std::optional<bool>) {
  TORCH_CHECK(!device || !device->has_index() || device->index() == started_card, *device,
              " was not started");
  return at::detail::empty_strided_generic(shape, strides, &allocator,
                                           c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                           dtype.value_or(at::kFloat));
}

at::Tensor empty(at::IntArrayRef shape, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>,
                 std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(shape, &allocator,
                                   c10::DispatchKeySet(c10::DispatchKey::PrivateUse1),
                                   dtype.value_or(at::kFloat), format);
}

at::Tensor on_host(const at::Tensor& tensor) {
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool /*non_blocking*/) {
  TORCH_CHECK(sticky_error.empty(), sticky_error);
  TORCH_CHECK(c10::toString(from.scalar_type()) != setting("UNMOVABLE"), "no copy for this dtype");
  on_host(to).copy_(on_host(from));
  return to;
}

// The fallback copies each result into an out= tensor, which may still be empty.
at::Tensor copy_from_and_resize(const at::Tensor& from, const at::Tensor& to) {
  if (to.sizes() != from.sizes())
    to.set_data(empty(from.sizes(), to.scalar_type(), {}, {}, {}, {}));
  return copy_from(from, to, false);
}

void run_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  at::native::cpu_fallback(op, stack);
}

TORCH_LIBRARY_IMPL(aten, PrivateUse1, m) {
  c10::register_privateuse1_backend("npu");
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  m.impl("empty.memory_format", empty);
  m.impl("empty_strided", empty_strided);
  m.impl("_copy_from", copy_from);
  m.impl("_copy_from_and_resize", copy_from_and_resize);
  m.impl("as_strided", at::native::as_strided_tensorimpl);
  m.impl("view", at::native::view);
  m.impl("_reshape_alias", at::native::_reshape_alias);
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, m) {
  m.fallback(torch::CppFunction::makeFromBoxedFunction<run_on_cpu>());
}

// Autograd indexes its streams by the device, so each must name the card.
const struct Guard final : c10::impl::NoOpDeviceGuardImpl<kNpu> {
  c10::Device getDevice() const override { return {kNpu, started_card}; }
  c10::Stream getStream(c10::Device) const noexcept override {
    return c10::Stream(c10::Stream::DEFAULT, getDevice());
  }
  c10::DeviceIndex deviceCount() const noexcept override { return kCards; }
} kGuard;
const c10::impl::DeviceGuardImplRegistrar kGuardRegistrar(kNpu, &kGuard);

}  // namespace
}  // namespace stand_in

#pragma GCC visibility push(default)

namespace torch_npu {

void init_npu(c10::DeviceIndex card) {
  TORCH_CHECK(card < stand_in::kCards, "Initialize:npu_sys_ctrl.cpp:1 NPU function error: ",
              "SetDevice(device_id), error code is 107001\n[Error]: Invalid device ID.");
  TORCH_CHECK(std::getenv("ASCEND_LAUNCH_BLOCKING") != nullptr, "calls would be queued");
  stand_in::started_card = card;
}

void finalize_npu() { stand_in::started_card = -1; }

}  // namespace torch_npu

extern "C" const char* aclrtGetSocName() { return std::getenv("STAND_IN_SOC"); }

#pragma GCC visibility pop
