# A project of its own, which uses an installed opsieve: see docs/guide/cmake.md.
cmake_minimum_required(VERSION 3.20)
project(my_kernels LANGUAGES CXX)

find_package(opsieve 0.2 REQUIRED)
find_package(GTest REQUIRED)
enable_testing()

add_library(my_kernels MODULE kernels.cpp)
target_link_libraries(my_kernels PRIVATE opsieve::plugin)
set(device plugin:$<TARGET_FILE:my_kernels>)

# With no test code: ctest gets the test opsieve.row_sum.
opsieve_add_tests(OPERATORS row_sum.py DEVICE ${device} CASES 200 OPTIONS --max-bytes 256K)

# Or among the project's GoogleTest tests.
add_executable(kernels_test kernels_test.cpp)
target_link_libraries(kernels_test PRIVATE opsieve::gtest GTest::gtest_main)
target_compile_definitions(kernels_test PRIVATE DEVICE="${device}" SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(kernels_test my_kernels)
include(GoogleTest)
gtest_discover_tests(kernels_test)
