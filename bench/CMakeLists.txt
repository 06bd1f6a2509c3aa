file(READ array_kernels.cuh array_kernels)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS array_kernels.cuh)
configure_file(array_kernels_text.cpp.in ${PROJECT_BINARY_DIR}/generated/array_kernels_text.cpp @ONLY)

add_library(wefft_bench STATIC
  ${PROJECT_BINARY_DIR}/generated/array_kernels_text.cpp
  accuracy.cpp
  array_tools.cpp
  bench.cpp
  cufft_baseline.cpp
  host_costs.cpp
  job_suites.cpp
  known_spectrum.cpp
  measure.cpp
  reference.cpp
  room.cpp
  row.cpp
  suites.cpp
  timeline.cpp
  timer.cpp
  trace.cpp)
target_link_libraries(wefft_bench PUBLIC wefft_core)
