#include "adapters/sim/runtime.h"

#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "adapters/sim/numbers.h"
#include "adapters/sim/switches.h"

namespace opsieve::sim {
namespace {

// No call needs this many at once, so a caller that has them is leaking.
constexpr size_t kMostLiveHandles = 64;
constexpr uint32_t kCards = 8;

struct Executor {
  std::string_view second_phase;
  Plan plan;
  Address workspace = 0;
};

// The launches that have not run yet.
using Stream = std::vector<Executor>;

// One count for every kind of handle, so that none is taken for another kind's.
uintptr_t serial = 0;

// Objects behind opaque pointers. A pointer is a serial number, so a stale one is always noticed.
template <class Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  void* add(Object object) {
    if (live.size() == kMostLiveHandles) misuse(leak());
    void* handle = reinterpret_cast<void*>(serial += 8);  // NOLINT(performance-no-int-to-ptr)
    live.emplace(handle, std::move(object));
    return handle;
  }

  Object& at(const void* handle) {
    const auto found = live.find(handle);
    if (found == live.end()) misuse("the " + kind_ + " is used up, destroyed or was never made");
    return found->second;
  }

  Object take(const void* handle) {
    Object object = std::move(at(handle));
    live.erase(handle);
    return object;
  }

  std::string leak() const { return "leaked: " + std::to_string(live.size()) + " " + kind_; }

  std::map<const void*, Object> live;

