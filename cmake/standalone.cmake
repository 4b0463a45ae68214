# For the wheels: nothing is linked dynamically but glibc and libgcc_s.

# Each program and module keeps its libstdc++ to itself, since CANN and plugins load the host's into
# the same process. They share the unwinder, so exceptions pass between them.
add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:--gc-sections
                 LINKER:--as-needed)
add_compile_options(-ffunction-sections -fdata-sections)
# These are apart from libc before glibc 2.34.
link_libraries(pthread dl rt)

if(OPSIEVE_SANITIZE)
  # ASan's operator new would not pair with the private operator delete of a module.
  add_link_options(-fno-sanitize-link-c++-runtime)
  # ASan's __cxa_throw passes the throw on to a shared libstdc++. This brings in the object file that
  # has the real one, which then takes its place.
  add_link_options(LINKER:--undefined=__cxa_init_primary_exception)
else()
  add_link_options(LINKER:-z,defs LINKER:--strip-all)
endif()

# conda-forge has fmt and Highway as shared libraries only, but their headers hold nearly all.
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
find_path(HWY_INCLUDE_DIR hwy/highway.h REQUIRED)
add_library(opsieve_standalone STATIC packaging/standalone/fmt.cpp packaging/standalone/highway.cpp
                                      packaging/standalone/random_stream.cpp)
target_include_directories(opsieve_standalone PUBLIC . packaging/standalone/include)
target_include_directories(opsieve_standalone SYSTEM PUBLIC ${FMT_INCLUDE_DIR} ${HWY_INCLUDE_DIR})
target_compile_definitions(opsieve_standalone PUBLIC HWY_STATIC_DEFINE HWY_HEADER_ONLY)
add_library(fmt::fmt ALIAS opsieve_standalone)
add_library(hwy::hwy ALIAS opsieve_standalone)
add_library(rapidcheck ALIAS opsieve_standalone)
