! Setting and getting by key, with Fortran's view of axes. Use them through the module wefft.
module wefft_keys
  use wefft_bindings
  use wefft_handles
  implicit none
  private
  public :: wefft_set, wefft_get

  interface wefft_set
    module procedure set_text, set_i4, set_i8, set_logical, set_r4, set_r8
    module procedure set_i4_list, set_i8_list, set_logical_list, set_r4_list, set_r8_list, set_r8_matrix
  end interface
  interface wefft_get
    module procedure get_text, get_i4, get_i8, get_logical, get_i8_list
  end interface

  character(*), parameter :: not_settable = 'only a problem and options have keys to set'

contains

  ! Returns 0 for a null handle, which the setter then refuses.
  integer function axes_of(problem)
    class(wefft_problem), intent(in) :: problem
    integer(c_int64_t) :: axes
    if (c_problem_get_integer(problem%pointer, to_c('axes'), axes) /= WEFFT_OK) axes = 0
    axes_of = int(axes)
  end function

  integer function set_text(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key, value
    select type (handle)
    class is (wefft_options)
      status = c_options_set_text(handle%pointer, to_c(key), to_c(value))
    class is (wefft_problem)
      if (key == 'kind' .and. value == 'r2c') then
        ! The halved axis is the one that is fastest in memory.
        status = c_problem_set_text(handle%pointer, to_c(key), to_c('r2c'//repeat(',c2c', max(axes_of(handle) - 1, 0))))
      else if ((is_order(key) .or. key == 'decomposition') .and. scan(value, '0123456789') > 0) then
        status = refuse("key '"//trim(key)//"': give numbers as an array of integers, and not as text")
      else
        status = c_problem_set_text(handle%pointer, to_c(key), to_c(value))
      end if
    class default
      status = refuse(not_settable)
    end select
  end function

  logical function is_order(key)
    character(*), intent(in) :: key
    is_order = key == 'input.order' .or. key == 'output.order'
  end function

  integer function set_i8_list(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int64_t), intent(in) :: value(:)
    select type (handle)
    class is (wefft_options)
      status = c_options_set_integers(handle%pointer, to_c(key), size(value, kind=c_int), value)
    class is (wefft_problem)
      status = set_problem_integers(handle, key, value)
    class default
      status = refuse(not_settable)
    end select
  end function

  integer function set_problem_integers(problem, key, value) result(status)
    class(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: key
    integer(c_int64_t), intent(in) :: value(:)
    if (is_order(key) .or. key == 'whole_axis' .or. key == 'operator.line_axis' .or. key == 'port.axis') then
      if (any(value < 1)) then
        status = refuse("key '"//trim(key)//"': axes count from 1")
      else
        ! Fortran names the fastest axis first, and C the slowest.
        status = set(value(size(value):1:-1) - 1)
      end if
    else if (key == 'decomposition' .and. size(value) > 0) then
      ! A grid with fewer sides than axes splits the slowest ones.
      status = set([spread(1_c_int64_t, 1, max(axes_of(problem) - size(value), 0)), value])
    else
      status = set(value)
    end if
  contains
    integer function set(numbers)
      integer(c_int64_t), intent(in) :: numbers(:)
      set = c_problem_set_integers(problem%pointer, to_c(key), size(numbers, kind=c_int), numbers)
    end function
  end function

  integer function set_r8_list(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    real(c_double), intent(in) :: value(:)
    select type (handle)
    class is (wefft_options)
      status = c_options_set_reals(handle%pointer, to_c(key), size(value, kind=c_int), value)
    class is (wefft_problem)
      status = c_problem_set_reals(handle%pointer, to_c(key), size(value, kind=c_int), value)
    class default
      status = refuse(not_settable)
    end select
  end function

  integer function set_i4(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int32_t), intent(in) :: value
    status = set_i8_list(handle, key, [int(value, c_int64_t)])
  end function

  integer function set_i8(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int64_t), intent(in) :: value
    status = set_i8_list(handle, key, [value])
  end function

  integer function set_logical(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    logical, intent(in) :: value
    status = set_logical_list(handle, key, [value])
  end function

  integer function set_r4(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    real(c_float), intent(in) :: value
    status = set_r8_list(handle, key, [real(value, c_double)])
  end function

  integer function set_r8(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    real(c_double), intent(in) :: value
    status = set_r8_list(handle, key, [value])
  end function

  integer function set_i4_list(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int32_t), intent(in) :: value(:)
    status = set_i8_list(handle, key, int(value, c_int64_t))
  end function

  integer function set_logical_list(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    logical, intent(in) :: value(:)
    status = set_i8_list(handle, key, merge(1_c_int64_t, 0_c_int64_t, value))
  end function

  integer function set_r4_list(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    real(c_float), intent(in) :: value(:)
    status = set_r8_list(handle, key, real(value, c_double))
  end function

  integer function set_r8_matrix(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    real(c_double), intent(in) :: value(:, :)
    status = set_r8_list(handle, key, [value])
  end function

  integer function get_text(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    character(:), allocatable, intent(out) :: value
    type(c_ptr) :: text
    select type (handle)
    class is (wefft_context)
      status = c_context_get_text(handle%pointer, to_c(key), text)
    class is (wefft_problem)
      status = c_problem_get_text(handle%pointer, to_c(key), text)
    class is (wefft_plan)
      status = c_plan_get_text(handle%pointer, to_c(key), text)
    class default
      status = refuse('only a context, a problem and a plan have text to get')
    end select
    value = ''
    if (status == WEFFT_OK) call from_c(text, value)
  end function

  integer function get_i8(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int64_t), intent(out) :: value
    select type (handle)
    class is (wefft_context)
      status = c_context_get_integer(handle%pointer, to_c(key), value)
    class is (wefft_problem)
      status = c_problem_get_integer(handle%pointer, to_c(key), value)
    class is (wefft_plan)
      status = c_plan_get_integer(handle%pointer, to_c(key), value)
    class is (wefft_workspace)
      status = c_workspace_get_integer(handle%pointer, to_c(key), value)
    class default
      status = refuse('only a context, a problem, a plan and a workspace have numbers to get')
    end select
    if (status /= WEFFT_OK) value = 0
  end function

  integer function get_i4(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int32_t), intent(out) :: value
    integer(c_int64_t) :: wide
    status = get_i8(handle, key, wide)
    if (wide > huge(value)) status = refuse("'"//trim(key)//"' is too large for 32 bits; give an integer(int64)")
    value = int(min(wide, int(huge(value), c_int64_t)), c_int32_t)
  end function

  integer function get_logical(handle, key, value) result(status)
    class(wefft_handle), intent(in) :: handle
    character(*), intent(in) :: key
    logical, intent(out) :: value
    integer(c_int64_t) :: number
    status = get_i8(handle, key, number)
    value = number /= 0
  end function

  integer function get_i8_list(handle, key, value) result(status)
    type(wefft_context), intent(in) :: handle
    character(*), intent(in) :: key
    integer(c_int64_t), intent(inout) :: value(:)
    status = c_context_get_integers(handle%pointer, to_c(key), size(value, kind=c_int64_t), value)
  end function
end module wefft_keys
