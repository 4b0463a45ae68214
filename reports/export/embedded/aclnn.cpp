#include "checks.h"

// These are declared here, so that no header is needed.
struct aclTensor;
struct aclTensorList;
struct aclScalar;
struct aclScalarList;
struct aclIntArray;
struct aclFloatArray;
struct aclBoolArray;
struct aclOpExecutor;
extern "C" {
int aclInit(const char* config);
int aclFinalize();
const char* aclGetRecentErrMsg();
const char* aclrtGetSocName();
int aclrtSetDevice(int32_t card);
int aclrtResetDevice(int32_t card);
int aclrtCtxSetSysParamOpt(int32_t option, int64_t value) __attribute__((weak));
int aclrtSetDeviceSatMode(int32_t mode) __attribute__((weak));
int aclrtCreateStream(void** stream);
int aclrtDestroyStream(void* stream);
int aclrtSynchronizeStream(void* stream);
int aclrtMalloc(void** address, size_t bytes, int32_t policy);
int aclrtFree(void* address);
int aclrtMemcpy(void* to, size_t room, const void* from, size_t bytes, int32_t kind);
aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, int32_t type,
                           const int64_t* strides, int64_t offset, int32_t format,
                           const int64_t* storage_shape, uint64_t storage_rank, void* storage);
int aclDestroyTensor(const aclTensor* tensor);
aclTensorList* aclCreateTensorList(const aclTensor* const* tensors, uint64_t count);
int aclDestroyTensorList(const aclTensorList* list);
aclScalar* aclCreateScalar(void* value, int32_t type);
int aclDestroyScalar(const aclScalar* scalar);
aclScalarList* aclCreateScalarList(const aclScalar* const* scalars, uint64_t count);
int aclDestroyScalarList(const aclScalarList* list);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count);
int aclDestroyIntArray(const aclIntArray* array);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t count);
int aclDestroyFloatArray(const aclFloatArray* array);
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t count);
int aclDestroyBoolArray(const aclBoolArray* array);
}

// The case defines these.
extern const size_t kArenaBytes;
extern const bool kGuardsPadding;

constexpr size_t kBand = 1024;
void* stream;
uint8_t* arena;
bool pads;

void must(int status, const char* what, int exit_status = 1) {
  if (status == 0) return;
  const char* message = aclGetRecentErrMsg();
  std::printf("%s: status %d: %s\n", what, status, message != nullptr ? message : "");
  end(exit_status);
}

// In device memory.
struct Buffer : Guarded {
  using Guarded::Guarded;

  uint8_t* address = nullptr;
  aclTensor* tensor = nullptr;

  void upload(const Bytes& contents) {
    surround(contents, use == kRead ? 0xff : 0x7b, kBand,
             (contents.size() + 127) / 64 * 64 + 2 * kBand);
    if (address == nullptr) must(aclrtMalloc((void**)&address, before.size(), 0), "aclrtMalloc", 2);
    must(aclrtMemcpy(address, before.size(), before.data(), before.size(), 1), "aclrtMemcpy");
  }

  void download() {
    after.resize(before.size());
    must(aclrtMemcpy(after.data(), after.size(), address, after.size(), 2), "aclrtMemcpy");
  }

  // A kernel may write in the padding that aclrtMalloc adds.
  size_t padded_size() const {
    return size == 0 || kGuardsPadding ? size : (size + 31) / 32 * 32 + (pads ? 32 : 0);
  }
};

// The memory and the two phases of one call.
struct Call {
  std::deque<Buffer> buffers;
  std::vector<std::function<void()>> destructions;
  size_t used;
  uint64_t workspace_bytes = 0;
  aclOpExecutor* executor = nullptr;

  // Its buffers end where the allocation does, so that an access far past them faults.
  explicit Call(size_t bytes) : used(kArenaBytes - bytes) {}

  // `storage` is its whole memory, element by element. All bits set is NaN, and marks what a
  // kernel must not read.
  Buffer& add(const char* name, Use use, Type type, int32_t format, const Sizes& shape,
              const Sizes& strides, int64_t offset, const Sizes& storage_shape,
              const std::vector<Bits>& storage, size_t skipped_bytes = 0) {
    buffers.emplace_back(name, use, type, shape, strides, offset);
    Buffer& buffer = buffers.back();
    buffer.address = arena + used;
    buffer.upload(bytes_of(storage, type));
    used += buffer.before.size();
    buffer.tensor = aclCreateTensor(shape.data(), shape.size(), type.code, strides.data(), offset,
                                    format, storage_shape.data(), storage_shape.size(),
                                    buffer.address + kBand + skipped_bytes);
    return buffer;
  }

