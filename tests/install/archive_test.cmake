# Makes the archive, unpacks it in another place, and runs its demo. Also installs the component `runtime` alone.

file(REMOVE_RECURSE ${SCRATCH_DIR})
execute_process(COMMAND ${CPACK} --config ${BUILD_DIR}/CPackConfig.cmake -C "${CONFIG}" -B ${SCRATCH_DIR}/made
                COMMAND_ERROR_IS_FATAL ANY)
file(GLOB archive ${SCRATCH_DIR}/made/wefft-*.tar.gz)
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION "${SCRATCH_DIR}/somewhere else")
file(REMOVE_RECURSE ${SCRATCH_DIR}/made)
file(GLOB root "${SCRATCH_DIR}/somewhere else/wefft-*")

execute_process(COMMAND ${root}/${BIN_DIR}/wefft-demo OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE
                COMMAND_ERROR_IS_FATAL ANY)
if(NOT output MATCHES "Verified")
  message(FATAL_ERROR "The demo did not verify its result")
endif()

# The build tree is still there, so running proves nothing about that.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${root}/${BIN_DIR}/wefft ${root}/${LIBEXEC_DIR}/wefft/nas_ft
     RESOLVED_DEPENDENCIES_VAR libraries)
list(FILTER libraries INCLUDE REGEX "/libwefft[^/]*$")
cmake_path(IS_PREFIX root "${libraries}" NORMALIZE is_own)
if(NOT is_own)
  message(FATAL_ERROR "The demo loads '${libraries}', and not the archive's library")
endif()

execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD_DIR} --config "${CONFIG}" --component runtime
                        --prefix ${SCRATCH_DIR}/runtime OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${SCRATCH_DIR}/runtime/${BIN_DIR}/wefft plan --shape 8x8
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB_RECURSE others RELATIVE ${SCRATCH_DIR}/runtime ${SCRATCH_DIR}/runtime/*)
list(FILTER others EXCLUDE REGEX "/wefft$|/libwefft\\.so\\.|/machines/")
if(others)
  message(FATAL_ERROR "The component 'runtime' also has ${others}")
endif()
