"""The stand-in's distributed arrays, pencils and transfers, run by each of 4 processes."""

import itertools
import pickle

import numpy as np
import pytest
from helpers import on_host, random_array
from mpi4py_fft_helpers import (
    MPI,
    REFERENCE,
    WORLD,
    describe_array,
    describe_pencil,
    local,
    needs_reference,
    stand_in,
)

import wefft
import wefft.mpi4py_fft
from wefft.mpi4py_fft._exchange import exchange_by_plan
from wefft.mpi4py_fft._team import Team

SHAPE = (5, 6, 7)


def filled(library, whole, **options):
    array = library.DistArray(whole.shape, dtype=whole.dtype, **options)
    array[...] = local(library.xp, whole, array.local_slice())
    return array


def assert_holds(array, whole):
    assert all(WORLD.allgather(np.array_equal(on_host(array), whole[array.local_slice()])))


@needs_reference
@pytest.mark.parametrize("rank", [0, 1, 2])
def test_arrays_are_laid_out_alike(ours, rank):
    def descriptions(library):
        shape = (2, 3)[:rank] + SHAPE
        grids = [None, (0, 0, 1), (1, 0, 0), (0, 1, 1), (1, 4, 1), library.Subcomm(WORLD, (0, 1, 0))]
        arrays = [library.DistArray(shape, grid, rank=rank, dtype="f") for grid in grids]
        arrays += [library.DistArray(shape, alignment=alignment, rank=rank) for alignment in range(3)]
        for axis in range(3):
            arrays += [library.DistArray(shape, grid, rank=rank).redistribute(axis) for grid in grids]
        fft = library.PFFT(WORLD, SHAPE, (2, 0, 1))
        arrays += [library.newDistArray(fft, side, rank=rank) for side in (False, True)]
        arrays += [arrays[0][index] for index in [1, slice(1, 2), (1, 2), (slice(None), 0)][: 2 * rank]]
        return [describe_array(array) for array in arrays]

    assert descriptions(ours) == descriptions(REFERENCE)


@needs_reference
def test_pencils_are_laid_out_alike(ours):
    def descriptions(library):
        pencils = []
        for dims, axis in [(None, 1), (2, 0), (2, -1), ([0, 1, 0, 0], 1), ([-1, 1], 2)]:
            first = library.Pencil(library.Subcomm(WORLD, dims), (4, *SHAPE), axis)
            pencils += [first.pencil(other) for other in range(-1, 4)]
        return [describe_pencil(pencil) for pencil in pencils]

    assert descriptions(ours) == descriptions(REFERENCE)


def test_components_are_distributed_and_other_parts_are_plain(ours):
    tensor = ours.DistArray((2, 3, *SHAPE), val=7, rank=2)
    assert isinstance(tensor, ours.xp.ndarray) and (on_host(tensor) == 7).all()
    assert [part.rank for part in (tensor[1], tensor[1][2], tensor[1, 2], tensor[:, 0], tensor[:1])] == [1, 0, 0, 1, 2]
    for part in (tensor.v, tensor[1, 2, 0], tensor[1, 2][1:], tensor[..., 0]):
        assert type(part) is ours.xp.ndarray and ours.xp.may_share_memory(part, tensor)
    for derived in (tensor.copy(), tensor + tensor):
        assert type(derived) is type(tensor) and describe_array(derived) == describe_array(tensor)
    assert np.array_equal(on_host(pickle.loads(pickle.dumps(tensor))), on_host(tensor))


def test_an_array_of_one_axis_is_whole(ours):
    line = ours.DistArray((8,), val=2)
    assert line.shape == (8,) and line.pencil is None and float(line[3]) == 2
    assert not hasattr(line, "alignment")


