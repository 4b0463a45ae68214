add_library(opsieve_worker STATIC
  channel.cpp
  native.cpp
  patience.cpp
  process.cpp
  supervisor.cpp
  vigil.cpp
)
target_link_libraries(opsieve_worker PUBLIC opsieve_guard opsieve_module_support)

add_executable(opsieve-worker keeper.cpp main.cpp)
target_link_libraries(opsieve-worker PRIVATE opsieve_adapters opsieve_worker)
add_dependencies(program opsieve-worker)
