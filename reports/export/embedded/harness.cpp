// This fixed part needs only C++11, for the old GCC of an Ascend host.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <string>
#include <vector>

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
extern const int kSeconds;
void test();

using Sizes = std::vector<int64_t>;
using Bytes = std::vector<uint8_t>;
// A value, and how many times in a row it comes.
struct Bits {
  uint64_t value;
  size_t count;
};
struct Bounds {
  double low, high;
  int also;
  size_t count;
};  // also: 1 NaN, 2 inf, 4 -inf
struct Type {
  int32_t code;
  size_t size;
  int exponent_bits;  // 0 for an integer
};
// The codes of the types that decode() cannot tell by their bits.
constexpr int32_t kUint8 = 4, kBool = 12, kE4M3 = 36;
enum Use { kRead, kWritten, kScratch };

constexpr double inf = INFINITY, nan_ = NAN;
constexpr size_t kBand = 1024;
void* stream;
uint8_t* arena;
bool pads;

[[noreturn]] void end(int status) {
  std::puts(status == 1 ? "FAIL" : "cannot start");
  std::fflush(stdout);
  _exit(status);
}

void must(int status, const char* what, int exit_status = 1) {
  if (status == 0) return;
  const char* message = aclGetRecentErrMsg();
  std::printf("%s: status %d: %s\n", what, status, message != nullptr ? message : "");
  end(exit_status);
}

double decode(const uint8_t* element, Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, type.size);
  const int width = 8 * int(type.size), fraction_bits = width - 1 - type.exponent_bits;
  if (type.code == kUint8 || type.code == kBool) return double(bits);
  if (type.exponent_bits == 0) return double(int64_t(bits << (64 - width)) >> (64 - width));
  const int top = (1 << type.exponent_bits) - 1, exponent = int(bits >> fraction_bits) & top;
  const double fraction = std::ldexp(double(bits & ((1ULL << fraction_bits) - 1)), -fraction_bits);
  const bool is_finite = exponent != top || (type.code == kE4M3 && (bits & 7) != 7);
  const double size = !is_finite
                          ? (fraction == 0 ? inf : nan_)
                          : std::ldexp(fraction + (exponent > 0), std::max(exponent, 1) - top / 2);
  return bits >> (width - 1) ? -size : size;
}

// Device memory between two guard bands.
struct Buffer {
  const char* name;
  Use use;
  Type type;
  Sizes shape, strides;
  int64_t offset;
  size_t size;
  Bytes before, after;
  uint8_t* address;
  aclTensor* tensor;

  void upload(const Bytes& contents) {
    size = contents.size();
    before.assign((size + 127) / 64 * 64 + 2 * kBand, use == kRead ? 0xff : 0x7b);
    std::copy(contents.begin(), contents.end(), before.begin() + kBand);
    if (address == nullptr) must(aclrtMalloc((void**)&address, before.size(), 0), "aclrtMalloc", 2);
    must(aclrtMemcpy(address, before.size(), before.data(), before.size(), 1), "aclrtMemcpy");
  }

  // Where each element is.
  std::vector<size_t> places() const {
    std::vector<size_t> all = {kBand + offset * type.size};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      std::vector<size_t> more;
      for (size_t at : all)
        for (int64_t i = 0; i < shape[axis]; ++i)
          more.push_back(at + i * strides[axis] * type.size);
      all.swap(more);
    }
    return all;
  }

  void download() {
    after.resize(before.size());
    must(aclrtMemcpy(after.data(), after.size(), address, after.size(), 2), "aclrtMemcpy");
  }

  void expect_nothing_else_written() const {
    // A kernel may write in the padding that aclrtMalloc adds.
    const size_t padded =
        size == 0 || kGuardsPadding ? size : (size + 31) / 32 * 32 + (pads ? 32 : 0);
    std::vector<bool> is_free(before.size());
    for (size_t at = use == kScratch ? 0 : size; at < padded; ++at) is_free[kBand + at] = true;
    for (size_t at : use == kWritten ? places() : std::vector<size_t>())
      std::fill_n(is_free.begin() + at, type.size, true);
    for (size_t at = 0; at < before.size(); ++at) {
      if (is_free[at] || after[at] == before[at]) continue;
      std::printf("%s, of %zu bytes: byte %ld changed\n", name, size, long(at) - long(kBand));
      end(1);
    }
  }

  // Every correct kernel's result is within these, whatever its order of operations.
  void expect(const std::vector<Bounds>& allowed) const {
    const std::vector<size_t> all = places();
    size_t i = 0;
    for (const Bounds& each : allowed) {
      for (size_t last = i + each.count; i < last; ++i) {
        const double value = decode(&after[all[i]], type);
        const int kind = std::isnan(value) ? 1 : value == inf ? 2 : value == -inf ? 4 : 0;
        if ((each.low <= value && value <= each.high) || (each.also & kind)) continue;
        std::printf("%s: element %zu is %.9g, not from %.9g to %.9g\n", name, i, value, each.low,
                    each.high);
        end(1);
      }
    }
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
    Bytes bytes;
    for (const Bits& each : storage)
      for (size_t i = 0; i < each.count * type.size; ++i)
        bytes.push_back(uint8_t(each.value >> 8 * (i % type.size)));
    buffers.push_back({name, use, type, shape, strides, offset, 0, {}, {}, arena + used, nullptr});
    Buffer& buffer = buffers.back();
    buffer.upload(bytes);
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
    buffers.push_back({"workspace", kScratch, {0, 1, 0}, {}, {}, 0, 0, {}, {}, nullptr, nullptr});
    Buffer& workspace = buffers.back();
    workspace.upload(Bytes(workspace_bytes, 0xff));
    void* address = workspace_bytes > 0 ? workspace.address + kBand : nullptr;
    must(second_phase(address, workspace_bytes, executor, stream), "the second phase");
    must(aclrtSynchronizeStream(stream), "the kernel");
    for (Buffer& buffer : buffers) buffer.download();
    must(aclrtFree(workspace.address), "aclrtFree");
  }

  void expect_nothing_else_written() const {
    for (const Buffer& buffer : buffers) buffer.expect_nothing_else_written();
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

// Long lists are given as text.
inline std::vector<Bits> bits_in(const char* text) {
  std::vector<Bits> all;
  for (char* at = const_cast<char*>(text); *at != 0;) {
    const uint64_t value = std::strtoull(at, &at, 0);
    all.push_back({value, std::strtoul(at, &at, 0)});
  }
  return all;
}

inline std::vector<Bounds> bounds_in(const char* text) {
  std::vector<Bounds> all;
  for (char* at = const_cast<char*>(text); *at != 0;) {
    const double low = std::strtod(at, &at), high = std::strtod(at, &at);
    const int also = int(std::strtol(at, &at, 0));
    all.push_back({low, high, also, std::strtoul(at, &at, 0)});
  }
  return all;
}

int number_in(const char* text, int otherwise) {
  return text != nullptr ? int(std::strtol(text, nullptr, 10)) : otherwise;
}

extern "C" void on_alarm(int /*signal*/) {
  _exit(write(1, "no answer in time\nFAIL\n", 23) < 0 ? 2 : 1);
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
  std::signal(SIGALRM, on_alarm);
  alarm(number_in(std::getenv("TEST_SECONDS"), kSeconds));
  test();
  aclrtFree(arena);
  aclrtDestroyStream(stream);
  aclrtResetDevice(card);
  aclFinalize();
  std::puts("ok");
}
