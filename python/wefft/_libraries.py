"""What the array protocols leave out: making arrays, current streams, allocations, derivatives and immutability."""

from __future__ import annotations

import functools
import importlib
import numbers
import sys
from typing import Any, cast

import numpy as np

from ._checks import SEQUENCES
from ._errors import BadRequest, Unsupported
from ._layout import Layout
from ._protocols import HOST, Memory, foreign_memory, stream_number

_CUPY_POOL_UNIT = 512


class Library:
    """An array library that wefft knows only through the array protocols."""

    def __init__(self, name: str) -> None:
        self.name = name

    def empty(self, layout: Layout, gpu: int, dtype: Any) -> Any:
        """Returns an array with the layout's strides and room. `dtype` is NumPy's or the library's own."""
        raise BadRequest(
            f"wefft makes arrays of NumPy, CuPy and PyTorch, and not of {self.name}; "
            "give the output, as an array that may be written, such as one from make_output"
        )

    def view(self, array: Any, layout: Layout, dtype: Any) -> Any:
        """Returns the memory of `array`, which has room for it, as the layout has it."""
        return self.empty(layout, -1, dtype)

    def has_own_room(self, array: Any, size: int) -> bool:
        """Returns whether its allocation is just the `size` bytes from its first element, so that no other has them."""
        return False

    def current_stream(self, gpu: int) -> int:
        return 0

    def refuse_derivative(self, array: Any, what: str) -> None:
        """Refuses an array that its library differentiates or traces, since the result would be cut off from that."""
        if getattr(array, "requires_grad", False):
            raise BadRequest(f"{what} requires a gradient, which wefft does not give; detach it")

    def memory_of(self, array: Any, gpu: int, what: str) -> Memory:
        """Refuses an array that is more than the values in its memory. `gpu` is where the array is expected."""
        self.refuse_derivative(array, what)
        return foreign_memory(array, gpu, what)

    def note_change(self, array: Any) -> None:
        """Tells the library that a call writes the array."""


class Immutable(Library):
    """One whose arrays never change, although their exports do not say so."""

    def memory_of(self, array: Any, gpu: int, what: str) -> Memory:
        memory = super().memory_of(array, gpu, what)
        memory.is_read_only = True
        return memory


class Jax(Immutable):
    def refuse_derivative(self, array: Any, what: str) -> None:
        if any(base.__name__ == "Tracer" for base in type(array).__mro__):
            raise BadRequest(
                f"{what} is traced by JAX, and this call has no rule for that; use wefft.jax, or call it outside"
            )


class _Window:
    """Another look at a NumPy array's allocation."""

    def __init__(self, array: Any, size: int) -> None:
        self.array = array
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": _data_of(array)}


def _data_of(array: Any) -> Any:
    return array.__array_interface__["data"]


class NumPy(Library):
    def empty(self, layout: Layout, gpu: int, dtype: Any) -> Any:
        if gpu >= 0:
            raise BadRequest("the context is on GPUs, and NumPy's arrays are not; use CuPy or PyTorch, or a HostPlan")
        return np.ndarray(layout.shape, dtype, np.empty(layout.nbytes, np.uint8), strides=layout.strides)

    def view(self, array: Any, layout: Layout, dtype: Any) -> Any:
        return np.ndarray(layout.shape, dtype, np.asarray(_Window(array, layout.nbytes)), strides=layout.strides)

    def has_own_room(self, array: Any, size: int) -> bool:
        owner = array
        while isinstance(owner.base, np.ndarray | _Window):
            owner = owner.base.array if isinstance(owner.base, _Window) else owner.base
        return bool(owner.flags.forc and owner.nbytes == size and _data_of(owner)[0] == _data_of(array)[0])

    def memory_of(self, array: Any, gpu: int, what: str) -> Memory:
        if isinstance(array, np.ma.MaskedArray):
            raise BadRequest(f"{what} is a masked array; give its filled() or its data")
        if array.dtype.hasobject:
            raise BadRequest(f"{what} holds Python objects; give plain numbers")
        address, is_read_only = _data_of(array)
        return Memory(array, address, array.dtype, array.shape, array.strides, HOST, None, is_read_only)


class CuPy(Library):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        try:
            self._cupy = importlib.import_module("cupy")
        except ImportError as error:
            raise Unsupported("arrays on a GPU are CuPy's by default; install it, or give xp=torch") from error
        self._get_current_stream = self._cupy.cuda.get_current_stream

    def empty(self, layout: Layout, gpu: int, dtype: Any) -> Any:
        if gpu < 0:
            raise BadRequest("the context is on the CPU, and CuPy's arrays are not; use NumPy or PyTorch")
        with self._cupy.cuda.Device(gpu):
            return self._cupy.ndarray(layout.shape, dtype, self._cupy.cuda.alloc(layout.nbytes), layout.strides)

    def view(self, array: Any, layout: Layout, dtype: Any) -> Any:
        return self._cupy.ndarray(layout.shape, dtype, array.data, layout.strides)

    def has_own_room(self, array: Any, size: int) -> bool:
        memory = array.data.mem
        is_part = array.base is not None and array.base.nbytes > size
        return not is_part and array.data.ptr == memory.ptr and 0 <= memory.size - size < _CUPY_POOL_UNIT

    def current_stream(self, gpu: int) -> int:
        return stream_number(self._get_current_stream(gpu).ptr)

    def memory_of(self, array: Any, gpu: int, what: str) -> Memory:
        data = array.data
        found = data.device_id
        return Memory(array, data.ptr, array.dtype, array.shape, array.strides, found, self.current_stream(found))


