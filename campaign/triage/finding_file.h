#pragma once

#include "campaign/triage/finding.h"
#include "core/util/json_archive.h"

// The formats of a finding's file that a run's record uses too.
namespace opsieve {

void check_format(JsonArchive& io, Check& check);
// What ran, and what it was held to.
void provenance_fields(JsonArchive& io, DeviceInfo& device, Target& target);
// Only reading uses `context`.
void finding_fields(JsonArchive& io, Finding& finding, const CaseContext& context);

struct CaseFormat {
  const CaseContext& context;

  void operator()(JsonArchive& io, Case& c) const {
    if (!io.is_reading()) return io.write(case_json(c));
    c = read_case(io.source(), context);
  }
};

}  // namespace opsieve
