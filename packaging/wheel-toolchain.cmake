# Compiles for OPSIEVE_WHEEL_ARCH and glibc 2.28, with the wheel-environment.yml that is installed in
# OPSIEVE_WHEEL_ENV. They are environment variables so that CMake's trial builds see them too.
set(toolchain $ENV{OPSIEVE_WHEEL_ENV})
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR $ENV{OPSIEVE_WHEEL_ARCH})
set(CMAKE_CXX_COMPILER ${toolchain}/bin/clang++)
set(CMAKE_CXX_COMPILER_TARGET ${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu)
set(CMAKE_SYSROOT ${toolchain}/${CMAKE_CXX_COMPILER_TARGET}/sysroot)
set(CMAKE_PREFIX_PATH ${toolchain})
set(CMAKE_LINKER_TYPE LLD)
# The default configuration would link the toolchain's own shared libraries.
set(CMAKE_CXX_FLAGS_INIT --no-default-config)
