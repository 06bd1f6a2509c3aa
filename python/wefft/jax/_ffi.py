"""XLA's foreign function interface, from Python, so that building wefft needs no jaxlib. Its structures only grow."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any, NamedTuple

import jax

_METADATA_EXTENSION = 1
_UNKNOWN_ERROR = 2
#: The oldest version of the interface that has all that this file uses.
_VERSION = (0, 2)


def _structure(**fields: Any) -> Any:
    """Each begins with its size, and a list of extensions."""
    members = [("struct_size", c_size_t), ("extension", c_void_p), *fields.items()]
    return type("Structure", (ctypes.Structure,), {"_fields_": members})


class _Span(ctypes.Structure):
    _fields_ = [("start", c_void_p), ("bytes", c_size_t)]


_Version = _structure(major=c_int32, minor=c_int32)


class _Metadata(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("version", _Version), ("traits", c_uint32)]


class _Extension(ctypes.Structure):
    _fields_ = [("struct_size", c_size_t), ("kind", c_int32), ("next", c_void_p), ("metadata", POINTER(_Metadata))]


_Function = ctypes.CFUNCTYPE(c_void_p, c_void_p)
_Api = _structure(version=_Version, internal=c_void_p, functions=_Function * 18)
#: Places among those functions.
_CREATE_ERROR, _GET_STREAM, _GET_RUN, _GET_ORDINAL = 0, 4, 16, 17
_Buffer = _structure(dtype=c_int32, data=c_void_p, rank=c_int64, dims=POINTER(c_int64))
_Buffers = _structure(count=c_int64, types=c_void_p, entries=POINTER(POINTER(_Buffer)))
_Texts = _structure(count=c_int64, types=c_void_p, names=c_void_p, entries=POINTER(POINTER(_Span)))
_Frame = _structure(
    api=POINTER(_Api), context=c_void_p, stage=c_int32, sources=_Buffers, targets=_Buffers, texts=_Texts
)
# An ordinal has 32 bits, which are the low ones of the answer.
_Question = _structure(context=c_void_p, answer=c_int64)
_Failure = _structure(message=c_char_p, code=c_int32)


class Invocation(NamedTuple):
    """One device's call, with one array, one result and one text."""

    text: str
    shape: tuple[int, ...]
    source: int
    target: int
    on_gpu: bool
    #: The device's number in this process.
    ordinal: int
    stream: int
    #: It is the same for all devices that run a program together.
    run: int


def _ask(frame: Any, function: int) -> int:
    question = _Question(ctypes.sizeof(_Question), None, frame.context)
    if frame.api.contents.functions[function](ctypes.byref(question)):
        raise RuntimeError(f"XLA does not answer its function {function}")
    return int(question.answer)


def _invocation(frame: Any, on_gpu: bool) -> Invocation:
    source, text = frame.sources.entries[0].contents, frame.texts.entries[0].contents
    return Invocation(
        ctypes.string_at(text.start, text.bytes).decode(),
        tuple(source.dims[: source.rank]),
        source.data or 0,
        frame.targets.entries[0].contents.data or 0,
        on_gpu,
        _ask(frame, _GET_ORDINAL),
        _ask(frame, _GET_STREAM) if on_gpu else 0,
        _ask(frame, _GET_RUN),
    )


#: XLA keeps only their addresses.
_handlers: list[Any] = []


def register(name: str, run: Callable[[Invocation], None]) -> None:
    def handler_for(on_gpu: bool) -> Any:
        def handle(address: int) -> int | None:
            frame = _Frame.from_address(address)
            if frame.extension and (extension := _Extension.from_address(frame.extension)).kind == _METADATA_EXTENSION:
                metadata = extension.metadata.contents
                metadata.version = _Version(ctypes.sizeof(_Version), None, *_VERSION)
                metadata.traits = 0
                return None
            try:
                run(_invocation(frame, on_gpu))
            except BaseException as error:
                message = f"wefft: {type(error).__name__}: {error}".encode(errors="backslashreplace")
                failure = _Failure(ctypes.sizeof(_Failure), None, message, _UNKNOWN_ERROR)
                return int(frame.api.contents.functions[_CREATE_ERROR](ctypes.byref(failure)))
            return None

        return _Function(handle)

    for platform in ("cpu", "CUDA"):
        _handlers.append(handler_for(platform != "cpu"))
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(_handlers[-1]), platform=platform)
