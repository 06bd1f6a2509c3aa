add_library(wefft_bench STATIC
  accuracy.cpp
  bench.cpp
  cufft_baseline.cpp
  halo_rows.cpp
  host_costs.cpp
  job_suites.cpp
  layout_baselines.cpp
  layout_cases.cpp
  layouts_suite.cpp
  measure.cpp
  pipeline_baselines.cpp
  pipeline_cases.cpp
  pipelines_suite.cpp
  published.cpp
  reference.cpp
  room.cpp
  row.cpp
  suites.cpp
  trace.cpp
  tuning_suite.cpp)
target_link_libraries(wefft_bench PUBLIC wefft_core)
