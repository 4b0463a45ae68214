opsieve_gtest(convention_test SOURCES convention_test.cpp errors_test.cpp
  LIBRARIES opsieve_operators opsieve_module_support)

if(NOT TARGET opsieve_torch)
  return()
endif()

# Stands in for the Python-free build of torch_npu.
add_library(stand_in_npu MODULE stand_in_backend.cpp stand_in_operators.cpp)
target_link_libraries(stand_in_npu PRIVATE opsieve_adapters opsieve_libtorch)
target_compile_options(stand_in_npu PRIVATE -O0)
set_target_properties(stand_in_npu PROPERTIES
  OUTPUT_NAME torch_npu LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} UNITY_BUILD ON)

opsieve_pytest(test_torch_device.py)
