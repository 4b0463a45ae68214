add_library(opsieve_guard STATIC)
opsieve_add_sources(opsieve_guard .)
target_link_libraries(opsieve_guard PUBLIC opsieve_core)