def is_tracked(torch: Any, tensor: Any) -> bool:
    """Returns whether PyTorch differentiates, maps or records what is done to the tensor."""
    return bool(
        (tensor.requires_grad and torch.is_grad_enabled())
        or torch._C._are_functorch_transforms_active()
        or torch._C._functorch.is_legacy_batchedtensor(tensor)
        or torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_tracing()
    )


class PyTorch(Library):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._torch = torch = sys.modules["torch"]
        self._fx_mode = torch._C._TorchDispatchModeKey.PROXY
        names = ("float16", "float32", "float64", "complex64", "complex128", "uint8", "int8", "int16", "int32", "int64")
        self._dtypes = {getattr(torch, name): np.dtype(name) for name in names}

    def _over(self, storage: Any, first_byte: int, layout: Layout, dtype: Any) -> Any:
        if isinstance(dtype, np.dtype):
            dtype = getattr(self._torch, "bfloat16" if dtype.kind == "V" else dtype.name)
        size = layout.dtype.itemsize
        if first_byte % size != 0:
            raise BadRequest(f"an in-place tensor must start at a multiple of {size} bytes in its storage")
        tensor = self._torch.empty(0, dtype=dtype, device=storage.device)
        return tensor.set_(storage, first_byte // size, layout.shape, [stride // size for stride in layout.strides])

    def empty(self, layout: Layout, gpu: int, dtype: Any) -> Any:
        memory = self._torch.empty(layout.nbytes, dtype=self._torch.uint8, device="cpu" if gpu < 0 else f"cuda:{gpu}")
        return self._over(memory.untyped_storage(), 0, layout, dtype)

    def view(self, array: Any, layout: Layout, dtype: Any) -> Any:
        return self._over(array.untyped_storage(), array.storage_offset() * array.element_size(), layout, dtype)

    def has_own_room(self, array: Any, size: int) -> bool:
        return bool(array.storage_offset() == 0 and array.untyped_storage().nbytes() == size)

    def note_change(self, array: Any) -> None:
        if not array.is_inference():
            self._torch.autograd.graph.increment_version(array)

    def current_stream(self, gpu: int) -> int:
        # The public function makes an object, which takes longer than the rest of a call.
        return stream_number(self._torch._C._cuda_getCurrentRawStream(gpu))

    def refuse_derivative(self, array: Any, what: str) -> None:
        torch = self._torch
        # `torch.compile` would look at a stand-in for the tensor, and only once.
        if torch.compiler.is_dynamo_compiling():
            torch.compiler.disable(self.refuse_derivative)(array, what)
            return
        is_recorded = torch._C._is_tracing() or torch._C._get_dispatch_mode(self._fx_mode) is not None
        if is_recorded or torch._C._functorch.is_functorch_wrapped_tensor(array):
            raise BadRequest(
                f"{what} is traced by torch.func, torch.jit or make_fx, and this call has no rule for that; "
                "use wefft.torch, or call it outside them"
            )
        if array.requires_grad and torch.is_grad_enabled():
            raise BadRequest(f"{what} requires a gradient, which this call does not give; use wefft.torch, or detach()")
        if torch.autograd.forward_ad.unpack_dual(array).tangent is not None:
            raise BadRequest(f"{what} has a tangent, which this call would drop; use wefft.torch")

    def gpu_of(self, array: Any, what: str) -> int:
        """Refuses a tensor that has no plain memory."""
        torch = self._torch
        if array.layout != torch.strided or array.is_nested or not (array.is_cuda or array.is_cpu):
            raise BadRequest(f"{what} is {array.layout} on {array.device}; give a dense tensor on the CPU or a GPU")
        if array.is_quantized or type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise BadRequest(f"{what} is a {type(array).__name__} that its memory does not describe; give a plain one")
        return int(array.get_device())

    def memory_of(self, array: Any, gpu: int, what: str) -> Memory:
        if self._torch.compiler.is_dynamo_compiling():
            return cast(Memory, self._torch.compiler.disable(self.memory_of)(array, gpu, what))
        self.refuse_derivative(array, what)
        found = self.gpu_of(array, what)
        if array.is_conj() or array.is_neg():
            raise BadRequest(f"{what} is a lazy conjugate or negative; use its resolve_conj().resolve_neg()")
        size = array.element_size()
        return Memory(
            array,
            array.data_ptr(),
            self._dtypes[array.dtype] if array.dtype in self._dtypes else np.dtype(f"V{size}"),
            tuple(array.shape),
            tuple([size * stride for stride in array.stride()]),
            found,
            None if found == HOST else self.current_stream(found),
            # Autograd's history of such a tensor would no longer be that of its values.
            is_read_only=array.requires_grad,
        )


_KNOWN: dict[str, type[Library]] = {
    "numpy": NumPy,
    "cupy": CuPy,
    "torch": PyTorch,
    "jax": Jax,
    "jaxlib": Jax,
    "tensorflow": Immutable,
}


@functools.cache
def library_named(name: str) -> Library:
    return _KNOWN.get(name, Library)(name)


@functools.cache
def _library_of_class(kind: type) -> Library:
    bases = [base for base in kind.__mro__ if base.__name__ in ("ndarray", "Tensor")]
    return library_named((bases[-1] if bases else kind).__module__.partition(".")[0])


def library_of(array: Any) -> Library:
    """Returns that of the array's class, or of one that it derives from."""
    return _library_of_class(array.__class__)


def refuse_derivatives(given: Any, what: str) -> None:
    """Checks whatever NumPy is about to convert, which may be a nest of lists with tensors in it."""
    if not isinstance(given, SEQUENCES):
        library_of(given).refuse_derivative(given, what)
    elif not all(issubclass(kind, numbers.Number) for kind in set(map(type, given))):
        for item in given:
            refuse_derivatives(item, what)
