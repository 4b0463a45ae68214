opsieve_pytest(test_attention.py test_bounds.py test_hard_goldens.py test_large_cases.py
               test_library.py test_mistakes.py test_model_layers.py test_operator_files.py
               test_serving.py test_special_values.py)
