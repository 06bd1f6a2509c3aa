add_executable(lattice_stencil main.cpp)
target_link_libraries(lattice_stencil PRIVATE wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)
add_example_kernels(lattice_stencil stencil.cu)
