opsieve_pytest(test_around.py test_import.py test_judge.py test_library_calls.py test_saved_forms.py)
