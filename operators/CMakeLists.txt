add_library(opsieve_operators STATIC)
opsieve_add_sources(opsieve_operators . ops)
target_link_libraries(opsieve_operators PUBLIC opsieve_core)
