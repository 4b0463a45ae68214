#include "adapters/aclnn/runtime.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "adapters/aclnn/status.h"

namespace opsieve::aclnn {
namespace {

constexpr const char* kVisibleCards = "ASCEND_RT_VISIBLE_DEVICES";
// A hung kernel outlives the worker that is killed for it, and by default holds its cores for 18
// minutes. No case takes a card anywhere near this long.
constexpr uint32_t kKernelSeconds = 60;

std::string summary_of(std::string_view function, acl::Status status) {
  return fmt::format("{}: {} ({})", function, acl::decode_status(status).name, status);
}

}  // namespace

Failed::Failed(std::string_view function, acl::Status code, std::string text)
    : DeviceError("{}{}{}", summary_of(function, code), text.empty() ? "" : ": ", text),
      status(code),
      summary(summary_of(function, code)),
      message(std::move(text)) {}

Runtime::Runtime(Cann& cann, int32_t card) : cann_(cann), card_(card) {
  try {
    start();
  } catch (...) {
    stop();
    throw;
  }
}

Runtime::~Runtime() { stop(); }

void Runtime::start() {
  const acl::Status status = aclInit(nullptr);
  // Whoever initialised first also finalises.
  if (status != acl::kAlreadyInitialised) check("aclInit", status);
  has_initialised_ = status == acl::kSuccess;

  uint32_t count = 0;
  const acl::Status counted = aclrtGetDeviceCount(&count);
  if (counted != acl::kNoDevice) check("aclrtGetDeviceCount", counted);
  if (static_cast<uint32_t>(card_) >= count) {
    const char* visible = std::getenv(kVisibleCards);
    throw DeviceError("there is no card {}: {} visible, counted from 0{}", card_,
                      count == 1 ? "1 is" : fmt::format("{} are", count),
                      visible != nullptr ? fmt::format(" ({}={})", kVisibleCards, visible) : "");
  }
  enter_thread();
  if (const char* name = aclrtGetSocName()) soc_ = name;

  // Each of these is missing from some installs and refused by some chips, which then have no
  // other mode.
  if (aclrtSetSysParamOpt != nullptr) aclrtSetSysParamOpt(acl::kDeterministicOption, 1);
  if (aclrtCtxSetSysParamOpt != nullptr) aclrtCtxSetSysParamOpt(acl::kDeterministicOption, 1);
  if (aclrtSetDeviceSatMode != nullptr) aclrtSetDeviceSatMode(acl::kOverflowToInfinity);
  if (aclrtSetOpExecuteTimeOut != nullptr) aclrtSetOpExecuteTimeOut(kKernelSeconds);
  forget_messages();
  check("aclrtCreateStream", aclrtCreateStream(&stream_));
}

void Runtime::stop() noexcept {
  if (is_abandoned_) {
    if (aclrtDestroyStreamForce == nullptr || aclrtResetDeviceForce == nullptr) return;
    aclrtDestroyStreamForce(stream_);
    aclrtResetDeviceForce(card_);
    if (has_initialised_) aclFinalize();
    return;
  }
  try {
    if (stream_ != nullptr) {
      enter_thread();
      check("aclrtDestroyStream", aclrtDestroyStream(stream_));
    }
    while (times_card_was_set_-- > 0) check("aclrtResetDevice", aclrtResetDevice(card_));
    if (has_initialised_) check("aclFinalize", aclFinalize());
  } catch (const Failed& error) {
    std::fprintf(stderr, "opsieve: %s\n", error.what());
  }
}

void Runtime::enter_thread() {
  if (thread_ == std::this_thread::get_id()) return;
  check("aclrtSetDevice", aclrtSetDevice(card_));
  ++times_card_was_set_;
  thread_ = std::this_thread::get_id();
}

std::byte* Runtime::allocate(int64_t bytes) {
  void* address = nullptr;
  check("aclrtMalloc", aclrtMalloc(&address, bytes, acl::kHugePagesFirst));
  return static_cast<std::byte*>(address);
}

void Runtime::release(std::byte* address) noexcept {
  if (address == nullptr || is_abandoned_) return;
  try {
    enter_thread();
    check("aclrtFree", aclrtFree(address));
  } catch (const Failed& error) {
    std::fprintf(stderr, "opsieve: %s\n", error.what());
  }
}

// Before CANN 9.1, a copy or a fill of no bytes is an error.
void Runtime::upload(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes == 0) return;
  check("aclrtMemcpy", aclrtMemcpy(to, bytes, from, bytes, acl::Copy::host_to_device));
}

