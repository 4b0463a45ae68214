opsieve_gtest(stand_ins_test
  SOURCES stand_ins_test.cpp
  LIBRARIES opsieve_stand_ins OpenSSL::Crypto rapidcheck)

add_library(opsieve_stand_ins STATIC ${PROJECT_SOURCE_DIR}/packaging/standalone/random_stream.cpp)
target_link_libraries(opsieve_stand_ins PUBLIC opsieve_core)

opsieve_pytest(test_ci_script.py test_dev.py test_installed_tree.py test_layers.py)
