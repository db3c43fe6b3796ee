"""One call of the package: where it runs, and how arrays become the library's views."""

import functools
import math
import threading
from collections.abc import Sequence

import numpy as np

from kopix import _core
from kopix._core import Type, View
from kopix._libraries import NUMPY, Array, Stream, library_of, name_of

NATIVE = {member.name: member for member in Type}
#: The library has no such types, so they pass through these.
STAND_INS = {
    "bool": "uint8",
    "int8": "int16",
    "int64": "float64",
    "uint64": "float64",
    "float16": "float32",
    "bfloat16": "float32",
}
COMPLEX = (Type.complex64, Type.complex128)
_BYTES = {member: np.dtype(name).itemsize for name, member in NATIVE.items()}
#: More than any machine holds, and few enough that their bytes can be counted in 63 bits.
_MOST_ELEMENTS = 2**58
#: CUDA's handle for the stream of the calling thread.
_PER_THREAD = 2


class _QueueKey:
    """Streams are the same if their handles are, whatever objects stand for them."""

    __slots__ = ("identity", "stream")

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.identity = (
            stream.gpu,
            stream.handle,
            threading.get_ident() if stream.handle == _PER_THREAD else 0,
        )

    def __hash__(self) -> int:
        return hash(self.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _QueueKey) and self.identity == other.identity


@functools.lru_cache(maxsize=64)
def _queue_for(key: _QueueKey) -> _core.Queue:
    return _core.Queue(*key.stream)


def checked_type(dtype: object) -> str:
    try:
        name = name_of(dtype)
    except TypeError:
        name = repr(dtype)
    if name not in NATIVE and name not in STAND_INS:
        raise TypeError(f"kopix cannot compute with {name}; convert the array to float32 or float64")
    return name


def trailing(rank: int) -> tuple[int, ...]:
    """The axes of an array that become the frames, rows and columns of a view. It has one channel."""
    return (*(max(axis, -1) for axis in range(rank - 3, rank)), -1)


class Call:
    """It works where its first array lies, with that array's library."""

    def __init__(self, first: object) -> None:
        #: Memory that the work may still be using.
        self._held: list[View] = []
        library = library_of(first)
        if library is None and getattr(first, "__dlpack_device__", lambda: (1, 0))()[0] != 1:
            raise TypeError(f"kopix does not know {type(first).__name__}; pass it through cupy.from_dlpack")
        self.library = library or NUMPY
        self.first: Array = NUMPY.on_host(first) if self.library is NUMPY else first
        self.stream = self.library.stream(self.first)
        self.queue = _queue_for(_QueueKey(self.stream))

    def adopt(self, values: object, name: str) -> Array:
        """Another array of the call."""
        library = library_of(values)
        if library is None:
            return self.library.as_array(NUMPY.on_host(values), self.first)
        if type(library) is type(self.library) and library.stream(values).gpu == self.stream.gpu:
            return NUMPY.on_host(values) if library is NUMPY else values
        if library.stream(values).gpu is None and self.stream.gpu is None:
            return self.library.as_array(library.on_host(values), self.first)
        raise TypeError(
            f"{name} must be a {self.library.name} array on the same device as the input; move it there first"
        )

    def view(self, array: Array, axes: Sequence[int]) -> View:
        """To read. An array that the library cannot read where it lies is copied."""
        dtype = checked_type(array.dtype)
        view = self.direct_view(array, dtype, axes, writes=False)
        if view is None:
            copy = self.library.copy_as(array, STAND_INS.get(dtype, dtype))
            if dtype in ("int64", "uint64") and 0 not in copy.shape and abs(copy).max() >= 2**53:
                raise TypeError(
                    f"an array holds {dtype} values that float64 would round; "
                    "convert it to float64 if that will do"
                )
            view = self.exported(copy, axes, writes=False)
        return view

    def exported(self, array: Array, axes: Sequence[int], *, writes: bool) -> View:
        if self.stream.handle is None and self.stream.owner is not None:
            self.stream.owner.synchronize()
        self._held.append(View(self.library.export(array), axes, writes))
        return self._held[-1]

    def direct_view(self, array: Array, dtype: str, axes: Sequence[int], *, writes: bool) -> View | None:
        """None if the library cannot reach the array's values where they lie."""
        if not self.library.is_plain(array) or (dtype not in NATIVE and dtype != "bool"):
            return None
        view = self.exported(array, axes, writes=writes)
        return view if view.is_aligned else None

    def empty(self, shape: Sequence[int], dtype: str) -> Array:
        """A new array beside the first."""
        # NumPy and CuPy raise ValueError for a size that overflows, and the others TypeError or worse.
        if math.prod(shape) > _MOST_ELEMENTS:
            raise MemoryError(f"too little memory for an array of {dtype} with the shape {tuple(shape)}")
        return self.library.empty(shape, dtype, self.first)

    def temporary(self, dtype: Type, shape: Sequence[int]) -> View:
        """It comes from the array library too, as bytes, which every library has."""
        room = self.empty((math.prod(shape) * _BYTES[dtype],), "uint8")
        return self.exported(room, trailing(1), writes=True).holding(dtype, shape)

    def copied(self, view: View, dtype: Type | None = None) -> View:
        copy = self.temporary(view.type if dtype is None else dtype, view.shape)
        self.queue.convert(view, copy)
        return copy

    def finish(self) -> None:
        if self._held and self.stream.gpu is not None and self.stream.handle is None:
            self.queue.wait()
        self._held.clear()

    # A call that raises must wait too, before the library gets its memory back.
    __del__ = finish


class Output:
    """The array that a call gives, and the view through which it is written."""

    def __init__(
        self,
        call: Call,
        given: object,
        shape: Sequence[int],
        dtype: str,
        axes: Sequence[int],
        *,
        gives_flags: bool = False,
        is_signed: bool = False,
    ) -> None:
        """`given` is the caller's array or None.

        With `gives_flags` all values will be 0 or 1, and with `is_signed` some may be negative.
        """
        self._call = call
        library = call.library
        if given is not None:
            own = library_of(given)
            if own is None or type(own) is not type(library) or own.stream(given).gpu != call.stream.gpu:
                raise TypeError(f"the output must be a {library.name} array on the same device as the input")
            library.claim_output(given)
        self.array: Array = call.empty(shape, dtype) if given is None else given
        self._is_new = given is None
        self._dtype = dtype
        #: The results on their way into an array that the library cannot write.
        self._interim: Array = None
        is_direct = gives_flags or dtype != "bool"
        view = call.direct_view(self.array, dtype, axes, writes=True) if is_direct else None
        if view is None:
            self._interim = call.empty(
                shape, "int16" if dtype == "bool" and is_signed else STAND_INS.get(dtype, dtype)
            )
            view = call.exported(self._interim, axes, writes=True)
        self.view = view

    def finish(self) -> Array:
        self._call.finish()
        if self._interim is None:
            return self.array
        library = self._call.library
        values = self._saturated(self._interim)
        if self._is_new:
            return library.copy_as(values, self._dtype)
        library.assign(self.array, values)
        return self.array

    def _saturated(self, values: Array) -> Array:
        module = self._call.library.module
        if self._dtype == "bool":
            return values != 0
        if self._dtype not in ("int8", "int64", "uint64"):
            return values
        limits = np.iinfo(self._dtype)
        if self._dtype == "int8":
            return module.clip(values, limits.min, limits.max)
        # The greatest integer rounds up to a float that the type cannot hold.
        return module.clip(
            module.round(module.nan_to_num(values)),
            float(limits.min),
            float(np.nextafter(float(limits.max), 0)),
        )
