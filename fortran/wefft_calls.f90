! The calls that take arrays, in each form that Fortran has for one. Use them through the module wefft.
module wefft_calls
  use wefft_bindings
  use wefft_handles
  implicit none
  private
  public :: wefft_plan_execute, wefft_plan_start, wefft_plan_finish, wefft_plan_bind_array
  public :: wefft_array_copy_from_host, wefft_array_copy_to_host
  public :: memory_view, kind_of, view, view_at, borrow

  interface wefft_plan_execute
    module procedure execute_r4_r4, execute_r4_c4, execute_c4_r4, execute_c4_c4
    module procedure execute_r8_r8, execute_r8_c8, execute_c8_r8, execute_c8_c8
    module procedure execute_pointers, execute_addresses, execute_arrays
  end interface
  interface wefft_plan_start
    module procedure start_r4, start_r8, start_c4, start_c8, start_pointer, start_address, start_arrays
  end interface
  interface wefft_plan_bind_array
    module procedure bind_array_r4, bind_array_r8, bind_array_c4, bind_array_c8, bind_pointer, bind_address, bind_array
  end interface
  interface wefft_array_copy_from_host
    module procedure from_host_r4, from_host_r8, from_host_c4, from_host_c8
  end interface
  interface wefft_array_copy_to_host
    module procedure to_host_r4, to_host_r8, to_host_c4, to_host_c8
  end interface

  type :: element_kind
    integer(c_int) :: real_bytes = 0, is_complex = 0  ! no bytes if unknown
  end type

  ! Memory that may be a device's, and so is never read or copied here.
  type :: memory_view
    type(c_ptr) :: address = c_null_ptr
    integer(c_size_t) :: bytes = -1  ! negative if unknown
    logical :: has_gaps = .false.
    type(element_kind) :: element = element_kind()
  end type

  interface kind_of
    module procedure kind_of_r4, kind_of_r8, kind_of_c4, kind_of_c8
  end interface

