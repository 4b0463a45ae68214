add_library(opsieve_properties STATIC
  breaking.cpp
  catalog.cpp
  check.cpp
  comparison.cpp
  condition.cpp
  damage.cpp
  declared/generator.cpp
  declared/outline.cpp
  declared/sizes.cpp
  declared/subject.cpp
  draw.cpp
  features.cpp
  forecast.cpp
  generate.cpp
  judge.cpp
  schedule.cpp
  sizes.cpp
  sketch.cpp
  trial.cpp
  values.cpp
  anti_quant.cpp
  apply_rotary_pos_emb.cpp
  mhc_pre.cpp
  repeat_interleave_backward.cpp
  swiglu_group_quant_backward.cpp
)
target_link_libraries(opsieve_properties PUBLIC opsieve_reference rapidcheck)
