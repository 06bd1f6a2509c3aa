// wefft for C99 and later. docs/c-and-fortran.md is the manual.
//
// Handles are made by functions whose last argument receives them, or null if they fail. Each is destroyed once, in any
// order; destroying null does nothing. Axes, indices and ranks count from 0.
#ifndef WEFFT_WEFFT_H
#define WEFFT_WEFFT_H

#include <stddef.h>
#include <stdint.h>

#include "wefft/version.h"

#define WEFFT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/// Settings for making a context or a plan, as keys and values. Any function that takes options also takes null, copies
/// what it needs, and refuses keys that are not for it.
typedef struct wefft_options wefft_options;
/// The ranks that share a transform, and the devices that they run on.
typedef struct wefft_context wefft_context;
/// What to transform, and how it is spread over ranks. Its setters check their own values, and a plan checks the whole.
typedef struct wefft_problem wefft_problem;
/// A problem that is compiled for a context, and can be run many times. Making and running one is collective.
typedef struct wefft_plan wefft_plan;
/// Says which part of an array one rank holds, and where each point lies in memory.
typedef struct wefft_layout wefft_layout;
/// A distributed array: one block of memory for each rank of this process.
typedef struct wefft_array wefft_array;
/// Scratch memory that several plans can share, whose executions then run one after another.
typedef struct wefft_workspace wefft_workspace;

/// The same type as `cudaStream_t`.
typedef struct CUstream_st* wefft_stream;
/// The same type as `ncclComm_t`.
typedef struct ncclComm* wefft_nccl;

/// What most functions return: `WEFFT_OK`, or the kind of error. `wefft_last_error` then has the message.
typedef int wefft_status;
/// The values of `wefft_status`.
enum {
  WEFFT_OK = 0,              ///< The call succeeded.
  WEFFT_BAD_REQUEST = 1,     ///< The request breaks a rule or a limit, on any machine.
  WEFFT_UNSUPPORTED = 2,     ///< This build or machine cannot serve it.
  WEFFT_DEVICE_ERROR = 3,    ///< A GPU or a compiler failed, or memory ran out.
  WEFFT_LINK_ERROR = 4,      ///< A rank did not answer, or MPI failed. So does every later call on the context.
  WEFFT_INTERNAL_ERROR = 5,  ///< A fault in wefft itself.
  WEFFT_STOPPED = 6          ///< The caller's progress function stopped the call.
};

/// `WEFFT_FORWARD` or `WEFFT_BACKWARD`. A direction is the sign of the exponent, as in FFTW and cuFFT.
typedef int wefft_direction;
/// The values of `wefft_direction`.
enum {
  WEFFT_FORWARD = -1,  ///< From the input to the output.
  WEFFT_BACKWARD = 1   ///< From the output to the input.
};

/// A special value for a rank.
enum {
  WEFFT_OWN_RANK = -1  ///< Where a function takes a rank, this stands for the first rank of this process.
};

/// Returns the message of this thread's latest failed call, or "" if none has failed. It lasts until the next failure.
WEFFT_API const char* wefft_last_error(void);
/// Lets a wrapper in another language report an error of its own in the same way. Returns `status`.
WEFFT_API wefft_status wefft_set_last_error(wefft_status status, const char* text);

/// Returns the library's version, such as "0.2.0".
WEFFT_API const char* wefft_version(void);

/// Gives how many GPUs this process can use, which is 0 without a driver or in a build without CUDA.
WEFFT_API wefft_status wefft_gpu_count(int* count);
/// Picks a GPU by this process's rank on its node, and makes it current. `gpu` gets its number, or -1 if there is none.
WEFFT_API wefft_status wefft_select_gpu(int* gpu);

// Options.

/// Receives a context's warnings and the reason why it fails, on any thread.
typedef void (*wefft_log_function)(const char* message, void* data);
/// Receives the fraction of a call that is done. Returning anything but 0 stops the call.
typedef int (*wefft_progress_function)(double share, void* data);

/// Makes an empty set of options.
WEFFT_API wefft_status wefft_options_create(wefft_options** options);
/// Frees a set of options.
WEFFT_API void wefft_options_destroy(wefft_options* options);
/// Sets an option that is a word or JSON text, such as "transport" or "choices".
WEFFT_API wefft_status wefft_options_set_text(wefft_options* options, const char* key, const char* value);
/// Sets an option that is an integer or a flag, such as "workspace_limit".
WEFFT_API wefft_status wefft_options_set_integer(wefft_options* options, const char* key, int64_t value);
/// Sets an option that is a list of `count` integers, such as "architectures".
WEFFT_API wefft_status wefft_options_set_integers(wefft_options* options, const char* key, int count,
                                                  const int64_t* values);
