if(NOT WEFFT_HAVE_CLANG)
  return()
endif()

wefft_add_test_program(extract_tests
  ../cli/shell.cpp
  diagnostics_test.cpp
  language_test.cpp
  launcher_test.cpp
  signature_test.cpp
  text_test.cpp)
wefft_add_operators(extract_tests)
list(JOIN CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES ":" system_folders)
target_compile_definitions(extract_tests PRIVATE
  WEFFT_PROGRAM_DIR="$<TARGET_FILE_DIR:wefft_extract>" WEFFT_LAUNCHER_DIR="${PROJECT_SOURCE_DIR}/tests"
  WEFFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" WEFFT_SYSTEM_FOLDERS="${system_folders}" LANGUAGE_FROM_THE_BUILD=7)
wefft_discover_tests(extract_tests)
