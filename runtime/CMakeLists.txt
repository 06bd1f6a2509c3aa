add_library(wefft_runtime OBJECT
  array.cpp
  backend/host_driver.cpp
  backend/mpi_exchanges.cpp
  backend/peer_memory.cpp
  compile.cpp
  context.cpp
  layout.cpp
  measure/array_tools.cpp
  measure/fingerprint.cpp
  measure/halo_check.cpp
  measure/known_values.cpp
  measure/plan_arrays.cpp
  measure/precise_axis.cpp
  measure/precise_dft.cpp
  measure/timer.cpp
  measure/tool_kernel.cpp
  memory/footprint.cpp
  memory/memory.cpp
  memory/memory_map.cpp
  memory/strided_copy.cpp
  plan.cpp
  plan/array_checks.cpp
  plan/call_checks.cpp
  plan/loading.cpp
  plan/plan_builder.cpp
  plan/ports.cpp
  plan/room.cpp
  plan/staging.cpp
  plan/tuning_file.cpp
  plan/whole_problem.cpp
  plan_request.cpp
  ready_made/axes.cpp
  ready_made/multipliers.cpp
  ready_made/poisson.cpp
  streaming/host_execution.cpp
  streaming/host_plan.cpp
  streaming/host_state.cpp
  streaming/pinned.cpp
  streaming/slice_mover.cpp
  streaming/step_queues.cpp
  team/call_log.cpp
  team/failure_detector.cpp
  team/launcher.cpp
  team/notice_tree.cpp
  team/signal_board.cpp
  team/sockets.cpp
  team/tcp_communicator.cpp
  team/tcp_messages.cpp
  team/team.cpp
  team/watchdog.cpp
  transport/link_probe.cpp
  transport/peer_probe.cpp
  transport/peer_speed.cpp
  transport/topology.cpp
  tuning/compile_pool.cpp
  tuning/journal.cpp
  tuning/saved_plans.cpp
  tuning/search.cpp
  tuning/tuner.cpp)
wefft_build_as_unit(wefft_runtime)
target_link_libraries(wefft_runtime PUBLIC wefft_codegen)

if(WEFFT_HAVE_CPU)
  target_sources(wefft_runtime PRIVATE cpu/cpu_backend.cpp cpu/cpu_fft.cpp cpu/cpu_kernel.cpp)
  target_include_directories(wefft_runtime SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})
  target_link_libraries(wefft_runtime PUBLIC Boost::context)
else()
  target_sources(wefft_runtime PRIVATE cpu/absent.cpp)
endif()

if(WEFFT_HAVE_CUDA)
  target_sources(wefft_runtime PRIVATE
    gpu/caller_streams.cpp
    gpu/capture_copies.cpp
    gpu/cuda.cpp
    gpu/cufft_library.cpp
    gpu/cufft_task.cpp
    gpu/gpu_backend.cpp
    gpu/gpu_copies.cpp
    gpu/gpu_executable.cpp
    gpu/gpu_guard.cpp
    gpu/gpu_link.cpp
    gpu/gpu_memory_map.cpp
    gpu/gpu_probe_queue.cpp
    gpu/gpu_sharing.cpp
    gpu/gpu_signals.cpp
    gpu/gpu_steps.cpp
    gpu/gpu_tasks.cpp
    gpu/graph_writer.cpp
    gpu/nccl_link.cpp)
  target_link_libraries(wefft_runtime PUBLIC CUDA::cudart_static)
  if(WEFFT_HAVE_NCCL)
    target_include_directories(wefft_runtime SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  endif()
else()
  target_sources(wefft_runtime PRIVATE gpu/absent.cpp)
endif()

add_library(wefft_files OBJECT
  files/block_copier.cpp
  files/block_runs.cpp
  files/file.cpp
  files/files.cpp
  files/mode_order.cpp
  files/named_array.cpp
  files/npy_blocks.cpp
  files/npy_header.cpp
  files/pending_file.cpp
  files/windows.cpp)
wefft_build_as_unit(wefft_files)
target_link_libraries(wefft_files PRIVATE wefft_runtime)

# A unit of its own, since its files open the namespaces for the functions of C.
add_library(wefft_c OBJECT
  c/arrays.cpp
  c/boundary.cpp
  c/calls.cpp
  c/context.cpp
  c/files.cpp
  c/keys.cpp
  c/memory.cpp
  c/options.cpp
  c/plan.cpp
  c/problem.cpp)
wefft_build_as_unit(wefft_c)
target_link_libraries(wefft_c PRIVATE wefft_runtime)

set(objects $<TARGET_OBJECTS:wefft_planner> $<TARGET_OBJECTS:wefft_templates> $<TARGET_OBJECTS:wefft_codegen>
            $<TARGET_OBJECTS:wefft_files> $<TARGET_OBJECTS:wefft_c>)
set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# With its internals open, for the command, the benchmarks and the tests.
add_library(wefft_core STATIC ${objects})
target_link_libraries(wefft_core PUBLIC wefft_runtime)

# What users link. It exports the public interface alone.
add_library(wefft SHARED ${objects})
add_library(wefft::wefft ALIAS wefft)
target_link_libraries(wefft PRIVATE wefft_runtime)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(wefft PRIVATE LINKER:--version-script=${exports})
target_include_directories(wefft PUBLIC ${public_headers})
target_compile_features(wefft PUBLIC cxx_std_20)
set_target_properties(wefft PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${WEFFT_ABI_VERSION} LINK_DEPENDS ${exports})

# It links neither library, so it serves either. Its installed package finds MPI for the user's own languages.
if(WEFFT_HAVE_MPI)
  add_library(wefft_mpi STATIC mpi/c_contexts.cpp mpi/linked_mpi.cpp mpi/mpi_communicator.cpp)
  add_library(wefft::mpi ALIAS wefft_mpi)
  target_include_directories(wefft_mpi PUBLIC ${public_headers})
  target_compile_definitions(wefft_mpi PUBLIC WEFFT_WITH_MPI)
  target_compile_features(wefft_mpi PUBLIC cxx_std_20)
  target_link_libraries(wefft_mpi PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX> PRIVATE ${CMAKE_DL_LIBS})
endif()
