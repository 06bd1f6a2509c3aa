wefft_add_test_program(codegen_tests
  butterfly_test.cpp
  compile_test.cpp
  engines_test.cpp
  factors_test.cpp
  kernel_kinds_test.cpp
  lengths_test.cpp
  long_primes_test.cpp
  loops_test.cpp
  planes_test.cpp
  range_test.cpp
  tile_model_test.cpp
  tiles_test.cpp)
wefft_discover_tests(codegen_tests GPU_SHARDS 16)
