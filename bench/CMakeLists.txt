add_executable(opsieve-agreement EXCLUDE_FROM_ALL agreement.cpp)
target_link_libraries(opsieve-agreement PRIVATE opsieve_commands)
add_dependencies(opsieve-agreement program)
