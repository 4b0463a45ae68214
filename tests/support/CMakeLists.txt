add_library(opsieve_test_support STATIC support.cpp)
target_link_libraries(opsieve_test_support PUBLIC opsieve_reports opsieve_adapters hwy::hwy)
target_compile_options(opsieve_test_support PRIVATE -O0)
