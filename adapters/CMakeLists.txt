# What a device's loadable module links.
add_library(opsieve_module_support STATIC
  device_spec.cpp
  install.cpp
  loaded_code.cpp
  torch_errors.cpp
)
target_link_libraries(opsieve_module_support PUBLIC opsieve_core ${CMAKE_DL_LIBS})

add_library(opsieve_adapters STATIC
  module.cpp
  open.cpp
)
target_link_libraries(opsieve_adapters PUBLIC opsieve_module_support opsieve_python PRIVATE opsieve_worker)

opsieve_add_subfolders()
