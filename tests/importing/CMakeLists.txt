opsieve_pytest(test_import.py)
