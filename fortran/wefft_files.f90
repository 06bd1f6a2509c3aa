! Saving, loading and gathering arrays, in each form that Fortran has for one. Use them through the module wefft.
module wefft_files
  use wefft_bindings
  use wefft_calls
  use wefft_handles
  use wefft_layouts
  implicit none
  private
  public :: wefft_array_save, wefft_array_load, wefft_array_gather

  interface wefft_array_save
    module procedure save_r4, save_r8, save_c4, save_c8, save_pointer, save_address, save_array
  end interface
  interface wefft_array_load
    module procedure load_r4, load_r8, load_c4, load_c8, load_pointer, load_address, load_array
  end interface
  interface wefft_array_gather
    module procedure gather_r4, gather_r8, gather_c4, gather_c8
    module procedure gather_array_r4, gather_array_r8, gather_array_c4, gather_array_c8
  end interface

contains

  integer function with_file(action, plan, name, memory, file) result(status)
    procedure(save_array) :: action
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    type(memory_view), intent(in) :: memory
    type(wefft_array) :: array
    status = borrow(memory, array)
    if (status == WEFFT_OK) status = action(plan, name, array, file)
    call wefft_destroy(array)
  end function

  integer function save_array(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    type(wefft_array), intent(in) :: array
    status = c_array_save(plan%pointer, to_c(name), array%pointer, to_c(file))
  end function

  integer function save_pointer(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    type(c_ptr), intent(in) :: array
    status = with_file(save_array, plan, name, memory_view(array), file)
  end function

  integer function save_address(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    integer(c_intptr_t), intent(in) :: array
    status = with_file(save_array, plan, name, view_at(array), file)
  end function

  integer function save_r4(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    real(c_float), target :: array(..)
    status = with_file(save_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function save_r8(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    real(c_double), target :: array(..)
    status = with_file(save_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function save_c4(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    complex(c_float_complex), target :: array(..)
    status = with_file(save_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function save_c8(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    complex(c_double_complex), target :: array(..)
    status = with_file(save_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function load_array(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    type(wefft_array), intent(in) :: array
    status = c_array_load(plan%pointer, to_c(name), array%pointer, to_c(file))
  end function

  integer function load_pointer(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    type(c_ptr), intent(in) :: array
    status = with_file(load_array, plan, name, memory_view(array), file)
  end function

  integer function load_address(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    integer(c_intptr_t), intent(in) :: array
    status = with_file(load_array, plan, name, view_at(array), file)
  end function

  integer function load_r4(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    real(c_float), target :: array(..)
    status = with_file(load_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function load_r8(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    real(c_double), target :: array(..)
    status = with_file(load_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function load_c4(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    complex(c_float_complex), target :: array(..)
    status = with_file(load_array, plan, name, view(array, kind_of(array)), file)
  end function

  integer function load_c8(plan, name, array, file) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name, file
    complex(c_double_complex), target :: array(..)
    status = with_file(load_array, plan, name, view(array, kind_of(array)), file)
  end function

  ! An array with gaps or no known size counts as empty, so that the root's is refused on all processes together.
  integer function gather_array(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(in) :: array
    type(memory_view), intent(in) :: whole
    integer, intent(in), optional :: root
    integer(c_size_t) :: bytes
    bytes = merge(0_c_size_t, whole%bytes, whole%has_gaps .or. whole%bytes < 0)
    status = c_array_gather(plan%pointer, to_c(name), array%pointer, or_default(root, 0), whole%address, bytes)
  end function

  ! The handle does not know the type of its elements, so the plan's layout must vouch for that of the whole array.
  integer function gather_handle(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(in) :: array
    type(memory_view), intent(in) :: whole
    integer, intent(in), optional :: root
    type(wefft_layout) :: layout
    character(:), allocatable :: given, wanted
    status = wefft_plan_get_layout(plan, name, layout)
    if (status /= WEFFT_OK) return
    given = type_name(whole%element%real_bytes * (1 + whole%element%is_complex), whole%element%is_complex /= 0)
    wanted = type_name(int(layout%element_bytes), layout%is_complex)
    if (given == wanted) then
      status = gather_array(plan, name, array, whole, root)
    else
      status = refuse('the whole array is '//given//', and the '//trim(name)//' is '//wanted)
    end if
  end function

  function type_name(bytes, is_complex)
    integer, intent(in) :: bytes
    logical, intent(in) :: is_complex
    character(:), allocatable :: type_name
    character(8) :: bits
    write (bits, '(i0)') 8 * bytes
    type_name = trim(merge('complex', 'float  ', is_complex))//trim(bits)
  end function

  integer function gather_view(plan, name, memory, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(memory_view), intent(in) :: memory, whole
    integer, intent(in), optional :: root
    type(wefft_array) :: array
    status = borrow(memory, array)
    if (status == WEFFT_OK) status = gather_array(plan, name, array, whole, root)
    call wefft_destroy(array)
  end function

  integer function gather_array_r4(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(in) :: array
    real(c_float), intent(inout), target :: whole(..)
    integer, intent(in), optional :: root
    status = gather_handle(plan, name, array, view(whole, kind_of(whole)), root)
  end function

  integer function gather_r4(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    real(c_float), target :: array(..), whole(..)
    integer, intent(in), optional :: root
    status = gather_view(plan, name, view(array, kind_of(array)), view(whole, kind_of(whole)), root)
  end function

  integer function gather_array_r8(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(in) :: array
    real(c_double), intent(inout), target :: whole(..)
    integer, intent(in), optional :: root
    status = gather_handle(plan, name, array, view(whole, kind_of(whole)), root)
  end function

  integer function gather_r8(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    real(c_double), target :: array(..), whole(..)
    integer, intent(in), optional :: root
    status = gather_view(plan, name, view(array, kind_of(array)), view(whole, kind_of(whole)), root)
  end function

  integer function gather_array_c4(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(in) :: array
    complex(c_float_complex), intent(inout), target :: whole(..)
    integer, intent(in), optional :: root
    status = gather_handle(plan, name, array, view(whole, kind_of(whole)), root)
  end function

  integer function gather_c4(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    complex(c_float_complex), target :: array(..), whole(..)
    integer, intent(in), optional :: root
    status = gather_view(plan, name, view(array, kind_of(array)), view(whole, kind_of(whole)), root)
  end function

  integer function gather_array_c8(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_array), intent(in) :: array
    complex(c_double_complex), intent(inout), target :: whole(..)
    integer, intent(in), optional :: root
    status = gather_handle(plan, name, array, view(whole, kind_of(whole)), root)
  end function

  integer function gather_c8(plan, name, array, whole, root) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    complex(c_double_complex), target :: array(..), whole(..)
    integer, intent(in), optional :: root
    status = gather_view(plan, name, view(array, kind_of(array)), view(whole, kind_of(whole)), root)
  end function
end module wefft_files
