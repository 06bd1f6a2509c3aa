! Lets a wave diffuse, on OpenACC's arrays and on one of its queues, and checks how far it has decayed.
!
!   mpirun -n 2 ./diffusion_openacc
!
! wefft runs where OpenACC does: on the GPU if the compiler offloads to one, and otherwise on the CPU.
program diffusion_openacc
  use, intrinsic :: iso_c_binding, only: c_int, c_intptr_t
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
  use mpi
  use openacc, only: acc_device_nvidia, acc_get_num_devices, acc_set_device_num
  use wefft_mpi
  implicit none

  ! NVIDIA's module openacc has this function, and GNU's leaves it to C.
  interface
    integer(c_intptr_t) function acc_get_cuda_stream(queue) bind(c)
      import
      integer(c_int), value :: queue
    end function
  end interface

  integer, parameter :: n(3) = [10, 6, 8], mode(3) = [3, -2, 1]
  real(real64), parameter :: pi = acos(-1.0_real64), time = 0.05_real64
  type(wefft_options) :: options
  type(wefft_context) :: context
  type(wefft_problem) :: problem
  type(wefft_plan) :: plan
  type(wefft_layout) :: grid, modes
  real(real64), allocatable :: first(:, :, :), u(:, :, :)
  integer(int64), allocatable :: kx(:), ky(:), kz(:)
  integer(int64) :: i, j, k
  integer :: gpu, ierror
  logical :: on_gpu

  call check(wefft_select_gpu(gpu))
  on_gpu = acc_get_num_devices(acc_device_nvidia) > 0
  if (on_gpu) call acc_set_device_num(gpu, acc_device_nvidia)
  call MPI_Init(ierror)
  call check(wefft_options_create(options))
  call check(wefft_set(options, 'device', merge('gpu', 'cpu', on_gpu)))
  call check(wefft_context_create_mpi(MPI_COMM_WORLD, context, options))

  call check(wefft_problem_create(n, problem))
  call check(wefft_set(problem, 'kind', 'r2c'))
  call check(wefft_plan_create(context, problem, plan))
  call check(wefft_plan_get_layout(plan, 'input', grid))
  call check(wefft_plan_get_layout(plan, 'output', modes))
  call check(wefft_plan_get_wavenumbers(plan, 'output', 1, kx))
  call check(wefft_plan_get_wavenumbers(plan, 'output', 2, ky))
  call check(wefft_plan_get_wavenumbers(plan, 'output', 3, kz))

  allocate (first(grid%lower(1):grid%upper(1), grid%lower(2):grid%upper(2), grid%lower(3):grid%upper(3)))
  do concurrent(k=grid%lower(3):grid%upper(3), j=grid%lower(2):grid%upper(2), i=grid%lower(1):grid%upper(1))
    first(i, j, k) = sin(sum(mode * 2 * pi * ([i, j, k] - 1) / n))
  end do
  allocate (u, source=first)
  call diffuse(grid%extent, modes%extent, u, kx, ky, kz)
  call check(wefft_context_check(context))

  call wefft_destroy(plan)
  call wefft_destroy(problem)
  call wefft_destroy(context)
  call wefft_destroy(options)
  call MPI_Finalize(ierror)
  if (.not. all(abs(u - exp(-time * sum(mode**2)) * first) < 1e-13_real64)) error stop 'the decay is WRONG'
  print '(3a)', 'On the ', merge('GPU', 'CPU', on_gpu), ', the decay is right'

contains

  subroutine diffuse(points, waves, u, kx, ky, kz)
    integer(int64), intent(in) :: points(3), waves(3), kx(waves(1)), ky(waves(2)), kz(waves(3))
    real(real64), intent(inout) :: u(points(1), points(2), points(3))
    complex(real64) :: u_hat(waves(1), waves(2), waves(3))
    integer(c_intptr_t) :: stream
    integer(int64) :: i, j, k

    stream = acc_get_cuda_stream(1)
    !$acc data copy(u) create(u_hat) copyin(waves, kx, ky, kz)
    !$acc host_data use_device(u, u_hat)
    call check(wefft_plan_execute(plan, WEFFT_FORWARD, u, u_hat, stream))
    !$acc end host_data

    !$acc parallel loop collapse(3) async(1)
    do k = 1, waves(3)
      do j = 1, waves(2)
        do i = 1, waves(1)
          u_hat(i, j, k) = u_hat(i, j, k) * exp(-time * (kx(i)**2 + ky(j)**2 + kz(k)**2))
        end do
      end do
    end do

    !$acc host_data use_device(u, u_hat)
    call check(wefft_plan_execute(plan, WEFFT_BACKWARD, u_hat, u, stream))
    !$acc end host_data
    !$acc wait(1)
    !$acc end data
  end subroutine

  subroutine check(status)
    integer, intent(in) :: status
    if (status == WEFFT_OK) return
    write (error_unit, '(a)') wefft_last_error()
    error stop 1
  end subroutine
end program diffusion_openacc
