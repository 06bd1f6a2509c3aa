! Differentiates a wave along its second axis, with one rank in each MPI process, and checks the result.
!
!   mpirun -n 2 ./derivative [auto|gpu|cpu]
!
! The values are changed on the host, so that any compiler will do. diffusion_openacc.f90 keeps them on the GPU.
program derivative
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
  use mpi_f08
  use wefft_mpi
  implicit none

  integer, parameter :: n(3) = [10, 6, 8]
  real(real64), parameter :: pi = acos(-1.0_real64)
  type(wefft_options) :: options
  type(wefft_context) :: context
  type(wefft_problem) :: problem
  type(wefft_plan) :: plan
  type(wefft_layout) :: grid, modes
  type(wefft_array) :: u_device, u_hat_device
  real(real64), allocatable :: phase(:, :, :), u(:, :, :)
  complex(real64), allocatable :: u_hat(:, :, :)
  integer(int64), allocatable :: ky(:)
  integer(int64) :: i, j, k
  character(16) :: device = 'auto'
  character(:), allocatable :: description
  real(real64) :: squares
  integer :: gpu, rank
  logical :: is_right

  call check(wefft_select_gpu(gpu))
  call MPI_Init()
  if (command_argument_count() > 0) call get_command_argument(1, device)
  call check(wefft_options_create(options))
  call check(wefft_set(options, 'device', device))
  call check(wefft_context_create_mpi(MPI_COMM_WORLD, context, options))

  call check(wefft_problem_create(n, problem))
  call check(wefft_set(problem, 'kind', 'r2c'))
  call check(wefft_plan_create(context, problem, plan))

  call check(wefft_plan_get_layout(plan, 'input', grid))
  call check(wefft_plan_get_layout(plan, 'output', modes))
  call check(wefft_plan_get_wavenumbers(plan, 'output', 2, ky))
  allocate (phase(grid%lower(1):grid%upper(1), grid%lower(2):grid%upper(2), grid%lower(3):grid%upper(3)))
  allocate (u, mold=phase)
  allocate (u_hat(modes%lower(1):modes%upper(1), modes%lower(2):modes%upper(2), modes%lower(3):modes%upper(3)))
  call check(wefft_array_create(plan, 'input', u_device))
  call check(wefft_array_create(plan, 'output', u_hat_device))

  do concurrent(k=grid%lower(3):grid%upper(3), j=grid%lower(2):grid%upper(2), i=grid%lower(1):grid%upper(1))
    phase(i, j, k) = sum([3, -2, 1] * 2 * pi * ([i, j, k] - 1) / n)
  end do
  u(:, :, :) = sin(phase)
  call check(wefft_array_copy_from_host(u_device, u))
  call check(wefft_plan_execute(plan, WEFFT_FORWARD, u_device, u_hat_device))

  call check(wefft_array_copy_to_host(u_hat_device, u_hat))
  do j = modes%lower(2), modes%upper(2)
    u_hat(:, j, :) = cmplx(0, ky(j), real64) * u_hat(:, j, :)
  end do
  call check(wefft_array_copy_from_host(u_hat_device, u_hat))
  call check(wefft_plan_execute(plan, WEFFT_BACKWARD, u_hat_device, u_device))
  call check(wefft_array_copy_to_host(u_device, u))

  squares = sum((u + 2 * cos(phase))**2) / product(n)
  call MPI_Allreduce(MPI_IN_PLACE, squares, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  is_right = sqrt(squares) < 1e-13_real64
  call check(wefft_get(context, 'first_rank', rank))
  call check(wefft_get(context, 'description', description))
  if (rank == 0) print '(2a, es8.1, 2a)', description, ': the error is', sqrt(squares), ', which is ', &
    merge('right', 'WRONG', is_right)

  call wefft_destroy(u_device)
  call wefft_destroy(u_hat_device)
  call wefft_destroy(plan)
  call wefft_destroy(problem)
  call wefft_destroy(context)
  call wefft_destroy(options)
  call MPI_Finalize()
  if (.not. is_right) error stop 1

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status == WEFFT_OK) return
    write (error_unit, '(a)') wefft_last_error()
    error stop 1
  end subroutine
end program derivative
