# The arithmetic and recipe tests alone, which need no device and so can be cross-compiled.
cmake_minimum_required(VERSION 3.25)
project(opsieve_portability LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
foreach(package IN ITEMS fmt hwy nlohmann_json rapidcheck GTest)
  find_package(${package} REQUIRED)
endforeach()
find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
include(${root}/cmake/flags.cmake)

foreach(layer IN ITEMS core operators reference properties)
  add_subdirectory(${root}/${layer} ${layer})
  opsieve_precompile(opsieve_${layer})
endforeach()
target_include_directories(opsieve_core PUBLIC ${root})

set(sources
  core/dtype_test.cpp
  core/recipe_test.cpp
  reference/digest.cpp
  reference/formulas.cpp
  reference/portability_test.cpp
  reference/sharpness_test.cpp
  reference/soundness_test.cpp
)
list(TRANSFORM sources PREPEND ${root}/tests/)
add_executable(tests ${sources})
target_include_directories(tests SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
target_link_libraries(tests PRIVATE opsieve_properties ${MPFR_LIBRARY} GTest::gmock GTest::gtest_main)