/// Sets an option that is a real number, such as "timeout" in seconds.
WEFFT_API wefft_status wefft_options_set_real(wefft_options* options, const char* key, double value);
/// Sets an option that is a list of `count` real numbers, such as "domain.lengths".
WEFFT_API wefft_status wefft_options_set_reals(wefft_options* options, const char* key, int count,
                                               const double* values);
/// Makes a plan use this workspace. With null, it allocates its own.
WEFFT_API wefft_status wefft_options_set_workspace(wefft_options* options, const wefft_workspace* workspace);
/// Makes a context use your NCCL communicator, which must outlive it. With null, it makes its own.
WEFFT_API wefft_status wefft_options_set_nccl(wefft_options* options, wefft_nccl nccl);
/// Makes a context send its messages to `log`, which also gets `data`. With null, they go to standard error.
WEFFT_API wefft_status wefft_options_set_log(wefft_options* options, wefft_log_function log, void* data);
/// Makes a host plan report to `progress`, which also gets `data`. With null, it reports nothing.
WEFFT_API wefft_status wefft_options_set_progress(wefft_options* options, wefft_progress_function progress, void* data);

// Contexts. <wefft/wefft_mpi.h> has those of MPI.
//
// Here and below, a text that a getter gives lasts until the thread gets another, and `capacity` counts integers.

/// Makes one rank for each entry of `gpus`, all in this process. A GPU may be listed several times.
WEFFT_API wefft_status wefft_context_create_local(int ranks, const int* gpus, const wefft_options* options,
                                                  wefft_context** context);
/// Makes `ranks` ranks in this process, which run on the slow CPU back end.
WEFFT_API wefft_status wefft_context_create_cpu(int ranks, const wefft_options* options, wefft_context** context);
/// Fills `all` with the `bytes` at `own` of every process, in the order of their ranks. It returns 0 if it could.
typedef int (*wefft_all_gather)(const void* own, void* all, size_t bytes, void* user);
/// Makes one rank for each of `size` processes that have no MPI. Collective. It calls `all_gather` only before it
/// returns.
WEFFT_API wefft_status wefft_context_create_processes(int rank, int size, wefft_all_gather all_gather, void* user,
                                                      const wefft_options* options, wefft_context** context);
/// Frees the handle. Plans keep their context alive.
WEFFT_API void wefft_context_destroy(wefft_context* context);
/// Gives the context's "description" for a log, or its "machine" as JSON.
WEFFT_API wefft_status wefft_context_get_text(const wefft_context* context, const char* key, const char** value);
/// Gives the context's "size", "first_rank", "local_ranks" or "on_gpu".
WEFFT_API wefft_status wefft_context_get_integer(const wefft_context* context, const char* key, int64_t* value);
/// Gives "gpus", the GPU of each rank of this process. `values` has room for `capacity` integers.
WEFFT_API wefft_status wefft_context_get_integers(const wefft_context* context, const char* key, int64_t capacity,
                                                  int64_t* values);
/// Gives `WEFFT_LINK_ERROR` if the context has failed. Call it after waiting for a stream, before trusting a result.
WEFFT_API wefft_status wefft_context_check(const wefft_context* context);
/// Waits for all work on this process's GPUs, and then checks the context in the same way.
WEFFT_API wefft_status wefft_context_synchronize(const wefft_context* context);

// Problems.

/// Makes a problem of this real-space shape. It is a c2c transform in f64, until keys say otherwise.
WEFFT_API wefft_status wefft_problem_create(int axes, const int64_t* shape, wefft_problem** problem);
/// Makes a problem from the text of a problem file.
WEFFT_API wefft_status wefft_problem_parse(const char* json, wefft_problem** problem);
/// Makes an independent copy of a problem.
WEFFT_API wefft_status wefft_problem_copy(const wefft_problem* original, wefft_problem** problem);
/// Frees a problem. Plans have their own copy.
WEFFT_API void wefft_problem_destroy(wefft_problem* problem);
/// Sets a key that is a word, such as "kind" to "r2c".
WEFFT_API wefft_status wefft_problem_set_text(wefft_problem* problem, const char* key, const char* value);
/// Sets a key that is an integer or a flag, such as "batch" or "in_place".
WEFFT_API wefft_status wefft_problem_set_integer(wefft_problem* problem, const char* key, int64_t value);
/// Sets a key that is a list of `count` integers, such as "decomposition" or "input.ghosts".
WEFFT_API wefft_status wefft_problem_set_integers(wefft_problem* problem, const char* key, int count,
                                                  const int64_t* values);
