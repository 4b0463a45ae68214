# kernel_operator.h differs between the chips, so each has a program of its own.
opsieve_gtest(ascendc_a2_test SOURCES checks_test.cpp functions_test.cpp
  LIBRARIES opsieve_ascendc_machine)
target_compile_definitions(ascendc_a2_test PRIVATE __NPU_ARCH__=2201)
opsieve_batch(ascendc_a2_test)

opsieve_gtest(ascendc_950_test SOURCES registers_test.cpp LIBRARIES opsieve_ascendc_machine)
target_compile_definitions(ascendc_950_test PRIVATE __NPU_ARCH__=3510)

opsieve_pytest(test_planted_faults.py)

# The ascendc device compiles the examples. These targets only tell clang-tidy how to read them.
set(interface ${PROJECT_SOURCE_DIR}/adapters/ascendc/include)
set(empty_headers ${CMAKE_CURRENT_BINARY_DIR}/empty_headers)
foreach(header IN ITEMS log/log.h register/op_def_registry.h register/tilingdata_base.h
                        tiling/platform/platform_ascendc.h)
  file(CONFIGURE OUTPUT ${empty_headers}/${header} CONTENT "")
endforeach()
foreach(side IN ITEMS host kernel)
  file(GLOB sources ${PROJECT_SOURCE_DIR}/examples/ascendc/*/op_${side}/*.cpp)
  add_library(ascendc_example_${side} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(ascendc_example_${side} SYSTEM PRIVATE ${empty_headers}
                             ${interface}/${side} ${interface}/both)
endforeach()
target_include_directories(ascendc_example_kernel PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(ascendc_example_host PRIVATE -includehost.h)
target_compile_options(ascendc_example_kernel PRIVATE -D__NPU_ARCH__=3510 -Wno-shadow
                       -include${CMAKE_CURRENT_SOURCE_DIR}/example_kernels.h)
