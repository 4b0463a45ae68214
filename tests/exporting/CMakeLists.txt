opsieve_pytest(test_cpp_program.py test_other_formats.py test_python_test.py)
set_property(TEST test_cpp_program APPEND PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
