wefft_add_test_program(layout_tests
  cases_test.cpp
  measuring_test.cpp
  plan_file_test.cpp
  planning_test.cpp
  property_test.cpp
  reference_test.cpp)
wefft_discover_tests(layout_tests)
