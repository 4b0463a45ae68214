add_library(opsieve_core STATIC
  call.cpp
  case.cpp
  case_file/npy.cpp
  case_file/reader.cpp
  case_file/writer.cpp
  condition.cpp
  constraint.cpp
  domain.cpp
  dtype.cpp
  expression.cpp
  features.cpp
  layout.cpp
  matching.cpp
  pattern.cpp
  recipe.cpp
  recipe_lanes.cpp
  refill.cpp
  schema.cpp
  tensor.cpp
  util/files.cpp
  util/json.cpp
  util/sha256.cpp
  util/spelling.cpp
  util/words.cpp
  value.cpp
)
target_include_directories(opsieve_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opsieve_core PUBLIC fmt::fmt hwy::hwy nlohmann_json::nlohmann_json)
opsieve_guide_fuzzer(opsieve_core
  case.cpp case_file/npy.cpp case_file/reader.cpp expression.cpp layout.cpp util/json.cpp schema.cpp)
