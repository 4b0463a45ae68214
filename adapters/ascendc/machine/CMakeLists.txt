# The modelled chip, which a compiled kernel calls. Like the software NPU, it shares no code with the
# reference.
add_library(opsieve_ascendc_machine SHARED)
opsieve_add_sources(opsieve_ascendc_machine . vector)
target_include_directories(opsieve_ascendc_machine PUBLIC ${PROJECT_SOURCE_DIR})
opsieve_batch(opsieve_ascendc_machine)
# It checks every access of the kernel itself, and a fuzzer spends most of its time here.
target_compile_options(opsieve_ascendc_machine PRIVATE -O2 -fno-sanitize=all -fno-strict-aliasing
                                                       -fno-math-errno -fno-trapping-math -ftree-vectorize)
target_link_options(opsieve_ascendc_machine PRIVATE LINKER:-Bsymbolic-functions)
add_dependencies(program opsieve_ascendc_machine)
