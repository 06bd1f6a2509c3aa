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
    """The global indices `lower[a] <= i < lower[a] + extent[a]` along each axis `a`."""

    lower: Sequence[int]
    extent: Sequence[int]


@dataclass(frozen=True)
class Block(_Value):
    """One rank's part of an array. Strides count elements; without them the block and its ghosts are dense."""

    box: Box | None = None
    _: dataclasses.KW_ONLY
    strides: Sequence[int] | None = None
    batch_stride: int = 0


@dataclass(frozen=True, kw_only=True)
class Storage(_Value):
    """How the caller holds the input or the output.

    `blocks` has one for each rank of this process, or of the context; without them wefft splits the array. An `order`
    that is a list has the axes from the slowest to the fastest. An `interleaved` batch is fastest in memory.
    `upper_ghosts` are the layers behind a block, if they differ from the `ghosts` before it.
    """

    blocks: Sequence[Block] | None = None
    order: Literal["c", "fortran"] | Sequence[int] = "c"
    interleaved: bool = False
    ghosts: int | Sequence[int] | None = None
    upper_ghosts: int | Sequence[int] | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Sphere(_Value):
    """The modes that the output holds.

    Give `wave_vectors`, an integer array of shape (n, 3) for each rank of this process or of the context. Or else
    wefft spreads the modes with `|G + k|^2 / 2 <= cutoff`, where the rows of `lattice` are the lattice vectors.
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
    """Makes a plan that fills the input's ghost cells going forward, and adds them into their owners going backward."""

    periodic: bool | Sequence[bool] = True
    corners: bool = True
    widths: int | Sequence[int] | None = None


@dataclass(frozen=True)
class Port(_Value):
    """What an operator gets besides its fields. `axis` is a table's, and `value` serves calls that bind none.

    With a `length`, the operator picks among so many entries of a table or a device value, or bins of a sum.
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
    """C++ statements that map the fields `in` at the point `at` to `out`. A port that is a name is a real parameter."""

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
    """A transform, a reshape, a halo or a pipeline, and how it is spread over ranks.

    `shape` is in real space, without the batch and before padding. A lone "r2c" halves the last axis. "Input" and
    "output" are those of the forward transform. `dataclasses.replace` makes a variant.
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
