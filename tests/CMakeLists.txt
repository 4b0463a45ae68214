include(GoogleTest)

# A GoogleTest program. With EACH, ctest lists and runs its tests one by one. NEED_TORCH names the
# suites that a build without libtorch leaves out.
function(opsieve_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EACH" "" "SOURCES;LIBRARIES;NEED_TORCH")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE OPSIEVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # GoogleTest's macros take longer to optimise than the tests take to run.
  target_compile_options(${name} PRIVATE -O0)
  list(LENGTH arg_SOURCES count)
  if(count GREATER 2)
    opsieve_precompile(${name} <gtest/gtest.h>)
  endif()
  if(arg_EACH)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
  elseif(arg_NEED_TORCH AND NOT OPSIEVE_HAS_TORCH)
    list(JOIN arg_NEED_TORCH .*: suites)
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1 --gtest_filter=-${suites}.*)
  else()
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  endif()
endfunction()

# Each file's tests drive the built program, as a user would. conftest.py has their fixtures.
function(opsieve_pytest)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file STEM name)
    add_test(NAME ${name} COMMAND ${OPSIEVE_PYTHON} -B -m pytest -q -p no:cacheprovider
                                  ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT OPSIEVE_BUILD=${PROJECT_BINARY_DIR})
    if(NOT OPSIEVE_HAS_TORCH)
      # pytest's status when conftest.py has skipped the whole file.
      set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5)
    endif()
  endforeach()
endfunction()

opsieve_add_subfolders()