 private:
  std::string kind_;
};

// From aclInit to aclFinalize.
struct State {
  bool is_initialised = false;
  const Chip* chip = &k950;
  int device_users = 0;
  bool has_watchdog = false;
  Handles<View> tensors{"tensor"};
  Handles<std::vector<const aclTensor*>> lists{"tensor list"};
  Handles<HostValues> scalars{"scalar"};
  Handles<std::vector<const aclScalar*>> scalar_lists{"scalar list"};
  Handles<HostValues> int_arrays{"int array"};
  Handles<HostValues> float_arrays{"float array"};
  Handles<HostValues> bool_arrays{"bool array"};
  Handles<Executor> executors{"executor"};
  Handles<Stream> streams{"stream"};
  Failure first_misuse{};
  Failure device_error{};
} state;

thread_local bool has_context = false;
thread_local std::string recent_errors;

Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// The edge of the library, where a Failure becomes a status.
Status guarded(const std::function<void()>& body) {
  const auto report = [](const Failure& failure) {
    recent_errors += failure.message + '\n';
    return failure.status;
  };
  try {
    body();
    return acl::kSuccess;
  } catch (const Misuse& misuse) {
    if (state.first_misuse.status == acl::kSuccess) state.first_misuse = misuse;
    return report(misuse);
  } catch (const Failure& failure) {
    return report(failure);
  }
}

Status on_device(const std::function<void()>& body) {
  return guarded([&] {
    require(state.is_initialised, "aclInit has not been called", acl::kNotInitialised);
    require(has_context && state.device_users > 0, "this thread has no device", acl::kNoContext);
    body();
  });
}

void throw_if_set(const Failure& failure) {
  if (failure.status != acl::kSuccess) throw Failure{failure.status, failure.message};
}

void require_given(const void* pointer) {
  require(pointer != nullptr, "a pointer is null", acl::kInvalidParameter);
}

// The rules of CANN 8.5 and 9.0. Later releases let a count of 0 pass, whatever the pointers are.
void require_destination(const void* to, size_t room, size_t bytes) {
  require_given(to);
  require(bytes > 0, "the count of bytes is zero", acl::kInvalidRuntimeParameter);
  if (bytes > room) misuse("the count of bytes is larger than the destination");
}

// Copies do not wait for kernels.
void require_idle() {
  for (const auto& [handle, stream] : state.streams.live) {
    if (!stream.empty()) misuse("device memory is used before the stream is synchronised");
  }
}

std::byte* device_bytes(const void* pointer, size_t count) {
  require_idle();
  std::byte* bytes = host_view(address_of(pointer), count);
  if (bytes == nullptr) misuse("a host pointer, or a range outside every allocation");
  return bytes;
}

// As the runtime reads the variable: the list ends at the first entry that is no card.
uint32_t visible_cards() {
  const char* list = std::getenv("ASCEND_RT_VISIBLE_DEVICES");
  if (list == nullptr) return kCards;
  for (uint32_t count = 0;; ++count) {
    char* end = nullptr;
    if (std::strtoul(list, &end, 10) >= kCards || end == list) return count;
    list = *end == ',' ? end + 1 : end;
  }
}

void initialise() {
  require(!state.is_initialised, "aclInit was called before", acl::kAlreadyInitialised);
  const std::string_view name = variable("OPSIEVE_SIM_CHIP");
  if (!is_among(name, {"", kA2.name, k950.name})) {
    throw Failure{acl::kInvalidParameter,
                  '"' + std::string(name) + "\" is not a chip; the chips are a2 and 950"};
  }
  state.chip = name == kA2.name ? &kA2 : &k950;
  Switch::select("fault", variable("OPSIEVE_SIM_FAULTS"));
  Switch::select("variant", variable("OPSIEVE_SIM_VARIANTS"));
  seed_races(variable("OPSIEVE_SIM_SEED"));
  state.is_initialised = true;
}

void finalise() {
  require(state.is_initialised, "ACL is not initialised", acl::kAlreadyFinalised);
  const State last = std::exchange(state, {});
  const size_t allocations = release_all();
  throw_if_set(last.first_misuse);
  const auto require_none = [](const auto& handles) {
    if (!handles.live.empty()) throw Failure{acl::kInvalidRuntimeParameter, handles.leak()};
  };
  require_none(last.tensors);
  require_none(last.lists);
  require_none(last.scalar_lists);
  for (const auto* each : {&last.scalars, &last.int_arrays, &last.float_arrays, &last.bool_arrays})
    require_none(*each);
  require_none(last.executors);
  require_none(last.streams);
  require(allocations == 0, "leaked: device memory", acl::kInvalidRuntimeParameter);
  require(last.device_users == 0, "the device is still set", acl::kInvalidRuntimeParameter);
}

// Kernels run here, so nothing that they write can be seen sooner.
void synchronise(Stream& stream) {
  const std::vector<Executor> pending = std::exchange(stream, {});
  throw_if_set(state.first_misuse);
  throw_if_set(state.device_error);
  try {
    for (const Executor& executor : pending) executor.plan.run(executor.workspace);
  } catch (const Failure& failure) {
    // The watchdog's seconds are simulated too: they pass at once.
    if (failure.status == acl::kVectorCoreTimeout && !state.has_watchdog) spin();
    state.device_error = failure;
    throw;
  }
}

View make_view(const int64_t* shape, uint64_t rank, Type type, const int64_t* strides,
               int64_t offset, const View& storage) {
  View view{type, {shape, shape + rank}, {}, offset, storage.storage};
  int64_t last = offset;
  for (int64_t axis = 0; axis < view.rank(); ++axis) {
    view.strides.push_back(strides != nullptr ? strides[axis] : view.count(axis + 1, view.rank()));
    last += (shape[axis] - 1) * view.strides[axis];
  }
  if (view.count() == 0) return view;
  if (last >= storage.count()) misuse("a view reaches past its storage");
  // A first phase needs no address, so a null one is a mistake only in the second.
  if (storage.storage != 0 &&
      host_view(storage.storage, ceil_div(storage.count() * bits_of(type), 8)) == nullptr) {
    misuse("a tensor's storage is a host pointer, or is outside every allocation");
  }
  return view;
}

template <class Number>
void* add_values(Handles<HostValues>& handles, Type type, const void* first, uint64_t count) {
  void* handle = nullptr;
  guarded([&] {
    if (count > 0) require_given(first);
    HostValues made{type};
    for (uint64_t i = 0; i < count; ++i) {
      Number number{};
      std::memcpy(&number, static_cast<const Number*>(first) + i, sizeof number);
      made.values.push_back(static_cast<double>(number));
    }
    handle = handles.add(std::move(made));
  });
  return handle;
}

template <class Object>
Status destroy(Handles<Object>& handles, const void* handle) {
  return handle == nullptr ? acl::kSuccess : guarded([&] { handles.take(handle); });
}

}  // namespace

const Chip& chip() { return *state.chip; }

const View& view_of(const aclTensor* tensor) { return state.tensors.at(tensor); }
const std::vector<const aclTensor*>& tensors_of(const aclTensorList* list) {
  return state.lists.at(list);
}
const std::vector<const aclScalar*>& scalars_of(const aclScalarList* list) {
  return state.scalar_lists.at(list);
}
const HostValues& values_of(const aclScalar* scalar) { return state.scalars.at(scalar); }
const HostValues& values_of(const aclIntArray* array) { return state.int_arrays.at(array); }
const HostValues& values_of(const aclFloatArray* array) { return state.float_arrays.at(array); }
const HostValues& values_of(const aclBoolArray* array) { return state.bool_arrays.at(array); }

