"""Problems, layouts, halos, spheres, workspaces, plan files and tuning."""

import dataclasses
import pickle
import subprocess
import sys
import typing

import numpy as np
import pytest
from helpers import assert_close, gather, on_host, random_array, scatter

import wefft
from wefft import Problem, Storage


@pytest.fixture(scope="module")
def three(device):
    return wefft.Context(3, device)


@pytest.mark.parametrize(
    "storage",
    [
        None,
        Storage(order="fortran", interleaved=True, ghosts=(1, 0, 2)),
        Storage(
            blocks=[
                wefft.Block(wefft.Box((0, 0, 0), (4, 2, 6))),
                wefft.Block(),
                wefft.Block(wefft.Box((0, 2, 0), (4, 3, 6)), strides=(40, 10, 1)),
            ]
        ),
    ],
)
def test_layouts_place_each_point(three, xp, storage):
    plan = wefft.Plan(three, Problem((4, 5, 6), "r2c", batch=np.int64(2), precision="f32", input=storage))
    u = random_array((2, 4, 5, 6), "f4")
    spectrum = plan.forward(scatter(xp, u, plan.make_input(), plan.input_layout))
    assert_close(gather(spectrum, plan.output_layout), np.fft.rfftn(u, axes=(1, 2, 3)))
    assert_close(gather(plan.backward(spectrum), plan.input_layout), u)
    last = plan.output_layout(2)
    assert list(last.wavenumbers(0)) == [0, 1, -2, -1][last.slices[-3]]


def test_a_rank_may_be_empty_on_one_side_in_place(three, xp):
    plan = wefft.Plan(three, Problem((2, 6), in_place=True, decomposition="slab"))
    u = random_array((2, 6))
    spectrum = plan.forward(scatter(xp, u, plan.make_input(), plan.input_layout))
    assert_close(gather(spectrum, plan.output_layout), np.fft.fftn(u))
    assert_close(gather(plan.backward(spectrum), plan.input_layout), u)


def test_a_reshape_keeps_any_type(context, xp):
    plan = wefft.Plan(context, Problem((3, 4), "none", element_bytes=2, output=Storage(order="fortran")))
    numbers = xp.arange(12, dtype="f2").reshape(3, 4)
    turned = plan.forward(numbers)
    assert turned.flags.f_contiguous and turned.dtype == numbers.dtype and (turned == numbers).all()


def test_a_halo_fills_its_ghosts_in_two_calls(three, xp):
    plan = wefft.Plan(three, Problem((7, 4), numbers="real", input=Storage(ghosts=1), halo=wefft.Halo()))
    u = random_array((7, 4), float)
    blocks = scatter(xp, u, plan.make_input(), plan.input_layout)
    plan.start("forward", blocks)
    plan.finish()
    box = plan.input_layout(2).box
    rows, columns = (slice(lower, lower + extent + 2) for lower, extent in zip(box.lower, box.extent, strict=True))
    assert (on_host(blocks[2]) == np.pad(u, 1, "wrap")[rows, columns]).all()
    with pytest.raises(wefft.BadRequest, match="has not been started"):
        plan.finish()


def test_a_sphere_keeps_the_order_of_its_list(context, xp):
    modes = np.array([[0, 1, -1], [0, 0, 0], [-2, 1, 0]])
    plan = wefft.Plan(context, Problem((6, 4, 4), sphere=wefft.Sphere(wave_vectors=[modes])))
    u = random_array((6, 4, 4))
    assert_close(plan.forward(xp.asarray(u)), np.fft.fftn(u)[tuple(modes.T)])
    assert (plan.output_layout().wave_vectors() == modes).all()
    assert plan.problem.sphere == wefft.Sphere(wave_vectors=[modes])
    with pytest.raises(wefft.BadRequest, match=r"a list for each rank.*shape \(3,\)"):
        wefft.Plan(context, Problem((6, 4, 4), sphere=wefft.Sphere(wave_vectors=modes)))


def test_problems_survive_their_files():
    operator = wefft.Operator('out[0] *= p; // "é"', ports=(wefft.Port("p", value=2.0),))
    for problem in [
        Problem((8, 6), ("c2c", "dct2"), pad=1.5, decomposition=(2, 1), pipeline=("forward", operator)),
        Problem((8,), input=Storage(ghosts=2), halo=wefft.Halo(periodic=False)),
        Problem((8, 8, 8), sphere=wefft.Sphere(lattice=np.eye(3), cutoff=20.0)),
    ]:
        assert Problem.from_json(problem.to_json()) == problem
    assert Problem.from_json(b'\xef\xbb\xbf{"shape": "4x6"} // typed\r\n') == Problem((4, 6))


