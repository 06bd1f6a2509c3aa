"""HDF5, NetCDF and XDMF files, on four processes."""

import contextlib
import os
import resource
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import on_host, random_array
from mpi4py_fft_helpers import MPI, WORLD, needs_reference

import wefft
from wefft.mpi4py_fft import HDF5File, NCFile, generate_xdmf
from wefft.mpi4py_fft.io import _funnel

h5py = pytest.importorskip("h5py")
netCDF4 = pytest.importorskip("netCDF4")

ALL = slice(None)
U, V = (random_array((5, 6, 7), float, seed) for seed in (1, 2))
VECTOR = random_array((3, *U.shape), np.float32)
PAIRS = ((1, 5), (0, 3), (-7, 14))
MESH = tuple(np.arange(length) ** 2.0 for length in U.shape)
FILES = {"f.h5": HDF5File, "f.nc": NCFile}
both = pytest.mark.parametrize("name", FILES)


@pytest.fixture(autouse=True)
def in_one_folder(shared_path, monkeypatch):
    monkeypatch.chdir(shared_path)
    # Slabs then cut across the blocks, and across an axis other than the first.
    monkeypatch.setattr(_funnel, "_SLAB_BYTES", 200)


@pytest.fixture
def spread(ours):
    def make(whole, grid=None, rank=0):
        array = ours.DistArray(whole.shape, grid, dtype=whole.dtype, rank=rank)
        array.v[...] = ours.xp.asarray(whole[array.local_slice()])
        return array

    return make


@pytest.fixture
def assert_stored(spread):
    def check(name, field, step, whole, rank=0):
        array = spread(np.zeros_like(whole), (1,) * (whole.ndim - rank - 1) + (0,), rank)
        array.read(name, field, step)
        assert np.array_equal(on_host(array.v), whole[array.local_slice()])

    return check


def contents(name):
    """Returns all that a file has, by its path there."""
    found = {}
    if name.endswith(".nc"):
        with netCDF4.Dataset(name) as file:
            return {key: (one.dimensions, one.dtype, one[:].tolist()) for key, one in file.variables.items()}

    def note(path, one):
        values = (one.dtype, one[()].tolist()) if isinstance(one, h5py.Dataset) else None
        found[path] = (values, {key: value.tolist() for key, value in one.attrs.items()})

    with h5py.File(name, "r") as file:
        file.visititems(note)
    return found


@both
def test_snapshots_come_back_on_another_grid(name, spread, assert_stored):
    file = FILES[name](Path(name), mode="w")
    file.write(0, {"u": [spread(U)], "w": [spread(VECTOR, rank=1)]})
    spread(V).write(name, "u", 1)
    spread(VECTOR, rank=1).write(file, "w", 1, as_scalar=True)
    assert_stored(name, "u", 0, U)
    assert_stored(file, "u", 1, V)
    assert_stored(name, "w", 0, VECTOR, rank=1)
    assert_stored(name, "w2", 1, VECTOR[2])


def test_hdf5_takes_complex_numbers_and_arrays_that_each_process_has_whole(spread, assert_stored):
    whole = random_array((4, 9))
    spread(whole, (MPI.COMM_SELF,) * 2).write("f.h5")
    assert_stored("f.h5", "darray", 0, whole)


def test_slices_are_named_by_their_index(spread):
    u = spread(U)
    for name, make in FILES.items():
        make(name).write(7, {"u": [(u, [ALL, np.int64(4), ALL]), (u, (-1, 0, ALL)), (u, [3, 2, 1])]})
    h5, nc = map(contents, FILES)
    for cut, axes, values in (("slice_4_slice", "xz", U[:, 4]), ("4_0_slice", "z", U[4, 0]), ("3_2_1", "", U[3, 2, 1])):
        assert h5[f"u/{len(axes)}D/{cut}/7"][0] == (float, values.tolist())
        assert nc[f"u_{cut}"] == (("time", *axes), float, [values.tolist()])
    assert nc["time"][2] == [7]


@contextlib.contextmanager
def original_without_mpi(monkeypatch):
    """The original insists on MPI drivers. With arrays that one process holds whole, the serial ones do the same."""
    import mpi4py_fft

    h5_file, nc_file = h5py.File, netCDF4.Dataset
    with monkeypatch.context() as patch:
        patch.setattr(h5py, "File", lambda name, mode, **_: h5_file(name, mode))
        patch.setattr(netCDF4, "Dataset", lambda name, mode, **_: nc_file(name, mode))
        yield mpi4py_fft


