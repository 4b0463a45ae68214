add_library(opsieve_exporting STATIC
  cpp_program.cpp
  literals.cpp
  markdown.cpp
  python_callee.cpp
  python_test.cpp
  python_values.cpp
  reproduction.cpp
  tensor_folder.cpp
)
target_link_libraries(opsieve_exporting PUBLIC opsieve_reports opsieve_convention
                                               opsieve_module_support)
target_compile_options(opsieve_exporting PRIVATE -O0)
opsieve_batch(opsieve_exporting)
