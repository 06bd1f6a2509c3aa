add_executable(nas_ft nas_ft.cpp)
target_link_libraries(nas_ft PRIVATE wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)

add_executable(tutorial tutorial.cpp)
target_link_libraries(tutorial PRIVATE wefft::wefft)

if(WEFFT_HAVE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
  endif()
endif()

# Without a CUDA compiler that works with this C++ compiler, the example runs on the CPU.
function(add_example_kernels example source)
  if(NOT WEFFT_HAVE_CUDA OR NOT CMAKE_CUDA_COMPILER)
    return()
  endif()
  add_library(${example}_kernels OBJECT ${source})
  # The project's warnings and sanitizers are options of the C++ compiler.
  set_target_properties(${example}_kernels PROPERTIES COMPILE_OPTIONS "" CUDA_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
  # Some versions of CMake ask the program that links a CUDA object for its architectures too.
  set_target_properties(${example} ${example}_kernels PROPERTIES CUDA_ARCHITECTURES 75)
  target_link_libraries(${example} PRIVATE ${example}_kernels CUDA::cudart_static)
  target_compile_definitions(${example} PRIVATE KERNELS_ON_GPU)
endfunction()

add_library(example_driver STATIC pipelines/driver.cpp)
target_include_directories(example_driver PUBLIC pipelines)
target_link_libraries(example_driver PUBLIC wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)

add_subdirectory(lattice_stencil)
add_subdirectory(particle_mesh_ewald)
if(WEFFT_HAVE_CLANG)
  add_subdirectory(pipelines)
endif()

# Built only on request, since that runs NVRTC.
if(WEFFT_HAVE_CLI)
  add_subdirectory(embedded_plan EXCLUDE_FROM_ALL)
endif()
