add_library(opsieve_campaign STATIC)
opsieve_add_sources(opsieve_campaign *)
target_link_libraries(opsieve_campaign PUBLIC opsieve_properties Threads::Threads)
target_compile_definitions(opsieve_campaign PUBLIC OPSIEVE_VERSION="${PROJECT_VERSION}")
