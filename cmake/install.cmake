# The installed tree, which can be moved. adapters/install.h relies on this layout, so it does not
# follow GNUInstallDirs.
#
#   bin/                   opsieve, its worker and opsieve-ci
#   include/opsieve/       the headers for plugins and for GoogleTest, and DLPack's
#   lib/cmake/opsieve/     the CMake package
#   lib/opsieve/           the devices' modules and sim
#   lib/opsieve/ascendc/   the headers that Ascend C projects are compiled with
#   lib/opsieve/python/    the Python package
#   lib/opsieve/runtime/   the shared libraries that came from the toolchain
#   lib/opsieve/fuzz/      the same tree again, under the sanitizers, with opsieve-fuzz as its program

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

set(programs opsieve opsieve-worker)
if(OPSIEVE_SANITIZE)
  set(programs opsieve-fuzz opsieve-worker)
endif()
set(modules opsieve_aclnn opsieve_ascendc_machine opsieve_plugin opsieve_sim)
install(TARGETS ${programs} ${modules} opsieve_ascendc RUNTIME_DEPENDENCY_SET runtime
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib/opsieve)

# Where an installed target looks for shared libraries. The built one looks there and then in the
# toolchain, and installing cuts that off. CMake's own way keeps the folder that conda's compilers
# add, and pads the built target's path with empty entries, which mean the working folder.
function(opsieve_search_path target folder path)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH ${path} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  install(CODE "file(RPATH_SET NEW_RPATH [[${path}]]
    FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\")")
endfunction()

if(NOT OPSIEVE_STANDALONE)
  install(RUNTIME_DEPENDENCY_SET runtime DESTINATION lib/opsieve/runtime
          POST_EXCLUDE_REGEXES "^(/usr)?/lib(64)?/" "/sysroot/")
  foreach(target IN LISTS programs)
    opsieve_search_path(${target} bin $ORIGIN/../lib/opsieve/runtime)
  endforeach()
  foreach(target IN LISTS modules)
    opsieve_search_path(${target} lib/opsieve $ORIGIN/runtime)
  endforeach()
endif()

opsieve_search_path(opsieve_ascendc lib/opsieve $ORIGIN:$ORIGIN/runtime)
install(DIRECTORY adapters/ascendc/include/ DESTINATION lib/opsieve/ascendc PATTERN .clang-tidy EXCLUDE)

if(TARGET opsieve_torch)
  install(TARGETS opsieve_torch LIBRARY DESTINATION lib/opsieve)
  # libtorch is a gigabyte, and must be the one that the user's torch_npu was built for. So it stays
  # where it is, and is the one thing that the tree names by an absolute path.
  cmake_path(GET TORCH_LIBRARY PARENT_PATH torch_folder)
  opsieve_search_path(opsieve_torch lib/opsieve $ORIGIN/runtime:${torch_folder})
endif()

# A wheel has this copy too: a Python device's interpreter is given this folder, and so none of the
# other packages beside the wheel's.
install(DIRECTORY python/opsieve DESTINATION lib/opsieve/python PATTERN __pycache__ EXCLUDE)

if(OPSIEVE_SANITIZE)
  return()
endif()

if(SKBUILD)
  install(PROGRAMS packaging/opsieve-ci DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(PROGRAMS packaging/opsieve-ci DESTINATION bin)
endif()
install(DIRECTORY include/opsieve DESTINATION include)
install(FILES ${DLPACK_INCLUDE_DIR}/dlpack/dlpack.h DESTINATION include/opsieve/dlpack)

include(CMakePackageConfigHelpers)
# A project links nothing of opsieve's, and later releases keep what it does use.
write_basic_package_version_file(opsieveConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(FILES cmake/opsieveConfig.cmake ${PROJECT_BINARY_DIR}/opsieveConfigVersion.cmake
        DESTINATION lib/cmake/opsieve)

install(CODE "set(fuzz_build [[${PROJECT_BINARY_DIR}/sanitize]])" COMPONENT fuzz)
install(CODE [[
  if(EXISTS "${fuzz_build}/bin/opsieve-fuzz")
    execute_process(COMMAND "${CMAKE_COMMAND}" --install "${fuzz_build}"
                            --prefix "${CMAKE_INSTALL_PREFIX}/lib/opsieve/fuzz"
                    COMMAND_ERROR_IS_FATAL ANY)
    file(STRINGS "${fuzz_build}/install_manifest.txt" fuzz_files)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${fuzz_files})
  else()
    message(STATUS "Left out: the fuzz target, which has not been built")
  endif()
]] COMPONENT fuzz)

# Those of what a wheel links statically.
if(OPSIEVE_LICENCES)
  install(DIRECTORY ${OPSIEVE_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
