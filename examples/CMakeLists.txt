add_executable(nas_ft nas_ft.cpp)
target_link_libraries(nas_ft PRIVATE wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)