def test_an_array_may_borrow_memory(ours):
    memory = ours.xp.asarray(np.arange(16.0))
    borrowed = {"buffer": memory} if ours.xp is np else {"memptr": memory.data}
    array = ours.DistArray((8, 8), val=1, **borrowed)
    assert ours.xp.may_share_memory(array, memory) and on_host(array).ravel().tolist() == list(range(16))


def test_new_arrays_fit_the_transform(ours):
    fft = ours.PFFT(WORLD, SHAPE, dtype="f")
    u_hat, view = ours.newDistArray(fft), ours.newDistArray(fft, False, val=3, rank=1, view=True)
    assert type(u_hat) is ours.DistArray and (u_hat.shape, u_hat.dtype) == (fft.shape(), "F")
    assert type(view) is ours.xp.ndarray and view.shape == (3, *fft.shape(False))
    assert not on_host(u_hat).any() and (on_host(view) == 3).all()
    assert type(ours.newDistArray(wefft.mpi4py_fft.PFFT(WORLD, darray=u_hat))) is ours.DistArray
    with pytest.warns(FutureWarning):
        assert wefft.mpi4py_fft.Function(fft, tensor=3).rank == 1


def test_a_tensor_is_redistributed(ours):
    whole = random_array((2, 3, *SHAPE))
    first = filled(ours, whole, rank=2)
    second = first.redistribute(0)
    assert (second.alignment, second.rank, second.commsizes) == (0, 2, [1, 1, 1, 2, 2])
    assert_holds(second, whole)
    first.fill(0)
    assert second.redistribute(out=first) is first
    assert_holds(first, whole)
    assert_holds(first.redistribute(out=ours.DistArray(whole.shape, dtype=complex, rank=2)), whole)


def test_a_subclass_with_its_own_constructor_is_redistributed(ours):
    class Field(ours.DistArray):
        def __new__(cls):
            return ours.DistArray.__new__(cls, SHAPE, val=3)

    moved = Field().redistribute(0)
    assert type(moved) is ours.DistArray and moved.alignment == 0 and (moved.v == 3).all()


def test_an_axis_that_is_whole_only_changes_the_alignment(ours):
    slabs = ours.DistArray(SHAPE, (0, 1, 1))
    assert slabs.redistribute(1) is slabs and slabs.alignment == 1


def test_out_is_always_filled(ours):
    whole = random_array(SHAPE)
    slabs, pencils = filled(ours, whole, subcomm=(0, 1, 1)), filled(ours, whole)
    for array, axis, alignment in [(pencils, 2, 2), (pencils, 2, 0), (slabs, 1, 1), (slabs, 2, 2)]:
        out = ours.DistArray(SHAPE, array.pencil.pencil(alignment).subcomm, 0, complex, alignment=alignment)
        assert array.redistribute(axis, out=out) is out
        assert_holds(out, whole)
    first, second, third = pencils.subcomm
    with pytest.raises(wefft.BadRequest, match="grids differ"):
        pencils.redistribute(out=ours.DistArray(SHAPE, (second, first, third), dtype=complex))


def test_any_value_fills_an_array(ours):
    assert (ours.DistArray(SHAPE, val=np.array(3.0)).v == 3).all()


@pytest.mark.parametrize("dtype", ["?", "i4", "G"])
def test_numpys_arrays_of_any_type_go_between_all_alignments(dtype):
    whole = random_array((4, *SHAPE), float).clip(0).astype("f4").view("i4").astype(dtype)
    for start, end in itertools.permutations(range(4), 2):
        assert_holds(filled(stand_in(np), whole, alignment=start).redistribute(end), whole)


def move_by_plan(transfer, library):
    """Returns what `transfer.forward` and `backward` do for CuPy's arrays, which the CPU back end can do too."""
    team, rank = Team([transfer.comm], library), transfer.comm.rank
    return (
        lambda a, b: exchange_by_plan(team, rank, a, transfer.axisA, b, transfer.axisB),
        lambda b, a: exchange_by_plan(team, rank, b, transfer.axisB, a, transfer.axisA),
    )


