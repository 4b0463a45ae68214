# The fuzz targets need all of the code under the sanitizers, so they are a second build of it.
include(ExternalProject)

set(settings -DOPSIEVE_SANITIZE:BOOL=ON -DOPSIEVE_TESTS:BOOL=OFF -DCMAKE_CXX_FLAGS_RELEASE:STRING=)
foreach(name IN ITEMS CMAKE_TOOLCHAIN_FILE CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER
                      CMAKE_CXX_FLAGS CMAKE_LINKER_TYPE CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH
                      OPSIEVE_STANDALONE OPSIEVE_TORCH OPSIEVE_WERROR TORCH_INCLUDE_DIR
                      TORCH_LIBRARY TORCH_CPU_LIBRARY TORCH_C10_LIBRARY rapidcheck_DIR
                      FFI_INCLUDE_DIR FFI_LIBRARY)
  if(DEFINED ${name})
    string(REPLACE ";" "|" value "${${name}}")
    list(APPEND settings "-D${name}:STRING=${value}")
  endif()
endforeach()

ExternalProject_Add(opsieve_fuzz_build
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${PROJECT_BINARY_DIR}/sanitize
  LIST_SEPARATOR |
  CMAKE_ARGS ${settings}
  BUILD_COMMAND ${CMAKE_COMMAND} --build <BINARY_DIR> --target fuzzers
  BUILD_ALWAYS ON
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND ""
  # Each of the two builds takes every core.
  DEPENDS program)
