# Writes `output`, a source that holds the headers which follow. Their paths start at the project's root.
function(wefft_embed_headers output)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake)
  list(JOIN ARGN "," names)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE headers)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DNAMES=${names} -DOUTPUT=${output} -P ${script}
    DEPENDS ${headers} ${script}
    VERBATIM)
endfunction()

file(GLOB templates CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/templates/*pp
     ${PROJECT_SOURCE_DIR}/templates/*.cuh ${PROJECT_SOURCE_DIR}/include/wefft/operator_arguments.hpp)
set(embedded ${PROJECT_BINARY_DIR}/generated/embedded_headers.cpp)
wefft_embed_headers(${embedded} ${templates})

# A library of its own, so that a change to a template compiles nothing else, and nothing waits for the embedding.
add_library(wefft_templates OBJECT ${embedded})
target_include_directories(wefft_templates PRIVATE ${PROJECT_SOURCE_DIR})

add_library(wefft_codegen OBJECT
  body_source.cpp
  convolution_tables.cpp
  cpu_compiler.cpp
  files.cpp
  guard_kernels.cpp
  kernel_cache.cpp
  kernel_launch.cpp
  kernel_source.cpp
  leg_source.cpp
  long_convolution_source.cpp
  move_kernel.cpp
  nvidia_library.cpp
  nvrtc_compiler.cpp
  operator_place.cpp
  operator_scan.cpp
  operator_source.cpp
  piece_tables.cpp
  plan_file.cpp
  plan_format.cpp
  reduction_source.cpp
  sweep_arguments.cpp
  sweep_shape.cpp
  sweep_source.cpp
  twiddles.cpp)
wefft_build_as_unit(wefft_codegen)
target_include_directories(wefft_codegen PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(wefft_codegen PUBLIC wefft_planner Threads::Threads ${CMAKE_DL_LIBS})
if(WEFFT_HAVE_CUDA)
  target_include_directories(wefft_codegen SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
endif()
