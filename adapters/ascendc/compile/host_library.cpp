#include "adapters/ascendc/compile/host_library.h"

#include <dlfcn.h>

#include <atomic>
#include <future>
#include <memory>
#include <thread>

#include "adapters/ascendc/compile/cache.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"

// <cxxabi.h> would bring a second namespace named abi.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" char* __cxa_demangle(const char* name, char* buffer, size_t* size, int* status);

namespace opsieve::ascendc {
namespace {

constexpr size_t kMostVirtualFunctions = 128;

fs::path runtime_object(const Compiler& compiler, const Compiler::Setup& setup) {
  const fs::path source = header_folder() / "host/runtime.cpp";
  return cached("runtime", setup.identity,
                [&](const fs::path& folder) {
                  compiler.run(setup.flags + Words{"-c", source, "-o", folder / "code.o"},
                               "opsieve's own host code");
                  return std::vector{source, setup.precompiled};
                }) /
         "code.o";
}

fs::path object_of(const fs::path& file, const Sources& sources, const Compiler& compiler,
                   const Compiler::Setup& setup) {
  const std::string key = join(Words{setup.identity, file} + include_flags(sources), "\n");
  return cached("object", key,
                [&](const fs::path& folder) {
                  const auto counted =
                      compiler.compile_counted(setup, sources, {file}, folder, file.string());
                  compiler.run({"-c", counted.assembly, "-o", folder / "code.o"}, file.string());
                  remove(counted.assembly);
                  return counted.files_read;
                }) /
         "code.o";
}

// The runtime's is the last.
std::vector<fs::path> objects_of(const std::vector<fs::path>& files, const Sources& sources,
                                 const Compiler& compiler, const Compiler::Setup& setup) {
  std::vector<fs::path> objects(files.size() + 1);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < objects.size(); i = next++) {
      objects[i] = i < files.size() ? object_of(files[i], sources, compiler, setup)
                                    : runtime_object(compiler, setup);
    }
  };
  std::vector<std::future<void>> threads(
      std::clamp<size_t>(std::thread::hardware_concurrency(), 1, objects.size()));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  return objects;
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      __cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

// As the linkers of GNU and of LLVM word it.
Words undefined_symbols(const std::string& messages) {
  Words symbols;
  for (const std::string& line : split(messages, '\n')) {
    const size_t start = line.find(
        "_Z", std::min(line.find("undefined reference to"), line.find("undefined symbol:")));
    if (start != std::string::npos)
      add_once(symbols, line.substr(start, line.find('\'', start) - start));
  }
  return symbols;
}

// The files of other chips are left out, and a project may lean on code outside it. So a function
// that is missing is an error only if it is called. Nothing stands in for a variable.
std::string stand_ins_for(const Words& symbols) {
  std::string text = "extern \"C\" void opsieve_lacks(const char*);\n";
  for (size_t i = 0; i < symbols.size(); ++i) {
    const std::string name = demangled(symbols[i]);
    const bool is_table = symbols[i].starts_with("_ZT");
    if (!is_table && !contains(name, '(')) continue;
    if (!is_table) text += fmt::format("void f{}() asm({:?});\n", i, symbols[i]);
    text += fmt::format("void f{}() {{ opsieve_lacks({:?}); }}\n", i, name);
    if (!is_table) continue;
    text += fmt::format("void (*table{}[])() asm({:?}) = {{{}}};\n", i, symbols[i],
                        join(Words(kMostVirtualFunctions, fmt::format("f{}", i)), ", "));
  }
  return text;
}

fs::path link(const std::vector<fs::path>& objects, const Compiler& compiler) {
  const Words inputs(objects.begin(), objects.end());
  return cached("host", join(inputs, "\n"),
                [&](const fs::path& folder) {
                  Words command =
                      inputs + Words{"-shared", "-fPIC", "-Wl,-z,defs", "-o", folder / "host.so"};
                  Words symbols;
                  // LLVM's linker names only a few at a time.
                  for (size_t known = 0;; known = symbols.size()) {
                    const Compiler::Result result =
                        compiler.try_run(command + Words{"-Wl,--no-demangle"});
                    if (!result.has_failed) return objects;
                    for (const std::string& symbol : undefined_symbols(result.output))
                      add_once(symbols, symbol);
                    if (symbols.size() == known) break;
                    write_file_unsynced(folder / "stand_ins.cpp", stand_ins_for(symbols));
                    add_once(command, folder / "stand_ins.cpp");
                  }
                  compiler.run(command, "op_host, with the files of source=PATH,");
                  return objects;
                }) /
         "host.so";
}

}  // namespace

const char* soc_of(Chip chip) { return chip == Chip::k950 ? "ascend950" : "ascend910b"; }

HostLibrary HostLibrary::of(const Project& project, const Compiler& compiler) {
  const std::vector<fs::path> files = project.host_files();
  const Sources sources = project.sources_of(files, Side::host);
  const Compiler::Setup setup = compiler.set_up();
  void* library = load_library(link(objects_of(files, sources, compiler, setup), compiler));
  const auto* functions = static_cast<const abi::Library*>(dlsym(library, abi::kLibrarySymbol));
  const Chip chip = project.chip;
  const abi::Platform platform{soc_of(chip), chip == Chip::k950 ? 3510 : 2201,
                               static_cast<uint32_t>(vector_cores(chip)),
                               unified_buffer_bytes(chip), kSystemWorkspaceBytes};
  return {functions, functions->describe(&platform), adopt_counters(library),
          transformed(sources.texts, [](const auto& file) { return file.first; })};
}

}  // namespace opsieve::ascendc
