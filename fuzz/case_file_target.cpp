// The libFuzzer target of the case-file reader. Any text must give a case or an InputError, and a
// case that is written and read again must give the same call, bit for bit.

#include <cstdint>
#include <cstdlib>

#include "campaign/record/case_inputs.h"
#include "core/case_file/case_file.h"

namespace opsieve {
namespace {

constexpr int64_t kMaxBytes = 1 << 20;

void require(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "the case-file reader is wrong: {}\n", what);
  std::abort();
}

void read_and_write_back(std::string_view text) {
  static const Catalog kCatalog = Catalog::built_in();
  // In a folder that does not exist, so that no input reads a file.
  const auto read = [](std::string_view json) {
    return read_case_text(json, "/nonexistent/case.json", kCatalog, kMaxBytes).c;
  };
  Case first;
  try {
    first = read(text);
  } catch (const InputError&) {
    return;
  }
  const Operator& op = kCatalog.at(first.op).op;
  const Call call = make_call(op, first, kMaxBytes);
  // A contract must cope with whatever a file can say.
  rule_on(op, call, Chip::generic);

  const Call again = make_call(op, read(case_json(first).text()), kMaxBytes);
  require(again.inputs.names() == call.inputs.names(), "the tensors differ");
  for (const auto& [name, tensor] : call.inputs) {
    const Tensor& other = again.input(name);
    require(identical(tensor, other) && tensor.strides == other.strides &&
                tensor.offset == other.offset,
            name + " differs");
  }
  for (const auto& [name, value] : call.attributes) {
    require(format_value(value) == format_value(again.attributes.at(name)), name + " differs");
  }
}

}  // namespace
}  // namespace opsieve

extern "C" [[gnu::visibility("default")]] int LLVMFuzzerTestOneInput(const uint8_t* data,
                                                                     size_t size) {
  opsieve::read_and_write_back({reinterpret_cast<const char*>(data), size});
  return 0;
}
