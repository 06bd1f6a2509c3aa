"""Scripts that do what mpi4py-fft's manual and examples do, on smaller arrays, run by each of 4 processes.

Each checks its results against transforms of the whole array, and returns them for a comparison of the libraries.
"""

import numpy as np
import pytest
from helpers import on_host, random_array
from mpi4py_fft_helpers import (
    REFERENCE,
    WORLD,
    assert_same,
    local,
    real_pair,
    stand_in,
    whole_backward,
    whole_forward,
)

N = np.array([8, 8, 8])


def round_trip(library, fft, axes, kinds=None):
    whole = random_array(fft.global_shape(), fft.dtype())
    u = library.newDistArray(fft, False)
    u[:] = local(library.xp, whole, u.local_slice())
    u_hat = fft.forward(u, normalize=True)
    assert_same(u_hat, whole_forward(whole, whole.shape, axes, kinds)[fft.local_slice()])
    again = fft.backward(u_hat, library.fftw.aligned_like(u))
    assert_same(again, u)
    return [u_hat, again]


def slabs(library):
    return round_trip(library, library.PFFT(WORLD, N, axes=(0, 1, 2), dtype=float, grid=(-1,)), (0, 1, 2))


def slabs_with_a_group(library):
    return round_trip(library, library.PFFT(WORLD, N, axes=((0,), (1, 2))), (0, 1, 2))


def slabs_from_a_subcomm(library):
    return round_trip(library, library.PFFT(library.Subcomm(WORLD, [1, 0, 1]), N, axes=(0, 1, 2)), (0, 1, 2))


def pencils(library):
    return round_trip(library, library.PFFT(WORLD, N, axes=(0, 1, 2)), (0, 1, 2))


def pencils_in_another_order(library):
    return round_trip(library, library.PFFT(WORLD, N, axes=(2, 0, 1)), (2, 0, 1))


def cosines_with_and_without_padding(library):
    transforms = {(0,): (library.fftw.rfftn, library.fftw.irfftn), (1, 2): real_pair(library, "dct3")}
    plain = library.PFFT(WORLD, N, collapse=True, grid=(-1,), transforms=transforms)
    padded = library.PFFT(WORLD, N, axes=((0,), (1, 2)), grid=(-1,), padding=[1.5, 1, 1], transforms=transforms)
    assert plain.axes == padded.axes
    u_hat, u = round_trip(library, plain, (0, 1, 2), {1: "dct3", 2: "dct3"})
    finer = padded.backward(u_hat, library.newDistArray(padded, False))
    assert_same(padded.forward(finer), u_hat)
    return [u_hat, u, finer]


def five_axes(library):
    transforms = {(1, 2): real_pair(library, "dct3"), (3, 4): real_pair(library, "dst3")}
    fft = library.PFFT(WORLD, (5, 6, 7, 8, 9), ((0,), (1, 2), (3, 4)), grid=(-1,), transforms=transforms)
    return round_trip(library, fft, range(5), {1: "dct3", 2: "dct3", 3: "dst3", 4: "dst3"})