@pytest.mark.parametrize(
    ("kind", "place"),
    [
        (Problem, "@"),
        (wefft.Storage, '{"input": @}'),
        (wefft.Block, '{"input": {"blocks": [@]}}'),
        (wefft.Box, '{"input": {"blocks": [{"box": @}]}}'),
        (wefft.Sphere, '{"sphere": @}'),
        (wefft.Halo, '{"halo": @}'),
        (wefft.Operator, '{"pipeline": [@]}'),
        (wefft.Port, '{"pipeline": [{"ports": [@]}]}'),
    ],
)
def test_the_fields_are_the_keys_of_a_problem_file(kind, place):
    with pytest.raises(wefft.BadRequest, match="the keys are ") as refusal:
        Problem.from_json(place.replace("@", '{"unknown": 0}'))
    keys = str(refusal.value).split("the keys are ")[1].split(", ")
    assert sorted(keys) == sorted(field.name for field in dataclasses.fields(kind))


def test_the_defaults_are_those_of_a_problem_file():
    operator = wefft.Operator("", ports=[wefft.Port("")])
    problem = Problem((4,), input=wefft.Storage(), halo=wefft.Halo(), pipeline=[operator])
    text = b'{"shape": [4], "halo": {}, "pipeline": [{"ports": [{}]}]}'
    assert problem.to_json() == wefft._core.Problem.parse(text, []).json()


def test_mistakes_name_their_field(context):
    for fields, message in [({"norm": "unit"}, "norm.*unit"), ({"batch": 1.5}, "batch"), ({"pad": np.inf}, "finite")]:
        with pytest.raises(wefft.BadRequest, match=message):
            wefft.Plan(context, Problem((4, 4), **fields))
    with pytest.raises(ValueError, match="choose one of auto, cufft, generated"):
        wefft.Plan(context, Problem((4, 4)), engine="fftw")


def test_wrong_arguments_are_named(context):
    problem = Problem((6, 10), "r2c")
    plan = wefft.Plan(context, problem)
    for call, message in [
        (lambda: wefft.Plan(problem, context), "context is a Problem"),
        (lambda: wefft.Context(timeout=None), "timeout is None"),
        (lambda: wefft.Context.local([2**40]), "an entry of gpus"),
        (lambda: wefft.Plan(context, problem, workspace=np.zeros(4)), "expected a Workspace"),
        (lambda: wefft.HostPlan(context, problem, progress=True), "progress is True"),
        (lambda: wefft.derivatives(problem, 1, [1, 0]), "orders is 1"),
        (lambda: wefft.compile_plan("a.plan", problem, architectures=["sm_90"]), "architectures is 'sm_90'"),
        (lambda: plan.input_layout(2**40), "rank is"),
        (lambda: plan.make_input("numpy"), "xp is a str"),
        (lambda: plan.forward(plan.make_input(), stream=2**70), "the stream"),
    ]:
        with pytest.raises((TypeError, wefft.BadRequest), match=message):
            call()


def test_problems_and_layouts_are_values(context):
    sphere = wefft.Sphere(lattice=np.eye(3), cutoff=1)
    assert len({Problem([4, 4], sphere=sphere), Problem(np.array([4, 4]), sphere=dataclasses.replace(sphere))}) == 1
    plan = wefft.Plan(context, Problem((6, 10), "r2c"))
    problem, layout = pickle.loads(pickle.dumps((plan.problem, plan.output_layout())))
    assert problem == plan.problem and layout == plan.output_layout() != plan.input_layout()
    assert list(layout.wavenumbers(1)) == list(range(6))


def test_a_calls_arrays_have_no_keywords_to_mix_up(context):
    for plan in (wefft.Plan(context, Problem((4, 4))), wefft.HostPlan(context, Problem((4, 4)))):
        with pytest.raises(TypeError):
            plan.backward(input=plan.make_output(), output=plan.make_input())


def test_none_is_no_kind():
    with pytest.raises(wefft.BadRequest, match="kind"):
        Problem((8, 6), None).to_json()


