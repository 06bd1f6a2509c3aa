# tests/fuzz/run builds and runs these with Clang. Here they are only compiled, so that they keep up with the parsers.
add_library(fuzz_targets OBJECT npy_header_fuzzer.cpp plan_file_fuzzer.cpp short_forms_fuzzer.cpp)
target_link_libraries(fuzz_targets PRIVATE wefft_core)
target_compile_options(fuzz_targets PRIVATE -O0)