def dealiased_product(library):
    shape = (8, 8)
    fft = library.PFFT(WORLD, shape, padding=[1.5, 1.5], dtype=complex)
    spectra = [random_array(shape, seed=seed) for seed in (1, 2)]
    a, b = (
        fft.backward(local(library.xp, one, fft.local_slice()), library.newDistArray(fft, False)) for one in spectra
    )
    assert a.shape == (12 // WORLD.size, 12)
    product = fft.forward(a * b)
    whole_a, whole_b = (whole_backward(one, shape, (12, 12), (0, 1), False) for one in spectra)
    assert_same(product, whole_forward(whole_a * whole_b, shape, (0, 1))[fft.local_slice()])
    return [a, b, product]


def vectors_from_an_array(library):
    u = library.DistArray(tuple(N), alignment=1)
    fft = library.PFFT(WORLD, darray=u, axes=(2, 0, 1))
    whole = random_array((3, *N), float)
    v, v_hat = (library.newDistArray(fft, side, rank=1) for side in (False, True))
    v[:] = local(library.xp, whole, v.local_slice())
    for component in range(3):
        v_hat[component] = fft.forward(v[component], v_hat[component])
    assert_same(v_hat, np.fft.rfftn(whole, axes=(3, 1, 2), norm="forward")[v_hat.local_slice()])
    return [v_hat]


def transposition(library):
    a = library.DistArray((8, 8), [0, 1], val=WORLD.rank)
    b = a.redistribute(0)
    assert_same(b, np.repeat(np.arange(4.0), 4).reshape(8, 2))
    by_hand = library.xp.zeros(b.shape)
    a.pencil.transfer(a.pencil.pencil(0), float).forward(a, by_hand)
    assert_same(by_hand, b)
    return [b]


def four_axes_in_turn(library):
    whole = random_array((4, 4, 4, 4), float)
    arrays = [library.DistArray(whole.shape, [0, 0, 0, 1])]
    arrays[0][:] = local(library.xp, whole, arrays[0].local_slice())
    arrays.append(arrays[-1].redistribute(1))
    arrays.append(arrays[-1].redistribute(0))
    arrays[1].fill(0)
    arrays[2].redistribute(out=arrays[1])
    for array in arrays:
        assert_same(array, whole[array.local_slice()])
    return arrays


def serial_plans(library):
    fftw, whole = library.fftw, random_array((16,))
    u = library.xp.asarray(fftw.aligned(16, dtype=complex, fill=0))
    u_hat = fftw.aligned_like(u)
    forward, backward = fftw.fftn(u, flags=(fftw.FFTW_MEASURE,)), fftw.ifftn(u_hat, flags=(fftw.FFTW_ESTIMATE,))
    u[:] = library.xp.asarray(whole)
    assert_same(forward(u, u_hat, normalize=True), np.fft.fft(whole) / 16)
    assert_same(backward(u_hat), whole)
    return [u_hat]


EXAMPLES = [
    slabs,
    slabs_with_a_group,
    slabs_from_a_subcomm,
    pencils,
    pencils_in_another_order,
    cosines_with_and_without_padding,
    five_axes,
    dealiased_product,
    vectors_from_an_array,
    transposition,
    four_axes_in_turn,
    serial_plans,
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.__name__)
def test_the_libraries_agree(example, xp):
    results = example(stand_in(xp))
    assert all(isinstance(array, xp.ndarray) for array in results)
    for other in (REFERENCE, stand_in(np) if xp is not np else None):
        for actual, expected in zip(results, example(other), strict=True) if other else ():
            assert actual.dtype == expected.dtype
            assert_same(actual, expected)


def test_the_manuals_shapes(xp):
    def shapes(comm, **options):
        fft = stand_in(xp).PFFT(comm, (128, 128, 128), **options)
        return comm.allgather(fft.shape(False)), comm.allgather(fft.shape(True))

    pair = WORLD.Split(WORLD.rank // 2)
    assert shapes(pair, grid=(-1,)) == ([(64, 128, 128)] * 2, [(128, 64, 65)] * 2)
    assert shapes(pair, axes=(2, 0, 1)) == ([(64, 128, 128)] * 2, [(128, 33, 128), (128, 32, 128)])
    assert shapes(WORLD)[0] == [(64, 64, 128)] * 4
    assert shapes(WORLD, axes=(2, 0, 1)) == ([(64, 128, 64)] * 4, [(64, 33, 128)] * 2 + [(64, 32, 128)] * 2)


def test_the_taylor_green_vortex_has_its_published_energy(xp):
    points, viscosity, time_step = 32, 0.000625, 0.01
    library = stand_in(xp)
    fft = library.PFFT(WORLD, (points,) * 3)

    def transformed(transform, vector, is_forward):
        result = library.newDistArray(fft, is_forward, rank=1)
        for source, target in zip(xp.asarray(np.ascontiguousarray(vector)), result, strict=True):
            transform(source, target)
        # The arithmetic is NumPy's, which spares a GPU the compilation of a kernel for each operation.
        return on_host(result)

    x, y, z = np.mgrid[fft.local_slice(False)] * (2 * np.pi / points)
    k = (np.mgrid[fft.local_slice(True)] + points // 2) % points - points // 2
    k_squared = (k * k).sum(0)

    def slope(u_hat):
        u, curl = (transformed(fft.backward, one, False) for one in (u_hat, 1j * np.cross(k, u_hat, axis=0)))
        force = transformed(fft.forward, np.cross(u, curl, axis=0), True)
        return force - k * (k * force).sum(0) / np.maximum(k_squared, 1) - viscosity * k_squared * u_hat

    start = np.stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y), 0 * z]) * np.cos(z)
    u_hat = transformed(fft.forward, start, True)
    for _ in range(10):
        slopes = [slope(u_hat)]
        for share in (0.5, 0.5, 1):
            slopes.append(slope(u_hat + share * time_step * slopes[-1]))
        u_hat = u_hat + time_step / 6 * (slopes[0] + 2 * slopes[1] + 2 * slopes[2] + slopes[3])
    energy = WORLD.allreduce((transformed(fft.backward, u_hat, False) ** 2).sum()) / points**3 / 2
    assert energy == pytest.approx(0.124953117517, abs=1e-11)
