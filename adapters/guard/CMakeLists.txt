add_library(opsieve_guard STATIC
  arena.cpp
  in_process.cpp
  shared_memory_lease.cpp
  staging.cpp
)
target_link_libraries(opsieve_guard PUBLIC opsieve_core)
