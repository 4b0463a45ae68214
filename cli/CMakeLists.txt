# The fuzz targets take the same options and print the same reports as the program.
add_library(opsieve_commands STATIC
  arguments.cpp
  commands.cpp
  fuzz_command.cpp
  operators.cpp
  ops_command.cpp
  own_files.cpp
  results.cpp
  session.cpp
  terminal.cpp
)
target_link_libraries(opsieve_commands PUBLIC opsieve_reports opsieve_adapters PRIVATE CLI11::CLI11)

add_executable(opsieve
  doctor_command.cpp
  drafting/draft.cpp
  drafting/op_def.cpp
  export_command.cpp
  import_command.cpp
  main.cpp
  merge_command.cpp
  new_command.cpp
  settings.cpp
)
find_package(tomlplusplus REQUIRED)
target_link_libraries(opsieve PRIVATE opsieve_commands opsieve_exporting opsieve_importing
                                      tomlplusplus::tomlplusplus)
target_compile_options(opsieve PRIVATE -O0)
opsieve_batch(opsieve)
add_dependencies(program opsieve)
