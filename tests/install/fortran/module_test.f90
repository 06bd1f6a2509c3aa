! What the module adds to the C interface: Fortran's axes, bounds and strings, and each way to give an array.
program module_test
  use, intrinsic :: iso_c_binding
  use wefft
  implicit none

  integer, parameter :: i8 = c_int64_t, dp = c_double
  type(wefft_context) :: one, two
  character(:), allocatable :: text

  call ok(wefft_context_create_cpu(1, one))
  call ok(wefft_context_create_cpu(2, two))
  call test_keys()
  call test_arrays_in_each_form()
  call test_halo_on_own_boxes()
  call test_pipeline()
  call test_halo_stages()
  call test_sphere()
  call test_files()
  call wefft_destroy(one)
  call wefft_destroy(one)
  call refused(wefft_context_check(one), 'the context is null')
  call wefft_destroy(two)

contains

  subroutine ok(status)
    integer, intent(in) :: status
    if (status /= WEFFT_OK) error stop wefft_last_error()
  end subroutine

  subroutine expect(condition, claim)
    logical, intent(in) :: condition
    character(*), intent(in) :: claim
    if (.not. condition) error stop 'It is false that '//claim
  end subroutine

  subroutine refused(status, phrase)
    integer, intent(in) :: status
    character(*), intent(in) :: phrase
    call expect(status == WEFFT_BAD_REQUEST, 'a call is refused with: '//phrase)
    call expect(index(wefft_last_error(), phrase) > 0, "'"//phrase//"' is in: "//wefft_last_error())
  end subroutine

  subroutine expect_in_json(problem, phrase)
    type(wefft_problem), intent(in) :: problem
    character(*), intent(in) :: phrase
    call ok(wefft_get(problem, 'json', text))
    call expect(index(text, phrase) > 0, phrase//' is in '//text)
  end subroutine

  subroutine test_keys()
    type(wefft_problem) :: problem
    character(32), parameter :: key = 'kind', word = 'r2c'
    integer(i8) :: gpus(2)
    integer :: ranks
    logical :: on_gpu
    call ok(wefft_problem_create([8_i8, 6_i8, 4_i8], problem))
    call expect_in_json(problem, '"output":{"order":"fortran"}')
    call ok(wefft_set(problem, key, word))
    call expect_in_json(problem, '"kind":["r2c","c2c","c2c"]')
    call ok(wefft_set(problem, 'decomposition', [2, 3]))
    call expect_in_json(problem, '"decomposition":[1,2,3]')
    call ok(wefft_set(problem, 'input.order', [2, 3, 1]))
    call expect_in_json(problem, '"input":{"order":[0,2,1]}')
    call ok(wefft_set(problem, 'whole_axis', 3))
    call expect_in_json(problem, '"whole_axis":2')
    call ok(wefft_set(problem, 'in_place', .true.))
    call expect_in_json(problem, '"in_place":true')
    call ok(wefft_set(problem, 'pad', 1.5))
    call expect_in_json(problem, '"pad":[1.5]')
    call ok(wefft_problem_add_block(problem, 'output', [1, 3, 1], [5, 6, 0], [1, 8, 64], 512))
    call expect_in_json(problem, '{"batch_stride":512,"box":{"extent":[5,4,0],"lower":[0,2,0]},"strides":[1,8,64]}')

    call refused(wefft_set(problem, 'whole_axis', 0), 'axes count from 1')
    call refused(wefft_set(problem, 'decomposition', '2x3'), 'as an array of integers')
    call refused(wefft_set(problem, 'norm', 'unitary'), "unknown norm 'unitary';")
    call refused(wefft_set(two, 'batch', 2), 'only a problem and options')
    call refused(wefft_problem_add_block(problem, 'input', [1, 1, 1], [8, 6]), 'differ in size')
    call refused(wefft_problem_add_wave_vectors(problem, reshape([0, 0], [2, 1])), '(3, modes)')
    call wefft_destroy(problem)
    call refused(wefft_set(problem, 'kind', 'r2c'), 'the problem is null')

    call ok(wefft_get(two, 'size', ranks))
    call ok(wefft_get(two, 'on_gpu', on_gpu))
    call ok(wefft_get(two, 'gpus', gpus))
    call expect(ranks == 2 .and. .not. on_gpu .and. all(gpus == -1), 'the context has two ranks on the CPU')
  end subroutine

  subroutine test_files()
    character(*), parameter :: file = 'module_test.npy'
    type(wefft_problem) :: problem
    type(wefft_plan) :: plan, shared_plan
    type(wefft_array) :: array
    real(dp), target :: u(6, 4), back(6, 4)
    complex(dp) :: u_hat(4, 4)
    complex(c_float_complex) :: as_large(6, 4)
    integer :: i, unit
    call ok(wefft_problem_create([6, 4], problem))
    call ok(wefft_set(problem, 'kind', 'r2c'))
    call ok(wefft_plan_create(one, problem, plan))
    call ok(wefft_plan_create(two, problem, shared_plan))
    call ok(wefft_array_create(shared_plan, 'input', array))
    u = reshape([(i, i=1, 24)], shape(u))

    call ok(wefft_array_save(plan, 'input', u, file))
    call ok(wefft_array_load(shared_plan, 'input', array, file))
    back = 0
    call ok(wefft_array_gather(shared_plan, 'input', array, back, root=1))
    call expect(all(nint(back) == nint(u)), 'two ranks load and gather what one has saved')
    call ok(wefft_array_save(shared_plan, 'input', array, file))
    back = 0
    call ok(wefft_array_load(plan, 'input', c_loc(back), file))
    call expect(all(nint(back) == nint(u)), 'one rank loads what two have saved')
    back = 0
    call ok(wefft_array_gather(plan, 'input', u, back))
    call expect(all(nint(back) == nint(u)), 'a plain array is gathered')

    call refused(wefft_array_load(plan, 'output', u_hat, file), 'is float64 of shape (6, 4), and the output is complex128')
    call refused(wefft_array_gather(plan, 'input', u, back(:, 1:3)), 'has 144 bytes, and the whole array 192')
    call refused(wefft_array_gather(shared_plan, 'input', array, as_large), 'is complex64, and the input is float64')
    open (newunit=unit, file=file)
    close (unit, status='delete')
    call wefft_destroy(array)
    call wefft_destroy(shared_plan)
    call wefft_destroy(plan)
    call wefft_destroy(problem)
  end subroutine

  subroutine test_arrays_in_each_form()
    type(wefft_problem) :: problem
    type(wefft_plan) :: plan
    real(dp), target :: u(6, 4), back(6, 4), wide(12, 4)
    complex(dp), target :: u_hat(4, 4), expected(4, 4)
    real(c_float) :: single(6, 4)
    complex(c_float_complex) :: single_hat(4, 4)
    integer :: i, j
    call ok(wefft_problem_create([6, 4], problem))
    call ok(wefft_set(problem, 'kind', 'r2c'))
    call ok(wefft_plan_create(one, problem, plan))
    u = reshape([((cos(2 * acos(-1.0_dp) * (2 * i / 6.0_dp + j / 4.0_dp)), i=0, 5), j=0, 3)], shape(u))
    expected = 0
    expected(3, 2) = 12

    call ok(wefft_plan_execute(plan, WEFFT_FORWARD, u, u_hat))
    call expect(all(abs(u_hat - expected) < 1e-13_dp), 'the first axis is halved')
    call ok(wefft_plan_execute(plan, WEFFT_BACKWARD, c_loc(u_hat), c_loc(back), 0_c_intptr_t))
    call expect(all(abs(back - u) < 1e-14_dp), 'pointers give the input back')
    u_hat = 0
    call ok(wefft_plan_execute(plan, WEFFT_FORWARD, transfer(c_loc(u), 0_c_intptr_t), &
                               transfer(c_loc(u_hat), 0_c_intptr_t)))
    call expect(all(abs(u_hat - expected) < 1e-13_dp), 'addresses give the spectrum')
    back = 0
    call ok(wefft_plan_execute(plan, WEFFT_BACKWARD, u_hat(1, 1), back(1, 1)))
    call expect(all(abs(back - u) < 1e-14_dp), 'first elements give the input back')
    u_hat = 0
    call forward_from_assumed_size(plan, u, u_hat)
    call expect(all(abs(u_hat - expected) < 1e-13_dp), 'arrays of assumed size give the spectrum')

    call refused(wefft_plan_execute(plan, WEFFT_FORWARD, wide(::2, :), u_hat), 'not contiguous')
    call refused(wefft_plan_execute(plan, WEFFT_FORWARD, single, single_hat), 'was given as float')
    call refused(wefft_plan_execute(plan, WEFFT_FORWARD, u(:, :1), u_hat), 'bytes')
    call wefft_destroy(plan)
    call wefft_destroy(problem)
  end subroutine

  subroutine forward_from_assumed_size(plan, u, u_hat)
    type(wefft_plan), intent(in) :: plan
    real(dp), intent(in) :: u(6, *)
    complex(dp), intent(inout) :: u_hat(*)
    call ok(wefft_plan_execute(plan, WEFFT_FORWARD, u, u_hat))
  end subroutine

  subroutine test_halo_on_own_boxes()
    type(wefft_problem) :: problem
    type(wefft_plan) :: plan
    type(wefft_layout) :: layout
    type(wefft_array) :: array
    real(dp), target :: left(0:5, 0:3), right(0:5, 2:6), whole(0:5, 0:6)
    integer :: i, j
    call ok(wefft_problem_create([4, 5], problem))
    call ok(wefft_set(problem, 'numbers', 'real'))
    call ok(wefft_set(problem, 'input.ghosts', 1))
    call ok(wefft_set(problem, 'halo.periodic', [.true., .true.]))
    call ok(wefft_problem_add_block(problem, 'input', [1, 1], [4, 2]))
    call ok(wefft_problem_add_block(problem, 'input', [1_i8, 3_i8], [4_i8, 5_i8]))
    call ok(wefft_plan_create(two, problem, plan))
    call ok(wefft_plan_get_layout(plan, 'input', layout, rank=1))
    call expect(all(layout%lower == [1, 3] .and. layout%upper == [4, 5]), 'the layout has the box that was given')
    call expect(all(layout%strides == [1, 6]) .and. layout%offset == 7, "the layout is in Fortran's order")

    whole = reshape([((modulo(i - 1, 4) + 10 * modulo(j - 1, 5), i=0, 5), j=0, 6)], shape(whole))
    left = -1
    right = -1
    left(1:4, 1:2) = whole(1:4, 1:2)
    right(1:4, 3:5) = whole(1:4, 3:5)
    call ok(wefft_array_borrow([c_loc(left), c_loc(right)], array, [c_sizeof(left), c_sizeof(right)]))
    call ok(wefft_plan_start(plan, WEFFT_FORWARD, array, streams=[0_c_intptr_t, 0_c_intptr_t]))
    call ok(wefft_plan_finish(plan))
    call expect(all(nint(left - whole(:, 0:3)) == 0) .and. all(nint(right - whole(:, 2:6)) == 0), 'ghosts are filled')
    call refused(wefft_plan_start(plan, WEFFT_FORWARD, left), 'has 1 block(s), and the plan takes 2')
    call wefft_destroy(array)
    call wefft_destroy(plan)
    call wefft_destroy(problem)
  end subroutine

  subroutine test_pipeline()
    type, bind(c) :: line
      real(dp) :: slope, intercept
    end type
    type(wefft_problem) :: problem
    type(wefft_plan) :: plan
    real(dp), target :: u(3, 2), v(3, 2), weights(2)
    type(line) :: fit
    call ok(wefft_problem_create([3, 2], problem))
    call ok(wefft_set(problem, 'kind', 'none'))
    call ok(wefft_set(problem, 'numbers', 'real'))
    call ok(wefft_problem_add_operator(problem, 'mix', &
                                       'out[0] = fit.slope * in[0] + fit.intercept + z.imag() * n * w + at.index[0];'))
    call ok(wefft_set(problem, 'operator.declarations', 'struct Line { double slope, intercept; };'))
    call ok(wefft_problem_add_port(problem, 'fit', 'parameter'))
    call ok(wefft_set(problem, 'port.type', 'structure'))
    call ok(wefft_set(problem, 'port.type_name', 'Line'))
    call ok(wefft_set(problem, 'port.bytes', c_sizeof(fit)))
    call ok(wefft_problem_add_port(problem, 'z', 'parameter'))
    call ok(wefft_set(problem, 'port.type', 'complex'))
    call ok(wefft_problem_add_port(problem, 'n', 'parameter'))
    call ok(wefft_set(problem, 'port.type', 'integer'))
    call ok(wefft_problem_add_port(problem, 'w', 'table'))
    call ok(wefft_set(problem, 'port.axis', 2))
    call ok(wefft_plan_create(one, problem, plan))

    u = 1
    weights = [100, 200]
    fit = line(2, 5)
    call ok(wefft_plan_bind_structure(plan, 'fit', fit, c_sizeof(fit)))
    call ok(wefft_plan_bind(plan, 'z', (0, 0.5_dp)))
    call ok(wefft_plan_bind(plan, 'n', 4))
    call ok(wefft_plan_bind_array(plan, 'w', weights))
    call ok(wefft_plan_execute(plan, WEFFT_FORWARD, u, v))
    call expect(all(nint([v]) == [207, 208, 209, 407, 408, 409]), 'the operator gets each port')
    call wefft_destroy(plan)
    call wefft_destroy(problem)
  end subroutine

  subroutine test_halo_stages()
    type(wefft_problem) :: problem
    type(wefft_plan) :: plan
    real(dp), target :: u(5), v(5), halves(2)
    call ok(wefft_problem_create([4], problem))
    call ok(wefft_set(problem, 'kind', 'none'))
    call ok(wefft_set(problem, 'numbers', 'real'))
    call ok(wefft_set(problem, 'overwrite_source', .true.))
    call ok(wefft_set(problem, 'input.upper_ghosts', [1]))
    call ok(wefft_problem_add_halo(problem, WEFFT_BACKWARD))
    call ok(wefft_problem_add_operator(problem, 'count', 'halves = {at.index[0] / 2, in[0]};'))
    call ok(wefft_problem_add_port(problem, 'halves', 'sum'))
    call ok(wefft_set(problem, 'port.length', 2))
    call ok(wefft_problem_add_halo(problem, WEFFT_FORWARD))
    call ok(wefft_plan_create(one, problem, plan))

    u = [1, 2, 3, 4, 10]
    call ok(wefft_plan_bind_array(plan, 'halves', halves))
    call ok(wefft_plan_execute(plan, WEFFT_FORWARD, u, v))
    call expect(all(nint(v) == [11, 2, 3, 4, 11]) .and. all(nint(halves) == [13, 7]), 'the ghost is added and filled')
    call wefft_destroy(plan)
    call wefft_destroy(problem)
  end subroutine

  subroutine test_sphere()
    integer, parameter :: modes(3, 2) = reshape([0, 0, 0, 1, 0, -1], [3, 2])
    type(wefft_problem) :: problem
    type(wefft_plan) :: plan
    integer, allocatable :: listed(:, :)
    complex(dp) :: coefficients(2), grid(4, 4, 4)
    call ok(wefft_problem_create([4, 4, 4], problem))
    call ok(wefft_set(problem, 'norm', 'forward'))
    call ok(wefft_problem_add_wave_vectors(problem, modes))
    call ok(wefft_plan_create(one, problem, plan))
    call ok(wefft_plan_get_wave_vectors(plan, 'output', listed))
    call expect(all(listed == modes), 'the list keeps its order')
    coefficients = [3, 1]
    call ok(wefft_plan_execute(plan, WEFFT_BACKWARD, coefficients, grid))
    call expect(all(abs([grid(2, 1, 1), grid(1, 2, 1), grid(1, 1, 2)] - [(3, 1), (4, 0), (3, -1)]) < 1e-14_dp), &
                'coordinate i of a mode belongs to axis i')
    call wefft_destroy(plan)
    call wefft_destroy(problem)
  end subroutine
end program module_test
