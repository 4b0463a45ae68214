opsieve_gtest(tolerances_test SOURCES tolerances_test.cpp LIBRARIES opsieve_campaign)
opsieve_pytest(test_html.py test_junit.py)
