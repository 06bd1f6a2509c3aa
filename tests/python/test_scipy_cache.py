"""What the plan cache keeps. Its limits are made small here, so that small arrays reach them."""

import functools
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import assert_close, random_array

import wefft
from wefft._scipy import execution, plan_cache

pytestmark = pytest.mark.filterwarnings("ignore::wefft.NoGpuWarning")

U = random_array((6, 10), float)
SPECTRUM = np.fft.rfftn(U)
SMALL, LARGE = U.astype("f4").T, U


@pytest.fixture
def made(monkeypatch):
    """Weak references to the plans that are made from now on."""
    wefft.clear_plan_cache()
    references = []

    def watch(kind):
        make = kind._make

        def make_and_note(self, problem):
            references.append(weakref.ref(plan := make(self, problem)))
            return plan

        monkeypatch.setattr(kind, "_make", make_and_note)

    watch(plan_cache.GpuPlans)
    watch(plan_cache.HostPlans)
    yield references
    wefft.clear_plan_cache()


@pytest.fixture
def gpu_array(device, xp, monkeypatch):
    """Makes arrays that take the way of a GPU's. Without one, a plan of the CPU back end is at its end."""
    if device == "cpu":
        plans = plan_cache.GpuPlans(wefft.Context(1, device))
        monkeypatch.setattr(execution, "host_plans", lambda gpus: plans)
    return xp.asarray


def alive(made):
    return [plan() is not None for plan in made]


def test_keeps_a_plan_until_it_is_cleared(made, xp):
    for factor in (1, 2):
        assert_close(wefft.irfftn(wefft.rfftn(xp.asarray(factor * U))), factor * U)
    assert alive(made) == [True]
    wefft.clear_plan_cache()
    assert alive(made) == [False]


def test_drops_the_plan_that_has_waited_longest(made, xp, monkeypatch):
    monkeypatch.setattr(plan_cache, "_MOST_PLANS", 2)
    for function, x in [(wefft.rfftn, LARGE), (wefft.rfftn, SMALL), (wefft.rfftn, LARGE)]:
        function(xp.asarray(x))
    wefft.dctn(xp.asarray(U), norm="ortho")
    assert alive(made) == [True, False, True]


class CufftPlan(wefft.Plan):
    """It needs a workspace even for arrays that one generated kernel would take whole."""

    __init__ = functools.partialmethod(wefft.Plan.__init__, engine="cufft")
    workspace_bytes_for = staticmethod(functools.partial(wefft.Plan.workspace_bytes_for, engine="cufft"))


def test_large_plans_share_one_workspace(made, gpu_array, monkeypatch):
    monkeypatch.setattr(plan_cache, "Plan", CufftPlan)
    monkeypatch.setattr(plan_cache, "_MOST_OWN_WORKSPACE", 0)
    larger = np.tile(LARGE, (4, 1))
    for x in (SMALL, larger, SMALL, larger, SMALL):
        assert_close(wefft.irfftn(wefft.rfftn(gpu_array(x))), x)
    assert alive(made) == [False, True, True]
    assert made[1]().workspace is made[2]().workspace


def test_makes_room_when_a_plan_does_not_fit(made, gpu_array, monkeypatch):
    wefft.rfftn(gpu_array(SMALL))
    make = plan_cache.GpuPlans._make

    def make_if_alone(self, problem):
        if any(alive(made)):
            raise wefft.DeviceError("out of memory")
        return make(self, problem)

    monkeypatch.setattr(plan_cache.GpuPlans, "_make", make_if_alone)
    assert_close(wefft.rfftn(gpu_array(U)), SPECTRUM)
    assert alive(made) == [False, True]


def test_a_large_host_plan_streams_and_is_not_kept(made, monkeypatch):
    u = random_array((12, 6, 10), float)
    wefft.rfftn(U)
    monkeypatch.setattr(plan_cache, "_MOST_HELD_BY_HOST_PLANS", made[0]().device_bytes)
    monkeypatch.setattr(plan_cache, "HostPlan", functools.partial(wefft.HostPlan, memory_limit=6000))
    spectrum = np.fft.rfftn(u)
    assert_close(wefft.irfftn(spectrum), u)
    assert np.array_equal(spectrum, np.fft.rfftn(u))
    assert alive(made) == [True, False]


def test_threads_share_it_while_it_is_cleared(xp):
    def work(factor):
        if factor % 8 == 0:
            wefft.clear_plan_cache()
        return wefft.rfftn((xp if factor % 2 else np).asarray(factor * U))

    with ThreadPoolExecutor(4) as pool:
        for factor, result in enumerate(pool.map(work, range(32))):
            assert_close(result, factor * SPECTRUM)


@pytest.fixture
def compiled(made, tmp_path, monkeypatch):
    """Returns the names of the kernels that have been compiled from now on."""
    folder = tmp_path / "kernels"
    folder.mkdir()
    monkeypatch.setenv("WEFFT_CACHE_DIR", str(folder))
    return lambda: sorted(entry.name.rpartition("-")[0] for entry in folder.iterdir())


@pytest.mark.parametrize("array", ["host_array", "gpu_array"])
def test_compiles_only_the_direction_and_batch_that_are_new(array, compiled, request):
    convert = np.asarray if array == "host_array" else request.getfixturevalue(array)
    assert_close(wefft.rfft(convert(U)), np.fft.rfft(U))
    assert compiled() == ["wefft_r2c_axis_0"]
    assert_close(wefft.rfft(convert(U[:5])), np.fft.rfft(U[:5]))
    assert compiled() == ["wefft_r2c_axis_0"]
    assert_close(wefft.irfft(convert(np.fft.rfft(U))), U)
    assert compiled() == ["wefft_c2r_axis_0", "wefft_r2c_axis_0"]


def test_a_call_can_be_repeated_after_its_compiler_has_failed(device, compiled, monkeypatch):
    if device != "cpu":
        pytest.skip("only the CPU back end's compiler can be replaced")
    x = U.astype(complex)
    with monkeypatch.context() as patch:
        patch.setenv("WEFFT_CXX", "false")
        with pytest.raises(wefft.Error):
            wefft.fft(x, overwrite_x=True)
    assert np.array_equal(x, U)
    assert_close(wefft.fft(x, overwrite_x=True), np.fft.fft(U))
