add_library(wefft_planner OBJECT
  accuracy.cpp
  choices_json.cpp
  cost.cpp
  demand.cpp
  distributed_array.cpp
  geometry.cpp
  groups.cpp
  json_text.cpp
  library_layout.cpp
  line_layout.cpp
  links.cpp
  lowering.cpp
  machine.cpp
  machine_json.cpp
  memory_checks.cpp
  names.cpp
  overlap.cpp
  passes.cpp
  piece_checks.cpp
  placement.cpp
  planner.cpp
  printer.cpp
  problem_json.cpp
  program.cpp
  program_json.cpp
  route.cpp
  schedule.cpp
  sequence.cpp
  specialize.cpp
  step_order.cpp
  tile_model.cpp
  tiling.cpp
  time_model.cpp
  validate.cpp
  verifier.cpp)
target_include_directories(wefft_planner PUBLIC ${PROJECT_SOURCE_DIR} include)
target_link_libraries(wefft_planner PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
