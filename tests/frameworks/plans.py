"""Plans that both frameworks call as functions."""

import numpy as np

import wefft

SHIFT = wefft.Operator("out[0] *= Complex(0, gain * at.k[0]);", ports=["gain"])
UNSHIFT = wefft.Operator("out[0] *= Complex(0, -gain * at.k[0]);", ports=["gain"])


def random_like(layout, seed=1):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(layout.shape) + 1j * rng.standard_normal(layout.shape)
    return (values if layout.dtype.kind == "c" else values.real).astype(layout.dtype)


def shifting(context, operator=SHIFT, adjoint=False):
    return wefft.Plan(
        context, wefft.Problem((4, 6), "r2c", pipeline=["forward", operator, "backward"], adjoint=adjoint)
    )


def _halo(context):
    storage, halo = wefft.Storage(ghosts=1), wefft.Halo(periodic=(True, False))
    return wefft.Plan(context, wefft.Problem((3, 2), numbers="real", input=storage, halo=halo))


def _convolution(context, on_device):
    plan = wefft.Plan(context, wefft.convolution(wefft.Problem((4, 6), "r2c")))
    return plan, "forward", {"bindings": {"kernel": on_device(random_like(plan.layout("kernel"), 2))}}


_STORED = wefft.Problem((4, 6), "r2c", input=wefft.Storage(ghosts=1), output=wefft.Storage(order="fortran"))
_SPHERE = wefft.Problem((5, 5, 5), "r2c", sphere=wefft.Sphere(lattice=6 * np.eye(3), cutoff=1.2))

#: Each gives a plan, a direction and the options of `function`.
CASES = {
    "ghosts and orders": lambda context, _: (wefft.Plan(context, _STORED), "backward", {}),
    "half sphere": lambda context, _: (wefft.Plan(context, _SPHERE), "backward", {}),
    "halo's fill": lambda context, _: (_halo(context), "forward", {}),
    "halo's sums": lambda context, _: (_halo(context), "backward", {}),
    "convolution": _convolution,
    "derivatives": lambda context, _: (
        wefft.Plan(context, wefft.derivatives(wefft.Problem((4, 6), "r2c"), 1.0, [(1, 0), (0, 2)])),
        "forward",
        {},
    ),
    "Poisson": lambda context, _: (
        wefft.Poisson(context, wefft.Problem((4, 6)), 1.0, ("neumann", "periodic")),
        "forward",
        {},
    ),
    "own pipeline": lambda context, _: (
        shifting(context),
        "forward",
        {"bindings": {"gain": 0.5}, "adjoint": shifting(context, UNSHIFT, adjoint=True)},
    ),
}


def source_for(plan, direction):
    plan = plan.plan if isinstance(plan, wefft.Poisson) else plan
    return random_like(plan.input_layout() if direction == "forward" else plan.output_layout())


def plain_layer(x, weight, bias):
    """The Fourier layer by its definition, in NumPy."""
    axes = tuple(range(2, x.ndim))
    spectrum = np.fft.rfftn(x, axes=axes)
    result = np.zeros((len(x), weight.shape[1], *spectrum.shape[2:]), complex)
    for index in np.ndindex(weight.shape[2:]):
        mode = [place - size // 2 for place, size in zip(index[:-1], weight.shape[2:-1], strict=True)] + [index[-1]]
        has_mode = [-(n // 2) <= k < (n + 1) // 2 for k, n in zip(mode[:-1], x.shape[2:-1], strict=True)]
        if all(has_mode) and mode[-1] < spectrum.shape[-1]:
            result[(..., *mode)] = spectrum[(..., *mode)] @ weight[(..., *index)]
    return np.fft.irfftn(result, x.shape[2:], axes) + bias.reshape(-1, *[1] * len(axes))


#: Grids, and the modes of the weight. The last has more modes than its grid.
LAYERS = [((9,), (3,)), ((8, 6), (4, 3)), ((6, 5, 8), (3, 4, 2)), ((4, 6), (6, 5))]


def layer_arrays(grid, modes):
    rng = np.random.default_rng(3)
    weight = rng.standard_normal((2, 3, *modes, 2)) @ [1, 1j]
    return rng.standard_normal((2, 2, *grid)), weight, rng.standard_normal(3)