@pytest.mark.parametrize("by_plan", [False, True])
def test_transfers_take_strided_arrays(ours, by_plan):
    xp, whole = ours.xp, np.arange(2 * 5 * 2 * 3 * 7).astype(np.int8).reshape(2, 5, 2, 3, 7)
    start = ours.Pencil(ours.Subcomm(WORLD, (1, 0, 1, 1, 1)), whole.shape)
    end = start.pencil(1)
    transfer = start.transfer(end, whole.dtype)
    forward, backward = move_by_plan(transfer, xp) if by_plan else (transfer.forward, transfer.backward)
    a = local(xp, whole, start._slices())
    b = xp.zeros((*end.subshape, 2), whole.dtype)[..., 1]
    forward(a, b)
    assert np.array_equal(on_host(b), whole[end._slices()])
    a.fill(0)
    backward(b, a)
    assert np.array_equal(on_host(a), whole[start._slices()])
    transfer.destroy()


@pytest.mark.parametrize("index", [np.s_[1, :, 4, :], np.s_[:, -1, :, 0], np.s_[:, :, :, :], np.s_[0, 4, 5, 6]])
def test_get_gathers_on_the_first_process(ours, index):
    whole = random_array((2, *SHAPE), float)
    part = filled(ours, whole, rank=1, alignment=1).get(index)
    assert type(part) is np.ndarray and np.array_equal(part, whole[index]) if WORLD.rank == 0 else part is None


def test_cupys_own_get_still_works(cupy):
    from wefft.mpi4py_fft.distarrayCuPy import DistArrayCuPy

    array = DistArrayCuPy((8, 8), val=3)
    for copy in (array.get(), array.get(order="F"), array.asnumpy(), cupy.asnumpy(array), np.array(array.tolist())):
        assert type(copy) is np.ndarray and np.array_equal(copy, np.full((2, 8), 3))


def test_bad_arguments_are_refused(ours):
    array, pencil = ours.DistArray(SHAPE), ours.Pencil(ours.Subcomm(WORLD), SHAPE)
    transfer = pencil.transfer(pencil.pencil(0), float)
    a, b = (ours.xp.empty(shape) for shape in (transfer.subshapeA, transfer.subshapeB))
    for call, message in [
        (lambda: ours.DistArray((4, 4), (2, 2)), "splits every axis"),
        (lambda: ours.DistArray(SHAPE, (0, 1)), "each of 3 axes"),
        (lambda: ours.DistArray(SHAPE, (0, 0, 1), alignment=0), "must be whole"),
        (lambda: ours.DistArray(SHAPE, rank=-1), "rank -1"),
        (lambda: array.redistribute(), "give an axis"),
        (lambda: array.redistribute(3), "no axis 3"),
        (lambda: array.redistribute(0, ours.DistArray(SHAPE, alignment=1)), "not aligned"),
        (lambda: array.redistribute(out=ours.DistArray((6, 6, 7))), "out is part of"),
        (lambda: array.redistribute(out=ours.DistArray(SHAPE, (1, 0, 1), alignment=0)), "grids differ"),
        (lambda: array.get((0, 0)), "an index for each"),
        (lambda: array.get((0, slice(2), 0)), "slice.None."),
        (lambda: array.get((5, 0, 0)), "has 5 points"),
        (lambda: pencil.transfer(pencil, float), "nothing to move"),
        (lambda: transfer.forward(b, a), "arrayA has the shape"),
        (lambda: transfer.forward(a, ours.xp.empty(b.shape, "f")), "float32"),
        (lambda: ours.Subcomm(MPI.COMM_WORLD, [3, 0]), "do not make the grid"),
        (lambda: ours.PFFT(WORLD, darray=ours.DistArray((8, 8, 8), [WORLD, WORLD, MPI.COMM_SELF])), "one grid"),
    ]:
        with pytest.raises(wefft.BadRequest, match=message):
            call()
