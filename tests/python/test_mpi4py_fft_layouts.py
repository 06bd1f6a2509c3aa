"""The stand-in's grids and pencils against those of mpi4py-fft, in each of 4 processes."""

import itertools

import numpy as np
import pytest
from mpi4py_fft_helpers import (
    MPI,
    REFERENCE,
    SHAPE,
    WORLD,
    describe_fft,
    needs_reference,
)


def groupings(axes):
    """Returns every way to cut the axes into groups."""
    if not axes:
        return [()]
    return [(axes[:cut], *rest) for cut in range(1, len(axes) + 1) for rest in groupings(axes[cut:])]


def outcome(library, shape, options):
    try:
        made = library.PFFT(WORLD, shape, **options)
    except (AssertionError, IndexError, MPI.Exception):
        return None
    # With `slab`, mpi4py-fft does not notice that an axis of the first group is split.
    is_sound = library is not REFERENCE or all(made.subcomm[axis].size == 1 for axis in made.axes[-1])
    description = describe_fft(made)
    made.destroy()
    return description if is_sound else None


@needs_reference
@pytest.mark.filterwarnings("ignore:the grid splits")
@pytest.mark.parametrize(
    "more",
    [{}, {"slab": True}, {"slab": 1}, {"grid": (-1,)}, {"grid": (1, -1)}, {"grid": (2, 1, 2)}, {"dtype": "F"}]
    + [{"padding": (1.5, 1.5, 1.5)}, {"padding": (1, 1.3, 1), "grid": (0,)}],
    ids=str,
)
def test_all_orders_and_groups_of_axes_are_laid_out_alike(ours, more):
    orders = [order for count in (1, 2, 3) for order in itertools.permutations(range(3), count)]
    made = 0
    for axes in [None, -1, 1, (-3, -1), *(groups for order in orders for groups in groupings(order))]:
        for collapse in (False, True):
            # mpi4py-fft cannot add to a group that it was given as a bare number.
            given = (0, 1, 2) if axes is None and collapse else axes
            options = {"axes": given, "collapse": collapse, **more}
            expected = outcome(REFERENCE, (9, 10, 7), options)
            actual = outcome(ours, (9, 10, 7), {**options, "axes": axes})
            assert all(WORLD.allgather(actual == expected)), (options, actual, expected)
            made += expected is not None
    assert made >= 16


@needs_reference
@pytest.mark.parametrize("shape", [(9, 8), (5, 4, 6, 7), (3, 4, 5, 4, 6)])
@pytest.mark.parametrize("collapse", [False, True])
def test_other_numbers_of_axes_are_laid_out_alike(ours, shape, collapse):
    for turn in range(len(shape)):
        options = {"axes": tuple(np.roll(range(len(shape)), turn).tolist()), "collapse": collapse}
        expected = outcome(REFERENCE, shape, options)
        assert expected is not None and outcome(ours, shape, options) == expected


@needs_reference
def test_communicators_and_arrays_give_the_grid(ours):
    def descriptions(library):
        cart = WORLD.Create_cart([1, 4, 1])
        made = [library.PFFT(library.Subcomm(*given), SHAPE) for given in ((WORLD, [1, 0, 1]), (cart,))]
        for alignment in range(3):
            made.append(library.PFFT(WORLD, darray=library.DistArray((9, 10, 7), dtype="f", alignment=alignment)))
        made.append(library.PFFT(WORLD, darray=library.DistArray((9, 12, 9)), padding=(1.5, 1.5, 1.5)))
        return [describe_fft(one) for one in made]

    assert descriptions(ours) == descriptions(REFERENCE)
