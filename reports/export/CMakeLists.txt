add_library(opsieve_exporting STATIC)
opsieve_add_sources(opsieve_exporting .)
target_link_libraries(opsieve_exporting PUBLIC opsieve_reports opsieve_operators
                                               opsieve_module_support opsieve_plugin_arguments)
target_compile_options(opsieve_exporting PRIVATE -O0)
opsieve_batch(opsieve_exporting)

# The fixed parts of exports, as C++ strings for embedded_file().
file(GLOB files CONFIGURE_DEPENDS embedded/*.py embedded/*.cpp embedded/*.h embedded/dlpack/*.h
     ${PROJECT_SOURCE_DIR}/include/opsieve/plugin.h
     ${PROJECT_SOURCE_DIR}/python/opsieve/storage.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(entries "")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@entries@" @ONLY)
target_include_directories(opsieve_exporting PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Compiled but not linked, so that the compiler and the linter check them.
add_library(opsieve_export_harness OBJECT embedded/aclnn.cpp embedded/plugin.cpp)
target_link_libraries(opsieve_export_harness PRIVATE opsieve_plugin_header)
set_target_properties(opsieve_export_harness PROPERTIES CXX_STANDARD 11)
target_compile_options(opsieve_export_harness PRIVATE -O0)
