"""fftfreq, fftshift and next_fast_len. tests/frameworks has PyTorch's and JAX's arrays."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.fft
from helpers import on_host, random_array

import wefft


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_are_scipys(name, xp):
    ours, theirs = getattr(wefft, name), getattr(scipy.fft, name)
    for n in (1, 2, 7, np.int32(8)):
        assert np.array_equal(ours(n), theirs(n))
        result = ours(n, d=0.25, xp=xp, device="cpu" if xp is np else 0)
        assert isinstance(result, xp.ndarray)
        assert np.allclose(on_host(result), theirs(n, 0.25))
    for n in (0, -4, 4.0):
        with pytest.raises(ValueError, match="positive integer"):
            ours(n)
    with pytest.raises(ValueError, match="NumPy has no device"):
        ours(4, device="cuda")


@pytest.mark.parametrize("axes", [None, 0, -1, (0, 2), [1]])
def test_shifts_are_scipys(axes, xp):
    x = random_array((5, 4, 3), np.complex64)
    for name in ("fftshift", "ifftshift"):
        result = getattr(wefft, name)(xp.asarray(x), axes=axes)
        assert isinstance(result, xp.ndarray) and result.dtype == x.dtype
        assert np.array_equal(on_host(result), getattr(scipy.fft, name)(x, axes))


def test_shifts_take_lists():
    assert wefft.fftshift([0, 1, 2, -2, -1]).tolist() == [-2, -1, 0, 1, 2]


@pytest.mark.parametrize("real", [False, True])
def test_the_next_fast_length_is_the_least_that_the_planner_finds_light(real):
    header = (Path(__file__).parents[2] / "planner/ir/radices.hpp").read_text()
    largest = int(re.search(r"kLargestLightPrime = (\d+)", header)[1])

    def is_fast(length):
        rest = length
        for factor in range(2, largest + 1):
            while rest % factor == 0:
                rest //= factor
        return rest == 1 and not (real and length % 2)

    for target in [*range(2, 600), 4099, 1_000_003]:
        assert wefft.next_fast_len(target, real) == next(filter(is_fast, itertools.count(target)))
    huge = wefft.next_fast_len(2**60 + 1, real=real)
    assert is_fast(huge) and 2**60 < huge < 1.001 * 2**60


def test_the_edges_of_next_fast_len_are_scipys():
    for target, real in itertools.product((0, 1, np.int64(2)), (False, True)):
        assert wefft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)
    for target, error in ((-1, ValueError), (2**70, ValueError), (8.0, TypeError)):
        with pytest.raises(error):
            wefft.next_fast_len(target)
