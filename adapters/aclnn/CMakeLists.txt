# CANN is opened at run time, so nothing of it is needed here.
add_library(opsieve_aclnn MODULE)
opsieve_add_sources(opsieve_aclnn .)
target_link_libraries(opsieve_aclnn PRIVATE opsieve_operators opsieve_module_support)
# Their headers take longer to compile than these files, so they are read once.
set_target_properties(opsieve_aclnn PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(program opsieve_aclnn)
