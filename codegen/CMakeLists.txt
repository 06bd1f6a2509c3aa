file(GLOB templates CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/templates/*pp
     ${PROJECT_SOURCE_DIR}/templates/*.cuh ${PROJECT_SOURCE_DIR}/include/wefft/operator_arguments.hpp)
list(JOIN templates "," template_names)
list(TRANSFORM templates PREPEND ${PROJECT_SOURCE_DIR}/)
set(embedded ${PROJECT_BINARY_DIR}/generated/embedded_headers.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DNAMES=${template_names} -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake
  DEPENDS ${templates} ${PROJECT_SOURCE_DIR}/cmake/embed_headers.cmake
  COMMENT "Embedding the kernel templates"
  VERBATIM)

# A library of its own, so that a change to a template compiles nothing else, and nothing waits for the embedding.
add_library(wefft_templates OBJECT ${embedded})
target_include_directories(wefft_templates PRIVATE ${PROJECT_SOURCE_DIR})

add_library(wefft_codegen OBJECT
  body_source.cpp
  cpu_compiler.cpp
  files.cpp
  guard_kernels.cpp
  kernel_cache.cpp
  kernel_launch.cpp
  kernel_source.cpp
  move_kernel.cpp
  nvrtc_compiler.cpp
  operator_place.cpp
  operator_scan.cpp
  operator_source.cpp
  piece_tables.cpp
  plan_file.cpp
  plan_format.cpp
  shared_library.cpp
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
