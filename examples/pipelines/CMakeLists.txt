add_library(example_driver STATIC driver.cpp)
target_link_libraries(example_driver PUBLIC wefft::wefft $<TARGET_NAME_IF_EXISTS:wefft::mpi>)

foreach(example IN ITEMS poisson_periodic poisson_channel navier_stokes silicon)
  add_executable(${example})
  target_link_libraries(${example} PRIVATE example_driver)
  wefft_add_operators(${example} SOURCES ${example}.cpp)
endforeach()
target_sources(silicon PRIVATE davidson.cpp)
