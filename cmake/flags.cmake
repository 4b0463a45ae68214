set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
option(OPSIEVE_WERROR "Make the compiler's warnings errors" ON)
if(OPSIEVE_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Its optimiser raises these inside std::string, std::vector and std::optional, on dead paths.
  add_compile_options(-Wno-array-bounds -Wno-maybe-uninitialized -Wno-restrict
                      -Wno-stringop-overflow -Wno-stringop-overread)
  # It notes changes of the Arm ABI from before GCC 10.
  add_compile_options(-Wno-psabi)
elseif(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  # Clang 19 takes a lambda's capture of a structured binding for shadowing, and warns inside
  # libstdc++ 12's stable_sort.
  add_compile_options(-Wno-shadow -Wno-deprecated-declarations)
endif()

# Case files give the same bits everywhere and the bounds count every rounding, so the compiler
# must neither fuse nor reorder floating-point operations.
add_compile_options(-ffp-contract=off -fno-fast-math)

# core/util/simd.h chooses between SSE2, AVX2 and AVX-512 on x86, and uses NEON on Arm. Each further
# target costs a compile, and the rules need vectors whose size is known.
set(unused_targets HWY_ALL_SVE HWY_NEON HWY_NEON_BF16 HWY_SSSE3 HWY_SSE4 HWY_AVX3_DL HWY_AVX3_ZEN4
                   HWY_AVX3_SPR HWY_AVX10_2)
if(hwy_VERSION VERSION_LESS 1.1)
  # It has no SSE2 target, and the rules do not work on its scalar one.
  set(unused_targets HWY_SVE HWY_SVE2 HWY_SVE_256 HWY_SVE2_128 HWY_SSE4 HWY_AVX3_DL)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-mssse3)
  endif()
endif()
list(JOIN unused_targets | unused_targets)
add_compile_definitions("HWY_DISABLED_TARGETS=(${unused_targets})")

# At -O1 clang cannot unroll the loops that libstdc++ asks it to, and would say so.
set(OPSIEVE_LIGHT_OPTIMISATION -O1 $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

if(OPSIEVE_SANITIZE)
  add_compile_options(${OPSIEVE_LIGHT_OPTIMISATION})
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# Lets the branches of a target, or of some of its files, guide libFuzzer. Only a whole target, which
# is a device, reports its comparisons as well.
function(opsieve_guide_fuzzer target)
  if(NOT OPSIEVE_SANITIZE)
    return()
  elseif(ARGN)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link
                                                -fno-sanitize-coverage=trace-cmp)
    set_property(SOURCE ${ARGN} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
  else()
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endfunction()

# Parsing these takes longer than the rest of most files.
function(opsieve_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <deque> <filesystem> <functional>
                            <optional> <string> <variant> <vector> <fmt/format.h> ${ARGN})
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

# The target's files are compiled in batches, which parse and instantiate what they share once. So
# their private names must differ.
option(OPSIEVE_UNITY "Compile the files of some targets in batches, which is faster from cold" ON)
function(opsieve_batch target)
  if(OPSIEVE_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count GREATER 4)
    opsieve_precompile(${target})
  endif()
endfunction()

# Adds the .cpp files of these folders, so that a new file needs no edit of a CMakeLists.txt. A
# folder may be a pattern, as *.
function(opsieve_add_sources target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Adds each folder here that has a CMakeLists.txt, but for those after EXCEPT.
function(opsieve_add_subfolders)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" EXCEPT)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT name IN_LIST arg_EXCEPT)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()
