# These tests compile their plugins as a user would.
opsieve_pytest(test_outcomes.py test_plugin_device.py test_plugin_export.py)

if(OPSIEVE_SANITIZE)
  opsieve_pytest(test_plugin_fuzzing.py)
  set_tests_properties(test_plugin_fuzzing PROPERTIES LABELS fuzz)
endif()
