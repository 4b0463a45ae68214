#include <algorithm>
#include <array>

#include "campaign/triage/finding.h"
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

using Rule = Place::Rule;

// In the order of Rule.
constexpr std::array<std::string_view, 3> kRuleNames = {"last", "first", "not-first"};

// For a finding that has only the words, as "the last column of every row".
std::vector<Place> places_in_words(const Failure& failure) {
  for (const Rule rule : {Rule::last, Rule::first}) {
    for (const std::string_view noun : {"column", "element"}) {
      const std::string_view name = kRuleNames[static_cast<size_t>(rule)];
      if (failure.extent.starts_with(fmt::format("the {} {}", name, noun)))
        return {{failure.part, false, rule, 1}};
    }
  }
  return {};
}

Json place_json(const Place& place) {
  Json json = Json::object();
  json.set("part", place.part)
      .set("axis", std::string(place.is_of_rows ? "rows" : "columns"))
      .set("rule", std::string(kRuleNames[static_cast<size_t>(place.rule)]))
      .set("size", place.size);
  return json;
}

Place read_place(const Field& field) {
  const std::string axis = field.at("axis").text();
  if (axis != "rows" && axis != "columns") field.at("axis").fail("must be rows or columns");
  const auto* rule = std::find(kRuleNames.begin(), kRuleNames.end(), field.at("rule").text());
  if (rule == kRuleNames.end()) field.at("rule").fail("must be last, first or not-first");
  return {field.at("part").text(), axis == "rows", static_cast<Rule>(rule - kRuleNames.begin()),
          field.at("size").integer()};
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
