# The software NPU links nothing of opsieve's, so the two sides of a comparison share no code.
add_library(opsieve_sim_objects OBJECT
  anti_quant.cpp
  apply_rotary_pos_emb.cpp
  core.cpp
  memory.cpp
  mhc_pre.cpp
  numbers.cpp
  plan.cpp
  repeat_interleave_grad.cpp
  runtime.cpp
  swiglu_group_quant_grad.cpp
  switches.cpp
)
target_include_directories(opsieve_sim_objects PUBLIC ${PROJECT_SOURCE_DIR})
opsieve_guide_fuzzer(opsieve_sim_objects)

add_library(opsieve_sim SHARED)
target_link_libraries(opsieve_sim PUBLIC opsieve_sim_objects)
add_dependencies(program opsieve_sim)
