# All that a plugin needs.
add_library(opsieve_plugin_header INTERFACE)
target_include_directories(opsieve_plugin_header INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(opsieve_plugin_header SYSTEM INTERFACE ${DLPACK_INCLUDE_DIR})

# An exported program passes the same arguments.
add_library(opsieve_plugin_arguments STATIC arguments.cpp)
target_link_libraries(opsieve_plugin_arguments PUBLIC opsieve_core opsieve_plugin_header)

add_library(opsieve_plugin MODULE device.cpp)
target_link_libraries(opsieve_plugin PRIVATE opsieve_module_support opsieve_plugin_arguments)
add_dependencies(program opsieve_plugin)
