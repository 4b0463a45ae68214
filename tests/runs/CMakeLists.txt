opsieve_pytest(test_compiling.py test_merge.py test_no_verdict.py test_resume.py)
