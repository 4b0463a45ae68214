add_library(opsieve_properties STATIC)
opsieve_add_sources(opsieve_properties . *)
target_link_libraries(opsieve_properties PUBLIC opsieve_reference rapidcheck)