contains

  type(element_kind) function kind_of_r4(array) result(element)
    real(c_float), intent(in) :: array(..)
    element = element_kind(storage_size(array) / 8, 0)
  end function

  type(element_kind) function kind_of_r8(array) result(element)
    real(c_double), intent(in) :: array(..)
    element = element_kind(storage_size(array) / 8, 0)
  end function

  type(element_kind) function kind_of_c4(array) result(element)
    complex(c_float_complex), intent(in) :: array(..)
    element = element_kind(storage_size(array) / 16, 1)
  end function

  type(element_kind) function kind_of_c8(array) result(element)
    complex(c_double_complex), intent(in) :: array(..)
    element = element_kind(storage_size(array) / 16, 1)
  end function

  type(memory_view) function view(array, element)
    type(*), target :: array(..)
    type(element_kind), intent(in) :: element
    view = memory_view(element=element)
    ! A scalar is the first element of an array. The size of an assumed-size array comes out negative.
    if (rank(array) > 0) view%bytes = size(array, kind=c_size_t) * element%real_bytes * (1 + element%is_complex)
    if (view%bytes == 0) return
    if (view%bytes > 0) view%has_gaps = .not. is_contiguous(array)
    if (.not. view%has_gaps) view%address = c_loc(array)
  end function

  type(memory_view) function view_at(address)
    integer(c_intptr_t), intent(in) :: address
    view_at = memory_view(transfer(address, c_null_ptr))
  end function

  integer function borrow(memory, array) result(status)
    type(memory_view), intent(in) :: memory
    type(wefft_array), intent(out) :: array
    if (memory%has_gaps) then
      status = refuse('an array is not contiguous; pass the whole one, and give the problem its ghosts or strides')
    else if (memory%bytes < 0) then
      status = c_array_borrow(1_c_int, [memory%address], array=array%pointer)
    else
      status = c_array_borrow(1_c_int, [memory%address], [memory%bytes], array%pointer)
    end if
    if (status == WEFFT_OK) status = c_array_set_type(array%pointer, memory%element%real_bytes, memory%element%is_complex)
  end function

  ! Returns one stream for all ranks, or one for each.
  function stream_list(stream, streams) result(list)
    integer(c_intptr_t), intent(in), optional :: stream, streams(:)
    type(c_ptr), allocatable :: list(:)
    integer :: i
    allocate (list(0))
    if (present(stream)) list = [transfer(stream, c_null_ptr)]
    if (present(streams)) list = [list, (transfer(streams(i), c_null_ptr), i=1, size(streams))]
  end function

  integer function execute_arrays(plan, direction, source, target, stream, streams) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    type(wefft_array), intent(in) :: source, target
    integer(c_intptr_t), intent(in), optional :: stream, streams(:)
    associate (list => stream_list(stream, streams))
      status = c_plan_execute_arrays(plan%pointer, int(direction, c_int), source%pointer, target%pointer, &
                                     size(list, kind=c_int), list)
    end associate
  end function

  integer function execute(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    type(memory_view), intent(in) :: source, target
    integer(c_intptr_t), intent(in), optional :: stream
    type(wefft_array) :: from, to
    status = borrow(source, from)
    if (status == WEFFT_OK) status = borrow(target, to)
    if (status == WEFFT_OK) status = execute_arrays(plan, direction, from, to, stream)
    call wefft_destroy(from)
    call wefft_destroy(to)
  end function

  integer function execute_pointers(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    type(c_ptr), intent(in) :: source, target
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, memory_view(source), memory_view(target), stream)
  end function

  integer function execute_addresses(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    integer(c_intptr_t), intent(in) :: source, target
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view_at(source), view_at(target), stream)
  end function

  integer function execute_r4_r4(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    real(c_float), target :: source(..), target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_r4_c4(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    real(c_float), target :: source(..)
    complex(c_float_complex), target :: target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_c4_r4(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    complex(c_float_complex), target :: source(..)
    real(c_float), target :: target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_c4_c4(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    complex(c_float_complex), target :: source(..), target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_r8_r8(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    real(c_double), target :: source(..), target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_r8_c8(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    real(c_double), target :: source(..)
    complex(c_double_complex), target :: target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_c8_r8(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    complex(c_double_complex), target :: source(..)
    real(c_double), target :: target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function execute_c8_c8(plan, direction, source, target, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    complex(c_double_complex), target :: source(..), target(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = execute(plan, direction, view(source, kind_of(source)), view(target, kind_of(target)), stream)
  end function

  integer function start_arrays(plan, direction, array, stream, streams) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    type(wefft_array), intent(in) :: array
    integer(c_intptr_t), intent(in), optional :: stream, streams(:)
    associate (list => stream_list(stream, streams))
      status = c_plan_start_arrays(plan%pointer, int(direction, c_int), array%pointer, size(list, kind=c_int), list)
    end associate
  end function

  integer function start(plan, direction, memory, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    type(memory_view), intent(in) :: memory
    integer(c_intptr_t), intent(in), optional :: stream
    type(wefft_array) :: array
    status = borrow(memory, array)
    if (status == WEFFT_OK) status = start_arrays(plan, direction, array, stream)
    call wefft_destroy(array)
  end function

  integer function start_pointer(plan, direction, array, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    type(c_ptr), intent(in) :: array
    integer(c_intptr_t), intent(in), optional :: stream
    status = start(plan, direction, memory_view(array), stream)
  end function

  integer function start_address(plan, direction, array, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    integer(c_intptr_t), intent(in) :: array
    integer(c_intptr_t), intent(in), optional :: stream
    status = start(plan, direction, view_at(array), stream)
  end function

  integer function start_r4(plan, direction, array, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    real(c_float), target :: array(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = start(plan, direction, view(array, kind_of(array)), stream)
  end function

  integer function start_r8(plan, direction, array, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    real(c_double), target :: array(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = start(plan, direction, view(array, kind_of(array)), stream)
  end function

  integer function start_c4(plan, direction, array, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    complex(c_float_complex), target :: array(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = start(plan, direction, view(array, kind_of(array)), stream)
  end function

  integer function start_c8(plan, direction, array, stream) result(status)
    type(wefft_plan), intent(in) :: plan
    integer, intent(in) :: direction
    complex(c_double_complex), target :: array(..)
    integer(c_intptr_t), intent(in), optional :: stream
    status = start(plan, direction, view(array, kind_of(array)), stream)
  end function

  integer function wefft_plan_finish(plan, stream, streams) result(status)
    type(wefft_plan), intent(in) :: plan
    integer(c_intptr_t), intent(in), optional :: stream, streams(:)
    associate (list => stream_list(stream, streams))
      status = c_plan_finish_arrays(plan%pointer, size(list, kind=c_int), list)
    end associate
  end function

  integer function bind_array(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    type(wefft_array), intent(in) :: array
    status = c_plan_bind_array(plan%pointer, to_c(port), array%pointer)
  end function

  integer function bind_view(plan, port, memory) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    type(memory_view), intent(in) :: memory
    type(wefft_array) :: array
    status = borrow(memory, array)
    if (status == WEFFT_OK) status = bind_array(plan, port, array)
    call wefft_destroy(array)
  end function

  integer function bind_pointer(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    type(c_ptr), intent(in) :: array
    status = bind_view(plan, port, memory_view(array))
  end function

  integer function bind_address(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    integer(c_intptr_t), intent(in) :: array
    status = bind_view(plan, port, view_at(array))
  end function

  integer function bind_array_r4(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    real(c_float), target :: array(..)
    status = bind_view(plan, port, view(array, kind_of(array)))
  end function

  integer function bind_array_r8(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    real(c_double), target :: array(..)
    status = bind_view(plan, port, view(array, kind_of(array)))
  end function

  integer function bind_array_c4(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    complex(c_float_complex), target :: array(..)
    status = bind_view(plan, port, view(array, kind_of(array)))
  end function

  integer function bind_array_c8(plan, port, array) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: port
    complex(c_double_complex), target :: array(..)
    status = bind_view(plan, port, view(array, kind_of(array)))
  end function

  integer function copy(array, host, local, to_host) result(status)
    type(wefft_array), intent(in) :: array
    type(memory_view), intent(in) :: host
    integer, intent(in), optional :: local
    logical, intent(in) :: to_host
    if (host%has_gaps .or. host%bytes < 0) then
      status = refuse('the host array has gaps, or no known size; pass a whole array')
    else if (to_host) then
      status = c_array_copy_to_host(array%pointer, or_default(local, 0), host%address, host%bytes)
    else
      status = c_array_copy_from_host(array%pointer, or_default(local, 0), host%address, host%bytes)
    end if
  end function

  integer function from_host_r4(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    real(c_float), intent(in), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.false.)
  end function

  integer function from_host_r8(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    real(c_double), intent(in), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.false.)
  end function

  integer function from_host_c4(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    complex(c_float_complex), intent(in), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.false.)
  end function

  integer function from_host_c8(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    complex(c_double_complex), intent(in), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.false.)
  end function

  integer function to_host_r4(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    real(c_float), intent(inout), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.true.)
  end function

  integer function to_host_r8(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    real(c_double), intent(inout), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.true.)
  end function

  integer function to_host_c4(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    complex(c_float_complex), intent(inout), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.true.)
  end function

  integer function to_host_c8(array, host, local) result(status)
    type(wefft_array), intent(in) :: array
    complex(c_double_complex), intent(inout), target :: host(..)
    integer, intent(in), optional :: local
    status = copy(array, view(host, kind_of(host)), local, to_host=.true.)
  end function
end module wefft_calls
