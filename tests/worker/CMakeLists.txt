add_library(unruly_plugin MODULE unruly.cpp)
target_link_libraries(unruly_plugin PRIVATE opsieve_plugin_header ${CMAKE_DL_LIBS})
target_include_directories(unruly_plugin PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(unruly_plugin PRIVATE EXAMPLE="$<TARGET_FILE:example_plugin>")
set_target_properties(unruly_plugin PROPERTIES
  OUTPUT_NAME unruly LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

opsieve_pytest(test_memory_checks.py test_worker.py)
# Started last, it would leave the other cores idle.
set_tests_properties(test_worker PROPERTIES COST 40)
