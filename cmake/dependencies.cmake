# The libraries that no build can do without.

# Sets `result` to the command that installs what a part needs on Debian.
function(opsieve_debian_command result part)
  file(STRINGS ${PROJECT_SOURCE_DIR}/packaging/debian-packages.txt line REGEX "^${part} ")
  string(REGEX REPLACE "^${part} " "apt-get install " line "${line}")
  set(${result} ${line} PARENT_SCOPE)
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "opsieve needs GCC 12 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Build a wheel on another machine: see docs/guide/install.md.")
endif()

set(missing)
foreach(package IN ITEMS nlohmann_json CLI11 tomlplusplus Threads fmt hwy rapidcheck)
  find_package(${package} QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing ${package})
  endif()
endforeach()
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(NOT DLPACK_INCLUDE_DIR)
  list(APPEND missing dlpack)
endif()
find_path(FFI_INCLUDE_DIR ffi.h)
# Debian's archive for loadable modules has the first name.
find_library(FFI_LIBRARY NAMES libffi_pic.a libffi.a NAMES_PER_DIR)
if(NOT FFI_INCLUDE_DIR OR NOT FFI_LIBRARY)
  list(APPEND missing libffi)
endif()

if(missing)
  list(JOIN missing ", " missing)
  opsieve_debian_command(command program)
  message(FATAL_ERROR "These libraries were not found: ${missing}. With micromamba, mamba or conda "
                      "on PATH, ./dev and pip install them. On Debian:\n ${command}")
endif()
