add_library(opsieve_importing STATIC
  binding.cpp
  case_folder.cpp
  conventions.cpp
  conversion.cpp
  dump_entry.cpp
  dump_folder.cpp
  entry.cpp
  importer.cpp
  judging.cpp
  library_functions.cpp
  reader.cpp
  recording.cpp
  report.cpp
  sources.cpp
  tensor_file.cpp
  values.cpp
  views.cpp
)
target_link_libraries(opsieve_importing PUBLIC opsieve_reports opsieve_operators)
target_compile_options(opsieve_importing PRIVATE ${OPSIEVE_LIGHT_OPTIMISATION})
opsieve_batch(opsieve_importing)
