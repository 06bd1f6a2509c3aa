# Only the headers that operators see are embedded, so that a change to a kernel's template extracts nothing again.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
wefft_embed_headers(${embedded} templates/device.cuh templates/cpu_thread.hpp templates/cpu_twin.hpp
    templates/standard_complex.cuh templates/standard_library.cuh templates/standard_math.cuh
    include/wefft/operator_arguments.hpp)
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(wefft_extract
  ${embedded}
  argument_types.cpp
  compile_command.cpp
  copied_source.cpp
  dependencies.cpp
  device_library.cpp
  device_rules.cpp
  extraction.cpp
  main.cpp
  marks.cpp
  operator_text.cpp
  references.cpp
  signature.cpp
  source_index.cpp
  spelling.cpp
  tokens.cpp
  wrapper.cpp
  written_fields.cpp)
add_executable(wefft::extract ALIAS wefft_extract)
target_include_directories(wefft_extract PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(wefft_extract SYSTEM PRIVATE ${CLANG_PREFIX}/include)
target_compile_definitions(wefft_extract PRIVATE WEFFT_CLANG_HEADERS="${CLANG_BUILTIN_HEADERS}")
target_link_libraries(wefft_extract PRIVATE fmt::fmt ${CLANG_LIBRARY} ${CLANG_LLVM_LIBRARY})
# The tool spends its time inside Clang, and its build in Clang's headers. So it is one unit, and is not optimised.
# LLVM is often built without RTTI.
target_compile_options(wefft_extract PRIVATE -O0 -fno-rtti)
set_target_properties(wefft_extract PROPERTIES OUTPUT_NAME wefft-extract EXPORT_NAME extract UNITY_BUILD ON
                      UNITY_BUILD_BATCH_SIZE 0)