@needs_reference
@both
@pytest.mark.parametrize("domain", [None, PAIRS, MESH], ids=["default", "pairs", "mesh"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_files_are_the_originals(name, domain, spread, assert_stored, monkeypatch):
    def fill(file, u, w):
        for step in (0, 10, 10):
            file.write(step, {"u": [u, (u, [ALL, 4, ALL]), (u, [2, 3, ALL])], "w": [w, (w, [1, ALL, ALL])]})
            file.write(step, {"w": [w]}, as_scalar=True)

    def with_the_original():
        with original_without_mpi(monkeypatch) as theirs:
            u = theirs.DistArray(U.shape, (MPI.COMM_SELF,) * 3)
            w = theirs.DistArray(VECTOR.shape, u.subcomm, dtype=VECTOR.dtype, rank=1)
            u.read(name, "u")
            w.read(name, "w")
            fill(getattr(theirs, FILES[name].__name__)(f"their_{name}", domain, "w"), u, w)

    fill(FILES[name](name, domain, "w"), spread(U), spread(VECTOR, rank=1))
    _funnel.on_first(with_the_original)
    assert contents(name) == contents(f"their_{name}")
    spread(V).write(f"their_{name}", "v", 0)
    assert_stored(f"their_{name}", "u", 0, U)
    assert_stored(f"their_{name}", "v", 0, V)


@both
def test_only_replacing_a_snapshot_copies_the_file(name, spread, assert_stored):
    spread(U).write(name, "u", 0)
    first = os.stat(name)
    for field, step in (("v", 0), ("u", 1), ("v", 1)):
        spread(U).write(name, field, step)
    assert os.stat(name).st_ino == first.st_ino
    assert os.stat(name).st_size < 100_000
    _funnel.on_first(os.chmod, name, 0o640)
    _funnel.on_first(os.symlink, name, f"link_{name}")
    spread(V).write(f"link_{name}", "u", 0)
    assert_stored(name, "u", 0, V)
    assert_stored(name, "v", 1, U)
    assert os.stat(name).st_mode & 0o777 == 0o640


@both
@pytest.mark.parametrize("step", [0, 1], ids=["replacing", "appending"])
def test_a_write_that_fails_halfway_loses_nothing(name, step, spread, assert_stored, monkeypatch):
    def fail_in_the_end(values):
        if WORLD.rank == 1 and V[0, 3, 0] in on_host(values):
            raise MemoryError("no room")
        return on_host(values)

    spread(U).write(name, "u", 0)
    with monkeypatch.context() as patch, pytest.raises((MemoryError, wefft.BadRequest), match="no room"):
        patch.setattr(_funnel, "on_host", fail_in_the_end)
        spread(V).write(name, "u", step)
    assert_stored(name, "u", 0, U)
    assert os.listdir() == [name]
    with pytest.raises(LookupError):
        spread(U).read(name, "u", 1)
    spread(V).write(name, "u", step)
    assert_stored(name, "u", step, V)


@both
@pytest.mark.parametrize("step", [0, 1], ids=["replacing", "appending"])
def test_a_write_without_room_changes_no_byte(name, step, spread):
    spread(U).write(name, "u", 0)
    v, before, limits = spread(V), Path(name).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with contextlib.ExitStack() as stack, pytest.raises(OSError, match="too large"):
        stack.callback(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) - 1 + 100 * step, limits[1]))
        v.write(name, "u", step)
    assert Path(name).read_bytes() == before


