add_library(opsieve_importing STATIC
  binding.cpp
  case_folder.cpp
  conventions.cpp
  conversion.cpp
  dimensions.cpp
  entry.cpp
  importer.cpp
  reader.cpp
  report.cpp
  sources.cpp
  tensor_file.cpp
  values.cpp
  views.cpp
)
target_link_libraries(opsieve_importing PUBLIC opsieve_campaign)
target_compile_options(opsieve_importing PRIVATE ${OPSIEVE_LIGHT_OPTIMISATION})
opsieve_precompile(opsieve_importing)