/// Sets a key that is a real number, such as "sphere.cutoff".
WEFFT_API wefft_status wefft_problem_set_real(wefft_problem* problem, const char* key, double value);
/// Sets a key that is a list of `count` real numbers, such as "pad".
WEFFT_API wefft_status wefft_problem_set_reals(wefft_problem* problem, const char* key, int count,
                                               const double* values);
/// Gives "json", the text of the problem's file.
WEFFT_API wefft_status wefft_problem_get_text(const wefft_problem* problem, const char* key, const char** value);
/// Gives "axes", the problem's number of axes.
WEFFT_API wefft_status wefft_problem_get_integer(const wefft_problem* problem, const char* key, int64_t* value);

/// Appends a rank's block to the "input" or the "output". Add one for each rank of this process, or of the context.
/// Null `lower` and `extent` give no box; null `strides` and a `batch_stride` of 0 make it dense.
WEFFT_API wefft_status wefft_problem_add_block(wefft_problem* problem, const char* side, int axes, const int64_t* lower,
                                               const int64_t* extent, const int64_t* strides, int64_t batch_stride);
/// Appends a rank's list of a sphere's modes, with three coordinates for each mode.
WEFFT_API wefft_status wefft_problem_add_wave_vectors(wefft_problem* problem, int64_t modes, const int* coordinates);

/// Appends the problem's transform in one direction to the pipeline.
WEFFT_API wefft_status wefft_problem_add_transform(wefft_problem* problem, wefft_direction direction);
/// Appends a halo exchange to the pipeline. Going forward it fills the ghost cells, and going backward it adds them
/// into their owners.
WEFFT_API wefft_status wefft_problem_add_halo(wefft_problem* problem, wefft_direction direction);
/// Appends an operator to the pipeline, whose `body` is C++ statements. The keys "operator.*" then describe it.
WEFFT_API wefft_status wefft_problem_add_operator(wefft_problem* problem, const char* name, const char* body);
/// Adds a port to the latest operator, with a role such as "parameter" or "sum". The keys "port.*" then describe it.
WEFFT_API wefft_status wefft_problem_add_port(wefft_problem* problem, const char* name, const char* role);

/// Adds the stages that multiply the spectrum by the field "kernel", whose `type` is "real", "complex" or "auto".
WEFFT_API wefft_status wefft_problem_add_convolution(wefft_problem* problem, const char* type);
/// Adds the stages that give `fields` derivatives. `lengths` are the sides of the domain. For each field, `orders` has
/// `axes` numbers, which say how often to differentiate along each axis.
WEFFT_API wefft_status wefft_problem_add_derivatives(wefft_problem* problem, int axes, const double* lengths,
                                                     int fields, const int* orders);

// Plans.

/// Plans and compiles both directions of a problem. Collective: all ranks get the same plan, or the same error.
WEFFT_API wefft_status wefft_plan_create(const wefft_context* context, const wefft_problem* problem,
                                         const wefft_options* options, wefft_plan** plan);
/// Makes a plan for whole arrays in the host's memory. Its calls take no stream, and return when the result is there.
WEFFT_API wefft_status wefft_plan_create_host(const wefft_context* context, const wefft_problem* problem,
                                              const wefft_options* options, wefft_plan** plan);
/// Makes a plan that, run forward, solves laplacian(u) = f on the domain that the options "domain.*" describe.
WEFFT_API wefft_status wefft_plan_create_poisson(const wefft_context* context, const wefft_problem* grid,
                                                 const wefft_options* options, wefft_plan** plan);
/// Writes a plan file. It needs NVRTC, and no GPU.
WEFFT_API wefft_status wefft_plan_compile(const char* file, const wefft_problem* problem, const wefft_options* options);
/// Loads a plan file, which only the first rank reads. Collective.
WEFFT_API wefft_status wefft_plan_load(const wefft_context* context, const char* file, const wefft_options* options,
                                       wefft_plan** plan);
/// Loads a plan from the bytes of a plan file. Collective.
WEFFT_API wefft_status wefft_plan_load_bytes(const wefft_context* context, const void* contents, size_t bytes,
                                             const wefft_options* options, wefft_plan** plan);
