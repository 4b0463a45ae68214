# CANN is opened at run time, so nothing of it is needed here.
add_library(opsieve_aclnn MODULE)
opsieve_add_sources(opsieve_aclnn .)
target_link_libraries(opsieve_aclnn PRIVATE opsieve_operators opsieve_module_support ${FFI_LIBRARY})
target_include_directories(opsieve_aclnn SYSTEM PRIVATE ${FFI_INCLUDE_DIR})
# CANN may load Python's libffi into the same process, so this copy is private.
cmake_path(GET FFI_LIBRARY FILENAME archive)
target_link_options(opsieve_aclnn PRIVATE LINKER:--exclude-libs,${archive})
# Their headers take longer to compile than these files, so they are read once.
set_target_properties(opsieve_aclnn PROPERTIES UNITY_BUILD ${OPSIEVE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(program opsieve_aclnn)
