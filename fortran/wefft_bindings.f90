! The functions of <wefft/wefft.h> that the module wefft calls, each as c_NAME. Not part of the public interface.
module wefft_bindings
  use, intrinsic :: iso_c_binding
  implicit none

  ! Each is spelled out, since gfortran 12 loses `value` from the arguments of a `procedure(...), bind(c)`.
  interface
    type(c_ptr) function c_last_error() bind(c, name='wefft_last_error')
      import
    end function
    type(c_ptr) function c_version() bind(c, name='wefft_version')
      import
    end function
    integer(c_int) function c_set_last_error(status, text) bind(c, name='wefft_set_last_error')
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: text(*)
    end function
    integer(c_int) function c_gpu_count(count) bind(c, name='wefft_gpu_count')
      import
      integer(c_int), intent(out) :: count
    end function
    integer(c_int) function c_select_gpu(gpu) bind(c, name='wefft_select_gpu')
      import
      integer(c_int), intent(out) :: gpu
    end function
    integer(c_int) function c_options_create(options) bind(c, name='wefft_options_create')
      import
      type(c_ptr), intent(out) :: options
    end function
    integer(c_int) function c_options_set_workspace(options, workspace) bind(c, name='wefft_options_set_workspace')
      import
      type(c_ptr), value :: options, workspace
    end function
    integer(c_int) function c_options_set_nccl(options, nccl) bind(c, name='wefft_options_set_nccl')
      import
      type(c_ptr), value :: options, nccl
    end function
    integer(c_int) function c_options_set_log(options, log, data) bind(c, name='wefft_options_set_log')
      import
      type(c_ptr), value :: options, data
      type(c_funptr), value :: log
    end function
    integer(c_int) function c_options_set_progress(options, progress, data) bind(c, name='wefft_options_set_progress')
      import
      type(c_ptr), value :: options, data
      type(c_funptr), value :: progress
    end function
    integer(c_int) function c_context_create_local(ranks, gpus, options, context) &
        bind(c, name='wefft_context_create_local')
      import
      integer(c_int), value :: ranks
      integer(c_int), intent(in) :: gpus(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_context_create_cpu(ranks, options, context) bind(c, name='wefft_context_create_cpu')
      import
      integer(c_int), value :: ranks
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_context_check(context) bind(c, name='wefft_context_check')
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_context_synchronize(context) bind(c, name='wefft_context_synchronize')
      import
      type(c_ptr), value :: context
    end function
    integer(c_int) function c_problem_create(axes, shape, problem) bind(c, name='wefft_problem_create')
      import
      integer(c_int), value :: axes
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), intent(out) :: problem
    end function
    integer(c_int) function c_problem_parse(json, problem) bind(c, name='wefft_problem_parse')
      import
      character(kind=c_char), intent(in) :: json(*)
      type(c_ptr), intent(out) :: problem
    end function
    integer(c_int) function c_problem_copy(original, problem) bind(c, name='wefft_problem_copy')
      import
      type(c_ptr), value :: original
      type(c_ptr), intent(out) :: problem
    end function
    integer(c_int) function c_problem_add_block(problem, side, axes, lower, extent, strides, batch_stride) &
        bind(c, name='wefft_problem_add_block')
      import
      type(c_ptr), value :: problem
      character(kind=c_char), intent(in) :: side(*)
      integer(c_int), value :: axes
      integer(c_int64_t), intent(in), optional :: lower(*), extent(*), strides(*)
      integer(c_int64_t), value :: batch_stride
    end function
    integer(c_int) function c_problem_add_wave_vectors(problem, modes, coordinates) &
        bind(c, name='wefft_problem_add_wave_vectors')
      import
      type(c_ptr), value :: problem
      integer(c_int64_t), value :: modes
      integer(c_int), intent(in) :: coordinates(*)
    end function
    integer(c_int) function c_problem_add_transform(problem, direction) bind(c, name='wefft_problem_add_transform')
      import
      type(c_ptr), value :: problem
      integer(c_int), value :: direction
    end function
    integer(c_int) function c_problem_add_halo(problem, direction) bind(c, name='wefft_problem_add_halo')
      import
      type(c_ptr), value :: problem
      integer(c_int), value :: direction
    end function
    integer(c_int) function c_problem_add_operator(problem, name, body) bind(c, name='wefft_problem_add_operator')
      import
      type(c_ptr), value :: problem
      character(kind=c_char), intent(in) :: name(*), body(*)
    end function
    integer(c_int) function c_problem_add_port(problem, name, role) bind(c, name='wefft_problem_add_port')
      import
      type(c_ptr), value :: problem
      character(kind=c_char), intent(in) :: name(*), role(*)
    end function
    integer(c_int) function c_problem_add_convolution(problem, type) bind(c, name='wefft_problem_add_convolution')
      import
      type(c_ptr), value :: problem
      character(kind=c_char), intent(in) :: type(*)
    end function
    integer(c_int) function c_problem_add_derivatives(problem, axes, lengths, fields, orders) &
        bind(c, name='wefft_problem_add_derivatives')
      import
      type(c_ptr), value :: problem
      integer(c_int), value :: axes, fields
      real(c_double), intent(in) :: lengths(*)
      integer(c_int), intent(in) :: orders(*)
    end function
    integer(c_int) function c_plan_compile(file, problem, options) bind(c, name='wefft_plan_compile')
      import
      character(kind=c_char), intent(in) :: file(*)
      type(c_ptr), value :: problem, options
    end function
    integer(c_int) function c_plan_load(context, file, options, plan) bind(c, name='wefft_plan_load')
      import
      type(c_ptr), value :: context, options
      character(kind=c_char), intent(in) :: file(*)
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_load_bytes(context, contents, bytes, options, plan) &
        bind(c, name='wefft_plan_load_bytes')
      import
      type(c_ptr), value :: context, contents, options
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_use_scratch(plan, memory, bytes) bind(c, name='wefft_plan_use_scratch')
      import
      type(c_ptr), value :: plan, memory
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_plan_execute_arrays(plan, direction, source, target, count, streams) &
        bind(c, name='wefft_plan_execute_arrays')
      import
      type(c_ptr), value :: plan, source, target
      integer(c_int), value :: direction, count
      type(c_ptr), intent(in) :: streams(*)
    end function
    integer(c_int) function c_plan_start_arrays(plan, direction, array, count, streams) &
        bind(c, name='wefft_plan_start_arrays')
      import
      type(c_ptr), value :: plan, array
      integer(c_int), value :: direction, count
      type(c_ptr), intent(in) :: streams(*)
    end function
    integer(c_int) function c_plan_finish_arrays(plan, count, streams) bind(c, name='wefft_plan_finish_arrays')
      import
      type(c_ptr), value :: plan
      integer(c_int), value :: count
      type(c_ptr), intent(in) :: streams(*)
    end function
    integer(c_int) function c_plan_bind_integer(plan, port, value) bind(c, name='wefft_plan_bind_integer')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: port(*)
      integer(c_int64_t), value :: value
    end function
    integer(c_int) function c_plan_bind_real(plan, port, value) bind(c, name='wefft_plan_bind_real')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: port(*)
      real(c_double), value :: value
    end function
    integer(c_int) function c_plan_bind_complex(plan, port, real, imag) bind(c, name='wefft_plan_bind_complex')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: port(*)
      real(c_double), value :: real, imag
    end function
    integer(c_int) function c_plan_bind_structure(plan, port, value, bytes) bind(c, name='wefft_plan_bind_structure')
      import
      type(c_ptr), value :: plan, value
      character(kind=c_char), intent(in) :: port(*)
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_plan_bind_array(plan, port, array) bind(c, name='wefft_plan_bind_array')
      import
      type(c_ptr), value :: plan, array
      character(kind=c_char), intent(in) :: port(*)
    end function
    integer(c_int) function c_layout_create(plan, name, rank, layout) bind(c, name='wefft_layout_create')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: rank
      type(c_ptr), intent(out) :: layout
    end function
    integer(c_int) function c_layout_get_wavenumbers(layout, axis, capacity, values) &
        bind(c, name='wefft_layout_get_wavenumbers')
      import
      type(c_ptr), value :: layout
      integer(c_int), value :: axis
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout) :: values(*)
    end function
    integer(c_int) function c_array_create(plan, name, array) bind(c, name='wefft_array_create')
      import
      type(c_ptr), value :: plan
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: array
    end function
    integer(c_int) function c_array_borrow(ranks, blocks, bytes, array) bind(c, name='wefft_array_borrow')
      import
      integer(c_int), value :: ranks
      type(c_ptr), intent(in) :: blocks(*)
      integer(c_size_t), intent(in), optional :: bytes(*)
      type(c_ptr), intent(out) :: array
    end function
    integer(c_int) function c_array_set_type(array, real_bytes, is_complex) bind(c, name='wefft_array_set_type')
      import
      type(c_ptr), value :: array
      integer(c_int), value :: real_bytes, is_complex
    end function
    integer(c_int) function c_array_get_block(array, local, block) bind(c, name='wefft_array_get_block')
      import
      type(c_ptr), value :: array
      integer(c_int), value :: local
      type(c_ptr), intent(out) :: block
    end function
    integer(c_int) function c_array_copy_from_host(array, local, host, bytes) bind(c, name='wefft_array_copy_from_host')
      import
      type(c_ptr), value :: array, host
      integer(c_int), value :: local
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_array_copy_to_host(array, local, host, bytes) bind(c, name='wefft_array_copy_to_host')
      import
      type(c_ptr), value :: array, host
      integer(c_int), value :: local
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_array_save(plan, name, array, file) bind(c, name='wefft_array_save')
      import
      type(c_ptr), value :: plan, array
      character(kind=c_char), intent(in) :: name(*), file(*)
    end function
    integer(c_int) function c_array_load(plan, name, array, file) bind(c, name='wefft_array_load')
      import
      type(c_ptr), value :: plan, array
      character(kind=c_char), intent(in) :: name(*), file(*)
    end function
    integer(c_int) function c_array_gather(plan, name, array, root, host, bytes) bind(c, name='wefft_array_gather')
      import
      type(c_ptr), value :: plan, array, host
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: root
      integer(c_size_t), value :: bytes
    end function
    integer(c_int) function c_workspace_bytes_for(context, problem, options, bytes) &
        bind(c, name='wefft_workspace_bytes_for')
      import
      type(c_ptr), value :: context, problem, options
      integer(c_size_t), intent(out) :: bytes
    end function
    integer(c_int) function c_workspace_create(context, bytes, workspace) bind(c, name='wefft_workspace_create')
      import
      type(c_ptr), value :: context
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: workspace
    end function
    integer(c_int) function c_workspace_borrow(context, ranks, blocks, bytes, workspace) &
        bind(c, name='wefft_workspace_borrow')
      import
      type(c_ptr), value :: context
      integer(c_int), value :: ranks
      type(c_ptr), intent(in) :: blocks(*)
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: workspace
    end function
    integer(c_int) function c_workspace_of_plan(plan, workspace) bind(c, name='wefft_workspace_of_plan')
      import
      type(c_ptr), value :: plan
      type(c_ptr), intent(out) :: workspace
    end function
    integer(c_int) function c_pinned_allocate(bytes, memory) bind(c, name='wefft_pinned_allocate')
      import
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(out) :: memory
    end function
    integer(c_int) function c_pinned_free(memory) bind(c, name='wefft_pinned_free')
      import
      type(c_ptr), value :: memory
    end function
    subroutine c_options_destroy(handle) bind(c, name='wefft_options_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_context_destroy(handle) bind(c, name='wefft_context_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_problem_destroy(handle) bind(c, name='wefft_problem_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_plan_destroy(handle) bind(c, name='wefft_plan_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_layout_destroy(handle) bind(c, name='wefft_layout_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_array_destroy(handle) bind(c, name='wefft_array_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_workspace_destroy(handle) bind(c, name='wefft_workspace_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function c_options_set_text(handle, key, value) bind(c, name='wefft_options_set_text')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function c_problem_set_text(handle, key, value) bind(c, name='wefft_problem_set_text')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*), value(*)
    end function
    integer(c_int) function c_options_set_integers(handle, key, count, values) &
        bind(c, name='wefft_options_set_integers')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: values(*)
    end function
    integer(c_int) function c_problem_set_integers(handle, key, count, values) &
        bind(c, name='wefft_problem_set_integers')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int), value :: count
      integer(c_int64_t), intent(in) :: values(*)
    end function
    integer(c_int) function c_options_set_reals(handle, key, count, values) bind(c, name='wefft_options_set_reals')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int), value :: count
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function c_problem_set_reals(handle, key, count, values) bind(c, name='wefft_problem_set_reals')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int), value :: count
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function c_context_get_text(handle, key, value) bind(c, name='wefft_context_get_text')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function c_problem_get_text(handle, key, value) bind(c, name='wefft_problem_get_text')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function c_plan_get_text(handle, key, value) bind(c, name='wefft_plan_get_text')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function c_layout_get_text(handle, key, value) bind(c, name='wefft_layout_get_text')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      type(c_ptr), intent(out) :: value
    end function
    integer(c_int) function c_context_get_integer(handle, key, value) bind(c, name='wefft_context_get_integer')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), intent(out) :: value
    end function
    integer(c_int) function c_problem_get_integer(handle, key, value) bind(c, name='wefft_problem_get_integer')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), intent(out) :: value
    end function
    integer(c_int) function c_plan_get_integer(handle, key, value) bind(c, name='wefft_plan_get_integer')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), intent(out) :: value
    end function
    integer(c_int) function c_layout_get_integer(handle, key, value) bind(c, name='wefft_layout_get_integer')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), intent(out) :: value
    end function
    integer(c_int) function c_workspace_get_integer(handle, key, value) bind(c, name='wefft_workspace_get_integer')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), intent(out) :: value
    end function
    integer(c_int) function c_context_get_integers(handle, key, capacity, values) &
        bind(c, name='wefft_context_get_integers')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout) :: values(*)
    end function
    integer(c_int) function c_layout_get_integers(handle, key, capacity, values) &
        bind(c, name='wefft_layout_get_integers')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: key(*)
      integer(c_int64_t), value :: capacity
      integer(c_int64_t), intent(inout) :: values(*)
    end function
    integer(c_int) function c_plan_create(context, problem, options, plan) bind(c, name='wefft_plan_create')
      import
      type(c_ptr), value :: context, problem, options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_create_host(context, problem, options, plan) bind(c, name='wefft_plan_create_host')
      import
      type(c_ptr), value :: context, problem, options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_int) function c_plan_create_poisson(context, problem, options, plan) &
        bind(c, name='wefft_plan_create_poisson')
      import
      type(c_ptr), value :: context, problem, options
      type(c_ptr), intent(out) :: plan
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface
end module wefft_bindings