/// Frees a plan.
WEFFT_API void wefft_plan_destroy(wefft_plan* plan);
/// Gives the plan's "problem" or "choices" as JSON, the names of its "ports" joined by commas, or its steps as
/// "forward.description" or "backward.description".
WEFFT_API wefft_status wefft_plan_get_text(const wefft_plan* plan, const char* key, const char** value);
/// Gives a host plan's "ranks", "device_bytes", "forward.rounds" or "forward.scratch_bytes". The last two exist for
/// "backward" too.
WEFFT_API wefft_status wefft_plan_get_integer(const wefft_plan* plan, const char* key, int64_t* value);
/// Lends a host plan its scratch memory, which holds the array between two rounds through the GPUs.
WEFFT_API wefft_status wefft_plan_use_scratch(wefft_plan* plan, void* memory, size_t bytes);

/// Runs a plan, where the process has one rank. Collective. It enqueues one graph launch on `stream`. Going backward,
/// the source has the output's layout. A pipeline runs forward, and an in-place plan takes the same array twice.
WEFFT_API wefft_status wefft_plan_execute(wefft_plan* plan, wefft_direction direction, const void* source, void* target,
                                          wefft_stream stream);
/// Starts a halo exchange, so that your work on the stream before `wefft_plan_finish` overlaps it. Collective.
WEFFT_API wefft_status wefft_plan_start(wefft_plan* plan, wefft_direction direction, void* array, wefft_stream stream);
/// Makes `stream` wait for the halo exchange that `wefft_plan_start` began. Collective.
WEFFT_API wefft_status wefft_plan_finish(wefft_plan* plan, wefft_stream stream);

/// Runs a plan with any number of ranks in the process, and checks the arrays' sizes. Collective. Give a stream for
/// each rank of this process, one for all, or none for the default stream. A pipeline that has only sums takes a null
/// target.
WEFFT_API wefft_status wefft_plan_execute_arrays(wefft_plan* plan, wefft_direction direction, const wefft_array* source,
                                                 wefft_array* target, int count, const wefft_stream* streams);
/// Starts a halo exchange, with an array and streams as for `wefft_plan_execute_arrays`. Collective.
WEFFT_API wefft_status wefft_plan_start_arrays(wefft_plan* plan, wefft_direction direction, wefft_array* array,
                                               int count, const wefft_stream* streams);
/// Makes the streams wait for the halo exchange that `wefft_plan_start_arrays` began. Collective.
WEFFT_API wefft_status wefft_plan_finish_arrays(wefft_plan* plan, int count, const wefft_stream* streams);

/// Gives a pipeline's parameter this integer in every later call.
WEFFT_API wefft_status wefft_plan_bind_integer(wefft_plan* plan, const char* port, int64_t value);
/// Gives a pipeline's parameter this real number in every later call.
WEFFT_API wefft_status wefft_plan_bind_real(wefft_plan* plan, const char* port, double value);
/// Gives a pipeline's parameter this complex number in every later call.
WEFFT_API wefft_status wefft_plan_bind_complex(wefft_plan* plan, const char* port, double real, double imag);
/// Gives a pipeline's parameter a copy of this struct in every later call.
WEFFT_API wefft_status wefft_plan_bind_structure(wefft_plan* plan, const char* port, const void* value, size_t bytes);
/// Lends a pipeline's port the array at `pointer` for every later call, where the process has one rank.
WEFFT_API wefft_status wefft_plan_bind_pointer(wefft_plan* plan, const char* port, const void* pointer);
/// Lends a pipeline's port this array for every later call.
WEFFT_API wefft_status wefft_plan_bind_array(wefft_plan* plan, const char* port, const wefft_array* array);

// Layouts and arrays. A plan's arrays have the names "input", "output" and, for a port such as mask, "port.mask".

/// Describes one rank's part of the plan's array `name`. `rank` is any rank of the context, or `WEFFT_OWN_RANK`.
WEFFT_API wefft_status wefft_layout_create(const wefft_plan* plan, const char* name, int rank, wefft_layout** layout);
/// Frees a layout.
WEFFT_API void wefft_layout_destroy(wefft_layout* layout);
/// Gives the layout's "precision".
WEFFT_API wefft_status wefft_layout_get_text(const wefft_layout* layout, const char* key, const char** value);
/// Gives the layout's "axes", "batch", "batch_stride", "offset", "is_complex", "element_bytes", "bytes" or "size".
WEFFT_API wefft_status wefft_layout_get_integer(const wefft_layout* layout, const char* key, int64_t* value);
/// Gives the layout's "global_shape", "lower", "extent", "strides", "ghosts", "upper_ghosts" or "wave_vectors".
/// `values` has room for `capacity` integers.
WEFFT_API wefft_status wefft_layout_get_integers(const wefft_layout* layout, const char* key, int64_t capacity,
                                                 int64_t* values);
