"""Distributed FFTs on NVIDIA GPUs, on arrays of CuPy, PyTorch and NumPy."""

from ._context import Context, gpu_count, select_gpu
from ._core import version as __version__
from ._errors import BadRequest, DeviceError, Error, InternalError, LinkError, NoGpuWarning, Unsupported
from ._host_plan import HostPlan, empty_pinned
from ._layout import Layout
from ._plan import Plan, compile_plan
from ._problem import Block, Box, Halo, Operator, Port, Problem, Sphere, Storage
from ._ready_made import Poisson, convolution, derivatives
from ._workspace import Workspace

__all__ = [
    "BadRequest",
    "Block",
    "Box",
    "Context",
    "DeviceError",
    "Error",
    "Halo",
    "HostPlan",
    "InternalError",
    "Layout",
    "LinkError",
    "NoGpuWarning",
    "Operator",
    "Plan",
    "Poisson",
    "Port",
    "Problem",
    "Sphere",
    "Storage",
    "Unsupported",
    "Workspace",
    "__version__",
    "compile_plan",
    "convolution",
    "derivatives",
    "empty_pinned",
    "gpu_count",
    "select_gpu",
]