Status first_phase(std::string_view second_phase, uint64_t* workspace_bytes,
                   aclOpExecutor** executor, const std::function<void(Plan&)>& build) {
  return on_device([&] {
    require(workspace_bytes != nullptr && executor != nullptr, "a result's pointer is null",
            acl::kNullArgument);
    Executor made{second_phase};
    build(made.plan);
    *workspace_bytes = made.plan.workspace_bytes();
    *executor = static_cast<aclOpExecutor*>(state.executors.add(std::move(made)));
  });
}

Status second_phase(std::string_view name, void* workspace, uint64_t bytes, aclOpExecutor* handle,
                    void* stream) {
  return on_device([&] {
    require(handle != nullptr, "the executor is null", acl::kNullArgument);
    // It is used up even if the launch fails.
    Executor executor = state.executors.take(handle);
    if (executor.second_phase != name) misuse("the executor is another operator's");
    for (const aclTensor* tensor : executor.plan.descriptors()) {
      const View& view = view_of(tensor);
      if (view.storage == 0 && view.count() > 0) misuse("a tensor's storage is null");
    }
    require(bytes == 0 || workspace != nullptr, "the workspace is null", acl::kNullArgument);
    require(bytes >= executor.plan.workspace_bytes(), "the workspace is too small");
    executor.workspace = address_of(workspace);
    if (bytes > 0 && host_view(executor.workspace, bytes) == nullptr) {
      misuse("the workspace is a host pointer, or is outside every allocation");
    }
    state.streams.at(stream).push_back(std::move(executor));
  });
}

}  // namespace opsieve::sim

namespace opsieve::acl {

using namespace sim;

Status aclInit(const char*) { return guarded(initialise); }
Status aclFinalize() { return guarded(finalise); }

const char* aclGetRecentErrMsg() {
  thread_local std::string given;
  given = std::exchange(recent_errors, {});
  return given.empty() ? nullptr : given.c_str();
}

Status aclsysGetVersionStr(char*, char* version) {
  std::strncpy(version, "simulated", kVersionBytes);
  return kSuccess;
}

Status aclrtGetDeviceCount(uint32_t* count) {
  return guarded([&] {
    require_given(count);
    *count = visible_cards();
    require(*count > 0, "no card is visible", kNoDevice);
  });
}

Status aclrtSetDevice(int32_t device) {
  return guarded([&] {
    require(state.is_initialised, "aclInit has not been called", kNotInitialised);
    require(static_cast<uint32_t>(device) < visible_cards(), "no such card", kInvalidDevice);
    has_context = true;
    ++state.device_users;
  });
}

Status aclrtResetDevice(int32_t) {
  return on_device([] { --state.device_users; });
}

Status aclrtResetDeviceForce(int32_t) {
  return on_device([] { state.device_users = 0; });
}

const char* aclrtGetSocName() { return chip().soc; }

// These kernels are always deterministic, and always overflow to infinity.
Status aclrtSetSysParamOpt(int32_t, int64_t) { return kSuccess; }
Status aclrtCtxSetSysParamOpt(int32_t, int64_t) {
  return on_device([] {});
}
Status aclrtSetDeviceSatMode(int32_t mode) {
  return on_device(
      [&] { require(mode == kOverflowToInfinity, "it cannot saturate", kInvalidParameter); });
}

Status aclrtSetOpExecuteTimeOut(uint32_t seconds) {
  return on_device([&] { state.has_watchdog = seconds > 0; });
}

Status aclrtCreateStream(void** stream) {
  return on_device([&] {
    require_given(static_cast<const void*>(stream));
    *stream = state.streams.add({});
  });
}

Status aclrtDestroyStream(void* stream) {
  return on_device([&] {
    if (!state.streams.take(stream).empty()) misuse("the stream is not synchronised");
  });
}

Status aclrtDestroyStreamForce(void* stream) {
  return on_device([&] { state.streams.take(stream); });
}

Status aclrtSynchronizeStream(void* stream) {
  return on_device([&] { synchronise(state.streams.at(stream)); });
}

Status aclrtMalloc(void** address, size_t bytes, int32_t) {
  return on_device([&] {
    require_given(static_cast<const void*>(address));
    require(bytes > 0, "the size is zero", kInvalidParameter);
    *address = reinterpret_cast<void*>(allocate(bytes));  // NOLINT(performance-no-int-to-ptr)
    require(*address != nullptr, "the card has not that much memory", kOutOfDeviceMemory);
  });
}

Status aclrtFree(void* address) {
  return on_device([&] {
    require_given(address);
    require_idle();
    if (!release(address_of(address))) misuse("no allocation starts at this address");
  });
}

Status aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, Copy kind) {
  return on_device([&] {
    require_given(from);
    require_destination(to, room, bytes);
    const bool uploads = kind == Copy::host_to_device;
    if (is_device_address(address_of(uploads ? from : to))) misuse("the copy's kind is wrong");
    std::memcpy(uploads ? device_bytes(to, bytes) : to, uploads ? from : device_bytes(from, bytes),
                bytes);
  });
}

