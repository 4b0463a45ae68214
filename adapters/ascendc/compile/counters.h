#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Coverage that works with GCC and with Clang, and needs no further tool. Both can call a hook in
// each basic block, and say in their assembly which line each instruction is from. So opsieve edits
// the assembly: a call in the user's own code becomes the increment of a counter, as libFuzzer
// wants them, and any other call goes.
namespace opsieve::ascendc {

struct BlockLine {
  // The index of its counter.
  size_t block;
  std::string file;
  int line;
};

struct CountedAssembly {
  std::string text;
  std::vector<BlockLine> lines;
};

// `users_file` gives the name by which a file is reported, or nothing if it is not the user's.
CountedAssembly with_counters(std::string_view assembly,
                              const std::function<std::string(const std::string&)>& users_file);

// Those of all the files of a loaded library. Under libFuzzer, they guide it from now on.
std::span<uint8_t> adopt_counters(void* library);

}  // namespace opsieve::ascendc
