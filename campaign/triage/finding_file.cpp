#include "campaign/triage/finding_file.h"

#include <algorithm>
#include <array>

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
// In the order of Place::Rule.
constexpr std::array<std::string_view, 3> kRuleNames = {"last", "first", "not-first"};

// The format of an enum or a bool: its name. `names` are in the order of the values.
template <class T>
auto by_name(const std::vector<std::string_view>& names) {
  return [names](JsonArchive& io, T& value) {
    io.as_text(value, names[static_cast<size_t>(value)], [&](const std::string& name) {
      if (!contains(names, name)) throw InputError("must be one of {}", join(names, ", "));
      return static_cast<T>(std::find(names.begin(), names.end(), name) - names.begin());
    });
  };
}

void condition_format(JsonArchive& io, Condition& condition) {
  io.as_text(condition, io.is_reading() ? "" : condition.text(), Condition::parse);
}

void dtype_format(JsonArchive& io, DType& dtype) {
  io.as_text(dtype, name_of(dtype), [](const std::string& name) {
    if (const std::optional<DType> parsed = parse_dtype(name)) return *parsed;
    throw InputError("is not a dtype");
  });
}

void extent_format(JsonArchive& io, int64_t& extent) {
  JsonArchive::Plain()(io, extent);
  io.check(extent >= 0 && extent <= INT32_MAX, "must be from 0 to 2^31 - 1");
}

template <size_t kSize>
void extents_field(JsonArchive& io, std::string_view key, std::array<int64_t, kSize>& extents) {
  Shape list(extents.begin(), extents.end());
  io.required(key, list, extent_format);
  io.check(list.size() == kSize, key, fmt::format("must hold {} numbers", kSize));
  std::copy(list.begin(), list.end(), extents.begin());
}

void symptom_fields(JsonArchive& io, Symptom& symptom) {
  io.required("check", symptom.check, check_format);
  io.unless_empty("part", symptom.part);
  std::string damage = symptom.damage_text();
  io.unless_empty("damage", damage);
  symptom.set_damage(damage);
}

void place_fields(JsonArchive& io, Place& place) {
  io.required("part", place.part);
  io.required("axis", place.is_of_rows, by_name<bool>({"columns", "rows"}));
  io.required("rule", place.rule, by_name<Place::Rule>({kRuleNames.begin(), kRuleNames.end()}));
  io.required("size", place.size);
}

void rate_fields(JsonArchive& io, Rate& rate) {
  io.required("failures", rate.failures);
  io.required("calls", rate.calls);
  io.check(rate.failures >= 1 && rate.failures <= rate.calls && rate.calls <= kMostCallsOfARate,
           fmt::format("must have 1 <= failures <= calls <= {}", kMostCallsOfARate));
}

void error_map_fields(JsonArchive& io, ErrorMap& map) {
  io.required("output", map.output);
  io.required("dtype", map.dtype, dtype_format);
  io.required("shape", map.shape, extent_format);
  io.check(storage_size({}, map.shape) <= INT32_MAX, "shape",
           "is not the shape of an output that was measured");
  io.required("most_ulps", map.most_ulps);
  io.required("most_ulps_outside", map.most_ulps_outside);
  extents_field(io, "right", map.right);
  extents_field(io, "wrong", map.wrong);
  std::array cell = {map.rows_per_cell, map.columns_per_cell};
  extents_field(io, "cell", cell);
  map.rows_per_cell = cell[0];
  map.columns_per_cell = cell[1];
  io.required("map", map.cells, [](JsonArchive& item, std::string& row) {
    JsonArchive::Plain()(item, row);
    item.check(row.find_first_not_of(".01234567") == std::string::npos,
               "must hold only dots and the digits 0 to 7");
  });
}

void measurement_fields(JsonArchive& io, Measurement& measurement) {
  using enum ToleranceResult;
  io.required("input_elements", measurement.input_elements);
  io.required("tolerances", measurement.tolerances,
              by_name<ToleranceResult>({name_of(passes), name_of(depends), name_of(fails)}));
  io.only_if(measurement.errors.has_value(), "errors", measurement.errors, error_map_fields);
}

