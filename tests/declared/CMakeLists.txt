opsieve_pytest(test_bounds.py test_hard_goldens.py test_library.py test_mistakes.py
               test_operator_files.py test_special_values.py)
