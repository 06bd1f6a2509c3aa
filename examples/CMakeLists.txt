add_executable(nas_ft nas_ft.cpp)
target_link_libraries(nas_ft PRIVATE wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)

add_subdirectory(lattice_stencil)
if(WEFFT_HAVE_CLANG)
  add_subdirectory(pipelines)
endif()

# Built only on request, since that runs NVRTC.
if(WEFFT_HAVE_CLI)
  add_subdirectory(embedded_plan EXCLUDE_FROM_ALL)
endif()
