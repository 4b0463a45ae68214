add_library(opsieve_reports STATIC)
opsieve_add_sources(opsieve_reports .)
target_link_libraries(opsieve_reports PUBLIC opsieve_campaign)
# They are written once, and optimising them would take longer than that.
target_compile_options(opsieve_reports PRIVATE -O0)
opsieve_batch(opsieve_reports)
