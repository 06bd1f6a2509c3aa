! Handles, status codes and strings. Use them through the module wefft.
module wefft_handles
  use wefft_bindings
  implicit none
  private
  public :: wefft_destroy, wefft_last_error
  public :: to_c, from_c, refuse, or_default, pointer_of

  integer, parameter, public :: WEFFT_OK = 0, WEFFT_BAD_REQUEST = 1, WEFFT_UNSUPPORTED = 2, WEFFT_DEVICE_ERROR = 3, &
                                WEFFT_LINK_ERROR = 4, WEFFT_INTERNAL_ERROR = 5, WEFFT_STOPPED = 6
  integer, parameter, public :: WEFFT_FORWARD = -1, WEFFT_BACKWARD = 1

  ! `pointer` is the C handle, for programs in both languages.
  type, abstract, public :: wefft_handle
    type(c_ptr) :: pointer = c_null_ptr
  end type
  type, extends(wefft_handle), public :: wefft_options
  end type
  type, extends(wefft_handle), public :: wefft_context
  end type
  type, extends(wefft_handle), public :: wefft_problem
  end type
  type, extends(wefft_handle), public :: wefft_plan
  end type
  type, extends(wefft_handle), public :: wefft_array
  end type
  type, extends(wefft_handle), public :: wefft_workspace
  end type

contains

  ! The handle is left null, so a second call does nothing.
  subroutine wefft_destroy(handle)
    class(wefft_handle), intent(inout) :: handle
    select type (handle)
    class is (wefft_options)
      call c_options_destroy(handle%pointer)
    class is (wefft_context)
      call c_context_destroy(handle%pointer)
    class is (wefft_problem)
      call c_problem_destroy(handle%pointer)
    class is (wefft_plan)
      call c_plan_destroy(handle%pointer)
    class is (wefft_array)
      call c_array_destroy(handle%pointer)
    class is (wefft_workspace)
      call c_workspace_destroy(handle%pointer)
    end select
    handle%pointer = c_null_ptr
  end subroutine

  function wefft_last_error() result(text)
    character(:), allocatable :: text
    call from_c(c_last_error(), text)
  end function

  integer function refuse(reason) result(status)
    character(*), intent(in) :: reason
    status = c_set_last_error(int(WEFFT_BAD_REQUEST, c_int), to_c(reason))
  end function

  ! The length is not deferred, since gfortran would keep that in a static variable, which threads share.
  function to_c(text)
    character(*), intent(in) :: text
    character(len=len_trim(text) + 1, kind=c_char) :: to_c
    to_c = trim(text)//c_null_char
  end function

  subroutine from_c(pointer, text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(pointer, letters, [c_strlen(pointer)])
    allocate (character(size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end subroutine

  integer(c_int) function or_default(number, default)
    integer, intent(in), optional :: number
    integer, intent(in) :: default
    or_default = int(default, c_int)
    if (present(number)) or_default = int(number, c_int)
  end function

  type(c_ptr) function pointer_of(options)
    type(wefft_options), intent(in), optional :: options
    pointer_of = c_null_ptr
    if (present(options)) pointer_of = options%pointer
  end function
end module wefft_handles
