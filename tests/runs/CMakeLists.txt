opsieve_pytest(test_merge.py test_resume.py)
