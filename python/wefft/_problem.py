"""What to transform. The fields are the keys of a problem file, and the planner checks them."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._checks import instance
from ._errors import BadRequest

Direction = Literal["forward", "backward"]
Kind = Literal["none", "c2c", "r2c", "dct1", "dct2", "dct3", "dct4", "dst1", "dst2", "dst3", "dst4", "halfcomplex"]
Role = Literal[
    "parameter",
    "table",
    "field",
    "batch_field",
    "sum",
    "rank_sum",
    "batch_sum",
    "scratch",
    "state",
    "max",
    "min",
    "device_value",
]
PortType = Literal["real", "complex", "integer", "structure"]


def _frozen(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple | range) else value


class _Value:
    """Its lists become tuples, so that it compares and hashes by what it says."""

    def __post_init__(self) -> None:
        vars(self).update({name: _frozen(member) for name, member in vars(self).items() if name != "wave_vectors"})


@dataclass(frozen=True)
class Box(_Value):
    """A rectangular part of an array: the global indices `lower[a] <= i < lower[a] + extent[a]` along each axis `a`.

    Attributes:
        lower: The global index of the first point, along each axis.
        extent: The number of points along each axis.
    """

    lower: Sequence[int]
    extent: Sequence[int]


@dataclass(frozen=True)
class Block(_Value):
    """One rank's part of an array, for `Storage.blocks`.

    Attributes:
        box: The points that the rank holds. A rank without points may give None.
        strides: The stride of each axis, in elements. Without strides, the block and its ghost cells are dense.
        batch_stride: The elements between members of the batch. 0 puts each behind the one before, unless the storage
            is interleaved.
    """

    box: Box | None = None
    _: dataclasses.KW_ONLY
    strides: Sequence[int] | None = None
    batch_stride: int = 0


@dataclass(frozen=True, kw_only=True)
class Storage(_Value):
    """How you hold the input or the output in memory.

    Attributes:
        blocks: A `Block` for each rank of this process, or for each rank of the context. The boxes must cover the array
            without overlap. Without blocks, wefft splits the array.
        order: The order of the axes in memory. A list has them from the slowest to the fastest.
        interleaved: Whether the batch is fastest in memory, as the components of a vector field often are. Otherwise it
            is slowest.
        ghosts: The layers of ghost cells on both sides of a block. Give one number for each axis, or one for all.
        upper_ghosts: The layers behind a block, if they differ from the `ghosts` before it.
    """

    blocks: Sequence[Block] | None = None
    order: Literal["c", "fortran"] | Sequence[int] = "c"
    interleaved: bool = False
    ghosts: int | Sequence[int] | None = None
    upper_ghosts: int | Sequence[int] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Sphere(_Value):
    """Keeps only some modes of a 3-D spectrum, as plane-wave codes do. The output is then a list of modes on each rank.

    Give either `wave_vectors`, or `lattice` and `cutoff`.

    Attributes:
        wave_vectors: An integer array of shape (n, 3) for each rank of this process, or for each rank of the context.
            It lists the modes in the order of your array.
        lattice: The lattice vectors of the three axes, as rows. wefft takes the modes G of this lattice with `|G + k|^2
            / 2 <= cutoff`, and spreads them over the ranks.
        cutoff: The largest kinetic energy `|G + k|^2 / 2` of a mode that is kept.
        k_point: The k of `|G + k|`, in units of the reciprocal lattice vectors.
    """

    wave_vectors: Sequence[ArrayLike] | None = None
    lattice: ArrayLike | None = None
    cutoff: float | None = None
    k_point: ArrayLike | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sphere) and _frozen(list(vars(self).values())) == _frozen(list(vars(other).values()))

    def __hash__(self) -> int:
        return hash((self.lattice, self.cutoff, self.k_point))


@dataclass(frozen=True, kw_only=True)
class Halo(_Value):
    """Makes a plan that fills the input's ghost cells going forward, and adds them into their owners going backward.

    Attributes:
        periodic: Whether an axis wraps around, for each axis or for all. Ghost cells beyond the ends of any other axis
            are left alone.
        corners: Whether the ghost cells at edges and corners take part too, and not only those at faces.
        widths: The most layers of ghost cells that take part on a side, for each axis or for all. By default, all do.
    """

    periodic: bool | Sequence[bool] = True
    corners: bool = True
    widths: int | Sequence[int] | None = None


@dataclass(frozen=True)
class Port(_Value):
    """A named argument of an `Operator`, to which each call of `Plan.run` binds a value or an array.

    Attributes:
        name: A C++ identifier, by which the body uses the port. Operators that use one name share what is bound to it.
        role: What the port is. A "parameter" is a number or a struct. A "table", "field", "batch_field" or
            "device_value" is an array to read, and a "state" one to update. A "sum", "rank_sum", "batch_sum", "max" or
            "min" is a reduction. "scratch" is a line operator's spare line.
        type: The type of the port's values. Only a parameter can be an integer or a structure.
        count: The number of values at each point. More than one makes the argument a `std::array`. A parameter has one.
        axis: For a table without a `length`, the axis whose global index picks the entry.
        value: The default of a numeric parameter, which applies in a call that binds none and while the plan is tuned.
        type_name: For a structure, the name that its type has in `Operator.declarations`.
        bytes: For a structure, its size, which the kernel's compiler checks.
        length: If this is not 0, a table or a device value has so many entries, which the operator reads as `name[i]`.
            A sum has so many bins, and the operator adds to one with `name = {bin, share}`.
    """

    name: str
    role: Role = "parameter"
    _: dataclasses.KW_ONLY
    type: PortType = "real"
    count: int = 1
    axis: int = 0
    value: float | None = None
    type_name: str = ""
    bytes: int = 0
    length: int = 0


@dataclass(frozen=True)
class Operator(_Value):
    """Your own C++ as a stage of a pipeline. It runs at each point, and maps the fields' values there to new ones.

    Attributes:
        body: C++ statements. They see the point `at`, the arrays `in` and `out`, each port by its name, and the types
            `Real` and `Complex`. `out` starts as a copy of `in`, and is zero beyond that.
        ports: The operator's other arguments, each a `Port`. A plain name stands for a real parameter.
        inputs: How many fields the operator takes from the stage before it. It may be 0, as for initial conditions.
        outputs: How many fields the operator gives to the next stage. It may be 0 if the operator writes a port.
        declarations: C++ source for the functions, constants and types that the body uses.
        name: A C++ identifier, which appears in messages and profiles.
        space: Whether the operator works in real or spectral space. By default the transforms beside it decide.
        line_axis: Setting this makes a line operator. In place of `in` and `out` it gets `lines`, which are whole along
            this untransformed axis and which it changes in place.
    """

    body: str
    _: dataclasses.KW_ONLY
    ports: Sequence[Port | str] | None = None
    inputs: int = 1
    outputs: int = 1
    declarations: str = ""
    name: str = "apply"
    space: Literal["auto", "real", "spectral"] = "auto"
    line_axis: int | None = None


@dataclass(frozen=True)
class Problem(_Value):
    """What to transform, and how its arrays are spread over ranks.

    "Input" and "output" are those of the forward transform. A problem cannot be changed; `dataclasses.replace` makes a
    variant.

    Attributes:
        shape: The real-space shape, without the batch and before padding. It has 1 to 6 axes.
        kind: The transform, for the whole array or for each axis. A lone "r2c" halves the last axis, and "none" skips
            an axis. The cosine and sine transforms are defined as in SciPy.
        precision: Single or double precision.
        batch: The number of independent arrays, such as bands or the components of a field.
        norm: Which direction is divided by the number of points, as in NumPy. "none" scales neither.
        decomposition: How the input is split over ranks. A process grid such as `(2, 4)` splits axis 0 into 2 parts and
            axis 1 into 4.
        output_distribution: Whether the output stays transposed, or is split as the input is, which takes one more
            exchange.
        whole_axis: An axis that every rank holds whole in the transposed output.
        in_place: Whether the input and the output are one array.
        overwrite_source: Whether a transform may destroy the array that it reads, which can save workspace and a sweep
            over memory.
        wire: The format in which numbers travel between ranks. A narrower one sends fewer bytes, and costs accuracy.
        input: How you hold the input, with your own boxes, order of axes, strides and ghost cells. By default wefft
            splits it, in C order.
        output: How you hold the output, in the same way.
        numbers: Whether the input is real or complex, where the kinds leave that open.
        element_bytes: If no axis is transformed, this may be 2, 4, 8 or 16. Elements of any type of that size are then
            moved bit for bit.
        pad: Pads the axes with zeros by these factors, such as 1.5 for dealiasing. Give either this or `padded_shape`.
        padded_shape: Pads the axes with zeros to these lengths.
        pad_in: Whether padding puts its zeros into the spectrum, for dealiasing, or into real space, for linear
            convolutions.
        nyquist: Whether a padded spectrum drops the mode n/2 of an even axis, splits it between +n/2 and -n/2, or keeps
            it.
        sphere: If given, the output holds only a list of modes, such as those within a plane-wave cutoff.
        halo: If given, the plan exchanges ghost cells in place, and transforms nothing. In a pipeline, this describes
            the stages that add or fill ghost cells.
        pipeline: The stages that `Plan.run` runs in turn, which are transforms, your operators and halo exchanges.
        adjoint: If set, the forward direction is the adjoint of the usual backward one, and the reverse, as gradients
            need.
        input_format: Lets a real input hold 16-bit numbers. It needs the precision "f32".
    """

    shape: Sequence[int]
    kind: Kind | Sequence[Kind] = "c2c"
    _: dataclasses.KW_ONLY
    precision: Literal["f32", "f64"] = "f64"
    batch: int = 1
    norm: Literal["backward", "ortho", "forward", "none"] = "backward"
    decomposition: Literal["auto", "slab", "pencil"] | Sequence[int] = "auto"
    output_distribution: Literal["transposed", "input"] = "transposed"
    whole_axis: int | None = None
    in_place: bool = False
    overwrite_source: bool = False
    wire: Literal["full", "f32", "bf16", "scaled16"] = "full"
    input: Storage | None = None
    output: Storage | None = None
    numbers: Literal["auto", "real", "complex"] = "auto"
    element_bytes: int = 0
    pad: float | Sequence[float] | None = None
    padded_shape: Sequence[int] | None = None
    pad_in: Literal["spectrum", "real_space"] = "spectrum"
    nyquist: Literal["zero", "split", "keep"] = "zero"
    sphere: Sphere | None = None
    halo: Halo | None = None
    pipeline: Sequence[Direction | Literal["add_ghosts", "fill_ghosts"] | Operator] | None = None
    adjoint: bool = False
    input_format: Literal["full", "f16", "bf16"] = "full"

    @staticmethod
    def from_json(text: str | bytes) -> "Problem":
        """Reads the text of a problem file."""
        return problem_of(_core.Problem.parse(text if isinstance(text, bytes) else text.encode(), []))

    def to_json(self) -> str:
        """Returns the text of a problem file."""
        return native_problem(self).json()


def plain(value: Any) -> Any:
    """Turns what JSON does not know into what it does."""
    if dataclasses.is_dataclass(value):
        members = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {field.name: member for field, member in members if member is not None or field.default is not None}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"wefft takes numbers, words, lists and its own classes here, and not {value!r}")


def _wave_vectors(given: ArrayLike) -> NDArray[np.int32]:
    modes = np.asarray(given)
    if modes.size == 0:
        return np.empty((0, 3), np.int32)
    if modes.dtype.kind not in "iu" or modes.shape[1:] != (3,) or modes.min() < -(2**31) or modes.max() >= 2**31:
        raise BadRequest(
            "wave_vectors has a list for each rank, of 32-bit integers and of shape (n, 3); "
            f"one is {modes.dtype} of shape {modes.shape}"
        )
    return np.ascontiguousarray(modes, np.int32)


def native_problem(problem: Problem) -> _core.Problem:
    instance(problem, Problem, "the problem")
    lists = []
    if isinstance(problem.sphere, Sphere) and problem.sphere.wave_vectors is not None:
        lists = [_wave_vectors(modes) for modes in problem.sphere.wave_vectors]
        problem = dataclasses.replace(problem, sphere=dataclasses.replace(problem.sphere, wave_vectors=None))
    try:
        text = json.dumps(problem, default=plain, allow_nan=False)
    except ValueError as error:
        raise BadRequest("the problem has a number that is not finite") from error
    return _core.Problem.parse(text.encode(), lists)


_CLASS_BY_KEY: dict[str, type] = {
    "input": Storage,
    "output": Storage,
    "blocks": Block,
    "box": Box,
    "sphere": Sphere,
    "halo": Halo,
    "pipeline": Operator,
    "ports": Port,
}
#: Keys where a list of one stands for all axes.
_ONE_FOR_ALL = {"kind", "pad", "ghosts", "upper_ghosts", "periodic", "widths"}


def _typed(key: str, value: Any) -> Any:
    if isinstance(value, list):
        return value[0] if key in _ONE_FOR_ALL and len(value) == 1 else tuple(_typed(key, item) for item in value)
    if isinstance(value, dict):
        return _CLASS_BY_KEY.get(key, Problem)(**{name: _typed(name, member) for name, member in value.items()})
    return value


def problem_of(native: _core.Problem) -> Problem:
    problem: Problem = _typed("", json.loads(native.json()))
    return problem
