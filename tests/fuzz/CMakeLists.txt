opsieve_gtest(comparisons_test SOURCES comparisons_test.cpp ${PROJECT_SOURCE_DIR}/fuzz/comparisons.cpp
              LIBRARIES opsieve_core)

if(OPSIEVE_SANITIZE)
  opsieve_pytest(test_fuzz_targets.py)
  set_tests_properties(test_fuzz_targets PROPERTIES LABELS fuzz)
endif()
