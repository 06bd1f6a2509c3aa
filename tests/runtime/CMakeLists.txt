wefft_add_test_program(runtime_tests
  array_checks_test.cpp
  arrays_test.cpp
  cache_test.cpp
  compilations_test.cpp
  context_test.cpp
  footprint_test.cpp
  layout_test.cpp
  leak_test.cpp
  misuse_test.cpp
  processes_test.cpp
  property_test.cpp
  reference_test.cpp
  rings_test.cpp
  search_test.cpp
  shapes_test.cpp
  signal_test.cpp
  topology_test.cpp
  tuning_test.cpp
  watchdog_test.cpp
  wire_test.cpp
  workspace_test.cpp)
if(WEFFT_HAVE_CPU)
  target_sources(runtime_tests PRIVATE guard_test.cpp)
endif()
if(WEFFT_HAVE_CUDA)
  target_sources(runtime_tests PRIVATE
    cuda/capture_copies_test.cpp cuda/capture_test.cpp cuda/large_test.cpp cuda/memory_test.cpp cuda/streams_test.cpp
    cuda/threads_test.cpp)
  target_link_libraries(runtime_tests PRIVATE CUDA::cudart_static)
endif()
wefft_discover_tests(runtime_tests GPU_SHARDS 6)

if(WEFFT_HAVE_MPI)
  add_subdirectory(mpi)
  include(mpich.cmake)
endif()
