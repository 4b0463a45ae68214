add_library(opsieve_core STATIC)
opsieve_add_sources(opsieve_core . *)
target_include_directories(opsieve_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(opsieve_core PUBLIC nlohmann_json::nlohmann_json
                      $<IF:$<BOOL:${OPSIEVE_STANDALONE}>,fmt::fmt-header-only,fmt::fmt>)
if(hwy_VERSION VERSION_LESS 1.3)
  # Its headers still need the library, for their assertions.
  target_link_libraries(opsieve_core PUBLIC hwy::hwy)
else()
  target_include_directories(opsieve_core SYSTEM PUBLIC
                             $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(opsieve_core PUBLIC HWY_HEADER_ONLY HWY_STATIC_DEFINE)
endif()
opsieve_guide_fuzzer(opsieve_core
  case.cpp case_file/npy.cpp case_file/reader.cpp expression.cpp layout.cpp util/json.cpp schema.cpp)
