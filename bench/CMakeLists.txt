set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS baselines/kernels.cuh)
file(READ baselines/kernels.cuh kernels)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/baseline_source.hpp @ONLY
     CONTENT "constexpr const char* kBaselineSource = R\"wefft_header(@kernels@)wefft_header\";\n")

add_library(wefft_bench STATIC
  baselines/baseline_kernels.cpp
  baselines/cufft_baseline.cpp
  baselines/layout_baselines.cpp
  baselines/pipeline_baselines.cpp
  bench.cpp
  cases/layout_cases.cpp
  cases/pipeline_cases.cpp
  harness/halo_rows.cpp
  harness/measure.cpp
  harness/paced_link.cpp
  harness/product_array.cpp
  harness/reference.cpp
  harness/room.cpp
  harness/row.cpp
  harness/step_times.cpp
  harness/trace.cpp
  suites/accuracy.cpp
  suites/host_costs.cpp
  suites/host_suite.cpp
  suites/job_suites.cpp
  suites/layouts_suite.cpp
  suites/parts_suites.cpp
  suites/pipelines_suite.cpp
  suites/published.cpp
  suites/shapes_suite.cpp
  suites/solver_rows.cpp
  suites/suites.cpp
  suites/tuning_suite.cpp)
wefft_build_as_unit(wefft_bench)
target_link_libraries(wefft_bench PUBLIC wefft_core)
# What it times is in the library.
target_compile_options(wefft_bench PRIVATE $<$<CONFIG:Release>:-O1>)

find_path(FFTW_INCLUDE_DIR fftw3.h)
find_library(FFTW_LIBRARY fftw3)
find_library(FFTW_THREADS_LIBRARY fftw3_threads)
if(FFTW_INCLUDE_DIR AND FFTW_LIBRARY AND FFTW_THREADS_LIBRARY)
  add_executable(fftw_baseline baselines/fftw_baseline.cpp)
  target_include_directories(fftw_baseline SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
  target_link_libraries(fftw_baseline PRIVATE ${FFTW_THREADS_LIBRARY} ${FFTW_LIBRARY} Threads::Threads)
endif()
