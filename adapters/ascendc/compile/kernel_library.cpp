#include "adapters/ascendc/compile/kernel_library.h"

#include <dlfcn.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "adapters/ascendc/compile/cache.h"
#include "adapters/ascendc/include/both/codes.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "operators/c_tokens.h"

namespace opsieve::ascendc {
namespace {

using operators::Tokens;

struct DTypeNames {
  int32_t code;
  const char* name;
  const char* in_kernel;
};

#define OPSIEVE_DTYPE_NAMES(name, code, bits, type) {code, "DT_" #name, #type},
constexpr DTypeNames kDTypeNames[] = {OPSIEVE_ASCENDC_DTYPES(OPSIEVE_DTYPE_NAMES)};

DTypeNames names_of_dtype(int32_t code) {
  const auto* found = std::ranges::find(kDTypeNames, code, &DTypeNames::code);
  return found != std::end(kDTypeNames) ? *found : DTypeNames{code, "DT_UNDEFINED", "void"};
}

// For a test such as #if ORIG_DTYPE_X == DT_FLOAT.
#define OPSIEVE_DTYPE_MACRO(name, code, ...) "#define DT_" #name " " #code "\n"
#define OPSIEVE_FORMAT_MACRO(name, code) "#define FORMAT_" #name " " #code "\n"
constexpr const char* kCodeMacros =
    OPSIEVE_ASCENDC_DTYPES(OPSIEVE_DTYPE_MACRO) OPSIEVE_ASCENDC_FORMATS(OPSIEVE_FORMAT_MACRO);

// The survey finds these, and the build then drops them.
constexpr std::string_view kRegistrations = R"(
#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING
)";

constexpr std::string_view kEntry = R"(
namespace opsieve_tiling {{
extern "C" {{
uint64_t opsieve_tiling_key = 0;
uint64_t opsieve_declared_keys[1024] = {{}};
uint64_t opsieve_declared_key_count = 0;
}}
// It becomes whichever pointer the kernel takes.
struct Address {{
  void* address;
  template <class T>
  operator T*() const {{ return static_cast<T*>(address); }}
}};
}}
extern "C" [[gnu::visibility("default")]] void opsieve_entry(void* list) {{
  const auto* inputs_outputs_workspace_tiling = static_cast<opsieve_tiling::Address*>(list);
  {}({});
}}
)";

// Whether a line of the preprocessor or an `if constexpr` may test the key.
bool tests_key_while_compiling(const Sources& sources) {
  for (const auto& [file, text] : sources.texts) {
    for (size_t at = text.find("TILING_KEY_IS"); at != std::string::npos;
         at = text.find("TILING_KEY_IS", at + 1)) {
      const size_t start = text.rfind('\n', at) + 1;
      const std::string before = text.substr(start, at - start);
      for (const char* sign : {"#if", "#elif", "constexpr"}) {
        if (before.find(sign) != std::string::npos) return true;
      }
    }
  }
  return sources.mention("TILING_KEY_VAR");
}

// Tokens have single signs, so that :: and >> must be joined again.
std::string spelled(Tokens tokens) {
  std::string text;
  for (const std::string& token : tokens)
    text += operators::is_word(token) ? " " + token + " " : token;
  return text;
}

// The statements of preprocessed source that declare an entry or register a struct, one on a line.
std::string statements_in(const std::string& source) {
  const Words tokens = operators::tokens_of(source);
  std::string found;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const auto here = tokens.begin() + static_cast<ptrdiff_t>(i);
    if (tokens[i] == "__global__") {
      const auto start =
          std::find_if(std::reverse_iterator(here), tokens.rend(), [](const std::string& token) {
            return token == ";" || token == "}";
          }).base();
      const auto type = std::find(here, tokens.end(), "void");
      const auto bracket = std::find(type, tokens.end(), "(");
      if (bracket != tokens.end())
        found += fmt::format("{}\t{}\n",
                             std::find(start, here, "template") != here ? "template" : "function",
                             bracket[-1]);
    } else if (tokens[i] == "REGISTER_NONE_TILING") {
      found += "none\n";
    } else if (is_one_of(tokens[i], {"REGISTER_TILING_DEFAULT", "REGISTER_TILING_FOR_TILINGKEY"})) {
      const std::vector<Tokens> items = operators::items_in_brackets({here + 1, tokens.end()});
      if (items.empty() || items.front().empty()) continue;
      const bool is_keyed = tokens[i].ends_with("KEY");
      std::string condition = is_keyed ? join(items.front(), "") : "true";
      std::erase(condition, '"');
      const Words parts = transformed(std::span(items).subspan(is_keyed ? 1 : 0), spelled);
      found +=
          fmt::format("{}\t{}\t{}\n", is_keyed ? "keyed" : "default", condition, join(parts, ","));
    }
  }
  return found;
}

