#include <algorithm>
#include <map>

#include "campaign/record/case_inputs.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "core/util/words.h"
#include "importing/conversion.h"
#include "importing/dump.h"

namespace opsieve::importing {
namespace {

namespace fs = std::filesystem;

// By tensor. A tensor may have several files, as x.npy and x.bin.
using Files = std::map<std::string, std::vector<fs::path>>;

bool has(const fs::path& folder, std::string_view name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

// A file under a wrong name must not leave its tensor silently unjudged.
Files files_in(const fs::path& folder, const std::vector<std::string>& names) {
  Files files;
  std::error_code ignored;
  for (const fs::directory_entry& each : fs::directory_iterator(folder, ignored)) {
    const fs::path& file = each.path();
    if (file.filename().string().starts_with('.') ||
        !is_one_of(lower_case(file.extension()), {".npy", ".bin", ".pt", ".pth"})) {
      continue;
    }
    if (!contains(names, file.stem().string()))
      throw InputError("{}: is none of this call's {}, which are {}", file.string(),
                       folder.filename().string(), join(names, ", "));
    std::vector<fs::path>& forms = files[file.stem()];
    forms.insert(std::upper_bound(forms.begin(), forms.end(), file), file);
  }
  return files;
}

Tensor read_forms(const std::vector<fs::path>& forms, DType dtype, const Shape& shape,
                  TensorFiles& files) {
  Tensor tensor = files.read(forms.front(), dtype, shape);
  for (size_t i = 1; i < forms.size(); ++i) {
    if (!identical(tensor, files.read(forms[i], dtype, shape)))
      throw InputError("{}: differs from {}: keep one", forms[i].string(), forms[0].string());
  }
  return tensor;
}

// The files are what the device was given, where they differ from the case's own values.
Case with_inputs(Case c, const fs::path& folder, const Catalog& catalog, TensorFiles& files) {
  const Call call = materialise(c, catalog.at(c.op).schema(), files.max_bytes());
  Named<Tensor> changed;
  for (const auto& [name, forms] : files_in(folder / "inputs", call.inputs.names())) {
    const Tensor& own = call.input(name);
    Tensor given = read_forms(forms, own.dtype, own.shape, files);
    if (!identical(given, own)) changed.set(name, std::move(given));
  }
  if (changed.empty()) return c;
  // Shapes and values may depend on the counts, so all are fixed when the counts differ.
  const Schema& schema = catalog.at(c.op).schema();
  const bool has_other_counts = std::any_of(changed.begin(), changed.end(), [&](const auto& each) {
    return schema.tensor(each.first)->role == TensorArgument::Role::counts;
  });
  for (auto& [name, spec] : c.tensors) {
    const Tensor& own = call.input(name);
    if (has_other_counts) spec.shape = constant_shape(own.shape);
    const Tensor* given = changed.find(name);
    if (given == nullptr && !has_other_counts) continue;
    spec.values = Recipe::of(given != nullptr ? *given : own.dense());
    spec.domain = {};
    if (contains(spec.layout.step, 0)) spec.layout = {};
  }
  if (has_other_counts) c.dims = {};
  return c;
}

std::optional<Target> exported_target(const fs::path& folder) {
  if (!has(folder, "manifest.json")) return std::nullopt;
  const fs::path file = folder / "manifest.json";
  const std::string text = read_file(file, kMaxCaseFileBytes);
  try {
    const Field manifest = Field::parse(text);
    if (!manifest.find("opsieve_export")) return std::nullopt;
    const Chip chip = parse_chip(manifest.at("target").text());
    return Target{chip, ProfileChoice::parse(manifest.at("profile").text(), chip)};
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

void read_attributes(const Field& attributes, BoundCall& call) {
  for (const auto& [name, field] : attributes.members()) {
    const AttributeArgument* attribute = call.subject->schema().attribute(name);
    if (attribute == nullptr) field.fail("is not an attribute of " + call.subject->name());
    const Value value = field.scalar();
    call.attributes.set(name, field.blame([&] { return coerce(*attribute, value); }));
  }
}

void read_inputs(const Field& inputs, const fs::path& folder, BoundCall& call, TensorFiles& files) {
  std::vector<std::string_view> names;
  for (const TensorArgument& argument : call.subject->schema().tensors) {
    names.push_back(argument.name);
    if (!argument.optional && !call.attributes.contains(argument.name)) inputs.at(argument.name);
  }
  inputs.allow_only(names);
  const Files found = files_in(folder / "inputs", inputs.members().names());
  for (const auto& [name, field] : inputs.members()) {
    field.allow_only({"dtype", "shape"});
    if (!found.contains(name))
      field.fail(fmt::format("has no inputs/{0}.npy, {0}.bin or {0}.pt", name));
    const std::vector<fs::path>& forms = found.at(name);
    if (forms.size() > 1) field.fail("is in inputs/ twice: keep one");
    const std::optional<Field> shape = field.find("shape");
    const StatedTensor& input =
        call.inputs.set(name, {.dtype = field.at("dtype").text(),
                               .shape = shape ? shape->integers() : files.shape_in(forms.front()),
                               .file = "inputs" / forms.front().filename()});
    if (std::ssize(input.shape) > kMaxRank) field.fail("has too many axes");
  }
}

Case read_manifest(const fs::path& folder, const Catalog& catalog, TensorFiles& files) {
  const fs::path file = folder / "manifest.json";
  const std::string text = read_file(file, kMaxCaseFileBytes);
  try {
    const Field manifest = Field::parse(text);
    manifest.allow_only({"operator", "note", "attributes", "inputs"});
    const std::string op = manifest.at("operator").text();
    BoundCall call{{}, manifest.at("operator").blame([&] { return &catalog.at(op); })};
    if (const auto attributes = manifest.find("attributes")) read_attributes(*attributes, call);
    read_inputs(manifest.at("inputs"), folder, call, files);
    Case c = case_of(call, folder, Reading::all, files);
    if (const auto note = manifest.find("note")) c.note = note->text();
    return c;
  } catch (const BadTensorFile&) {
    throw;
  } catch (const InputError& error) {
    throw InputError("{}: {}", file.string(), error.what());
  }
}

}  // namespace

bool is_dump_folder(const fs::path& folder) {
  return has(folder, "case.json") ||
         (has(folder, "manifest.json") && (has(folder, "inputs") || has(folder, "outputs")));
}

Dump read_dump_folder(const fs::path& folder, const Catalog& catalog, TensorFiles& files) {
  Dump dump{folder};
  if (const fs::path file = folder / "case.json"; has(folder, "case.json")) {
    CaseInput input =
        read_case_text(read_file(file, kMaxCaseFileBytes), file, catalog, files.max_bytes());
    if (input.finding) dump.failed_check = input.finding->failure.check;
    dump.c = with_inputs(std::move(input.c), folder, catalog, files);
    dump.target = exported_target(folder);
  } else {
    dump.c = read_manifest(folder, catalog, files);
  }
  dump.c.note += (dump.c.note.empty() ? "From " : "; from ") + dump.origin;
  const Operator& op = catalog.at(dump.c.op).op;
  const Call call = make_call(op, dump.c, files.max_bytes());
  const Files found = files_in(folder / "outputs", call.outputs.names());
  if (found.empty()) {
    throw InputError("{}: holds no answer: save {} there, each as NAME.npy, NAME.bin or NAME.pt",
                     (folder / "outputs").string(), join(call.outputs.names(), ", "));
  }
  // A call with no meaning has no right shapes, and any answer to it is wrong.
  if (op.flaw(call)) return dump;
  for (const auto& [name, spec] : call.outputs) {
    if (found.contains(name)) {
      dump.outputs.set(name, read_forms(found.at(name), spec.dtype, spec.shape, files));
    } else {
      dump.gaps.push_back(name + " is not in the dump");
    }
  }
  return dump;
}

}  // namespace opsieve::importing
