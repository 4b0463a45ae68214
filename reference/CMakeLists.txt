add_library(opsieve_reference STATIC
  bounds/allowed.cpp
  bounds/arithmetic.cpp
  bounds/bounded.cpp
  bounds/exact.cpp
  bounds/functions.cpp
  bounds/lanes.cpp
  bounds/non_finite.cpp
  bounds/profile.cpp
  bounds/reductions.cpp
  declared/declaration.cpp
  declared/operator.cpp
  operator.cpp
  target.cpp
  traced/chains.cpp
  traced/estimate.cpp
  traced/evaluator.cpp
  traced/sample.cpp
  traced/signs.cpp
  traced/slice.cpp
  traced/steps.cpp
  traced/tape.cpp
  traced/tracer.cpp
)
opsieve_add_operators(opsieve_reference ops)
target_link_libraries(opsieve_reference PUBLIC opsieve_operators)
get_target_property(operators opsieve_reference SOURCES)
list(FILTER operators INCLUDE REGEX ^ops/)
opsieve_guide_fuzzer(opsieve_reference ${operators} bounds/non_finite.cpp)
