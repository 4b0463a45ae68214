#include "campaign/finding.h"

#include "core/case_file.h"
#include "core/error.h"
#include "core/files.h"
#include "core/npy.h"
#include "properties/draw.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// The same case gets the same name, so a second run does not add a second file. Another case must
// never take its place.
fs::path file_for(const Case& c, const fs::path& folder) {
  const TensorStore by_contents = [](const std::string&, const Tensor& values) {
    return std::to_string(stable_hash(to_npy(values)));
  };
  const uint64_t hash = stable_hash(case_json(c, by_contents).text());
  return folder / fmt::format("{}-{:08x}.json", c.op, (hash ^ hash >> 32) & 0xffffffff);
}

// Long tensors are written first, so that a case file never names one that is missing.
Json case_json_at(const Case& c, const fs::path& file) {
  return case_json(c, [&](const std::string& name, const Tensor& values) {
    const fs::path npy = fs::path(file).replace_extension(name + ".npy");
    write_file(npy, to_npy(values));
    return npy.filename().string();
  });
}

}  // namespace

int64_t Finding::input_elements() const {
  return opsieve::input_elements(shapes_of(minimal, INT64_MAX));
}

void set_provenance(Json& json, const DeviceInfo& device, const Target& target) {
  Json facts = Json::object();
  for (const auto& [name, fact] : device.facts) facts.set(name, fact);
  json.set("device", device.spec).set("device_facts", std::move(facts));
  json.set("target", std::string(name_of(target.chip))).set("profile", target.profile.text());
}

Json finding_json(const Finding& finding) {
  Json json = Json::object();
  const auto set_text = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) json.set(key, text);
  };
  const auto set_list = [&](std::string_view key, const std::vector<std::string>& list) {
    if (!list.empty()) json.set(key, Json::array_of(list));
  };
  std::vector<std::string> conditions;
  conditions.reserve(finding.conditions.size());
  for (const Condition& condition : finding.conditions) conditions.push_back(condition.text());

  json.set("check", std::string(name_of(finding.failure.check)));
  set_text("part", finding.failure.part);
  set_text("evidence", finding.failure.evidence);
  set_text("extent", finding.failure.extent);
  json.set("damages", Json::array_of(finding.damages))
      .set("conditions", Json::array_of(conditions));
  set_list("also_breaks", finding.also_breaks);
  set_list("remarks", finding.remarks);
  set_provenance(json, finding.device, finding.target);
  json.set("original_elements", finding.original_elements);
  return json;
}

// Other keys are let through: later releases may say more about a finding of the same format.
void read_finding(const Field& section, Finding& finding) {
  const auto parsed = [](const Field& field, auto parse) {
    const std::string text = field.text();
    return field.blame([&] { return parse(text); });
  };
  const auto text = [&](std::string_view key) {
    return section.find(key) ? section.at(key).text() : "";
  };
  finding.failure = {parsed(section.at("check"), parse_check), text("part"), "", text("evidence"),
                     text("extent")};
  finding.damages = section.at("damages").texts();
  for (const Field& condition : section.at("conditions").items()) {
    finding.conditions.push_back(parsed(condition, Condition::parse));
  }
  if (const auto list = section.find("also_breaks")) finding.also_breaks = list->texts();
  if (const auto list = section.find("remarks")) finding.remarks = list->texts();
  if (const auto count = section.find("original_elements"))
    finding.original_elements = count->integer();
  finding.device.spec = text("device");
  if (const auto facts = section.find("device_facts")) {
    for (const auto& [name, fact] : facts->members()) finding.device.facts.set(name, fact.text());
  }
  if (const auto chip = section.find("target"))
    finding.target = Target::of(parsed(*chip, parse_chip));
  if (const auto profile = section.find("profile")) {
    finding.target.profile = parsed(*profile, [&](const std::string& name) {
      return ProfileChoice::parse(name, finding.target.chip);
    });
  }
}

void save(Finding& finding, const fs::path& folder) {
  if (finding.file.empty()) finding.file = file_for(finding.minimal, folder);
  Json json = case_json_at(finding.minimal, finding.file);
  json.set("finding", finding_json(finding));
  write_file(finding.file, json.text());
}

fs::path save(const Case& c, const fs::path& folder) {
  fs::path file = file_for(c, folder);
  write_file(file, case_json_at(c, file).text());
  return file;
}

}  // namespace opsieve
