# Finds out which optional parts can be built, as OPSIEVE_HAS_TORCH, OPSIEVE_HAS_FUZZER and
# OPSIEVE_HAS_TESTS. What cannot be is said here and kept in left-out.txt, which ./dev shows.
include(CheckCXXSourceCompiles)

file(WRITE ${PROJECT_BINARY_DIR}/left-out.txt "")
function(opsieve_leave_out text)
  message(STATUS "Left out: ${text}")
  file(APPEND ${PROJECT_BINARY_DIR}/left-out.txt "${text}\n")
endfunction()

function(opsieve_find_torch)
  # Only ATen and autograd are used, so the libraries are found directly: TorchConfig.cmake would
  # also pull in Protobuf, Kineto and more.
  find_path(TORCH_INCLUDE_DIR ATen/ATen.h)
  find_library(TORCH_CPU_LIBRARY torch_cpu)
  find_library(TORCH_LIBRARY torch)
  find_library(TORCH_C10_LIBRARY c10)
  # Debian 12 has libtorch 1.13, which is too old. It lacks this header.
  if(TORCH_LIBRARY AND EXISTS ${TORCH_INCLUDE_DIR}/ATen/detail/PrivateUse1HooksInterface.h)
    set(OPSIEVE_HAS_TORCH ON PARENT_SCOPE)
  else()
    opsieve_leave_out("the aten and torch devices: no libtorch 2 was found")
  endif()
endfunction()

function(opsieve_find_fuzzer)
  set(CMAKE_REQUIRED_QUIET ON)
  set(CMAKE_REQUIRED_FLAGS -fsanitize=fuzzer,address,undefined)
  check_cxx_source_compiles(
    [[extern "C" int LLVMFuzzerTestOneInput(const char*, unsigned long) { return 0; }]]
    OPSIEVE_HAS_FUZZER)
  if(OPSIEVE_HAS_FUZZER)
    return()
  endif()
  set(cause "${CMAKE_CXX_COMPILER} cannot link libFuzzer, ASan and UBSan")
  if(OPSIEVE_SANITIZE)
    message(FATAL_ERROR "OPSIEVE_SANITIZE needs Clang with its runtimes: ${cause}")
  endif()
  opsieve_leave_out("the fuzz targets: ${cause}")
endfunction()

function(opsieve_has_pytest result python)
  execute_process(COMMAND ${python} -c "import pytest" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

if(OPSIEVE_TORCH)
  opsieve_find_torch()
endif()

if(OPSIEVE_FUZZ OR OPSIEVE_SANITIZE)
  opsieve_find_fuzzer()
endif()

if(OPSIEVE_TESTS)
  find_package(GTest QUIET)
  find_package(OpenSSL QUIET COMPONENTS Crypto)
  find_path(MPFR_INCLUDE_DIR mpfr.h)
  find_library(MPFR_LIBRARY mpfr)
  find_program(OPSIEVE_PYTHON python3 VALIDATOR opsieve_has_pytest)
  if(TARGET GTest::gmock AND OpenSSL_FOUND AND MPFR_INCLUDE_DIR AND OPSIEVE_PYTHON)
    set(OPSIEVE_HAS_TESTS ON)
  else()
    opsieve_leave_out("the tests: they need GoogleTest, GoogleMock, OpenSSL, MPFR and pytest")
  endif()
endif()
