add_library(opsieve_python STATIC device.cpp goldens.cpp protocol.cpp)
target_link_libraries(opsieve_python PUBLIC opsieve_worker opsieve_operators)

# The package goes beside the modules, so that the built tree can be moved.
set(from ${PROJECT_SOURCE_DIR}/python)
set(to ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${from} ${from}/opsieve/*)
list(FILTER files EXCLUDE REGEX "/(__pycache__/|\\.)")
foreach(file IN LISTS files)
  add_custom_command(OUTPUT ${to}/${file} DEPENDS ${from}/${file}
                     COMMAND ${CMAKE_COMMAND} -E copy ${from}/${file} ${to}/${file})
endforeach()
list(TRANSFORM files PREPEND ${to}/)
add_custom_target(opsieve_python_package ALL DEPENDS ${files})
add_dependencies(program opsieve_python_package)
