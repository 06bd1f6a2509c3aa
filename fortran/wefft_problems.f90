! Making problems, with Fortran's order and indices from 1. Use them through the module wefft.
module wefft_problems
  use wefft_bindings
  use wefft_handles
  use wefft_keys
  implicit none
  private
  public :: wefft_problem_create, wefft_problem_parse, wefft_problem_copy
  public :: wefft_problem_add_block, wefft_problem_add_wave_vectors
  public :: wefft_problem_add_transform, wefft_problem_add_halo, wefft_problem_add_operator, wefft_problem_add_port
  public :: wefft_problem_add_convolution, wefft_problem_add_derivatives

  interface wefft_problem_create
    module procedure create_i4, create_i8
  end interface
  interface wefft_problem_add_block
    module procedure add_block_i4, add_block_i8
  end interface

contains

  integer function create_i8(shape, problem) result(status)
    integer(c_int64_t), intent(in) :: shape(:)
    type(wefft_problem), intent(out) :: problem
    status = c_problem_create(size(shape, kind=c_int), shape, problem%pointer)
    if (status == WEFFT_OK) status = wefft_set(problem, 'input.order', 'fortran')
    if (status == WEFFT_OK) status = wefft_set(problem, 'output.order', 'fortran')
  end function

  integer function create_i4(shape, problem) result(status)
    integer(c_int32_t), intent(in) :: shape(:)
    type(wefft_problem), intent(out) :: problem
    status = create_i8(int(shape, c_int64_t), problem)
  end function

  ! The text means what it does in a problem file: indices from 0, and C order unless it says otherwise.
  integer function wefft_problem_parse(json, problem) result(status)
    character(*), intent(in) :: json
    type(wefft_problem), intent(out) :: problem
    status = c_problem_parse(to_c(json), problem%pointer)
  end function

  integer function wefft_problem_copy(original, problem) result(status)
    type(wefft_problem), intent(in) :: original
    type(wefft_problem), intent(out) :: problem
    status = c_problem_copy(original%pointer, problem%pointer)
  end function

  ! Bounds without entries give no box, as for a sphere's list.
  integer function add_block_i8(problem, side, lower, upper, strides, batch_stride) result(status)
    type(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: side
    integer(c_int64_t), intent(in) :: lower(:), upper(:)
    integer(c_int64_t), intent(in), optional :: strides(:), batch_stride
    integer(c_int64_t), allocatable :: first(:), extent(:), steps(:)  ! absent in the call if unallocated
    integer(c_int64_t) :: batch_step
    integer(c_int) :: axes
    axes = size(lower, kind=c_int)
    if (present(strides)) then
      allocate (steps(size(strides)), source=strides)
      axes = size(strides, kind=c_int)
    end if
    if (size(upper) /= size(lower) .or. (size(lower) > 0 .and. size(lower) /= axes)) then
      status = refuse("a block's bounds and strides differ in size; give each an entry for each axis")
      return
    end if
    if (size(lower) > 0) then
      allocate (first(axes), source=lower - 1)
      allocate (extent(axes), source=max(upper - lower + 1, 0_c_int64_t))
    end if
    batch_step = 0
    if (present(batch_stride)) batch_step = batch_stride
    status = c_problem_add_block(problem%pointer, to_c(side), axes, first, extent, steps, batch_step)
  end function

  integer function add_block_i4(problem, side, lower, upper, strides, batch_stride) result(status)
    type(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: side
    integer(c_int32_t), intent(in) :: lower(:), upper(:)
    integer(c_int32_t), intent(in), optional :: strides(:), batch_stride
    integer(c_int64_t) :: batch_step
    batch_step = 0
    if (present(batch_stride)) batch_step = batch_stride
    associate (first => int(lower, c_int64_t), last => int(upper, c_int64_t))
      if (present(strides)) then
        status = add_block_i8(problem, side, first, last, int(strides, c_int64_t), batch_step)
      else
        status = add_block_i8(problem, side, first, last, batch_stride=batch_step)
      end if
    end associate
  end function

  integer function wefft_problem_add_wave_vectors(problem, wave_vectors) result(status)
    type(wefft_problem), intent(in) :: problem
    integer, intent(in) :: wave_vectors(:, :)
    if (size(wave_vectors, 1) /= 3) then
      status = refuse('a wave vector has three coordinates; give an array of the shape (3, modes)')
    else
      status = c_problem_add_wave_vectors(problem%pointer, size(wave_vectors, 2, c_int64_t), int(wave_vectors, c_int))
    end if
  end function

  integer function wefft_problem_add_transform(problem, direction) result(status)
    type(wefft_problem), intent(in) :: problem
    integer, intent(in) :: direction
    status = c_problem_add_transform(problem%pointer, int(direction, c_int))
  end function

  integer function wefft_problem_add_halo(problem, direction) result(status)
    type(wefft_problem), intent(in) :: problem
    integer, intent(in) :: direction
    status = c_problem_add_halo(problem%pointer, int(direction, c_int))
  end function

  integer function wefft_problem_add_operator(problem, name, body) result(status)
    type(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: name, body
    status = c_problem_add_operator(problem%pointer, to_c(name), to_c(body))
  end function

  integer function wefft_problem_add_port(problem, name, role) result(status)
    type(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: name, role
    status = c_problem_add_port(problem%pointer, to_c(name), to_c(role))
  end function

  integer function wefft_problem_add_convolution(problem, type) result(status)
    type(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: type
    status = c_problem_add_convolution(problem%pointer, to_c(type))
  end function

  ! `orders` has a column for each derivative.
  integer function wefft_problem_add_derivatives(problem, lengths, orders) result(status)
    type(wefft_problem), intent(in) :: problem
    real(c_double), intent(in) :: lengths(:)
    integer, intent(in) :: orders(:, :)
    if (size(orders, 1) /= size(lengths)) then
      status = refuse('the lengths and the orders differ in their axes; give orders of the shape (axes, fields)')
    else
      status = c_problem_add_derivatives(problem%pointer, size(lengths, kind=c_int), lengths, size(orders, 2, c_int), &
                                         int(orders, c_int))
    end if
  end function
end module wefft_problems
