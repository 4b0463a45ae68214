opsieve_pytest(test_ci_script.py test_cmake_package.py test_dev.py test_docs.py
  test_installed_tree.py test_layers.py test_translations.py)
