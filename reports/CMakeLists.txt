add_library(opsieve_reports STATIC
  error_figure.cpp
  finding_text.cpp
  html.cpp
  html_finding.cpp
  junit.cpp
  legible.cpp
  markup.cpp
  terminal_text.cpp
)
target_link_libraries(opsieve_reports PUBLIC opsieve_campaign)
# They are written once, and optimising them would take longer than that.
target_compile_options(opsieve_reports PRIVATE -O0)
opsieve_batch(opsieve_reports)
