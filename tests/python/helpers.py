import numpy as np
import pytest

import wefft


def random_array(shape, dtype=complex, seed=1):
    values = np.random.default_rng(seed).uniform(-1, 1, (2, *shape))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def on_host(array):
    return array.get() if hasattr(array, "get") and not isinstance(array, np.ndarray) else np.asarray(array)


def assert_close(actual, expected, bound=None):
    """By the relative L2 error, within wefft's bound for the precision and as much again for the reference."""
    actual, expected = on_host(actual), on_host(expected)
    assert actual.shape == expected.shape
    bound = bound or (4e-6 if np.finfo(actual.dtype).bits == 32 else 1e-14)
    assert np.linalg.norm((actual - expected).ravel()) <= bound * np.linalg.norm(expected.ravel())


def scatter(xp, whole, arrays, layout_of):
    for rank, array in enumerate(arrays):
        layout = layout_of(rank)
        array[layout.interior] = xp.asarray(whole[layout.slices])
    return arrays


def gather(arrays, layout_of):
    first = layout_of(0)
    whole = np.full((*first.shape[: -len(first.global_shape)], *first.global_shape), np.nan, first.dtype)
    for rank, array in enumerate(arrays):
        whole[layout_of(rank).slices] = on_host(array[layout_of(rank).interior])
    return whole


def cpu_context():
    try:
        return wefft.Context(1, "cpu")
    except wefft.Unsupported:
        pytest.skip("this build has no CPU back end")
