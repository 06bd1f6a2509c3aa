! wefft for Fortran 2018. docs/c-and-fortran.md is the manual, and the module wefft_mpi has MPI contexts.
!
! Each function returns a status, and does what the one of its name in <wefft/wefft.h> does. Arrays are in Fortran's
! order, and axes and indices count from 1. Ranks and GPUs count from 0, as in MPI and CUDA.
module wefft
  use wefft_bindings
  use wefft_calls
  use wefft_files
  use wefft_handles
  use wefft_keys
  use wefft_layouts
  use wefft_problems
  implicit none
  private

  public :: WEFFT_OK, WEFFT_BAD_REQUEST, WEFFT_UNSUPPORTED, WEFFT_DEVICE_ERROR, WEFFT_LINK_ERROR, WEFFT_INTERNAL_ERROR
  public :: WEFFT_STOPPED, WEFFT_FORWARD, WEFFT_BACKWARD
  public :: wefft_options, wefft_context, wefft_problem, wefft_plan, wefft_layout, wefft_array, wefft_workspace
  public :: wefft_last_error, wefft_version, wefft_gpu_count, wefft_select_gpu, wefft_set, wefft_get, wefft_destroy
  public :: wefft_options_create, wefft_options_set_workspace, wefft_options_set_nccl, wefft_options_set_log
  public :: wefft_options_set_progress
  public :: wefft_context_create_local, wefft_context_create_cpu, wefft_context_check, wefft_context_synchronize
  public :: wefft_problem_create, wefft_problem_parse, wefft_problem_copy, wefft_problem_add_block
  public :: wefft_problem_add_wave_vectors, wefft_problem_add_transform, wefft_problem_add_halo
  public :: wefft_problem_add_operator
  public :: wefft_problem_add_port, wefft_problem_add_convolution, wefft_problem_add_derivatives
  public :: wefft_plan_create, wefft_plan_create_host, wefft_plan_create_poisson, wefft_plan_use_scratch
  public :: wefft_plan_compile, wefft_plan_load, wefft_plan_load_bytes
  public :: wefft_plan_execute, wefft_plan_start, wefft_plan_finish
  public :: wefft_plan_bind, wefft_plan_bind_structure, wefft_plan_bind_array
  public :: wefft_plan_get_layout, wefft_plan_get_wavenumbers, wefft_plan_get_wave_vectors
  public :: wefft_array_create, wefft_array_borrow, wefft_array_get_block
  public :: wefft_array_copy_from_host, wefft_array_copy_to_host
  public :: wefft_array_save, wefft_array_load, wefft_array_gather
  public :: wefft_workspace_bytes_for, wefft_workspace_create, wefft_workspace_borrow, wefft_workspace_of_plan
  public :: wefft_pinned_allocate, wefft_pinned_free

  interface wefft_plan_bind
    module procedure bind_i4, bind_i8, bind_r4, bind_r8, bind_c4, bind_c8
  end interface

