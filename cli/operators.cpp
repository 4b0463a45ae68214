#include "cli/operators.h"

#include <algorithm>

#include "adapters/install.h"
#include "adapters/python/device.h"
#include "campaign/clock.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/json.h"
#include "core/util/lists.h"
#include "properties/declared/subject.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostBytesOfAFile = 1 << 24;

fs::path library_folder() { return fs::path(package_folder()) / "opsieve" / "library"; }

// It may be named as torch_npu names it.
std::optional<LibraryEntry> library_entry(std::string_view name) {
  for (const std::string_view prefix : {"torch_npu.", "npu_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const LibraryEntry& entry : library_entries()) {
    if (entry.name == name) return entry;
  }
  return std::nullopt;
}

// The goldens run in the interpreter that the kernels do.
std::string interpreter_for(const Arguments& arguments) {
  const DeviceSpec spec =
      DeviceSpec::parse(arguments.devices.empty() ? "" : arguments.devices.front());
  return python::interpreter_of(spec.kind == "python" ? spec : DeviceSpec(), arguments.python);
}

Signature signature_of(const declared::Declaration& d) {
  Signature signature{d.path, d.arguments};
  for (const OutputArgument& output : d.schema.outputs) signature.results.push_back(output.name);
  for (const AttributeArgument& attribute : d.schema.attributes) {
    signature.attributes.push_back(attribute.name);
    if (attribute.type == AttributeArgument::Type::dtype)
      signature.dtype_attributes.push_back(attribute.name);
  }
  return signature;
}

}  // namespace

bool is_operator_file(std::string_view word) {
  return word.substr(0, word.rfind("::")).ends_with(".py");
}

std::string file_of(const std::string& word) {
  return word.ends_with(".py") ? word : word.substr(0, word.rfind("::"));
}

std::vector<LibraryEntry> library_entries() {
  std::vector<LibraryEntry> entries;
  std::error_code ignored;
  for (const auto& entry : fs::recursive_directory_iterator(library_folder(), ignored)) {
    const fs::path& file = entry.path();
    // A file whose name starts with _ holds what several operators share.
    if (file.extension() != ".py" || file.filename().string().starts_with('_')) continue;
    // The first line of its docstring.
    std::string summary = split(read_file(file, kMostBytesOfAFile), '\n').front();
    std::erase(summary, '"');
    if (summary.ends_with('.')) summary.pop_back();
    entries.push_back({file.stem(), summary, file});
  }
  std::ranges::sort(entries, {}, &LibraryEntry::name);
  return entries;
}

Operators::Operators(const Arguments& arguments)
    : goldens_(std::make_shared<python::Goldens>(interpreter_for(arguments), &interrupted)),
      unread_project_files_(arguments.project_files) {
  catalog_.on_missing = [this](std::string_view wanted) { look_for(wanted); };
  catalog_.names_on_request = [] {
    std::vector<std::string> names;
    for (const LibraryEntry& entry : library_entries()) names.push_back(entry.name);
    return names;
  };
  for (const std::string& word : arguments.operators) add_named(word);
}

void Operators::add_named(const std::string& word) {
  if (!is_operator_file(word)) return add_once(named_, catalog_.at(word).name());
  const std::string file = file_of(word);
  std::vector<std::string> names = load(file, false);
  if (file != word) {
    const std::string wanted = word.substr(file.size() + 2);
    if (!contains(names, wanted))
      throw InputError("{}: declares no {}, only {}", file, wanted, join(names, ", "));
    names = {wanted};
  }
  for (const std::string& name : names) add_once(named_, name);
}

void Operators::look_for(std::string_view wanted) {
  while (!unread_project_files_.empty()) {
    const std::string file = unread_project_files_.front();
    unread_project_files_.erase(unread_project_files_.begin());
    load(file, false);
    if (catalog_.find(wanted) != nullptr) return;
  }
  const std::optional<LibraryEntry> entry = library_entry(wanted);
  if (entry && !signatures_.contains(entry->name)) load(entry->file, true);
}

std::vector<std::string> Operators::load(const std::string& file, bool is_shipped) {
  // A missing file is reported at once, and as any other is.
  read_file(file, kMostBytesOfAFile);
  Json request = Json::object();
  request.set("describe", file);
  const Field reply = Field::parse(goldens_->connect()(request.text(), {}));
  if (const std::optional<Field> mistake = reply.find("mistake"))
    throw InputError("{}", mistake->text());
  std::vector<std::string> names;
  for (const Field& field : reply.at("operators").items()) {
    declared::Declaration d = declared::Declaration::read(field);
    const std::string& name = names.emplace_back(d.schema.name);
    if (const Signature* other = signatures_.find(name); other != nullptr && other->file != d.path)
      throw InputError("{}: {} is also declared in {}", file, name, other->file);
    if (is_shipped) {
      d.schema.aliases = {"npu_" + name};
    } else {
      d.schema.file = file;
    }
    Signature& signature = signatures_.set(name, signature_of(d));
    signature.kernel_source = field.at("kernel_source").text();
    signature.imported_source = reply.at("imported_source").text();
    signature.aclnn_bindings = field.at("aclnn_bindings").text();
    catalog_.add(declared::subject_of(
        std::move(d), [goldens = goldens_] { return goldens->connect(); }, &interrupted));
  }
  return names;
}

Named<Signature> Operators::signatures_of(const std::vector<std::string>& operators) const {
  Named<Signature> signatures;
  for (const std::string& name : operators) {
    if (const Signature* signature = signatures_.find(name)) signatures.set(name, *signature);
  }
  return signatures;
}

std::string Operators::device_for(const std::string& spec,
                                  const std::vector<std::string>& operators) const {
  const size_t declared = signatures_of(operators).size();
  if (declared == 0) return spec;
  if (spec == kDefaultDevice && declared < operators.size()) {
    throw InputError(
        "built-in operators run on an NPU by default, and operator files on their own kernels: "
        "give each kind a command of its own, or name one --device for both");
  }
  if (spec == kDefaultDevice) return "python";
  // Off an NPU, the library's kernels are PyTorch's own operators.
  const auto is_shipped = [&](const std::string& name) {
    return catalog_.at(name).schema().file.empty();
  };
  const DeviceSpec parsed = DeviceSpec::parse(spec);
  if (parsed.kind == "aten" && declared == operators.size() &&
      std::ranges::all_of(operators, is_shipped))
    return "python,to=" + (parsed.argument.empty() ? "cpu" : parsed.argument);
  return spec;
}

}  // namespace opsieve
