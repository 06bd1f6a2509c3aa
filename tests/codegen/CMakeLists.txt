wefft_add_test_program(codegen_tests
  butterfly_test.cpp
  compile_test.cpp
  engines_test.cpp
  kernel_kinds_test.cpp
  lengths_test.cpp
  planes_test.cpp
  tile_model_test.cpp
  tiles_test.cpp)
# For its long double FFT: the direct reference is too slow on long lines.
target_link_libraries(codegen_tests PRIVATE wefft_commands)
wefft_discover_tests(codegen_tests)
