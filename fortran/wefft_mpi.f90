! The module wefft with MPI contexts. It is apart so that other programs need not link MPI.
module wefft_mpi
  use, intrinsic :: iso_c_binding, only: c_int, c_ptr
  use wefft
  use wefft_handles, only: pointer_of
  implicit none
  private :: c_int, c_ptr, pointer_of, MPI_Comm, from_integer, from_type

  ! With bind(c), this is the type that mpi_f08 defines in the same words. So no MPI module is needed here.
  type, bind(c) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type

  interface wefft_context_create_mpi
    module procedure from_integer, from_type
  end interface

contains

  integer function from_integer(comm, context, options) result(status)
    integer, intent(in) :: comm
    type(wefft_context), intent(out) :: context
    type(wefft_options), intent(in), optional :: options
    interface
      integer(c_int) function c_create(comm, options, context) bind(c, name='wefft_context_create_mpi_fortran')
        import
        integer(c_int), value :: comm
        type(c_ptr), value :: options
        type(c_ptr), intent(out) :: context
      end function
    end interface
    status = c_create(int(comm, c_int), pointer_of(options), context%pointer)
  end function

  integer function from_type(comm, context, options) result(status)
    type(MPI_Comm), intent(in) :: comm
    type(wefft_context), intent(out) :: context
    type(wefft_options), intent(in), optional :: options
    status = from_integer(int(comm%MPI_VAL), context, options)
  end function
end module wefft_mpi
