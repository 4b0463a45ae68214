add_custom_target(fuzzers)
set(operator_sources comparisons.cpp mutator.cpp operator_target.cpp)
if(NOT OPSIEVE_SANITIZE)
  # Compiled but not linked, so that every build and the linter see them.
  add_library(opsieve_fuzz_sources OBJECT case_file_target.cpp ${operator_sources})
  target_link_libraries(opsieve_fuzz_sources PRIVATE opsieve_commands)
  target_compile_options(opsieve_fuzz_sources PRIVATE -O0)
  opsieve_precompile(opsieve_fuzz_sources)
  return()
endif()

function(opsieve_fuzzer name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE opsieve_commands)
  # Modules and plugins that are loaded later report their coverage to this program.
  target_link_options(${name} PRIVATE -fsanitize=fuzzer -rdynamic)
  add_dependencies(fuzzers ${name})
endfunction()

add_dependencies(fuzzers program)
opsieve_fuzzer(opsieve-fuzz-case-file case_file_target.cpp)

# One program serves every operator, by the name that it is called by.
opsieve_fuzzer(opsieve-fuzz ${operator_sources})
foreach(hook IN ITEMS cmp4 cmp8 const_cmp4 const_cmp8)
  target_link_options(opsieve-fuzz PRIVATE
                      LINKER:--defsym=__sanitizer_cov_trace_${hook}=opsieve_trace_${hook})
endforeach()
file(GLOB operators CONFIGURE_DEPENDS ../operators/ops/*.cpp)
foreach(file IN LISTS operators)
  cmake_path(GET file STEM op)
  add_custom_command(TARGET opsieve-fuzz POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
                     opsieve-fuzz ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/opsieve-fuzz-${op})
endforeach()
