opsieve_add_subfolders(EXCEPT project)

# project/ is built against an install, by tests/packaging. This gives the linter its flags.
add_library(example_project OBJECT EXCLUDE_FROM_ALL project/kernels.cpp project/kernels_test.cpp)
target_link_libraries(example_project PRIVATE opsieve_plugin_header GTest::gtest)
target_compile_definitions(example_project PRIVATE DEVICE="" SOURCE="")
