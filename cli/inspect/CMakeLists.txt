# What `wefft plan` says about a plan. The planner's tests use it too, with or without the command.
add_library(wefft_inspect STATIC
  forecast.cpp
  program_json.cpp
  scaling.cpp
  schedule_printer.cpp)
wefft_build_as_unit(wefft_inspect)
target_link_libraries(wefft_inspect PUBLIC wefft_core)
