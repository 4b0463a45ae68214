cmake_minimum_required(VERSION 3.25)
project(opsieve VERSION 0.2.0 LANGUAGES CXX)

option(OPSIEVE_SANITIZE "Build under ASan and UBSan, with the libFuzzer targets" OFF)
option(OPSIEVE_TESTS "Build the tests, if what they need is here" ON)
option(OPSIEVE_TORCH "Build the aten and torch devices, if libtorch is here" ON)
option(OPSIEVE_FUZZ "Also build the fuzz targets, in sanitize/, if the compiler can" ON)
option(OPSIEVE_STANDALONE "Link every library but glibc and libgcc_s statically" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/opsieve)

include(cmake/dependencies.cmake)
include(cmake/optional_parts.cmake)
include(cmake/flags.cmake)
if(OPSIEVE_STANDALONE)
  include(cmake/standalone.cmake)
endif()

enable_testing()

# What `./dev run` builds: the program and the modules that it loads.
add_custom_target(program)

add_subdirectory(core)
add_subdirectory(operators)
add_subdirectory(reference)
add_subdirectory(properties)
add_subdirectory(adapters)
add_subdirectory(campaign)
add_subdirectory(reports)
add_subdirectory(importing)
add_subdirectory(reports/export)
add_subdirectory(cli)
add_subdirectory(fuzz)
foreach(target IN ITEMS core reference properties)
  opsieve_precompile(opsieve_${target})
endforeach()
foreach(target IN ITEMS guard worker operators python plugin campaign commands)
  opsieve_batch(opsieve_${target})
endforeach()
# These spend little of a run's time, and much of a build's.
target_compile_options(opsieve_campaign PRIVATE ${OPSIEVE_LIGHT_OPTIMISATION})
target_compile_options(opsieve_commands PRIVATE ${OPSIEVE_LIGHT_OPTIMISATION})

if(OPSIEVE_SANITIZE)
  # Optimising instrumented code takes longer still.
  target_compile_options(opsieve_campaign PRIVATE -O0)
  target_compile_options(opsieve_commands PRIVATE -O0)
endif()

if(OPSIEVE_HAS_FUZZER AND OPSIEVE_FUZZ AND NOT OPSIEVE_SANITIZE)
  include(cmake/fuzz_build.cmake)
endif()
include(cmake/install.cmake)

if(OPSIEVE_HAS_TESTS)
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
