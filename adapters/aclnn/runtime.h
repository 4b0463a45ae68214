#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "adapters/aclnn/abi.h"
#include "adapters/aclnn/cann.h"
#include "core/util/error.h"
#include "operators/aclnn_call.h"

namespace opsieve::aclnn {

// A function of ACL gave a status other than success. A device that gets one cannot start.
class Failed : public DeviceError {
 public:
  Failed(std::string_view function, acl::Status code, std::string text);

  acl::Status status;
  // Which function gave which status.
  std::string summary;
  // ACL's recent error message.
  std::string message;
};

// ACL initialised, with one card and one stream. Every method throws Failed.
class Runtime {
 public:
  // `card` counts the visible cards. Throws DeviceError.
  Runtime(Cann& cann, int32_t card);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  const std::string& soc() const { return soc_; }

  // Selects the card for this thread: ACL keeps a current card for each thread.
  void enter_thread();
  // A kernel may still be running, so nothing waits for it or uses the card again.
  void abandon() { is_abandoned_ = true; }
  bool is_abandoned() const { return is_abandoned_; }

  // Device addresses, which the host cannot read.
  std::byte* allocate(int64_t bytes);
  void release(std::byte* address) noexcept;
  void upload(std::byte* to, const std::byte* from, int64_t bytes);
  void download(std::byte* to, const std::byte* from, int64_t bytes);
  void fill(std::byte* to, uint8_t value, int64_t bytes);

  template <class... Arguments>
  aclTensor* create_tensor(Arguments... arguments) {
    aclTensor* tensor = aclCreateTensor(arguments...);
    check("aclCreateTensor", tensor != nullptr ? acl::kSuccess : acl::kInvalidParameter);
    return tensor;
  }
  void destroy(aclTensor* tensor) noexcept { aclDestroyTensor(tensor); }
  // These descriptors live until destroy_others(). A list takes its tensors over.
  aclTensorList* create_list(std::span<aclTensor*> tensors);
  aclScalar* create_scalar(operators::Scalar scalar);
  aclScalarList* create_array(const std::vector<operators::Scalar>& scalars);
  aclIntArray* create_array(const std::vector<int64_t>& values);
  aclFloatArray* create_array(const std::vector<float>& values);
  aclBoolArray* create_array(const std::vector<uint8_t>& truths);
  void destroy_others();
  bool can_discard() const { return aclDestroyAclOpExecutor != nullptr; }
  // For an executor that will not be run.
  void discard(aclOpExecutor* executor) noexcept;
  // Runs the second phase, which uses the executor up, and waits for its kernels.
  void execute(const Entry& entry, std::byte* workspace, uint64_t bytes, aclOpExecutor* executor);

  // With the recent error message, which it uses up.
  Failed failure(std::string_view function, acl::Status status);
  // A call that succeeds may leave messages too, and they would be read as the next failure's.
  void forget_messages() { aclGetRecentErrMsg(); }

 private:
  void check(std::string_view function, acl::Status status);
  void start();
  void stop() noexcept;
  std::string recent_message();
  template <class Create, class Destroy, class... Arguments>
  auto* create(const char* name, Create* make, Destroy* unmake, Arguments... arguments);

  template <class Function>
  Function* find(const char* name, bool is_required) {
    void* found = cann_.function(name);
    if (found == nullptr && is_required) throw DeviceError("this CANN has no {}", name);
    return reinterpret_cast<Function*>(found);
  }

  Cann& cann_;
  int32_t card_;
  std::string soc_;
  bool has_initialised_ = false;
  bool is_abandoned_ = false;
  int times_card_was_set_ = 0;
  std::thread::id thread_;
  void* stream_ = nullptr;
  std::vector<std::function<void()>> destructions_;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared
#define OPSIEVE_REQUIRED(name) decltype(&acl::name) name = find<decltype(acl::name)>(#name, true)
#define OPSIEVE_OPTIONAL(name) decltype(&acl::name) name = find<decltype(acl::name)>(#name, false)
  // NOLINTEND(bugprone-macro-parentheses)
  OPSIEVE_REQUIRED(aclInit);
  OPSIEVE_REQUIRED(aclFinalize);
  OPSIEVE_REQUIRED(aclGetRecentErrMsg);
  OPSIEVE_REQUIRED(aclrtGetDeviceCount);
  OPSIEVE_REQUIRED(aclrtSetDevice);
  OPSIEVE_REQUIRED(aclrtResetDevice);
  OPSIEVE_REQUIRED(aclrtGetSocName);
  OPSIEVE_REQUIRED(aclrtCreateStream);
  OPSIEVE_REQUIRED(aclrtDestroyStream);
  OPSIEVE_REQUIRED(aclrtSynchronizeStream);
  OPSIEVE_REQUIRED(aclrtMalloc);
  OPSIEVE_REQUIRED(aclrtFree);
  OPSIEVE_REQUIRED(aclrtMemcpy);
  OPSIEVE_REQUIRED(aclrtMemset);
  OPSIEVE_REQUIRED(aclCreateTensor);
  OPSIEVE_REQUIRED(aclDestroyTensor);
  OPSIEVE_OPTIONAL(aclCreateTensorList);
  OPSIEVE_OPTIONAL(aclDestroyTensorList);
  OPSIEVE_OPTIONAL(aclCreateScalar);
  OPSIEVE_OPTIONAL(aclDestroyScalar);
  OPSIEVE_OPTIONAL(aclCreateScalarList);
  OPSIEVE_OPTIONAL(aclDestroyScalarList);
  OPSIEVE_OPTIONAL(aclCreateIntArray);
  OPSIEVE_OPTIONAL(aclDestroyIntArray);
  OPSIEVE_OPTIONAL(aclCreateFloatArray);
  OPSIEVE_OPTIONAL(aclDestroyFloatArray);
  OPSIEVE_OPTIONAL(aclCreateBoolArray);
  OPSIEVE_OPTIONAL(aclDestroyBoolArray);
  OPSIEVE_OPTIONAL(aclDestroyAclOpExecutor);
  OPSIEVE_OPTIONAL(aclrtResetDeviceForce);
  OPSIEVE_OPTIONAL(aclrtDestroyStreamForce);
  OPSIEVE_OPTIONAL(aclrtSetSysParamOpt);
  OPSIEVE_OPTIONAL(aclrtCtxSetSysParamOpt);
  OPSIEVE_OPTIONAL(aclrtSetDeviceSatMode);
  OPSIEVE_OPTIONAL(aclrtSetOpExecuteTimeOut);
#undef OPSIEVE_REQUIRED
#undef OPSIEVE_OPTIONAL
};

// The machine's own number of a visible card.
std::string physical_card(int32_t card);

}  // namespace opsieve::aclnn
