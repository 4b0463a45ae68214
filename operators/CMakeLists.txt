add_library(opsieve_operators STATIC
  aclnn_call.cpp
  built_in.cpp
  dialect.cpp
  dtype_codes.cpp
  torch_call.cpp
)
opsieve_add_operators(opsieve_operators ops)
target_link_libraries(opsieve_operators PUBLIC opsieve_core)