@both
def test_refusals_reach_all_processes_and_change_no_byte(name, spread):
    make, u = FILES[name], spread(U)
    file = make(name)
    file.write(0, {"u": [u]})
    before = Path(name).read_bytes()
    refusals = [
        ("5, 6, 7", lambda: file.write(1, {"v": [u], "u": [spread(U[:4])]})),
        ("complex128", lambda: file.write(0, {"u": [spread(U + 1j)]})),
        ("own name", lambda: file.write(0, {"v": [u, spread(U[:4])]})),
        ("must be a list", lambda: file.write(1, {"u": u})),
        ("must be a DistArray", lambda: file.write(1, {"u": [u.v if WORLD.rank == 2 else u]})),
        ("has 6 points", lambda: u.write(file, "u", 1, [ALL, 6, ALL])),
        ("each of its 3 axes", lambda: u.write(file, "u", 1, [ALL, 1])),
        ("same call", lambda: u.write(file, "u", WORLD.rank)),
        ("domain has 2 axes", lambda: u.write(name, "v", domain=PAIRS[:2])),
        ("mode 'r'", lambda: make(name, mode="r").write(1, {"u": [u]})),
        ("the mode is", lambda: make(name, mode="rw")),
        (r"\(5, 6, 7\).*\(4, 6, 7\)", lambda: spread(U[:4]).read(name, "u")),
        ("float64.*int", lambda: spread(U.astype(int)).read(name, "u")),
    ]
    for reason, call in refusals:
        with pytest.raises(wefft.BadRequest, match=reason):
            call()
    with pytest.raises(KeyError, match="'v'"):
        u.read(name, "v")
    with pytest.raises(FileNotFoundError):
        u.read(f"absent_{name}")
    with pytest.raises(FileExistsError):
        NCFile(name, mode="w", clobber=False)
    with pytest.raises(ValueError):
        make(name, mode="w", **{"format" if make is NCFile else "driver": "unknown"})
    assert Path(name).read_bytes() == before


def test_netcdf_counts_snapshots_when_it_reads(spread, assert_stored):
    file = NCFile("f.nc", format="NETCDF3_64BIT")
    file.write(0.5, {"u": [spread(U)]})
    file.write(10, {"u": [spread(V)]})
    assert_stored(file, "u", 0, U)
    assert_stored(file, "u", -1, V)
    with pytest.raises(IndexError, match="has 2 snapshots"):
        file.read(spread(U), "u", step=10)
    with pytest.raises(wefft.BadRequest, match="that of an axis"):
        file.write(0, {"x": [spread(U)]})


@pytest.mark.parametrize(("name", "library"), [("f.h5", "h5py"), ("f.nc", "netCDF4")])
def test_a_missing_library_is_named(name, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(wefft.Unsupported, match=f"needs {library}"):
        FILES[name](name)
    assert os.listdir() == []


def test_the_librarys_own_file_can_be_opened():
    file = HDF5File("f.h5")
    file.open()
    assert (file.f is not None) == (WORLD.rank == 0)
    if file.f is not None:
        file.f.attrs["time"] = 2.5
    file.open("r")
    assert file.f.attrs["time"] == 2.5
    file.close()


def grids_of(xdmf):
    """Returns the time, the dimensions, the geometry's numbers and the datasets of each grid."""
    return [
        (
            float(grid.find("Time").get("Value")),
            grid.find("Topology").get("Dimensions"),
            [[float(word) for word in item.text.split()] for item in grid.find("Geometry")],
            {one.get("Name"): one.find("DataItem").text for one in grid.findall("Attribute")},
        )
        for grid in ElementTree.parse(xdmf).findall("Domain/Grid/Grid")
    ]


def test_xdmf_places_volumes_and_planes(spread):
    _funnel.on_first(os.mkdir, "out")
    file, u, name = HDF5File("out/a&b.h5", PAIRS), spread(U), "<u>"
    for step in (10, 2):
        file.write(step, {name: [u, (u, [ALL, 4, ALL])], "w": [spread(VECTOR, rank=1)], "c": [spread(U + 1j)]})
    _funnel.on_first(generate_xdmf, "out/a&b.h5", (True, True, False))
    geometry = [[1, 0, -7], pytest.approx([1, 0.5, 14 / 6])]
    assert grids_of("out/a&b.xdmf") == [(t, "5 6 7", geometry, {name: f"a&b.h5:/<u>/3D/{t}"}) for t in (2, 10)]
    _, dimensions, (origin, _), datasets = grids_of("out/a&b_slice_4_slice.xdmf")[0]
    assert (dimensions, origin, datasets) == ("5 1 7", [1, 2, -7], {name: "a&b.h5:/<u>/2D/slice_4_slice/2"})


def test_xdmf_lists_coordinates_from_the_fastest_axis(spread):
    spread(U[0]).write("f.h5", "u", domain=MESH[1:])
    _funnel.on_first(generate_xdmf, "f.h5")
    assert grids_of("f.xdmf") == [(0, "1 6 7", [MESH[2].tolist(), MESH[1].tolist(), [0]], {"u": "f.h5:/u/2D/0"})]
    spread(U + 1j).write("complex.h5")
    with pytest.raises(wefft.BadRequest, match="only real numbers"):
        generate_xdmf("complex.h5")
