# The one module that links libtorch. It holds the torch and the aten devices.

if(NOT OPSIEVE_HAS_TORCH)
  return()
endif()

add_library(opsieve_libtorch INTERFACE)
target_include_directories(opsieve_libtorch SYSTEM INTERFACE
  ${TORCH_INCLUDE_DIR} ${TORCH_INCLUDE_DIR}/torch/csrc/api/include)
# libtorch.so has no symbols of its own; it loads the backends, such as CUDA's.
target_link_libraries(opsieve_libtorch INTERFACE
  "-Wl,--no-as-needed" ${TORCH_LIBRARY} ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})

add_library(opsieve_torch MODULE)
opsieve_add_sources(opsieve_torch . ../aten)
target_link_libraries(opsieve_torch PRIVATE
  opsieve_operators opsieve_module_support opsieve_libtorch)
# libtorch's headers take longer to compile than all of these files, so they are read once.
set_target_properties(opsieve_torch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
opsieve_guide_fuzzer(opsieve_torch)
add_dependencies(program opsieve_torch)
