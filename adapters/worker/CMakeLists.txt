add_library(opsieve_worker STATIC
  channel.cpp
  native.cpp
  timeout_policy.cpp
  process.cpp
  supervisor.cpp
  spin_wait.cpp
)
target_link_libraries(opsieve_worker PUBLIC opsieve_guard opsieve_module_support)

add_executable(opsieve-worker keeper.cpp main.cpp)
target_link_libraries(opsieve-worker PRIVATE opsieve_adapters opsieve_worker)
add_dependencies(program opsieve-worker)
