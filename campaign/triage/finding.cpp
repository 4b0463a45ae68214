#include "campaign/triage/finding.h"

#include <algorithm>

#include "core/case_file/npy.h"
#include "core/util/error.h"
#include "core/util/files.h"
#include "core/util/lists.h"
#include "properties/generate/draw.h"

namespace opsieve {
namespace {

namespace fs = std::filesystem;

// Long tensors are written first, so that a case file never names one that is missing.
Json case_json_at(const Case& c, const fs::path& file) {
  return case_json(c, [&](const std::string& name, const Tensor& values) {
    const fs::path npy = fs::path(file).replace_extension(name + ".npy");
    write_file(npy, to_npy(values));
    return npy.filename().string();
  });
}

constexpr int64_t kMostBytesOfAFinding = int64_t{1} << 28;
// Replay makes 18 times as many calls as one failure takes, and must end.
constexpr int64_t kMostCallsOfARate = 1000000;

Json conditions_json(const Conditions& conditions) {
  Json list = Json::array();
  for (const Condition& condition : conditions) list.add(condition.text());
  return list;
}

Json symptom_json(const Symptom& symptom) {
  Json json = Json::object();
  json.set("check", std::string(name_of(symptom.check)));
  if (!symptom.part.empty()) json.set("part", symptom.part);
  if (!symptom.damage.empty()) json.set("damage", symptom.damage);
  return json;
}

template <class List, class ToJson>
Json list_json(const List& items, ToJson to_json) {
  Json list = Json::array();
  for (const auto& item : items) list.add(to_json(item));
  return list;
}

template <class Parse>
auto parsed(const Field& field, Parse parse) {
  const std::string text = field.text();
  return field.blame([&] { return parse(text); });
}

std::string text_at(const Field& section, std::string_view key) {
  return section.find(key) ? section.at(key).text() : "";
}

Symptom read_symptom(const Field& field) {
  return {parsed(field.at("check"), parse_check), text_at(field, "part"), text_at(field, "damage")};
}

Conditions read_conditions(const Field& list) {
  Conditions conditions;
  for (const Field& item : list.items()) conditions.push_back(parsed(item, Condition::parse));
  return conditions;
}

Circumstances read_circumstances(const Field& section, const CaseContext& context) {
  Circumstances circumstances;
  if (const auto calls = section.find("earlier_calls")) {
    circumstances.earlier_calls.emplace();
    for (const Field& call : calls->items())
      circumstances.earlier_calls->push_back(read_case(call, context));
  }
  if (const auto field = section.find("rate")) {
    const Rate rate{field->at("failures").integer(), field->at("calls").integer()};
    if (rate.failures < 1 || rate.calls < rate.failures || rate.calls > kMostCallsOfARate) {
      field->fail(fmt::format("must have 1 <= failures <= calls <= {}", kMostCallsOfARate));
    }
    circumstances.rate = rate;
  }
  return circumstances;
}

// Whether a finding may be written there: the file is new, or an earlier run's of this failure.
bool is_free_for(const Finding& finding, const fs::path& file) {
  std::error_code unreadable;
  if (!fs::exists(file, unreadable)) return true;
  try {
    const Field section = Field::parse(read_file(file, kMostBytesOfAFinding)).at("finding");
    return read_symptom(section).is_at(finding.failure);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Finding Finding::of(const FailingCase& failing, const Judge& judge) {
  Finding finding{.minimal = failing.c,
                  .failure = failing.failure,
                  .symptoms = {failing.failure},
                  .is_invalid = failing.is_invalid,
                  .operator_file = judge.subject_of(failing.c).schema().file,
                  .device = judge.device().info(),
                  .target = judge.config().target,
                  .version = OPSIEVE_VERSION,
                  .failing_cases = 1};
  finding.original_elements = finding.input_elements();
  return finding;
}

bool Finding::needs_its_values() const {
  return std::any_of(conditions.begin(), conditions.end(),
                     [](const Condition& each) { return each.is_on_values(); });
}

bool Finding::is_at(const Symptom& symptom) const {
  return std::any_of(symptoms.begin(), symptoms.end(),
                     [&](const Symptom& own) { return own.is_at(symptom); });
}

bool Finding::shows(const Symptom& symptom) const {
  return std::any_of(symptoms.begin(), symptoms.end(), [&](const Symptom& own) {
    const auto is_non_finite = [](const Symptom& each) {
      return each.has_many_forms() && is_one_of(each.damage, {"nan", "infinity", "finite"});
    };
    // A value that is far off may happen to be 0, and an infinity soon turns into a NaN.
    return own.is_at(symptom) &&
           (own.damage == symptom.damage || (own.damage == "far" && symptom.damage == "zero") ||
            (is_non_finite(own) && is_non_finite(symptom)));
  });
}

bool Finding::has_place_for(const Failure& other) const {
  return std::all_of(places.begin(), places.end(),
                     [&](const Place& place) { return place.admits(other); });
}

std::vector<const Conditions*> Finding::causes() const {
  std::vector<const Conditions*> all = {&conditions};
  for (const Conditions& alternative : alternatives) all.push_back(&alternative);
  return all;
}

int64_t Finding::input_elements() const {
  return opsieve::input_elements(shapes_of(minimal, INT64_MAX));
}

void set_provenance(Json& json, const DeviceInfo& device, const Target& target) {
  Json facts = Json::object();
  for (const auto& [name, fact] : device.facts) facts.set(name, fact);
  json.set("device", device.spec).set("device_facts", std::move(facts));
  json.set("target", std::string(name_of(target.chip))).set("profile", target.profile.text());
}

void read_provenance(const Field& field, DeviceInfo& device, Target& target) {
  device.spec = text_at(field, "device");
  if (const auto facts = field.find("device_facts")) {
    for (const auto& [name, fact] : facts->members()) device.facts.set(name, fact.text());
  }
  if (const auto chip = field.find("target")) target = Target::of(parsed(*chip, parse_chip));
  if (const auto profile = field.find("profile")) {
    target.profile = parsed(
        *profile, [&](const std::string& name) { return ProfileChoice::parse(name, target.chip); });
  }
}

Json finding_json(const Finding& finding) {
  Json json = symptom_json(finding.failure);
  const auto set_list = [&](std::string_view key, const std::vector<std::string>& list) {
    if (!list.empty()) json.set(key, Json::array_of(list));
  };
  json.set("evidence", finding.failure.evidence);
  if (!finding.failure.extent.empty()) json.set("extent", finding.failure.extent);
  json.set("conditions", conditions_json(finding.conditions));
  if (!finding.alternatives.empty())
    json.set("alternatives", list_json(finding.alternatives, conditions_json));
  json.set("symptoms", list_json(finding.symptoms, symptom_json));
  json.set("places", list_json(finding.places, place_json));
  if (const auto& calls = finding.circumstances.earlier_calls) {
    json.set("earlier_calls", list_json(*calls, [](const Case& c) { return case_json(c); }));
  }
  if (const auto& rate = finding.circumstances.rate) {
    Json counts = Json::object();
    counts.set("failures", rate->failures).set("calls", rate->calls);
    json.set("rate", std::move(counts));
  }
  if (!finding.recurs) json.set("recurs", false);
  if (finding.is_invalid) json.set("invalid", true);
  set_list("also_breaks", finding.also_breaks);
  set_list("remarks", finding.remarks);
  set_list("possibly_related", finding.possibly_related);
  if (!finding.operator_file.empty()) json.set("operator_file", finding.operator_file);
  set_provenance(json, finding.device, finding.target);
  json.set("original_elements", finding.original_elements);
  if (!finding.version.empty()) json.set("version", finding.version);
  if (!finding.measurements.empty())
    json.set("measurements", list_json(finding.measurements, measurement_json));
  return json;
}

// Other keys are let through: later releases may say more about a finding of the same format.
void read_finding(const Field& section, const CaseContext& context, Finding& finding) {
  finding.failure = {read_symptom(section), text_at(section, "evidence"),
                     text_at(section, "extent")};
  finding.symptoms = {finding.failure};
  for (const Field& item : section.items_at("symptoms"))
    add_once(finding.symptoms, read_symptom(item));
  if (!section.find("places")) finding.places = places_in_words(finding.failure);
  for (const Field& item : section.items_at("places")) finding.places.push_back(read_place(item));
  finding.conditions = read_conditions(section.at("conditions"));
  for (const Field& item : section.items_at("alternatives"))
    finding.alternatives.push_back(read_conditions(item));
  finding.circumstances = read_circumstances(section, context);
  if (const auto recurs = section.find("recurs")) finding.recurs = recurs->scalar() != Value(false);
  if (const auto list = section.find("also_breaks")) finding.also_breaks = list->texts();
  if (const auto list = section.find("remarks")) finding.remarks = list->texts();
  if (const auto list = section.find("possibly_related")) finding.possibly_related = list->texts();
  if (const auto count = section.find("original_elements"))
    finding.original_elements = count->integer();
  for (const Field& item : section.items_at("measurements"))
    finding.measurements.push_back(read_measurement(item));
  const std::optional<Field> invalid = section.find("invalid");
  finding.is_invalid = (invalid && invalid->scalar() != Value(false)) ||
                       finding.failure.check == Check::accepted_invalid;
  finding.operator_file = text_at(section, "operator_file");
  finding.version = text_at(section, "version");
  read_provenance(section, finding.device, finding.target);
}

std::string file_name_of(const Case& c) {
  const TensorStore by_contents = [](const std::string&, const Tensor& values) {
    return std::to_string(stable_hash(to_npy(values)));
  };
  const uint64_t hash = stable_hash(case_json(c, by_contents).text());
  return fmt::format("{}-{:08x}.json", c.op, (hash ^ hash >> 32) & 0xffffffff);
}

void save(Finding& finding, const fs::path& folder) {
  if (finding.file.empty()) {
    const fs::path name = file_name_of(finding.minimal);
    finding.file = folder / name;
    for (int number = 2; !is_free_for(finding, finding.file); ++number)
      finding.file = folder / fmt::format("{}-{}.json", name.stem().string(), number);
  }
  Json json = case_json_at(finding.minimal, finding.file);
  json.set("finding", finding_json(finding));
  write_file(finding.file, json.text());
}

fs::path save(const Case& c, const fs::path& folder) {
  fs::path file = folder / file_name_of(c);
  save_as(c, file);
  return file;
}

void save_as(const Case& c, const fs::path& file) {
  write_file(file, case_json_at(c, file).text());
}

}  // namespace opsieve