Status aclrtMemset(void* address, size_t room, int32_t value, size_t bytes) {
  return on_device([&] {
    require_destination(address, room, bytes);
    std::memset(device_bytes(address, bytes), value, bytes);
  });
}

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, Type type, const int64_t* strides,
                           int64_t offset, Format format, const int64_t* storage_shape,
                           uint64_t storage_rank, void* storage) {
  void* handle = nullptr;
  guarded([&] {
    require((shape != nullptr || rank == 0) && (storage_shape != nullptr || storage_rank == 0),
            "a shape is null");
    require(is_among(format,
                     {Format::nd, Format::ncl, Format::nchw, Format::ncdhw, Format::fractal_nz}),
            "the format is neither a plain one nor NZ");
    const View whole{
        type, {storage_shape, storage_shape + storage_rank}, {}, 0, address_of(storage)};
    // A kernel sees an NZ tensor as it is stored.
    handle = state.tensors.add(format == Format::fractal_nz
                                   ? make_view(storage_shape, storage_rank, type, nullptr, 0, whole)
                                   : make_view(shape, rank, type, strides, offset, whole));
  });
  return static_cast<aclTensor*>(handle);
}

Status aclDestroyTensor(const aclTensor* tensor) { return destroy(state.tensors, tensor); }

aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count) {
  void* handle = nullptr;
  guarded([&] { handle = state.lists.add({tensors, tensors + count}); });
  return static_cast<aclTensorList*>(handle);
}

Status aclDestroyTensorList(const aclTensorList* list) {
  if (list == nullptr) return kSuccess;
  return guarded([&] {
    for (const aclTensor* tensor : state.lists.take(list)) state.tensors.take(tensor);
  });
}

aclScalar* aclCreateScalar(void* value, Type type) {
  const auto add = [&]<class Number>(Number) {
    return static_cast<aclScalar*>(add_values<Number>(state.scalars, type, value, 1));
  };
  switch (type) {
    case Type::f64: return add(double{});
    case Type::f32: return add(float{});
    case Type::int64: return add(int64_t{});
    case Type::int32: return add(int32_t{});
    case Type::boolean: return add(bool{});
    default: return nullptr;
  }
}

aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count) {
  void* handle = nullptr;
  guarded([&] { handle = state.scalar_lists.add({scalars, scalars + count}); });
  return static_cast<aclScalarList*>(handle);
}

Status aclDestroyScalarList(const aclScalarList* list) {
  if (list == nullptr) return kSuccess;
  return guarded([&] {
    for (const aclScalar* scalar : state.scalar_lists.take(list)) state.scalars.take(scalar);
  });
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return static_cast<aclIntArray*>(
      add_values<int64_t>(state.int_arrays, Type::int64, values, count));
}

aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count) {
  return static_cast<aclFloatArray*>(
      add_values<float>(state.float_arrays, Type::f32, values, count));
}

aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count) {
  return static_cast<aclBoolArray*>(
      add_values<bool>(state.bool_arrays, Type::boolean, values, count));
}

Status aclDestroyScalar(const aclScalar* scalar) { return destroy(state.scalars, scalar); }
Status aclDestroyIntArray(const aclIntArray* array) { return destroy(state.int_arrays, array); }
Status aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy(state.float_arrays, array);
}
Status aclDestroyBoolArray(const aclBoolArray* array) { return destroy(state.bool_arrays, array); }

Status aclDestroyAclOpExecutor(aclOpExecutor* executor) {
  return guarded([&] { state.executors.take(executor); });
}

}  // namespace opsieve::acl