  template <class Descriptor>
  Descriptor* keep(Descriptor* made, int (*destroy)(const Descriptor*)) {
    destructions.push_back([=] { destroy(made); });
    return made;
  }

  // A list owns its tensors.
  aclTensorList* list(const std::vector<Buffer*>& members) {
    std::vector<const aclTensor*> tensors;
    tensors.reserve(members.size());
    for (Buffer* member : members) {
      tensors.push_back(member->tensor);
      member->tensor = nullptr;
    }
    return keep(aclCreateTensorList(tensors.data(), tensors.size()), aclDestroyTensorList);
  }
  aclScalar* scalar(Type type, uint64_t bits) {
    return keep(aclCreateScalar(&bits, type.code), aclDestroyScalar);
  }
  // A list owns its scalars.
  aclScalarList* scalars(const std::vector<std::pair<Type, uint64_t>>& values) {
    std::vector<const aclScalar*> members;
    members.reserve(values.size());
    for (auto each : values) members.push_back(aclCreateScalar(&each.second, each.first.code));
    return keep(aclCreateScalarList(members.data(), members.size()), aclDestroyScalarList);
  }
  aclIntArray* ints(const Sizes& values) {
    return keep(aclCreateIntArray(values.data(), values.size()), aclDestroyIntArray);
  }
  aclFloatArray* floats(const std::vector<float>& values) {
    return keep(aclCreateFloatArray(values.data(), values.size()), aclDestroyFloatArray);
  }
  aclBoolArray* bools(const Bytes& values) {
    return keep(aclCreateBoolArray((const bool*)values.data(), values.size()), aclDestroyBoolArray);
  }

  void run(int (*second_phase)(void*, uint64_t, aclOpExecutor*, void*)) {
    if (workspace_bytes >> 48 != 0) must(-1, "the workspace is larger than any card");
    buffers.emplace_back("workspace", kScratch, Type{0, 1, 0}, Sizes(), Sizes(), 0);
    Buffer& workspace = buffers.back();
    workspace.upload(Bytes(workspace_bytes, 0xff));
    void* address = workspace_bytes > 0 ? workspace.address + kBand : nullptr;
    must(second_phase(address, workspace_bytes, executor, stream), "the second phase");
    must(aclrtSynchronizeStream(stream), "the kernel");
    for (Buffer& buffer : buffers) buffer.download();
    must(aclrtFree(workspace.address), "aclrtFree");
  }

  void expect_nothing_else_written() const {
    for (const Buffer& buffer : buffers) buffer.expect_nothing_else_written(buffer.padded_size());
  }

  ~Call() {
    for (const auto& destruction : destructions) destruction();
    for (Buffer& buffer : buffers)
      if (buffer.tensor != nullptr) aclDestroyTensor(buffer.tensor);
  }
};

// Whether the first phase's status is a refusal, and no fault of the card.
inline bool refuses(int status) {
  if (status / 1000 == 507) must(status, "the first phase");
  return status != 0;
}

int main(int argc, char** argv) {
  const int32_t card = number_in(argc > 1 ? argv[1] : nullptr, 0);
  must(aclInit(nullptr), "aclInit", 2);
  must(aclrtSetDevice(card), "aclrtSetDevice", 2);
  // Deterministic kernels, and overflow to infinity.
  if (aclrtCtxSetSysParamOpt != nullptr) aclrtCtxSetSysParamOpt(0, 1);
  if (aclrtSetDeviceSatMode != nullptr) aclrtSetDeviceSatMode(1);
  const char* soc = aclrtGetSocName();
  pads = soc == nullptr || std::strncmp(soc, "Ascend950", 9) != 0;
  must(aclrtCreateStream(&stream), "aclrtCreateStream", 2);
  must(aclrtMalloc((void**)&arena, kArenaBytes, 0), "aclrtMalloc", 2);
  start_the_clock();
  test();
  aclrtFree(arena);
  aclrtDestroyStream(stream);
  aclrtResetDevice(card);
  aclFinalize();
  std::puts("ok");
}
