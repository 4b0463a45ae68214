opsieve_pytest(test_bad_input.py test_commands.py test_corpus.py test_own_files.py
               test_settings.py test_terminal.py test_where.py)
