add_library(wefft_bench STATIC
  accuracy.cpp
  bench.cpp
  cufft_baseline.cpp
  halo_rows.cpp
  host_costs.cpp
  host_suite.cpp
  job_suites.cpp
  layout_baselines.cpp
  layout_cases.cpp
  layouts_suite.cpp
  measure.cpp
  pipeline_baselines.cpp
  pipeline_cases.cpp
  pipelines_suite.cpp
  product_array.cpp
  published.cpp
  reference.cpp
  room.cpp
  row.cpp
  suites.cpp
  trace.cpp
  tuning_suite.cpp)
wefft_build_as_unit(wefft_bench)
target_link_libraries(wefft_bench PUBLIC wefft_core)

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_LIBRARY fftw3)
find_library(FFTW_THREADS_LIBRARY fftw3_threads)
if(FFTW_INCLUDE_DIR AND FFTW_LIBRARY AND FFTW_THREADS_LIBRARY)
  add_executable(fftw_baseline fftw_baseline.cpp)
  target_include_directories(fftw_baseline SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(fftw_baseline PRIVATE ${FFTW_THREADS_LIBRARY} ${FFTW_LIBRARY} Threads::Threads)
endif()
