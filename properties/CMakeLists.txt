add_library(opsieve_properties STATIC
  catalog.cpp
  check/cached_intervals.cpp
  check/call_features.cpp
  check/check.cpp
  check/comparison.cpp
  check/damage.cpp
  check/intervals.cpp
  check/judge.cpp
  check/trial.cpp
  declared/counts.cpp
  declared/generator.cpp
  declared/outline.cpp
  declared/sizes.cpp
  declared/subject.cpp
  edit/edits.cpp
  edit/name_dimensions.cpp
  edit/related_calls.cpp
  edit/undo_condition.cpp
  edit/vary_feature.cpp
  generate/breaking.cpp
  generate/case_builder.cpp
  generate/counts.cpp
  generate/draw.cpp
  generate/generate.cpp
  generate/pins.cpp
  generate/schedule.cpp
  generate/sizes.cpp
  generate/values.cpp
  generate/where.cpp
)
opsieve_add_operators(opsieve_properties ops)
target_link_libraries(opsieve_properties PUBLIC opsieve_reference rapidcheck)
