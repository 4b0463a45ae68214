add_library(opsieve_worker STATIC
  channel.cpp native.cpp process.cpp supervisor.cpp timeout_policy.cpp)
target_link_libraries(opsieve_worker PUBLIC opsieve_guard opsieve_module_support)

add_executable(opsieve-worker keeper.cpp)
target_link_libraries(opsieve-worker PRIVATE opsieve_adapters opsieve_worker)
add_dependencies(program opsieve-worker)
