"""SciPy's Fourier transforms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .execution import execute
from .transform import along_axes, along_one_axis

__all__ = [
    "fft",
    "fft2",
    "fftn",
    "ifft",
    "ifft2",
    "ifftn",
    "rfft",
    "rfft2",
    "rfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "hfft",
    "hfft2",
    "hfftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
]


def fft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete Fourier transform along `axis`, as `scipy.fft.fft` does. See `fftn`."""
    return execute("c2c", False, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, plan=plan)


def fft2(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete Fourier transform along two axes, as `scipy.fft.fft2` does. See `fftn`."""
    return execute("c2c", False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def fftn(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete Fourier transform along `axes`, as `scipy.fft.fftn` does.

    An array in the host's memory goes through the GPUs whose numbers are `devices`, by default all, and may be larger
    than they are. An array of CuPy or PyTorch on a GPU is transformed there, on the current stream. The result is of
    the same library, and has its axes in the same order in memory.

    `s` cuts the axes or pads them with zeros. With `overwrite_x`, the call may destroy `x`, or return it. `workers` has
    no effect, and `plan` must be None: plans are cached until `clear_plan_cache`.
    """
    return execute("c2c", False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def ifft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete Fourier transform along `axis`, as `scipy.fft.ifft` does. See `fftn`."""
    return execute("c2c", True, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, plan=plan)


def ifft2(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete Fourier transform along two axes, as `scipy.fft.ifft2` does. See `fftn`."""
    return execute("c2c", True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def ifftn(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete Fourier transform along `axes`, as `scipy.fft.ifftn` does. See `fftn`."""
    return execute("c2c", True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def rfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the half spectrum of real data along `axis`, as `scipy.fft.rfft` does. See `fftn`."""
    return execute("r2c", False, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, plan=plan)


def rfft2(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the half spectrum of real data along two axes, as `scipy.fft.rfft2` does. See `fftn`."""
    return execute("r2c", False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def rfftn(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the half spectrum of real data along `axes`, as `scipy.fft.rfftn` does. See `fftn`."""
    return execute("r2c", False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def irfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the real data of a half spectrum along `axis`, as `scipy.fft.irfft` does. See `fftn`."""
    return execute("c2r", True, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, plan=plan)


def irfft2(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the real data of a half spectrum along two axes, as `scipy.fft.irfft2` does. See `fftn`."""
    return execute("c2r", True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def irfftn(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the real data of a half spectrum along `axes`, as `scipy.fft.irfftn` does. See `fftn`."""
    return execute("c2r", True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def hfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the real spectrum of half a Hermitian signal along `axis`, as `scipy.fft.hfft` does. See `fftn`."""
    return execute("c2r", False, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, plan=plan)


def hfft2(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the real spectrum of half a Hermitian signal along two axes, as `scipy.fft.hfft2` does. See `fftn`."""
    return execute("c2r", False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def hfftn(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the real spectrum of half a Hermitian signal along `axes`, as `scipy.fft.hfftn` does. See `fftn`."""
    return execute("c2r", False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def ihfft(
    x: Any,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the half Hermitian signal of a real spectrum along `axis`, as `scipy.fft.ihfft` does. See `fftn`."""
    return execute("r2c", True, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, plan=plan)


def ihfft2(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the half Hermitian signal of a real spectrum along two axes, as `scipy.fft.ihfft2` does. See `fftn`."""
    return execute("r2c", True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)


def ihfftn(
    x: Any,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the half Hermitian signal of a real spectrum along `axes`, as `scipy.fft.ihfftn` does. See `fftn`."""
    return execute("r2c", True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, plan=plan)
