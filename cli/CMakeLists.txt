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

add_library(opsieve_main OBJECT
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
target_link_libraries(opsieve_main PUBLIC opsieve_commands opsieve_exporting opsieve_importing
                                          tomlplusplus::tomlplusplus)
target_compile_options(opsieve_main PRIVATE -O0)
opsieve_batch(opsieve_main)

# Of the copies of an inline function, the linker keeps the first. That must be an optimised one.
add_executable(opsieve $<TARGET_OBJECTS:opsieve_core> $<TARGET_OBJECTS:opsieve_reference>
                       $<TARGET_OBJECTS:opsieve_properties> $<TARGET_OBJECTS:opsieve_campaign>)
target_link_libraries(opsieve PRIVATE opsieve_main)
add_dependencies(program opsieve)
