add_library(opsieve_convention STATIC aclnn.cpp dialect.cpp errors.cpp torch_npu.cpp)
target_link_libraries(opsieve_convention PUBLIC opsieve_core)
