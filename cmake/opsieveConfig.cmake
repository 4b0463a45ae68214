# What find_package(opsieve) reads, in lib/cmake/opsieve of an installed tree or of a wheel.
# docs/guide/cmake.md is its manual.

cmake_policy(PUSH)
cmake_policy(VERSION 3.16...4.0)

if(NOT TARGET opsieve::program)
  get_filename_component(_opsieve_tree "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_opsieve_tree "${_opsieve_tree}/../../.." ABSOLUTE)

  add_executable(opsieve::program IMPORTED)
  set_target_properties(opsieve::program PROPERTIES IMPORTED_LOCATION "${_opsieve_tree}/bin/opsieve")

  # The second folder is for <dlpack/dlpack.h>.
  add_library(opsieve::plugin INTERFACE IMPORTED)
  target_include_directories(opsieve::plugin INTERFACE "${_opsieve_tree}/include"
                                                       "${_opsieve_tree}/include/opsieve")

  # GoogleTest itself is the project's own.
  add_library(opsieve::gtest INTERFACE IMPORTED)
  target_include_directories(opsieve::gtest INTERFACE "${_opsieve_tree}/include")
  target_compile_definitions(opsieve::gtest INTERFACE
                             "OPSIEVE_PROGRAM=\"${_opsieve_tree}/bin/opsieve\"")
  unset(_opsieve_tree)
endif()

# opsieve_add_tests(OPERATORS op... DEVICE spec [PREFIX name] [CASES n] [OPTIONS word...]
#                   [PROPERTIES name value...])
function(opsieve_add_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "DEVICE;PREFIX;CASES" "OPERATORS;OPTIONS;PROPERTIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "opsieve_add_tests does not take ${arg_UNPARSED_ARGUMENTS}")
  endif()
  # With no device, a machine that lacks CANN would pass on the software NPU.
  foreach(keyword IN ITEMS OPERATORS DEVICE)
    if(NOT arg_${keyword})
      message(FATAL_ERROR "opsieve_add_tests needs ${keyword}")
    endif()
  endforeach()
  if(NOT DEFINED arg_PREFIX)
    set(arg_PREFIX opsieve)
  endif()
  if(NOT DEFINED arg_CASES)
    set(arg_CASES 1000)
  endif()

  foreach(operator IN LISTS arg_OPERATORS)
    # ops/rope.py and ops/all.py::rope are both rope.
    string(REGEX REPLACE "^.*(/|::)|\\.py$" "" name "${operator}")
    set(name "${arg_PREFIX}.${name}")
    add_test(NAME "${name}"
             COMMAND opsieve::program check "${operator}" --device "${arg_DEVICE}"
                     --cases "${arg_CASES}" --out "${CMAKE_CURRENT_BINARY_DIR}/findings/${name}"
                     ${arg_OPTIONS}
             WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
    set_tests_properties("${name}" PROPERTIES LABELS opsieve ${arg_PROPERTIES})
  endforeach()
endfunction()

cmake_policy(POP)
