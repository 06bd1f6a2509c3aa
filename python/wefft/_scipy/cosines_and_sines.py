"""SciPy's cosine and sine transforms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .execution import execute
from .transform import along_axes, along_one_axis, real_kind

__all__ = ["dct", "dctn", "idct", "idctn", "dst", "dstn", "idst", "idstn"]


def dct(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete cosine transform along `axis`, as `scipy.fft.dct` does. See `fftn`."""
    kind = real_kind("dct", type)
    return execute(kind, False, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, orthogonalize)


def dctn(
    x: Any,
    type: int = 2,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    orthogonalize: bool | None = None,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete cosine transform along `axes`, as `scipy.fft.dctn` does. See `fftn`."""
    kind = real_kind("dct", type)
    return execute(kind, False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, orthogonalize)


def idct(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete cosine transform along `axis`, as `scipy.fft.idct` does. See `fftn`."""
    kind = real_kind("dct", type)
    return execute(kind, True, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, orthogonalize)


def idctn(
    x: Any,
    type: int = 2,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete cosine transform along `axes`, as `scipy.fft.idctn` does. See `fftn`."""
    kind = real_kind("dct", type)
    return execute(kind, True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, orthogonalize)


def dst(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete sine transform along `axis`, as `scipy.fft.dst` does. See `fftn`."""
    kind = real_kind("dst", type)
    return execute(kind, False, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, orthogonalize)


def dstn(
    x: Any,
    type: int = 2,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the discrete sine transform along `axes`, as `scipy.fft.dstn` does. See `fftn`."""
    kind = real_kind("dst", type)
    return execute(kind, False, along_axes, x, s, axes, norm, overwrite_x, workers, devices, orthogonalize)


def idst(
    x: Any,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete sine transform along `axis`, as `scipy.fft.idst` does. See `fftn`."""
    kind = real_kind("dst", type)
    return execute(kind, True, along_one_axis, x, n, axis, norm, overwrite_x, workers, devices, orthogonalize)


def idstn(
    x: Any,
    type: int = 2,
    s: Sequence[int] | int | None = None,
    axes: Sequence[int] | int | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
    *,
    devices: Sequence[int] | None = None,
) -> Any:
    """Returns the inverse discrete sine transform along `axes`, as `scipy.fft.idstn` does. See `fftn`."""
    kind = real_kind("dst", type)
    return execute(kind, True, along_axes, x, s, axes, norm, overwrite_x, workers, devices, orthogonalize)
