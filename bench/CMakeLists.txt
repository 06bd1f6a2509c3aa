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
  measure.cpp
  row.cpp
  suites.cpp
  timer.cpp)
target_link_libraries(wefft_bench PUBLIC wefft_core)
