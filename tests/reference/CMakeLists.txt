# Optimised, unlike the tests: it evaluates millions of operations.
add_library(opsieve_formulas STATIC digest.cpp formulas.cpp)
target_include_directories(opsieve_formulas SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
target_link_libraries(opsieve_formulas PUBLIC opsieve_reference PRIVATE ${MPFR_LIBRARY})

opsieve_gtest(reference_test
  SOURCES contract_test.cpp portability_test.cpp sharpness_test.cpp soundness_test.cpp
  LIBRARIES opsieve_formulas opsieve_test_support)
