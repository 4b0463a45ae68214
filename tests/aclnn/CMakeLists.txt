opsieve_pytest(test_aclnn_device.py test_bindings.py test_detection.py test_library_bindings.py
               test_new.py test_sim_abi.py test_sim_device.py test_unseen.py)

# An operator package, laid out as CANN installs one. Its runtime is the software NPU.
set(package ${CMAKE_CURRENT_BINARY_DIR}/vendors/tests)
configure_file(package/aclnn_experts.h ${package}/op_api/include/aclnn_experts.h COPYONLY)
add_library(cust_opapi SHARED package/experts.cpp package/operators.cpp)
target_link_libraries(cust_opapi PRIVATE opsieve_sim)
set_target_properties(cust_opapi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}/op_api/lib)
configure_file(package/aclnn_tests.h ${package}/op_api/include/aclnn_tests.h COPYONLY)

# What the packages of library_package.py link.
add_library(forwarding SHARED package/forwarding.cpp)
target_link_libraries(forwarding PRIVATE opsieve_sim)
target_compile_options(forwarding PRIVATE -O0)
set_target_properties(forwarding PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
