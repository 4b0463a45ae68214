add_library(opsieve_campaign STATIC
  explain/explain.cpp
  explain/larger_cases.cpp
  explain/measurement.cpp
  explain/remarks.cpp
  explain/size_conditions.cpp
  explain/sweep.cpp
  explain/tolerances.cpp
  record/case_inputs.cpp
  record/resumption.cpp
  record/run_folder.cpp
  record/run_merging.cpp
  record/run_part.cpp
  record/run_record.cpp
  record/schema_json.cpp
  record/shortfalls.cpp
  record/sources.cpp
  record/tally.cpp
  search/aimed_cases.cpp
  search/case_runner.cpp
  search/large_case_limiter.cpp
  search/neighbours.cpp
  search/replay.cpp
  search/search.cpp
  shrink/shrink.cpp
  triage/finding.cpp
  triage/finding_file.cpp
  triage/grouping.cpp
  triage/investigate.cpp
  triage/place.cpp
  triage/probe.cpp
  triage/recurrence.cpp
  triage/triage.cpp
)
target_link_libraries(opsieve_campaign PUBLIC opsieve_properties Threads::Threads)
target_compile_definitions(opsieve_campaign PUBLIC OPSIEVE_VERSION="${PROJECT_VERSION}")
