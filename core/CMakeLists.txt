add_library(opsieve_core STATIC
  call.cpp
  case.cpp
  case_reader.cpp
  case_writer.cpp
  domain.cpp
  dtype.cpp
  expression.cpp
  files.cpp
  json.cpp
  layout.cpp
  npy.cpp
  recipe.cpp
  recipe_lanes.cpp
  refill.cpp
  schema.cpp
  sha256.cpp
  spelling.cpp
  tensor.cpp
  value.cpp
)
target_include_directories(opsieve_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opsieve_core PUBLIC fmt::fmt hwy::hwy nlohmann_json::nlohmann_json)
opsieve_guide_fuzzer(opsieve_core
  case.cpp case_reader.cpp expression.cpp json.cpp layout.cpp npy.cpp schema.cpp)
