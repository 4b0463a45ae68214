# These tests compile Ascend C projects as a user would, into one cache in the build folder.
if(OPSIEVE_SANITIZE)
  opsieve_pytest(test_ascendc_fuzzing.py)
  set_tests_properties(test_ascendc_fuzzing PROPERTIES LABELS fuzz)
else()
  opsieve_pytest(test_ascendc_device.py)
endif()
