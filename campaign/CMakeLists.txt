add_library(opsieve_campaign STATIC
  case_inputs.cpp
  edits.cpp
  examine.cpp
  explain.cpp
  finding.cpp
  grouping.cpp
  investigate.cpp
  likeness.cpp
  merging.cpp
  naming.cpp
  pace.cpp
  probe.cpp
  recurrence.cpp
  relatives.cpp
  remarks.cpp
  replay.cpp
  report.cpp
  report_json.cpp
  search.cpp
  shrink.cpp
  size_conditions.cpp
  survey.cpp
  sweep.cpp
  tally.cpp
  triage.cpp
  undoing.cpp
  variations.cpp
)
target_link_libraries(opsieve_campaign PUBLIC opsieve_properties Threads::Threads)
target_compile_definitions(opsieve_campaign PUBLIC OPSIEVE_VERSION="${PROJECT_VERSION}")
