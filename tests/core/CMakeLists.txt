opsieve_gtest(core_test
  SOURCES case_file_test.cpp dtype_test.cpp expression_test.cpp matching_test.cpp recipe_test.cpp
          sha256_test.cpp structure_test.cpp tensor_test.cpp
  LIBRARIES opsieve_test_support OpenSSL::Crypto)
