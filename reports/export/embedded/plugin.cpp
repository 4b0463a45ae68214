#include <dlfcn.h>
#include <sys/mman.h>

#include "checks.h"
// The plugin header has helpers that only a plugin uses.
#pragma GCC diagnostic ignored "-Wunused-function"
#include "opsieve/plugin.h"

// The case defines these.
extern const char* const kLibrary;
std::vector<OpsieveAttribute> options();

// A multiple of every page size.
constexpr size_t kBand = 65536;
constexpr size_t kForbiddenBytes = 16 * kBand;
const OpsievePlugin* plugin;
char message[4096];
// What outputs hold before the call.
uint8_t poison = 0xff;
// Whether each tensor ends at memory that cannot be read, in place of a band.
bool at_guard_page = false;

void must(int status, const char* what, int exit_status = 1) {
  if (status == 0) return;
  std::printf("%s: status %d: %s\n", what, status, message);
  end(exit_status);
}

// Whether the plugin declines the call. Any other failure ends the test.
inline bool refuses(int status) {
  if (status == OPSIEVE_REFUSED || status == OPSIEVE_UNSUPPORTED) return true;
  must(status, "the plugin", status == OPSIEVE_EXHAUSTED ? 2 : 1);
  return false;
}

inline void must_answer(int status) {
  if (refuses(status)) must(status, "the plugin", status == OPSIEVE_REFUSED ? 1 : 2);
}

inline OpsieveAttribute attribute(const char* name, int32_t kind, int64_t integer, double real,
                                  const char* text) {
  OpsieveAttribute made = {};
  made.name = name;
  made.kind = kind;
  made.integer = integer;
  made.real = real;
  made.text = text;
  return made;
}

inline OpsieveAttribute list_attribute(const char* name, const Sizes& numbers) {
  static std::deque<Sizes> kept;
  kept.push_back(numbers);
  OpsieveAttribute made = attribute(name, OPSIEVE_INT_LIST, 0, 0, "");
  made.list = kept.back().data();
  made.list_length = numbers.size();
  return made;
}

// Pointers to the items, and then null.
template <class Item>
std::vector<const Item*> listed(const std::vector<Item>& items) {
  std::vector<const Item*> pointers(items.size() + 1);
  for (size_t i = 0; i < items.size(); ++i) pointers[i] = &items[i];
  return pointers;
}

// In host memory.
struct Buffer : Guarded {
  using Guarded::Guarded;

  uint8_t* mapping = nullptr;
  size_t usable_bytes = 0;
  // The shape and then the strides, which the plugin may write to.
  Sizes extents;
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): Call::add sets the device.
  OpsieveTensor tensor = {};

  uint8_t* address() const { return mapping + usable_bytes - before.size(); }

  void place(const Bytes& contents) {
    const size_t bytes = contents.size();
    surround(contents, use == kRead ? 0xff : poison ^ 0x5a, kBand,
             kBand + (at_guard_page ? bytes : (bytes + 255) / 256 * 256 + kBand));
    usable_bytes = (before.size() / kBand + 1) * kBand;
    mapping = (uint8_t*)mmap(nullptr, usable_bytes + kForbiddenBytes, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(mprotect(mapping, usable_bytes, PROT_READ | PROT_WRITE), "mapping memory", 2);
    std::copy(before.begin(), before.end(), address());
  }
};

// The memory of one call.
struct Call {
  std::deque<Buffer> buffers;

  // `storage` is its whole memory, element by element. All bits set is NaN, and marks what a
  // kernel must not read.
  Buffer& add(const char* name, Use use, Type type, const char* dtype, DLDataType dl_dtype,
              const Sizes& shape, const Sizes& strides, int64_t offset, const Bytes& storage) {
    buffers.emplace_back(name, use, type, shape, strides, offset);
    Buffer& buffer = buffers.back();
    buffer.place(storage);
    buffer.extents = shape;
    buffer.extents.insert(buffer.extents.end(), strides.begin(), strides.end());
    // So that no shape is null, even at rank 0.
    buffer.extents.push_back(0);
    int64_t* extents = buffer.extents.data();
    buffer.tensor.name = name;
    buffer.tensor.dtype = dtype;
    buffer.tensor.dl.data = buffer.address() + buffer.start;
    buffer.tensor.dl.device = {decltype(DLDevice::device_type)(1), 0};  // the CPU
    buffer.tensor.dl.ndim = int32_t(shape.size());
    buffer.tensor.dl.dtype = dl_dtype;
    buffer.tensor.dl.shape = extents;
    buffer.tensor.dl.strides = extents + shape.size();
    buffer.tensor.dl.byte_offset = offset * type.size;
    buffer.tensor.storage_bytes = storage.size();
    return buffer;
  }

  int run(const char* op, const std::vector<OpsieveTensor>& inputs,
          const std::vector<OpsieveAttribute>& attributes,
          const std::vector<OpsieveTensor>& outputs) {
    const std::vector<const OpsieveTensor*> read = listed(inputs), written = listed(outputs);
    const std::vector<const OpsieveAttribute*> given = listed(attributes);
    message[0] = 0;
    const OpsieveCall call = {
        op, read.data(), given.data(), written.data(), {message, sizeof message}};
    const int status = plugin->run(&call, plugin->state);
    for (Buffer& buffer : buffers)
      buffer.after.assign(buffer.address(), buffer.address() + buffer.before.size());
    return status;
  }

  void expect_nothing_else_written() const {
    for (const Buffer& buffer : buffers) buffer.expect_nothing_else_written(buffer.size);
  }

  ~Call() {
    for (Buffer& buffer : buffers) munmap(buffer.mapping, buffer.usable_bytes + kForbiddenBytes);
  }
};

void open_plugin(const std::string& file) {
  // A bare name is a file here, and not a name for the loader to search for.
  const std::string path = file.find('/') == std::string::npos ? "./" + file : file;
  void* library = dlopen(path.c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "opsieve_plugin") : nullptr;
  if (entry == nullptr) {
    std::puts(dlerror());
    end(2);
  }
  const std::vector<OpsieveAttribute> all = options();
  const std::vector<const OpsieveAttribute*> given = listed(all);
  const OpsieveHost host = {OPSIEVE_PLUGIN_VERSION, given.data(), {message, sizeof message}};
  plugin = reinterpret_cast<decltype(&opsieve_plugin)>(entry)(&host);
  must(plugin == nullptr || plugin->run == nullptr, "opsieve_plugin", 2);
}

int main(int argc, char** argv) {
  open_plugin(argc > 1 ? argv[1] : kLibrary);
  start_the_clock();
  test();
  // Only so does a read past the end show, or an unwritten element that may be the first poison.
  at_guard_page = true;
  poison = 0x7b;
  test();
  if (plugin->close != nullptr) plugin->close(plugin->state);
  std::puts("ok");
}