// With the types for the codes of dtypes.
std::string template_arguments(const abi::Instance& instance) {
  const auto spell = [](const std::string& argument) -> std::string {
    return argument.starts_with('#') ? names_of_dtype(std::stoi(argument.substr(1))).in_kernel
                                     : argument;
  };
  return "<" + join(transformed(split(instance.arguments, ','), spell), ", ") + ">";
}

std::string definition_of(const abi::TilingStruct& tiling) {
  std::string text = fmt::format("struct alignas(8) {} {{\n", tiling.name);
  for (const abi::TilingField& field : tiling.fields) {
    text += fmt::format("  {} {}{};\n", field.type, field.name,
                        field.count > 0 ? fmt::format("[{}]", field.count) : "");
  }
  return text + "};\n";
}

// A line with nothing but these belongs to no statement.
bool is_only_punctuation(const std::string& line) {
  return line.find_first_not_of(" \t\r{};") == std::string::npos;
}

std::string table_of(const std::vector<BlockLine>& lines, const Sources& sources) {
  std::map<std::string, Words> lines_by_file;
  std::string table;
  for (const BlockLine& each : lines) {
    Words& texts = lines_by_file[each.file];
    if (texts.empty()) texts = split(sources.texts.at(each.file), '\n');
    if (each.line <= std::ssize(texts) && !is_only_punctuation(texts[each.line - 1]))
      table += fmt::format("{} {} {}\n", each.block, each.line, each.file);
  }
  return table;
}

}  // namespace

std::string name_of_dtype(int32_t code) { return names_of_dtype(code).name; }

KernelBuilder::KernelBuilder(const Project& project, const Compiler& compiler,
                             const HostLibrary& host, const abi::OperatorDefinition& op)
    : compiler_(compiler),
      host_(host),
      op_(op),
      file_(project.kernel_file(*op.kernel_file != '\0' ? op.kernel_file : op.type)),
      sources_(project.sources_of({file_}, Side::kernel)),
      needs_constant_key_(tests_key_while_compiling(sources_)) {}

std::string KernelBuilder::dtype_macros(const std::vector<int32_t>& dtypes) const {
  std::string text = kCodeMacros;
  for (size_t i = 0; i < dtypes.size(); ++i) {
    std::string name =
        i < op_.inputs.size() ? op_.inputs[i].name : op_.outputs[i - op_.inputs.size()].name;
    for (char& letter : name)
      letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    text += fmt::format("#define FORMAT_{} 2\n", name);
    if (!sources_.mention("DTYPE_" + name) && !sources_.mention("DTYPE_##")) continue;
    text += fmt::format("#define DTYPE_{0} {1}\n#define ORIG_DTYPE_{0} {2}\n", name,
                        names_of_dtype(dtypes[i]).in_kernel, dtypes[i]);
  }
  return text;
}

KernelBuilder::Survey KernelBuilder::survey(const std::string& macros,
                                            const Compiler::Setup& setup) const {
  const Words flags = setup.flags + include_flags(sources_);
  const fs::path made =
      cached("survey", join(flags + Words{macros, file_}, "\n"), [&](const fs::path& folder) {
        write_file_unsynced(folder / "generated.h", macros + "#undef __global__\n");
        compiler_.run(flags + Words{"-include", folder / "generated.h", "-E", "-P", file_, "-o",
                                    folder / "source", "-MMD", "-MF", folder / "rule"},
                      file_.string());
        write_file_unsynced(folder / "statements", statements_in(read_product(folder / "source")));
        remove(folder / "source");
        return files_in_rule(folder / "rule") + std::vector{setup.precompiled};
      });
  const std::string wanted = *op_.kernel_function != '\0' ? op_.kernel_function : op_.type;
  Survey survey;
  Words entries;
  std::vector<Words> keyed;
  for (const std::string& line : split(read_product(made / "statements"), '\n')) {
    const Words parts = split(line, '\t');
    if (is_one_of(parts[0], {"template", "function"})) {
      add_once(entries, parts[1]);
      if (plain_name(survey.entry) == plain_name(wanted)) continue;
      survey.entry = parts[1];
      survey.is_template = parts[0] == "template";
    } else if (!parts[0].empty()) {
      survey.registers_struct = true;
      if (parts[0] == "default") survey.tiling_struct = parts[2];
      if (parts[0] == "keyed") keyed.push_back(parts);
    }
  }
  if (entries.size() != 1 && plain_name(survey.entry) != plain_name(wanted))
    throw DeviceError("{}: no __global__ function is named after {}", file_.string(), wanted);
  for (const Words& parts : keyed) {
    survey.struct_depends_on_key = true;
    survey.tiling_struct =
        fmt::format("typename ::opsieve_tiling::Choice<({}), {}, {}>::Type", parts[1], parts[2],
                    survey.tiling_struct.empty() ? "void" : survey.tiling_struct);
  }
  return survey;
}

