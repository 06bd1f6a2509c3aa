"""Saving, loading and gathering arrays, with NumPy as the other reader and writer."""

import numpy as np
import pytest
from helpers import assert_close, gather, on_host, random_array, scatter

import wefft
from wefft import Operator, Port, Problem, Storage

SHAPE = (5, 6, 4)
U = random_array(SHAPE, float)


@pytest.fixture(scope="module")
def plan(device):
    return wefft.Plan(wefft.Context(4, device), Problem(SHAPE, "r2c", decomposition=(2, 2)))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "é u.npy"


def test_numpy_reads_a_result(plan, xp, file):
    spectrum = plan.forward(scatter(xp, U, plan.make_input(), plan.input_layout))
    wefft.save_array(plan, "output", spectrum, file)
    assert_close(np.load(file), np.fft.rfftn(U))
    assert np.array_equal(wefft.gather_array(plan, "output", spectrum, root=3), np.load(file))


@pytest.mark.parametrize(
    "saved", [U, np.asfortranarray(U), U.astype(">f8"), U[None]], ids=["c", "f", "swapped", "batch"]
)
def test_files_of_numpy_are_loaded(plan, file, saved):
    np.save(file, saved)
    assert np.array_equal(gather(wefft.load_array(plan, "input", plan.make_input(), file), plan.input_layout), U)


@pytest.mark.parametrize("storage", [Storage(order="fortran", ghosts=1), Storage(order=(1, 0, 2), interleaved=True)])
def test_a_batch_is_the_first_axis_in_any_storage(device, xp, file, storage):
    plan = wefft.Plan(wefft.Context(2, device), Problem(SHAPE, "none", batch=3, input=storage, element_bytes=4))
    whole = np.arange(3 * U.size, dtype=np.int32).reshape(3, *SHAPE)
    blocks = scatter(xp, whole, [block.view(np.int32) for block in plan.make_input()], plan.input_layout)
    wefft.save_array(plan, "input", blocks, file)
    for result in (np.load(file), wefft.gather_array(plan, "input", blocks)):
        assert result.dtype == np.int32 and np.array_equal(result, whole)
    with pytest.raises(wefft.BadRequest, match="is int32 of shape .*, and the input is uint32"):
        wefft.load_array(plan, "input", plan.make_input(), file)


@pytest.mark.parametrize(("name", "dtype"), [("f16", "f2"), ("bf16", "V2")])
def test_16_bit_numbers_keep_their_type(context, xp, file, name, dtype):
    if xp is not np and name == "bf16":
        pytest.skip("CuPy has no bf16")
    plan = wefft.Plan(context, Problem((4, 8), "r2c", precision="f32", input_format=name))
    whole = np.arange(32, dtype="u2").reshape(4, 8).view(dtype)
    np.save(file, whole)
    wefft.save_array(plan, "input", wefft.load_array(plan, "input", plan.make_input(), file), file)
    assert (np.load(file).dtype, np.load(file).tobytes()) == (whole.dtype, whole.tobytes())


def test_a_pipeline_has_its_fields_in_the_batch_and_ports_by_name(device, xp, file):
    ports = [Port("mask", "field"), Port("total", "sum")]
    twice = Operator("out[0] = in[0]; out[1] = mask * in[0]; total += 1;", ports=ports, outputs=2)
    plan = wefft.Plan(wefft.Context(2, device), Problem(SHAPE, "r2c", pipeline=["forward", twice]))
    mask, total = random_array((5, 6, 3), float), plan.make_array("total")
    np.save(file, mask)
    bindings = {"mask": wefft.load_array(plan, "port.mask", plan.make_array("mask"), file), "total": total}
    result = plan.run(scatter(xp, U, plan.make_input(), plan.input_layout), bindings=bindings)
    wefft.save_array(plan, "output", result, file)
    assert_close(np.load(file), np.stack([np.fft.rfftn(U), mask * np.fft.rfftn(U)]))
    with pytest.raises(wefft.BadRequest, match="the sum 'total' is not split between ranks"):
        wefft.save_array(plan, "port.total", total, file)


def test_mistakes_are_named(plan, file):
    u = plan.make_input()
    np.save(file, U.astype("f4")[1:])
    with pytest.raises(wefft.BadRequest, match=r"float32 of shape \(4, 6, 4\), .* float64 of shape \(5, 6, 4\)"):
        wefft.load_array(plan, "input", u, file)
    with pytest.raises(wefft.BadRequest, match="the output has the dtype float64"):
        wefft.save_array(plan, "output", u, file)
    with pytest.raises(wefft.BadRequest, match="unknown array 'u'"):
        wefft.gather_array(plan, "u", u)
    with pytest.raises(wefft.BadRequest, match="rank 4"):
        wefft.gather_array(plan, "input", u, root=4)
    with pytest.raises(TypeError, match="expected a Plan"):
        wefft.save_array(u, "input", u, file)
    with pytest.raises(wefft.BadRequest, match="NUL"):
        wefft.save_array(plan, "input", u, f"{file}\0")
    assert np.load(file).shape == (4, 6, 4)


def test_an_array_with_swapped_bytes_is_refused(file):
    plan = wefft.Plan(wefft.Context(1, "cpu"), Problem(SHAPE, "none", element_bytes=8))
    swapped = U.astype(U.dtype.newbyteorder())
    np.save(file, swapped)
    with pytest.raises(wefft.BadRequest, match="bytes swapped"):
        wefft.load_array(plan, "input", swapped, file)


def test_a_halo_must_be_finished(device):
    problem = Problem((8, 8), "none", halo=wefft.Halo(), input=Storage(ghosts=1), in_place=True)
    plan = wefft.Plan(wefft.Context(2, device), problem)
    u = plan.make_input()
    for block in u:
        block[...] = 1
    plan.start("backward", u)
    with pytest.raises(wefft.BadRequest, match="not finished"):
        wefft.gather_array(plan, "input", u)
    plan.finish()
    assert wefft.gather_array(plan, "input", u).sum() == 2 * 6 * 10


def test_a_save_follows_the_work_on_any_stream(cupy, context, file):
    plan = wefft.Plan(context, Problem((2048, 2048), "r2c"))
    u = cupy.zeros((2048, 2048))
    context.synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(500):
            u += 1
    wefft.save_array(plan, "input", u, file)
    assert np.array_equal(np.load(file), on_host(u)) and (np.load(file) == 500).all()