// Release 0.1 stored the places only in words, as "the last column of every row".
std::vector<Place> places_in_words(const Failure& failure) {
  for (const Place::Rule rule : {Place::Rule::last, Place::Rule::first}) {
    for (const std::string_view noun : {"column", "element"}) {
      const std::string_view name = kRuleNames[static_cast<size_t>(rule)];
      if (failure.extent.starts_with(fmt::format("the {} {}", name, noun)))
        return {{failure.part, false, rule, 1}};
    }
  }
  return {};
}

// Fills in what an earlier release, or a person, left out of the file.
void complete(Finding& finding, bool lacks_places) {
  for (const Symptom& symptom : std::exchange(finding.symptoms, {finding.failure}))
    add_once(finding.symptoms, symptom);
  if (lacks_places) finding.places = places_in_words(finding.failure);
  if (finding.failure.check == Check::accepted_invalid) finding.is_invalid = true;
}

// Whether a finding may be written there: the file is new, or an earlier run's of this failure.
bool is_free_for(const Finding& finding, const fs::path& file) {
  std::error_code unreadable;
  if (!fs::exists(file, unreadable)) return true;
  try {
    const Field section = Field::parse(read_file(file, kMostBytesOfAFinding)).at("finding");
    Symptom symptom;
    JsonArchive::read(section, symptom, symptom_fields);
    return symptom.is_at(finding.failure);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void check_format(JsonArchive& io, Check& check) { io.as_text(check, name_of(check), parse_check); }

void provenance_fields(JsonArchive& io, DeviceInfo& device, Target& target) {
  io.optional("device", device.spec);
  io.optional("device_facts", device.facts);
  io.optional("target", target, [](JsonArchive& field, Target& value) {
    field.as_text(value, name_of(value.chip),
                  [](const std::string& name) { return Target::of(parse_chip(name)); });
  });
  io.optional("profile", target.profile, [&](JsonArchive& field, ProfileChoice& value) {
    field.as_text(value, value.text(),
                  [&](const std::string& name) { return ProfileChoice::parse(name, target.chip); });
  });
}

void finding_fields(JsonArchive& io, Finding& finding, const CaseContext& context) {
  auto& [earlier_calls, rate] = finding.circumstances;
  symptom_fields(io, finding.failure);
  io.optional("evidence", finding.failure.evidence);
  io.unless_empty("extent", finding.failure.extent);
  io.required("conditions", finding.conditions, condition_format);
  io.unless_empty("alternatives", finding.alternatives, condition_format);
  io.unless_empty("other_cases", finding.other_cases, CaseFormat{context});
  io.optional("symptoms", finding.symptoms, symptom_fields);
  io.optional("places", finding.places, place_fields);
  io.only_if(earlier_calls.has_value(), "earlier_calls", earlier_calls, CaseFormat{context});
  io.only_if(rate.has_value(), "rate", rate, rate_fields);
  io.only_if(!finding.recurs, "recurs", finding.recurs);
  io.only_if(finding.is_invalid, "invalid", finding.is_invalid);
  io.unless_empty("also_breaks", finding.also_breaks);
  io.unless_empty("remarks", finding.remarks);
  io.unless_empty("possibly_related", finding.possibly_related);
  io.unless_empty("operator_file", finding.operator_file);
  provenance_fields(io, finding.device, finding.target);
  io.optional("original_elements", finding.original_elements);
  io.unless_empty("version", finding.version);
  io.unless_empty("measurements", finding.measurements, measurement_fields);
  if (io.is_reading()) complete(finding, io.lacks("places"));
}

Json finding_json(const Finding& finding) {
  return JsonArchive::to_json(finding,
                              [](JsonArchive& io, Finding& copy) { finding_fields(io, copy, {}); });
}

void read_finding(const Field& section, const CaseContext& context, Finding& finding) {
  JsonArchive::read(section, finding,
                    [&](JsonArchive& io, Finding& read) { finding_fields(io, read, context); });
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
