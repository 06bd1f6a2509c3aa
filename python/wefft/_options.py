"""How to compute a problem."""

from __future__ import annotations

from typing import Literal, get_args

from . import _core
from ._checks import Seconds, instance, number_of, seconds, unsigned
from ._context import Json, json_text
from ._problem import Direction
from ._workspace import Workspace

Engine = Literal["auto", "cufft", "generated"]
Transport = Literal["auto", "nccl", "peer", "mpi", "copy", "peer+nccl", "peer+mpi", "peer+copy"]
Effort = Literal["estimate", "saved", "tune"]

FORWARD, BACKWARD = range(2)
USUAL_BUDGET = 20.0


def direction_number(direction: Direction) -> int:
    return number_of(direction, get_args(Direction), "direction")


def engine_number(engine: Engine) -> int:
    return number_of(engine, get_args(Engine), "engine")


def native_options(
    engine: Engine = "auto",
    transport: Transport = "auto",
    workspace: Workspace | None = None,
    choices: Json | None = None,
    effort: Effort = "saved",
    tuning_budget: Seconds = USUAL_BUDGET,
    workspace_limit: int | None = None,
) -> _core.PlanOptions:
    return _core.PlanOptions(
        engine_number(engine),
        number_of(transport, get_args(Transport), "transport"),
        None if workspace is None else instance(workspace, Workspace, "workspace")._native,
        json_text(choices, "choices"),
        number_of(effort, get_args(Effort), "effort"),
        seconds(tuning_budget, "tuning_budget"),
        None if workspace_limit is None else unsigned(workspace_limit, "workspace_limit"),
    )
