include(GoogleTest)

# A GoogleTest program. With EACH, ctest lists and runs its tests one by one.
function(opsieve_gtest name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EACH" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE OPSIEVE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # GoogleTest's macros take longer to optimise than the tests take to run.
  target_compile_options(${name} PRIVATE -O0)
  list(LENGTH arg_SOURCES count)
  if(count GREATER 2)
    opsieve_precompile(${name} <gtest/gtest.h>)
  endif()
  add_dependencies(${name} program)
  if(arg_EACH)
    gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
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
  endforeach()
endfunction()

opsieve_add_subfolders()
