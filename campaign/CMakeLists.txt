add_library(opsieve_campaign STATIC
  case_inputs.cpp
  edits.cpp
  explain.cpp
  finding.cpp
  naming.cpp
  replay.cpp
  report.cpp
  report_json.cpp
  search.cpp
  shrink.cpp
  tally.cpp
  triage.cpp
  variations.cpp
)
target_link_libraries(opsieve_campaign PUBLIC opsieve_properties Threads::Threads)
target_compile_definitions(opsieve_campaign PUBLIC OPSIEVE_VERSION="${PROJECT_VERSION}")
