"""Distributed FFTs on NVIDIA GPUs, on arrays of CuPy, PyTorch and NumPy."""

# This comes first, so that an environment with a newer C++ library than the system's, such as conda's, loads its own.
import numpy as _numpy  # noqa: F401

from ._context import Context, gpu_count, select_gpu
from ._core import version as __version__
from ._errors import BadRequest, DeviceError, Error, InternalError, LinkError, NoGpuWarning, Unsupported
from ._files import gather_array, load_array, save_array
from ._host_plan import HostPlan, empty_pinned
from ._layout import Layout
from ._plan import Plan, compile_plan
from ._problem import Block, Box, Halo, Operator, Port, Problem, Sphere, Storage
from ._ready_made import Poisson, convolution, derivatives
from ._scipy.backend import __ua_domain__ as __ua_domain__
from ._scipy.backend import __ua_function__ as __ua_function__
from ._scipy.cosines_and_sines import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from ._scipy.fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from ._scipy.frequencies import fftfreq, fftshift, ifftshift, next_fast_len, rfftfreq
from ._scipy.plan_cache import clear_plan_cache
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
    "clear_plan_cache",
    "compile_plan",
    "convolution",
    "dct",
    "dctn",
    "derivatives",
    "dst",
    "dstn",
    "empty_pinned",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "gather_array",
    "gpu_count",
    "hfft",
    "hfft2",
    "hfftn",
    "idct",
    "idctn",
    "idst",
    "idstn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "load_array",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
    "save_array",
    "select_gpu",
]

# Tracebacks and pickles then have the public names.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
