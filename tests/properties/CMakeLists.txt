opsieve_gtest(generator_test
  SOURCES generator_test.cpp invariant_test.cpp judge_test.cpp screening_test.cpp
  LIBRARIES opsieve_test_support
  NEED_TORCH Invariant Judge)

# ctest lists each property on the software NPU, or on the device in OPSIEVE_DEVICE.
opsieve_gtest(opsieve-properties EACH SOURCES properties.cpp LIBRARIES opsieve_commands)
if(OPSIEVE_HAS_TORCH)
  add_test(NAME properties_on_aten COMMAND opsieve-properties --gtest_brief=1)
  set_tests_properties(properties_on_aten PROPERTIES ENVIRONMENT
    "OPSIEVE_DEVICE=aten:cpu;OPSIEVE_KNOWN=${PROJECT_SOURCE_DIR}/corpus/known/aten-cpu")
endif()

opsieve_pytest(test_properties.py)
