add_executable(lattice_stencil main.cpp)
target_link_libraries(lattice_stencil PRIVATE wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)

# Without a CUDA compiler that works with this C++ compiler, the example runs on the CPU.
if(WEFFT_HAVE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(WEFFT_HAVE_CUDA AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_library(lattice_stencil_kernel OBJECT stencil.cu)
  # The project's warnings and sanitizers are options of the C++ compiler.
  set_target_properties(lattice_stencil_kernel PROPERTIES
                        COMPILE_OPTIONS "" CUDA_STANDARD 17 EXPORT_COMPILE_COMMANDS OFF)
  # Some versions of CMake ask the program that links a CUDA object for its architectures too.
  set_target_properties(lattice_stencil lattice_stencil_kernel PROPERTIES CUDA_ARCHITECTURES all-major)
  target_link_libraries(lattice_stencil PRIVATE lattice_stencil_kernel CUDA::cudart_static)
  target_compile_definitions(lattice_stencil PRIVATE STENCIL_ON_GPU)
endif()
