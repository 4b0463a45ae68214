add_subdirectory(machine)

add_library(opsieve_ascendc MODULE)
opsieve_add_sources(opsieve_ascendc compile device)
target_link_libraries(opsieve_ascendc PRIVATE opsieve_ascendc_machine opsieve_operators
                                              opsieve_module_support Threads::Threads)
target_compile_options(opsieve_ascendc PRIVATE ${OPSIEVE_LIGHT_OPTIMISATION})
opsieve_batch(opsieve_ascendc)
add_dependencies(program opsieve_ascendc)

# The user's compiler reads these while opsieve runs.
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ascendc SYMBOLIC)

# The user's compiler builds this too. The target only tells clang-tidy how to read it.
add_library(ascendc_host_runtime OBJECT EXCLUDE_FROM_ALL include/host/runtime.cpp)