// Every struct that is registered for the operator, with those of their members.
std::string KernelBuilder::generated_structs(uint64_t key) const {
  const std::string type = op_.type;
  std::string text;
  std::string chosen;
  Words defined;
  std::vector<const abi::TilingStruct*> pending;
  for (const abi::TilingStruct& each : host_.description->structs) {
    pending.push_back(&each);
    const std::string owner = each.registered_for;
    if (owner.empty()) continue;
    for (const abi::TilingStruct* part : std::exchange(pending, {})) {
      if ((owner != type && !owner.starts_with(type + "_")) || contains(defined, part->name))
        continue;
      defined.emplace_back(part->name);
      text += definition_of(*part);
    }
    if (owner == fmt::format("{}_{}", type, key) || (owner == type && chosen.empty()))
      chosen = each.name;
  }
  return chosen.empty() ? text : text + fmt::format("#define OPSIEVE_TILING_STRUCT ::{}\n", chosen);
}

std::string KernelBuilder::entry_calling(const std::string& function) const {
  const bool returns_shapes =
      std::ranges::any_of(op_.outputs, &abi::TensorDefinition::has_computed_shape);
  Words arguments(op_.inputs.size() + op_.outputs.size() + (returns_shapes ? 3 : 2));
  for (size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = fmt::format("inputs_outputs_workspace_tiling[{}]", i);
  return fmt::format(kEntry, function, join(arguments, ", "));
}

std::optional<fs::path> KernelBuilder::build(const std::vector<int32_t>& dtypes, uint64_t key) {
  const Compiler::Setup setup = compiler_.set_up();
  const std::string constant_key = fmt::format("#define TILING_KEY_VAR {}UL\n", key);
  std::string header = dtype_macros(dtypes);
  if (needs_constant_key_)
    header += constant_key +
              "#undef TILING_KEY_IS\n#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))\n";
  Survey found = survey(header, setup);
  if (!needs_constant_key_) {
    header += found.struct_depends_on_key
                  ? constant_key
                  : "#define TILING_KEY_VAR ::opsieve_tiling::opsieve_tiling_key\n";
  }
  is_template_ = found.is_template;
  if (is_template_) {
    const abi::Instance instance = host_.functions->instance_for(key);
    if (!instance.exists) return std::nullopt;
    found.entry += template_arguments(instance);
    if (*instance.tiling_struct != '\0') found.tiling_struct = instance.tiling_struct;
  }
  header += kRegistrations;
  header += found.registers_struct
                ? fmt::format("#define OPSIEVE_TILING_STRUCT {}\n", found.tiling_struct)
                : generated_structs(key);
  const std::string entry = entry_calling(found.entry);
  const Words parts = {setup.identity, header, entry, file_};
  return cached("kernel", join(parts + include_flags(sources_), "\n"), [&](const fs::path& folder) {
    write_file_unsynced(folder / "generated.h", header);
    write_file_unsynced(folder / "entry.cpp", entry);
    const Compiler::Counted counted = compiler_.compile_counted(
        setup, sources_,
        {"-include", folder / "generated.h", "-include", file_, folder / "entry.cpp"}, folder,
        file_.string());
    compiler_.run({"-shared", counted.assembly, "-o", folder / "kernel.so"}, file_.string());
    remove(counted.assembly);
    write_file_unsynced(folder / "lines", table_of(counted.lines, sources_));
    return counted.files_read;
  });
}

std::vector<uint64_t> KernelBuilder::template_keys() const {
  if (!is_template_) return {};
  const abi::List<uint64_t> keys = host_.functions->template_keys();
  return {keys.begin(), keys.end()};
}

KernelLibrary KernelBuilder::load(const fs::path& built) {
  void* library = load_library(built / "kernel.so");
  const auto numbers = [&](const char* name) {
    return static_cast<uint64_t*>(dlsym(library, name));
  };
  const uint64_t* keys = numbers("opsieve_declared_keys");
  KernelLibrary kernel{.entry = reinterpret_cast<void (*)(void*)>(dlsym(library, "opsieve_entry")),
                       .key = numbers("opsieve_tiling_key"),
                       .counters = adopt_counters(library)};
  // With more keys than the list has room for, none of them is known.
  if (const uint64_t count = *numbers("opsieve_declared_key_count"); count <= 1024)
    kernel.declared_keys.assign(keys, keys + count);
  std::ifstream table(built / "lines");
  for (BlockLine each; table >> each.block >> each.line && std::getline(table.ignore(), each.file);)
    kernel.lines.push_back(each);
  return kernel;
}

}  // namespace opsieve::ascendc
