# The software NPU links nothing of opsieve's, so the two sides of a comparison share no code.
add_library(opsieve_sim_objects OBJECT)
opsieve_add_sources(opsieve_sim_objects .)
target_include_directories(opsieve_sim_objects PUBLIC ${PROJECT_SOURCE_DIR})
opsieve_guide_fuzzer(opsieve_sim_objects)

add_library(opsieve_sim SHARED)
target_link_libraries(opsieve_sim PUBLIC opsieve_sim_objects)
# core.h, plan.h and runtime.h are visible, for the operator package of the tests. The library's own
# calls of them stay direct.
target_link_options(opsieve_sim PRIVATE LINKER:-Bsymbolic-functions)
add_dependencies(program opsieve_sim)