void Runtime::download(std::byte* to, const std::byte* from, int64_t bytes) {
  if (bytes == 0) return;
  check("aclrtMemcpy", aclrtMemcpy(to, bytes, from, bytes, acl::Copy::device_to_host));
}

void Runtime::fill(std::byte* to, uint8_t value, int64_t bytes) {
  if (bytes == 0) return;
  check("aclrtMemset", aclrtMemset(to, bytes, value, bytes));
}

template <class Create, class Destroy, class... Arguments>
auto* Runtime::create(const char* name, Create* make, Destroy* unmake, Arguments... arguments) {
  if (make == nullptr || unmake == nullptr) throw DeviceError("this CANN has no {}", name);
  auto* made = make(arguments...);
  check(name, made != nullptr ? acl::kSuccess : acl::kInvalidParameter);
  destructions_.emplace_back([=] { unmake(made); });
  return made;
}

aclTensorList* Runtime::create_list(std::span<aclTensor*> tensors) {
  aclTensorList* list = create("aclCreateTensorList", aclCreateTensorList, aclDestroyTensorList,
                               tensors.data(), tensors.size());
  std::ranges::fill(tensors, nullptr);
  return list;
}

aclScalar* Runtime::create_scalar(operators::Scalar scalar) {
  return create("aclCreateScalar", aclCreateScalar, aclDestroyScalar, &scalar.bits,
                operators::acl_type_of(scalar.dtype));
}

aclScalarList* Runtime::create_array(const std::vector<operators::Scalar>& scalars) {
  std::vector<aclScalar*> members;
  members.reserve(scalars.size());
  for (const operators::Scalar& scalar : scalars) members.push_back(create_scalar(scalar));
  aclScalarList* list = create("aclCreateScalarList", aclCreateScalarList, aclDestroyScalarList,
                               members.data(), members.size());
  // The list has taken its members over.
  const auto of_list = destructions_.end() - 1;
  destructions_.erase(of_list - std::ssize(members), of_list);
  return list;
}

aclIntArray* Runtime::create_array(const std::vector<int64_t>& values) {
  return create("aclCreateIntArray", aclCreateIntArray, aclDestroyIntArray, values.data(),
                values.size());
}

aclFloatArray* Runtime::create_array(const std::vector<float>& values) {
  return create("aclCreateFloatArray", aclCreateFloatArray, aclDestroyFloatArray, values.data(),
                values.size());
}

aclBoolArray* Runtime::create_array(const std::vector<uint8_t>& truths) {
  return create("aclCreateBoolArray", aclCreateBoolArray, aclDestroyBoolArray,
                reinterpret_cast<const bool*>(truths.data()), truths.size());
}

void Runtime::destroy_others() {
  for (const auto& destruction : destructions_) destruction();
  destructions_.clear();
}

void Runtime::discard(aclOpExecutor* executor) noexcept {
  if (aclDestroyAclOpExecutor != nullptr) aclDestroyAclOpExecutor(executor);
}

void Runtime::execute(const Entry& entry, std::byte* workspace, uint64_t bytes,
                      aclOpExecutor* executor) {
  auto* enqueue = reinterpret_cast<acl::Enqueue*>(entry.second_phase);
  const acl::Status status = enqueue(workspace, bytes, executor, stream_);
  if (status == acl::kSuccess) return check(entry.name, aclrtSynchronizeStream(stream_));
  // Its first kernels may be running, on memory that the next call will use.
  const Failed not_launched = failure(entry.name, status);
  check(entry.name, aclrtSynchronizeStream(stream_));
  throw Failed(not_launched);
}

void Runtime::check(std::string_view function, acl::Status status) {
  if (status != acl::kSuccess) throw failure(function, status);
}

Failed Runtime::failure(std::string_view function, acl::Status status) {
  return {function, status, recent_message()};
}

std::string Runtime::recent_message() {
  const char* text = aclGetRecentErrMsg();
  return acl::without_stamps(text != nullptr ? text : "");
}

std::string physical_card(int32_t card) {
  const char* visible = std::getenv(kVisibleCards);
  const std::vector<std::string> cards = split(visible != nullptr ? visible : "", ',');
  return visible != nullptr && card < std::ssize(cards) ? cards[card] : std::to_string(card);
}

}  // namespace opsieve::aclnn
