wefft_add_test_program(plan_file_tests plan_file_test.cpp)
wefft_discover_tests(plan_file_tests)

# One file of each format version, as `wefft compile` wrote it then. Never make them again.
#   1: --shape 8x6 --kind r2c --ranks 2 --arch sm_90
configure_file(version-1.plan ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/version-1.plan COPYONLY)
