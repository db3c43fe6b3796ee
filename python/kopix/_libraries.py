"""What differs between NumPy, CuPy, PyTorch and JAX.

None but NumPy is imported before one of its arrays arrives.
"""

import functools
import importlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: An array of any of the four libraries, or what NumPy can make one of.
Array = Any


class Stream(NamedTuple):
    gpu: int | None = None
    #: Without a handle, work runs on kopix's own stream, and the call waits for it.
    handle: int | None = None
    #: The library's object for the stream.
    owner: Any = None


HOST = Stream()


@functools.cache
def name_of(dtype: object) -> str:
    """NumPy's name of any library's type."""
    text = str(dtype)
    return text.removeprefix("torch.") if text.startswith("torch.") else np.dtype(dtype).name  # type: ignore[call-overload]


class NumPy:
    name = "NumPy"
    module: Any = np

    def stream(self, array: Array) -> Stream:
        return HOST

    def as_array(self, values: object, like: Array) -> Array:
        return self.module.asarray(values)

    def on_host(self, array: Array) -> NDArray[Any]:
        if type(array) is np.ndarray:
            return array
        if np.ma.is_masked(array):
            raise TypeError("kopix would not see the array's mask; pass array.filled(np.nan)")
        has_only_dlpack = hasattr(array, "__dlpack__") and not hasattr(array, "__array__")
        return np.from_dlpack(array) if has_only_dlpack else np.asarray(array)

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        return self.module.empty(shape, dtype)

    def is_plain(self, array: Array) -> bool:
        """Whether DLPack can describe its values where they lie."""
        return bool(array.dtype.isnative and all(stride % array.itemsize == 0 for stride in array.strides))

    def export(self, array: Array) -> object:
        return array.__dlpack__(max_version=(1, 0))

    def copy_as(self, array: Array, dtype: str) -> Array:
        return array.astype(dtype)

    def claim_output(self, array: Array) -> None:
        """Raises unless kopix may write the array."""
        if not self.on_host(array).flags.writeable:
            raise ValueError("the output is read-only")

    def assign(self, array: Array, values: Array) -> None:
        array[...] = values


class CuPy(NumPy):
    name = "CuPy"

    def __init__(self) -> None:
        self.module = importlib.import_module("cupy")

    def stream(self, array: Array) -> Stream:
        gpu = array.device.id
        stream = self.module.cuda.get_current_stream(gpu)
        # kopix would keep a borrowed stream past its end.
        return Stream(
            gpu, None if isinstance(stream, self.module.cuda.ExternalStream) else stream.ptr, stream
        )

    def as_array(self, values: object, like: Array) -> Array:
        with like.device:
            return self.module.asarray(values)

    def on_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        with like.device:
            return self.module.empty(shape, dtype)

    def is_plain(self, array: Array) -> bool:
        return bool(array.flags.c_contiguous) or super().is_plain(array)

    def export(self, array: Array) -> object:
        # -1 asks for no ordering, which work on the current stream does not need.
        return array.__dlpack__(stream=-1)

    def copy_as(self, array: Array, dtype: str) -> Array:
        with array.device:
            return array.astype(dtype)

    def claim_output(self, array: Array) -> None:
        pass


class PyTorch(NumPy):
    name = "PyTorch"

    def __init__(self) -> None:
        self.module = importlib.import_module("torch")

    def stream(self, array: Array) -> Stream:
        if array.device.type == "cpu":
            return HOST
        if not array.is_cuda:
            raise TypeError(f"kopix cannot reach a tensor on {array.device}; move it with .cpu()")
        stream = self.module.cuda.current_stream(array.device)
        # PyTorch numbers a borrowed stream by its handle. kopix would keep that past its end.
        is_borrowed = stream.stream_id == stream.cuda_stream != 0
        return Stream(array.device.index, None if is_borrowed else stream.cuda_stream, stream)

    def as_array(self, values: object, like: Array) -> Array:
        return self.module.as_tensor(np.array(values), device=like.device)

    def on_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.numpy(force=True))

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        try:
            return self.module.empty(tuple(shape), dtype=getattr(self.module, dtype), device=like.device)
        except RuntimeError as error:
            raise MemoryError(str(error)) from error

    def is_plain(self, array: Array) -> bool:
        if array.requires_grad:
            raise TypeError("kopix computes no gradients; pass tensor.detach()")
        if array.layout != self.module.strided or array.is_nested:
            raise TypeError("kopix takes dense tensors; pass tensor.to_dense()")
        return not (array.is_conj() or array.is_neg())

    def export(self, array: Array) -> object:
        return self.module.utils.dlpack.to_dlpack(array)

    def copy_as(self, array: Array, dtype: str) -> Array:
        return self.empty(array.shape, dtype, array).copy_(array)

    def claim_output(self, array: Array) -> None:
        # A backward pass that saved the tensor then knows that it has changed.
        if not array.is_inference():
            self.module.autograd.graph.increment_version(array)


class Jax(NumPy):
    """JAX shows no stream, so a call waits for its arrays first, and for its own work last."""

    name = "JAX"

    def __init__(self) -> None:
        self.jax = importlib.import_module("jax")
        self.module = self.jax.numpy

    def stream(self, array: Array) -> Stream:
        if isinstance(array, self.jax.core.Tracer):
            raise TypeError("kopix cannot be traced; call it outside jax.jit, or through jax.pure_callback")
        if len(array.devices()) != 1:
            raise TypeError("the array is spread over several devices; pass one of its shards")
        (device,) = array.devices()
        return HOST if device.platform == "cpu" else Stream(device.local_hardware_id)

    def as_array(self, values: object, like: Array) -> Array:
        return self.module.asarray(values, device=like.device)

    def empty(self, shape: Sequence[int], dtype: str, like: Array) -> Array:
        if self.jax.dtypes.canonicalize_dtype(dtype).name != dtype:
            raise TypeError(f"the result is {dtype}; switch on jax_enable_x64, or pass a float32 array")
        try:
            return self.module.zeros(shape, dtype, device=like.device).block_until_ready()
        except self.jax.errors.JaxRuntimeError as error:
            raise MemoryError(str(error)) from error

    def is_plain(self, array: Array) -> bool:
        return True

    def export(self, array: Array) -> object:
        return array.block_until_ready().__dlpack__()

    def claim_output(self, array: Array) -> None:
        raise TypeError("a JAX array cannot be changed, so it cannot be an output; use the result instead")


Library = NumPy
NUMPY = NumPy()
_BY_PACKAGE: dict[str, type[Library]] = {"cupy": CuPy, "torch": PyTorch, "jax": Jax, "jaxlib": Jax}


def library_of(values: object) -> Library | None:
    """None for what is no array."""
    kind: type = type(values)
    return _library_of_type(kind)


@functools.cache
def _library_of_type(kind: type) -> Library | None:
    if issubclass(kind, np.ndarray):
        return NUMPY
    for base in kind.__mro__:
        if (
            (library := _BY_PACKAGE.get(base.__module__.partition(".")[0]))
            and hasattr(kind, "shape")
            and hasattr(kind, "dtype")
        ):
            return library()
    return None


def on_host(values: object) -> NDArray[Any]:
    """For the few numbers of a kernel or a matrix, wherever they lie."""
    return (library_of(values) or NUMPY).on_host(values)
