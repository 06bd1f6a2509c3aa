wefft_add_test_program(layout_tests
  adjoint_test.cpp
  cases_test.cpp
  costs_test.cpp
  formats_test.cpp
  k_points_test.cpp
  kernel_paths_test.cpp
  measuring_test.cpp
  plan_file_test.cpp
  planning_test.cpp
  property_test.cpp
  reference_test.cpp
  refusals_test.cpp)
wefft_discover_tests(layout_tests GPU_SHARDS 6)
