"""XDMF files, which tell ParaView and VisIt where the fields of an HDF5 file are in space and time."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np

from .._checks import require
from ._safety import replacing
from .file_base import import_library

__all__ = ["generate_xdmf"]

_NUMBER_TYPES = {"f": "Float", "i": "Int", "u": "UInt"}


class _Mesh(NamedTuple):
    """The coordinates along three axes, from the slowest, which viewers call Z. A plane has one along some axis."""

    axes: tuple[tuple[float, ...], ...]
    is_uniform: bool


class _Snapshot(NamedTuple):
    field: Any
    #: Such as "slice_4_slice", or empty for a whole field.
    cut_name: str
    step: float
    dataset: Any


def _snapshots(file: Any) -> Iterator[_Snapshot]:
    """Finds the planes and volumes of scalar fields."""
    paths: list[str] = []
    file.visit(paths.append)
    for path in paths:
        folder, _, kind = path.rpartition("/")
        if kind in ("2D", "3D") and folder and file[folder].attrs.get("rank") == 0:
            for name, member in file[path].items():
                is_cut = not hasattr(member, "dtype")
                for step, dataset in member.items() if is_cut else [(name, member)]:
                    yield _Snapshot(file[folder], name if is_cut else "", float(step), dataset)


def _mesh_of(field: Any, cut_name: str, periodic: bool | Sequence[bool]) -> _Mesh:
    shape = field.attrs["shape"]
    wraps = list(periodic) if np.iterable(periodic) else [periodic] * len(shape)
    require(len(wraps) >= len(shape), f"periodic has {len(wraps)} entries, and {field.name} has {len(shape)} axes")
    axes = []
    for number, word in enumerate(cut_name.split("_") if cut_name else ["slice"] * len(shape)):
        if "mesh" in field:
            points = field[f"mesh/x{number}"][:]
            has_all = len(points) == shape[number]
            require(has_all, f"{field.name} has {len(points)} coordinates for an axis of {shape[number]} points")
        else:
            origin, length = field[f"domain/x{number}"]
            points = np.linspace(origin, origin + length, shape[number], endpoint=not wraps[number])
        # Only a slice of a 3-D field has a place in space.
        if word == "slice" or len(shape) == 3:
            axes.append(tuple(points.tolist()) if word == "slice" else (float(points[int(word)]),))
    return _Mesh(((0.0,),) * (3 - len(axes)) + tuple(axes), "mesh" not in field)


def _add_numbers(parent: Element, numbers: Sequence[float]) -> None:
    item = SubElement(parent, "DataItem", Format="XML", NumberType="Float", Precision="8", Dimensions=str(len(numbers)))
    item.text = " ".join(map(repr, numbers))


def _grid(mesh: _Mesh, snapshots: Iterable[_Snapshot], h5name: str) -> Element:
    grid = Element("Grid", GridType="Uniform")
    dimensions = " ".join(str(len(axis)) for axis in mesh.axes)
    SubElement(grid, "Topology", Type="3DCoRectMesh" if mesh.is_uniform else "3DRectMesh", Dimensions=dimensions)
    geometry = SubElement(grid, "Geometry", Type="ORIGIN_DXDYDZ" if mesh.is_uniform else "VXVYVZ")
    if mesh.is_uniform:
        _add_numbers(geometry, [axis[0] for axis in mesh.axes])
        _add_numbers(geometry, [(axis[-1] - axis[0]) / (len(axis) - 1) if axis[1:] else 1.0 for axis in mesh.axes])
    else:
        for axis in reversed(mesh.axes):
            _add_numbers(geometry, axis)
    for field, _, _, dataset in snapshots:
        attribute = SubElement(grid, "Attribute", Name=field.name.lstrip("/"), Center="Node")
        number = {"NumberType": _NUMBER_TYPES[dataset.dtype.kind], "Precision": str(dataset.dtype.itemsize)}
        item = SubElement(attribute, "DataItem", number, Format="HDF", Dimensions=dimensions)
        item.text = f"{h5name}:{dataset.name}"
    return grid


def _document(snapshots: Iterable[_Snapshot], periodic: bool | Sequence[bool], h5name: str) -> ElementTree:
    steps: dict[float, dict[_Mesh, list[_Snapshot]]] = defaultdict(lambda: defaultdict(list))
    for snapshot in snapshots:
        steps[snapshot.step][_mesh_of(snapshot.field, snapshot.cut_name, periodic)].append(snapshot)
    root = Element("Xdmf", Version="2.1")
    series = SubElement(SubElement(root, "Domain"), "Grid", GridType="Collection", CollectionType="Temporal")
    for step, meshes in sorted(steps.items()):
        grids = [_grid(mesh, fields, h5name) for mesh, fields in meshes.items()]
        moment = grids[0]
        if len(grids) > 1:
            moment = Element("Grid", GridType="Collection", CollectionType="Spatial")
            moment.extend(grids)
        moment.insert(0, Element("Time", Value=repr(step)))
        series.append(moment)
    indent(root)
    return ElementTree(root)


def generate_xdmf(
    h5filename: str | os.PathLike[str], periodic: bool | Sequence[bool] = True, order: str = "paraview"
) -> None:
    """Describes the real scalar fields of an `HDF5File` for ParaView and VisIt. Call it on one process.

    Beside `u.h5` it writes `u.xdmf` for whole 2-D and 3-D fields, and a file such as `u_slice_4_slice.xdmf` for each
    slice of two or three axes. `periodic` says, for all axes or for each, that the last point lies one spacing before
    the end of the domain. `order` is "paraview" or "visit", and has no effect: the last axis is always the viewer's X.
    """
    require(order.lower() in ("paraview", "visit"), f"order is {order!r}; choose 'paraview' or 'visit'")
    path = Path(h5filename)
    require(path.suffix != ".xdmf", f"{path} would be overwritten; give the name of the HDF5 file")
    with import_library("h5py").File(path, "r") as file:
        found = list(_snapshots(file))
        cuts = defaultdict(list)
        for snapshot in found:
            if snapshot.dataset.dtype.kind in _NUMBER_TYPES:
                cuts[snapshot.cut_name].append(snapshot)
        require(cuts or not found, f"XDMF describes only real numbers, and no field of {path} has them")
        documents = {name: _document(snapshots, periodic, path.name) for name, snapshots in cuts.items()}
    for name, document in documents.items():
        with replacing(str(path.with_name(f"{path.stem}{name and '_'}{name}.xdmf"))) as draft:
            document.write(draft, "utf-8", xml_declaration=True)
