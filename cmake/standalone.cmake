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
