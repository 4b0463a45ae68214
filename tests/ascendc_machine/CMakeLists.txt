# kernel_operator.h differs between the chips, so each has a program of its own.
opsieve_gtest(ascendc_a2_test SOURCES checks_test.cpp functions_test.cpp
  LIBRARIES opsieve_ascendc_machine)
target_compile_definitions(ascendc_a2_test PRIVATE __NPU_ARCH__=2201)
opsieve_batch(ascendc_a2_test)

opsieve_gtest(ascendc_950_test SOURCES registers_test.cpp LIBRARIES opsieve_ascendc_machine)
target_compile_definitions(ascendc_950_test PRIVATE __NPU_ARCH__=3510)