/// Gives a signed wavenumber for each of the box's indices along a transformed axis of a spectrum.
WEFFT_API wefft_status wefft_layout_get_wavenumbers(const wefft_layout* layout, int axis, int64_t capacity,
                                                    int64_t* values);

/// Allocates the plan's array `name`: an uninitialised block for each rank of this process, on that rank's device.
WEFFT_API wefft_status wefft_array_create(const wefft_plan* plan, const char* name, wefft_array** array);
/// Wraps the caller's blocks, one for each rank of this process. If `bytes` is null, their sizes go unchecked.
WEFFT_API wefft_status wefft_array_borrow(int ranks, void* const* blocks, const size_t* bytes, wefft_array** array);
/// Makes later calls check the array's type against the plan's. `real_bytes` is 4 or 8, or 0 for no check.
WEFFT_API wefft_status wefft_array_set_type(wefft_array* array, int real_bytes, int is_complex);
/// Frees an array. The blocks of one from `wefft_array_borrow` stay yours.
WEFFT_API void wefft_array_destroy(wefft_array* array);
/// Gives the pointer to a block, which is null if that is empty. `local` counts this process's ranks from 0.
WEFFT_API wefft_status wefft_array_get_block(const wefft_array* array, int local, void** block);
/// Waits for the device's earlier work, and fills a whole block of an array from `wefft_array_create`.
WEFFT_API wefft_status wefft_array_copy_from_host(wefft_array* array, int local, const void* host, size_t bytes);
/// Waits for the device's earlier work, and copies out a whole block of an array from `wefft_array_create`.
WEFFT_API wefft_status wefft_array_copy_to_host(const wefft_array* array, int local, void* host, size_t bytes);

// Files. These are collective, and wait for all earlier work on this process's GPUs. `name` says which of the plan's
// arrays `array` is.

/// Saves the array to a .npy file, which `numpy.load` reads as the whole array, without ghost cells. If the call fails,
/// any old file of that name stays as it was.
WEFFT_API wefft_status wefft_array_save(const wefft_plan* plan, const char* name, const wefft_array* array,
                                        const char* file);
/// Fills the array from a .npy file of the whole array's shape and type, whichever ranks and layout saved it.
WEFFT_API wefft_status wefft_array_load(const wefft_plan* plan, const char* name, wefft_array* array, const char* file);
/// Copies the whole array to `host` on the process of the rank `root`, without ghost cells or gaps, and in the order of
/// the problem's storage. There `bytes` must be its size. The other processes may give null.
WEFFT_API wefft_status wefft_array_gather(const wefft_plan* plan, const char* name, const wefft_array* array, int root,
                                          void* host, size_t bytes);

// Memory.

/// Gives the size of the workspace that a plan with these arguments needs. Collective.
WEFFT_API wefft_status wefft_workspace_bytes_for(const wefft_context* context, const wefft_problem* problem,
                                                 const wefft_options* options, size_t* bytes);
/// Allocates a workspace of `bytes` on each rank. Collective.
WEFFT_API wefft_status wefft_workspace_create(const wefft_context* context, size_t bytes, wefft_workspace** workspace);
/// Makes a workspace of `bytes` at each of your blocks, which must last until the last plan that uses them is gone.
WEFFT_API wefft_status wefft_workspace_borrow(const wefft_context* context, int ranks, void* const* blocks,
                                              size_t bytes, wefft_workspace** workspace);
/// Makes a handle for a plan's workspace, so that other plans can share it.
WEFFT_API wefft_status wefft_workspace_of_plan(const wefft_plan* plan, wefft_workspace** workspace);
/// Frees the handle. Plans keep their workspace alive.
WEFFT_API void wefft_workspace_destroy(wefft_workspace* workspace);
/// Gives "bytes", the workspace's size on each rank.
WEFFT_API wefft_status wefft_workspace_get_integer(const wefft_workspace* workspace, const char* key, int64_t* value);

/// Allocates host memory that GPUs copy at the full rate of their links. If pinning fails, the memory is ordinary.
WEFFT_API wefft_status wefft_pinned_allocate(size_t bytes, void** memory);
/// Frees memory from `wefft_pinned_allocate`.
WEFFT_API wefft_status wefft_pinned_free(void* memory);

#ifdef __cplusplus
}
#endif

#ifdef WEFFT_WITH_MPI
#include "wefft/wefft_mpi.h"
#endif

#endif  // WEFFT_WEFFT_H
