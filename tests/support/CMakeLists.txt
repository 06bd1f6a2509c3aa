add_library(wefft_test_support STATIC
  as_asked.cpp
  devices.cpp
  field.cpp
  guarded_array.cpp
  main.cpp
  process.cpp
  random_layouts.cpp
  random_problem.cpp
  random_sphere.cpp
  random_storage.cpp
  reference_dft.cpp
  reference_line.cpp
  scatter.cpp
  trial.cpp)
target_link_libraries(wefft_test_support PUBLIC wefft_inspect GTest::gtest)
set_target_properties(wefft_test_support PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(WEFFT_SANITIZE)
  target_compile_options(wefft_test_support PRIVATE -O1)
endif()
# It must be an object of its own, for the linker to leave it out of programs that have a `main`.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
