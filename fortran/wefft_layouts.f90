! Where a rank's block lives, with indices from 1. Use it through the module wefft.
module wefft_layouts
  use wefft_bindings
  use wefft_handles
  implicit none
  private
  public :: wefft_plan_get_layout, wefft_plan_get_wavenumbers, wefft_plan_get_wave_vectors

  ! Point i of batch member b is element 1 + offset + (b - 1) * batch_stride + sum((i - lower) * strides).
  type, public :: wefft_layout
    integer(c_int64_t), allocatable :: global_shape(:), lower(:), upper(:), extent(:), strides(:)
    integer(c_int64_t), allocatable :: ghosts(:), upper_ghosts(:)
    integer(c_int64_t) :: batch = 0, batch_stride = 0, offset = 0, element_bytes = 0, bytes = 0, size = 0
    logical :: is_complex = .false.
  end type

  integer, parameter :: own_rank = -1

contains

  integer function wefft_plan_get_layout(plan, name, layout, rank) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    type(wefft_layout), intent(out) :: layout
    integer, intent(in), optional :: rank
    type(c_ptr) :: handle
    integer(c_int64_t) :: axes, is_complex
    status = c_layout_create(plan%pointer, to_c(name), or_default(rank, own_rank), handle)
    if (status /= WEFFT_OK) return
    call get('axes', axes)
    call get_list('global_shape', layout%global_shape)
    call get_list('lower', layout%lower)
    call get_list('extent', layout%extent)
    call get_list('strides', layout%strides)
    call get_list('ghosts', layout%ghosts)
    call get_list('upper_ghosts', layout%upper_ghosts)
    call get('batch', layout%batch)
    call get('batch_stride', layout%batch_stride)
    call get('offset', layout%offset)
    call get('element_bytes', layout%element_bytes)
    call get('bytes', layout%bytes)
    call get('size', layout%size)
    call get('is_complex', is_complex)
    call c_layout_destroy(handle)
    layout%upper = layout%lower + layout%extent
    layout%lower = layout%lower + 1
    layout%is_complex = is_complex /= 0
  contains
    subroutine get(key, value)
      character(*), intent(in) :: key
      integer(c_int64_t), intent(out) :: value
      if (status == WEFFT_OK) status = c_layout_get_integer(handle, to_c(key), value)
      if (status /= WEFFT_OK) value = 0
    end subroutine

    subroutine get_list(key, values)
      character(*), intent(in) :: key
      integer(c_int64_t), allocatable, intent(out) :: values(:)
      allocate (values(axes), source=0_c_int64_t)
      if (status == WEFFT_OK) status = c_layout_get_integers(handle, to_c(key), axes, values)
    end subroutine
  end function

  ! The result has the box's bounds along that axis.
  integer function wefft_plan_get_wavenumbers(plan, name, axis, wavenumbers, rank) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    integer, intent(in) :: axis
    integer(c_int64_t), allocatable, intent(out) :: wavenumbers(:)
    integer, intent(in), optional :: rank
    type(wefft_layout) :: layout
    type(c_ptr) :: handle
    status = wefft_plan_get_layout(plan, name, layout, rank)
    if (status /= WEFFT_OK) return
    if (axis < 1 .or. axis > size(layout%extent)) then
      status = refuse('the array has no such axis; axes count from 1')
      return
    end if
    allocate (wavenumbers(layout%lower(axis):layout%upper(axis)))
    status = c_layout_create(plan%pointer, to_c(name), or_default(rank, own_rank), handle)
    if (status == WEFFT_OK) status = c_layout_get_wavenumbers(handle, int(axis - 1, c_int), layout%extent(axis), &
                                                              wavenumbers)
    call c_layout_destroy(handle)
  end function

  ! The result has a column for each mode of a sphere's list.
  integer function wefft_plan_get_wave_vectors(plan, name, wave_vectors, rank) result(status)
    type(wefft_plan), intent(in) :: plan
    character(*), intent(in) :: name
    integer, allocatable, intent(out) :: wave_vectors(:, :)
    integer, intent(in), optional :: rank
    type(wefft_layout) :: layout
    type(c_ptr) :: handle
    integer(c_int64_t), allocatable :: wide(:, :)
    status = wefft_plan_get_layout(plan, name, layout, rank)
    if (status /= WEFFT_OK) return
    allocate (wide(3, layout%extent(1)))
    status = c_layout_create(plan%pointer, to_c(name), or_default(rank, own_rank), handle)
    if (status == WEFFT_OK) status = c_layout_get_integers(handle, to_c('wave_vectors'), 3 * layout%extent(1), wide)
    call c_layout_destroy(handle)
    if (status == WEFFT_OK) wave_vectors = int(wide)
  end function
end module wefft_layouts
