add_library(opsieve_adapters STATIC
  device_spec.cpp
  install.cpp
  module.cpp
  open.cpp
)
target_link_libraries(opsieve_adapters PUBLIC opsieve_core PRIVATE ${CMAKE_DL_LIBS})

add_subdirectory(aten)
