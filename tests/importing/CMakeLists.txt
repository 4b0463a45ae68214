opsieve_pytest(test_around.py test_import.py test_judge.py test_saved_forms.py)
