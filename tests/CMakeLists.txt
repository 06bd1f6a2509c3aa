include(GoogleTest)

# The sanitizers are for wefft's code. In the tests' own they would double the build, and slow the reference DFTs.
if(WEFFT_SANITIZE)
  add_compile_options(-fno-sanitize=all)
endif()

# wefft_add_test_program(<name> <source>...)
#
# Test code spends its time in the library, so it is not optimised. Sources are compiled in batches, because parsing
# GoogleTest again for each would be most of the build; names in their anonymous namespaces must therefore differ.
function(wefft_add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE wefft_test_support)
  target_compile_options(${name} PRIVATE -O0)
  if(WEFFT_SANITIZE)
    # The library goes first, so that the linker keeps its checked copies of inline functions.
    target_link_options(${name} PRIVATE "LINKER:--whole-archive,$<TARGET_FILE:wefft_core>,--no-whole-archive")
  endif()
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# wefft_discover_tests(<name> [GPU_SHARDS <count>])
#
# Registers each test of a program with ctest. It gets the label `gpu` if its suite's name starts or ends with "Gpu", or
# its parameter starts with that. Starting CUDA takes longer than most of those tests, so a program that has many
# divides them among a few processes, the shards.
function(wefft_discover_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" GPU_SHARDS "")
  set(common DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  set(on_gpu "Gpu*:*Gpu.*:*/Gpu*")
  gtest_discover_tests(${name} ${common} TEST_FILTER "-${on_gpu}")
  if(NOT arg_GPU_SHARDS)
    gtest_discover_tests(${name} ${common} TEST_FILTER "${on_gpu}" PROPERTIES LABELS gpu)
    return()
  endif()
  foreach(shard RANGE 1 ${arg_GPU_SHARDS})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}.Shard${shard}/Gpu COMMAND ${name} --gtest_filter=${on_gpu})
    set_tests_properties(${name}.Shard${shard}/Gpu PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "Every test was skipped"
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${arg_GPU_SHARDS};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(planner)
add_subdirectory(runtime)
add_subdirectory(layouts)
add_subdirectory(halo)
add_subdirectory(pipelines)
add_subdirectory(one_axis)
add_subdirectory(host)
add_subdirectory(plan_files)
add_subdirectory(files)
add_subdirectory(c)
add_subdirectory(extract)
add_subdirectory(examples)
add_subdirectory(install)
add_subdirectory(fuzz)
if(WEFFT_HAVE_PYTHON)
  add_subdirectory(python)
  add_subdirectory(frameworks)
  add_subdirectory(manual)
endif()
foreach(folder IN ITEMS codegen cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
