opsieve_gtest(campaign_test
  SOURCES campaign_test.cpp edge_cases_test.cpp large_case_limiter_test.cpp
          own_properties_test.cpp shrink_test.cpp
  LIBRARIES opsieve_test_support)
set_tests_properties(campaign_test PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
opsieve_pytest(test_findings.py)
