if(OPSIEVE_SANITIZE)
  opsieve_pytest(test_fuzz_targets.py)
  set_tests_properties(test_fuzz_targets PROPERTIES LABELS fuzz)
endif()
