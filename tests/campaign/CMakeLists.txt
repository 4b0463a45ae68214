opsieve_gtest(campaign_test SOURCES campaign_test.cpp LIBRARIES opsieve_test_support
  NEED_TORCH Explain Group Shrink)
opsieve_pytest(test_findings.py)
