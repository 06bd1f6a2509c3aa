"""What a call of a pipeline gives its ports."""

from __future__ import annotations

import numbers
import struct
from collections.abc import Mapping, Sequence
from typing import Any, get_args

from . import _core
from ._errors import BadRequest
from ._problem import Port, PortType, Role

WRITTEN_ROLES = ("sum", "rank_sum", "batch_sum", "state", "max", "min")


def port_of(native: _core.Port) -> Port:
    copied = {name: getattr(native, name) for name in ("count", "axis", "value", "type_name", "bytes", "length")}
    return Port(native.name, get_args(Role)[native.role], type=get_args(PortType)[native.type], **copied)


def values_for(ports: Sequence[Port], bindings: Mapping[str, Any]) -> list[Any]:
    """Returns what is bound to each port in turn, with a parameter as its bytes."""
    values = []
    unused = len(bindings)
    for port in ports:
        unused -= port.name in bindings
        value = bindings.get(port.name, port.value)
        values.append(_parameter_bytes(port, value) if port.role == "parameter" and value is not None else value)
    if unused > 0:
        names = [port.name for port in ports]
        unknown = next(name for name in bindings if name not in names)
        raise BadRequest(f"the plan has no port {unknown!r}; it has {', '.join(names) or 'none'}")
    for port, value in zip(ports, values, strict=True):
        if value is None:
            raise BadRequest(f"the call binds nothing to the {port.role} {port.name!r}")
    return values


def _parameter_bytes(port: Port, value: Any) -> bytes:
    if port.type == "real" and isinstance(value, float | numbers.Real):
        return struct.pack("d", value)
    if port.type == "complex" and isinstance(value, numbers.Complex):
        return struct.pack("dd", value.real, value.imag)
    if port.type == "integer" and (isinstance(value, numbers.Integral) or value is port.value):
        if not -(2**63) <= int(value) < 2**63:
            raise BadRequest(f"the parameter {port.name!r} has 64 bits, and was given {value}")
        return struct.pack("q", int(value))
    if port.type != "structure":
        raise BadRequest(f"the parameter {port.name!r} takes a number of the type {port.type}, and was given {value!r}")
    try:
        data = memoryview(value).tobytes()
    except TypeError:
        data = b""
    if len(data) != port.bytes:
        raise BadRequest(
            f"the parameter {port.name!r} takes a {port.type_name} of {port.bytes} bytes, such as a ctypes.Structure "
            f"or a NumPy record, and was given {value!r}"
        )
    return data
