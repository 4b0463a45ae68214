# By hand: c++ -std=c++20 -O2 -shared -fPIC -I include examples/plugin/kernels.cpp -o libkernels.so
add_library(example_plugin MODULE kernels.cpp)
target_link_libraries(example_plugin PRIVATE opsieve_plugin_header)
set_target_properties(example_plugin PROPERTIES
  OUTPUT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

# In the sanitizer build, its branches guide `opsieve fuzz`.
opsieve_guide_fuzzer(example_plugin)
add_dependencies(fuzzers example_plugin)