def test_numbers_of_any_type_mean_the_same(context):
    assert wefft.Sphere(lattice=np.eye(3), cutoff=1) == wefft.Sphere(lattice=np.eye(3, dtype=int), cutoff=1.0)
    assert wefft.Sphere(wave_vectors=[np.eye(3, dtype=int)]) != wefft.Sphere(wave_vectors=[[(0, 0, 0)]])
    assert wefft.Plan(context, Problem((4, 4)), choices={"chunks": np.int64(1)}).choices["chunks"] == 1
    counter = wefft.Operator("", ports=[wefft.Port("n", type="integer", value=2**53 + 1)])
    with pytest.raises(wefft.BadRequest, match="under 2"):
        wefft.Plan(context, Problem((4, 4), pipeline=[counter]))


def test_the_hints_of_a_problem_resolve():
    assert typing.get_type_hints(Problem)["batch"] is int


def test_plans_keep_to_a_workspace_limit(three):
    problem = Problem((6, 6, 64), in_place=True)
    limit = wefft.Plan.workspace_bytes_for(three, problem) // 2
    size = wefft.Plan.workspace_bytes_for(three, problem, workspace_limit=limit)
    assert wefft.Plan(three, problem, workspace_limit=limit).workspace.nbytes == size <= limit
    with pytest.raises(wefft.Unsupported, match="needs at least"):
        wefft.Plan(three, problem, workspace_limit=0)
    with pytest.raises(wefft.BadRequest, match="workspace_limit is -1"):
        wefft.Plan(three, problem, workspace_limit=-1)


def test_plans_share_a_workspace(three, xp):
    problem = Problem((4, 5, 6), "r2c", batch=2, precision="f32")
    size = wefft.Plan.workspace_bytes_for(three, problem)
    for workspace in (
        wefft.Workspace(three, size),
        wefft.Workspace.borrowing(three, [xp.empty(size, "u1") for _ in range(3)]),
    ):
        plan = wefft.Plan(three, problem, workspace=workspace)
        u = random_array((2, 4, 5, 6), "f4")
        spectrum = plan.forward(scatter(xp, u, plan.make_input(), plan.input_layout))
        assert_close(gather(spectrum, plan.output_layout), np.fft.rfftn(u, axes=(1, 2, 3)))
        assert plan.workspace.nbytes == size


def test_a_compiled_plan_loads(context, xp, tmp_path):
    problem = Problem((6, 10), "r2c", norm="ortho")
    try:
        wefft.compile_plan(tmp_path / "a.plan", problem, ranks=1, architectures=[90])
    except wefft.Unsupported as error:
        pytest.skip(str(error))
    plan = wefft.Plan.load(context, tmp_path / "a.plan")
    u = random_array((6, 10), float)
    assert plan.problem == problem == wefft.Plan.load(context, (tmp_path / "a.plan").read_bytes()).problem
    assert_close(plan.forward(xp.asarray(u)), np.fft.rfftn(u, norm="ortho"))
    with pytest.raises(wefft.BadRequest, match="missing.plan"):
        wefft.Plan.load(context, tmp_path / "missing.plan")


def test_a_tuning_is_saved_and_followed(context, tmp_path):
    problem = Problem((6, 10), "r2c")
    tuned = wefft.Plan(context, problem, engine="cufft", effort="tune", tuning_budget=600)  # it runs out of candidates
    assert list((tmp_path / "tunings").glob("*.json"))
    assert wefft.Plan(context, problem, engine="cufft").choices == tuned.choices
    assert (
        wefft.Plan(context, dataclasses.replace(problem, norm="ortho"), choices=tuned.choices).choices == tuned.choices
    )


def test_importing_needs_nothing_and_the_cpu_is_mentioned_once(monkeypatch):
    try:
        wefft.Context(1, "cpu")
    except wefft.Unsupported as error:
        pytest.skip(str(error))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = (
        "import sys, wefft; wefft.Context(); wefft.Context(2); print({'cupy', 'mpi4py', 'scipy'} & set(sys.modules))"
    )
    outcome = subprocess.run([sys.executable, "-Walways", "-c", script], capture_output=True, text=True, check=True)
    assert outcome.stdout == "set()\n"
    assert outcome.stderr.count("NoGpuWarning:") == 1 and outcome.stderr.startswith("<string>:1:")
