#include "core/case_file/npy.h"
#include "core/util/files.h"
#include "reports/export/exports.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

template <class T>
Tensor tensor_of(DType dtype, const Shape& shape, const std::vector<T>& values) {
  Tensor tensor = Tensor::empty(dtype, shape);
  std::copy(values.begin(), values.end(), reinterpret_cast<T*>(tensor.data()));
  return tensor;
}

Json outline_json(DType dtype, const Shape& shape) {
  return std::move(
      Json::object().set("dtype", std::string(name_of(dtype))).set("shape", Json::array_of(shape)));
}

struct Folder {
  fs::path path;
  std::string_view format;

  // Returns the file's name within the folder.
  std::string write(const std::string& stem, const Tensor& tensor) const {
    const Tensor dense = tensor.dense();
    const std::string_view raw(reinterpret_cast<const char*>(dense.data()),
                               dense.count() * size_of(dense.dtype));
    std::string name = fmt::format("{}.{}", stem, format);
    write_file(path / name, format == "npy" ? to_npy(dense) : raw);
    return name;
  }

  void describe_call(const Call& call, const std::string& inputs_folder, Json& json) const {
    Json attributes = Json::object();
    for (const auto& [name, value] : call.attributes) attributes.set(name, value);
    Json inputs = Json::object();
    for (const auto& [name, tensor] : call.inputs) {
      Json input = outline_json(tensor.dtype, tensor.shape);
      input.set("strides", Json::array_of(tensor.strides))
          .set("offset", tensor.offset)
          .set("file", write(fmt::format("{}/{}", inputs_folder, name), tensor));
      inputs.set(name, std::move(input));
    }
    json.set("operator", call.op).set("attributes", std::move(attributes));
    json.set("inputs", std::move(inputs));
  }

  Json describe_outputs(const Reproduction& reproduction) const {
    Json outputs = Json::object();
    for (const auto& [name, allowed] : reproduction.allowed()) {
      const OutputSpec& spec = reproduction.step.call.outputs.at(name);
      const std::string stem = "allowed/" + name;
      Json output = outline_json(spec.dtype, spec.shape);
      output.set("in_place", spec.in_place)
          .set("low", write(stem + ".low", tensor_of(DType::f64, spec.shape, allowed.low)))
          .set("high", write(stem + ".high", tensor_of(DType::f64, spec.shape, allowed.high)))
          .set("also", write(stem + ".also", tensor_of(DType::uint8, spec.shape, allowed.also)))
          .set("yours", fmt::format("outputs/{}.{}", name, format));
      outputs.set(name, std::move(output));
    }
    return outputs;
  }
};

// Another case's tensors, or outputs that were made from them, must not pass for this one's.
void check_folder_is_for_case(const fs::path& folder, const Reproduction& reproduction) {
  std::error_code error;
  if (!fs::exists(folder, error) || fs::is_empty(folder, error)) return;
  const fs::path file = folder / "case.json";
  if (fs::exists(file, error)) {
    const Case earlier =
        read_case_text(read_file(file, kMaxCaseFileBytes), file, reproduction.catalog, INT64_MAX).c;
    if (file_name_of(earlier) == file_name_of(reproduction.input.c)) return;
  }
  throw InputError("--out: {} holds something else", folder.string());
}

}  // namespace

void write_tensor_folder(const Reproduction& reproduction, std::string_view format,
                         const fs::path& path) {
  check_folder_is_for_case(path, reproduction);
  const Folder folder{path, format};
  if (std::optional<Finding> copy = reproduction.input.finding) {
    copy->file = path / "case.json";
    save(*copy, path);
  } else {
    save_as(reproduction.input.c, path / "case.json");
  }
  Json manifest = Json::object();
  manifest.set("opsieve_export", int64_t{1})
      .set("target", std::string(name_of(reproduction.target.chip)))
      .set("profile", reproduction.target.profile.text())
      .set("standing", std::string(name_of(reproduction.step.validity)))
      .set("repetitions", reproduction.repetitions());
  folder.describe_call(reproduction.step.call, "inputs", manifest);
  manifest.set("outputs", folder.describe_outputs(reproduction));
  Json earlier = Json::array();
  int number = 0;
  for (const Reproduction::Step& step : reproduction.earlier_steps) {
    Json call = Json::object();
    folder.describe_call(step.call, fmt::format("earlier/{}", ++number), call);
    earlier.add(std::move(call));
  }
  manifest.set("earlier_calls", std::move(earlier));
  // Last, so that a folder with a manifest is whole.
  write_file(path / "manifest.json", manifest.text());
}

}  // namespace opsieve