contains

  function wefft_version() result(text)
    character(:), allocatable :: text
    call from_c(c_version(), text)
  end function

  integer function wefft_gpu_count(count) result(status)
    integer, intent(out) :: count
    integer(c_int) :: number
    status = c_gpu_count(number)
    if (status == WEFFT_OK) count = number
  end function

  integer function wefft_select_gpu(gpu) result(status)
    integer, intent(out) :: gpu
    integer(c_int) :: number
    status = c_select_gpu(number)
    if (status == WEFFT_OK) gpu = number
  end function

  integer function wefft_options_create(options) result(status)
    type(wefft_options), intent(out) :: options
    status = c_options_create(options%pointer)
  end function

  integer function wefft_options_set_workspace(options, workspace) result(status)
    type(wefft_options), intent(in) :: options
    type(wefft_workspace), intent(in) :: workspace
    status = c_options_set_workspace(options%pointer, workspace%pointer)
  end function

  integer function wefft_options_set_nccl(options, nccl) result(status)
    type(wefft_options), intent(in) :: options
    type(c_ptr), intent(in) :: nccl
    status = c_options_set_nccl(options%pointer, nccl)
  end function

  integer function wefft_options_set_log(options, log, data) result(status)
    type(wefft_options), intent(in) :: options
    type(c_funptr), intent(in) :: log
    type(c_ptr), intent(in) :: data
    status = c_options_set_log(options%pointer, log, data)
  end function

  integer function wefft_options_set_progress(options, progress, data) result(status)
    type(wefft_options), intent(in) :: options
    type(c_funptr), intent(in) :: progress
    type(c_ptr), intent(in) :: data
    status = c_options_set_progress(options%pointer, progress, data)
  end function

  integer function wefft_context_create_local(gpus, context, options) result(status)
    integer, intent(in) :: gpus(:)
    type(wefft_context), intent(out) :: context
    type(wefft_options), intent(in), optional :: options
    status = c_context_create_local(size(gpus, kind=c_int), int(gpus, c_int), pointer_of(options), context%pointer)
  end function

  integer function wefft_context_create_cpu(ranks, context, options) result(status)
    integer, intent(in) :: ranks
    type(wefft_context), intent(out) :: context
    type(wefft_options), intent(in), optional :: options
    status = c_context_create_cpu(int(ranks, c_int), pointer_of(options), context%pointer)
  end function

  integer function wefft_context_check(context) result(status)
    type(wefft_context), intent(in) :: context
    status = c_context_check(context%pointer)
  end function

  integer function wefft_context_synchronize(context) result(status)
    type(wefft_context), intent(in) :: context
    status = c_context_synchronize(context%pointer)
  end function

  integer function wefft_plan_create(context, problem, plan, options) result(status)
    type(wefft_context), intent(in) :: context
    type(wefft_problem), intent(in) :: problem
    type(wefft_plan), intent(out) :: plan
    type(wefft_options), intent(in), optional :: options
    status = c_plan_create(context%pointer, problem%pointer, pointer_of(options), plan%pointer)
  end function

  integer function wefft_plan_create_host(context, problem, plan, options) result(status)
    type(wefft_context), intent(in) :: context
    type(wefft_problem), intent(in) :: problem
    type(wefft_plan), intent(out) :: plan
    type(wefft_options), intent(in), optional :: options
    status = c_plan_create_host(context%pointer, problem%pointer, pointer_of(options), plan%pointer)
  end function

  integer function wefft_plan_create_poisson(context, grid, plan, options) result(status)
    type(wefft_context), intent(in) :: context
    type(wefft_problem), intent(in) :: grid
    type(wefft_plan), intent(out) :: plan
    type(wefft_options), intent(in), optional :: options
    status = c_plan_create_poisson(context%pointer, grid%pointer, pointer_of(options), plan%pointer)
  end function

  integer function wefft_plan_compile(file, problem, options) result(status)
    character(*), intent(in) :: file
    type(wefft_problem), intent(in) :: problem
    type(wefft_options), intent(in), optional :: options
    status = c_plan_compile(to_c(file), problem%pointer, pointer_of(options))
  end function

  integer function wefft_plan_load(context, file, plan, options) result(status)
    type(wefft_context), intent(in) :: context
    character(*), intent(in) :: file
    type(wefft_plan), intent(out) :: plan
    type(wefft_options), intent(in), optional :: options
    status = c_plan_load(context%pointer, to_c(file), pointer_of(options), plan%pointer)
  end function

  integer function wefft_plan_load_bytes(context, contents, bytes, plan, options) result(status)
    type(wefft_context), intent(in) :: context
    type(c_ptr), intent(in) :: contents
    integer(c_size_t), intent(in) :: bytes
    type(wefft_plan), intent(out) :: plan
    type(wefft_options), intent(in), optional :: options
    status = c_plan_load_bytes(context%pointer, contents, bytes, pointer_of(options), plan%pointer)
  end function

  integer function wefft_plan_use_scratch(plan, memory, bytes) result(status)
    type(wefft_plan), intent(in) :: plan
    type(c_ptr), intent(in) :: memory
    integer(c_size_t), intent(in) :: bytes
    status = c_plan_use_scratch(plan%pointer, memory, bytes)
  end function

  integer function bind_i4(plan, port, value) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    integer(c_int32_t), intent(in) :: value
    status = c_plan_bind_integer(plan%pointer, to_c(port), int(value, c_int64_t))
  end function

  integer function bind_i8(plan, port, value) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    integer(c_int64_t), intent(in) :: value
    status = c_plan_bind_integer(plan%pointer, to_c(port), value)
  end function

  integer function bind_r4(plan, port, value) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    real(c_float), intent(in) :: value
    status = c_plan_bind_real(plan%pointer, to_c(port), real(value, c_double))
  end function

  integer function bind_r8(plan, port, value) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    real(c_double), intent(in) :: value
    status = c_plan_bind_real(plan%pointer, to_c(port), value)
  end function

  integer function bind_c4(plan, port, value) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    complex(c_float_complex), intent(in) :: value
    status = c_plan_bind_complex(plan%pointer, to_c(port), real(value, c_double), real(aimag(value), c_double))
  end function

  integer function bind_c8(plan, port, value) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    complex(c_double_complex), intent(in) :: value
    status = c_plan_bind_complex(plan%pointer, to_c(port), real(value), aimag(value))
  end function

  integer function wefft_plan_bind_structure(plan, port, value, bytes) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    type(*), intent(in), target :: value
    integer(c_size_t), intent(in) :: bytes
    status = c_plan_bind_structure(plan%pointer, to_c(port), c_loc(value), bytes)
  end function

  integer function wefft_array_create(plan, name, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(out) :: array
    status = c_array_create(plan%pointer, to_c(name), array%pointer)
  end function

  integer function wefft_array_borrow(blocks, array, bytes) result(status)
    type(c_ptr), intent(in) :: blocks(:)
    type(wefft_array), intent(out) :: array
    integer(c_size_t), intent(in), optional :: bytes(:)
    if (.not. present(bytes)) then
      status = c_array_borrow(size(blocks, kind=c_int), blocks, array=array%pointer)
    else if (size(bytes) == size(blocks)) then
      status = c_array_borrow(size(blocks, kind=c_int), blocks, bytes, array%pointer)
    else
      status = refuse('the blocks and their sizes differ in number; give a size for each')
    end if
  end function

  integer function wefft_array_get_block(array, block, local) result(status)
    type(wefft_array), intent(in) :: array
    type(c_ptr), intent(out) :: block
    integer, intent(in), optional :: local
    status = c_array_get_block(array%pointer, or_default(local, 0), block)
  end function

  integer function wefft_workspace_bytes_for(context, problem, bytes, options) result(status)
    type(wefft_context), intent(in) :: context
    type(wefft_problem), intent(in) :: problem
    integer(c_size_t), intent(out) :: bytes
    type(wefft_options), intent(in), optional :: options
    status = c_workspace_bytes_for(context%pointer, problem%pointer, pointer_of(options), bytes)
  end function

  integer function wefft_workspace_create(context, bytes, workspace) result(status)
    type(wefft_context), intent(in) :: context
    integer(c_size_t), intent(in) :: bytes
    type(wefft_workspace), intent(out) :: workspace
    status = c_workspace_create(context%pointer, bytes, workspace%pointer)
  end function

  integer function wefft_workspace_borrow(context, blocks, bytes, workspace) result(status)
    type(wefft_context), intent(in) :: context
    type(c_ptr), intent(in) :: blocks(:)
    integer(c_size_t), intent(in) :: bytes
    type(wefft_workspace), intent(out) :: workspace
    status = c_workspace_borrow(context%pointer, size(blocks, kind=c_int), blocks, bytes, workspace%pointer)
  end function

  integer function wefft_workspace_of_plan(plan, workspace) result(status)
    type(wefft_plan), intent(in) :: plan
    type(wefft_workspace), intent(out) :: workspace
    status = c_workspace_of_plan(plan%pointer, workspace%pointer)
  end function

  integer function wefft_pinned_allocate(bytes, memory) result(status)
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr), intent(out) :: memory
    status = c_pinned_allocate(bytes, memory)
  end function

  integer function wefft_pinned_free(memory) result(status)
    type(c_ptr), intent(in) :: memory
    status = c_pinned_free(memory)
  end function
end module wefft
