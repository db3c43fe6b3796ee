"""The views that one call of ndimage works on. The array's axes are the last of their first three."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kopix._call import COMPLEX, STAND_INS, Call, Output, checked_type, trailing
from kopix._core import Border, Pairwise, Type, View, working_type
from kopix._libraries import Array, library_of
from kopix.ndimage._arguments import ArgumentError, reach_before

Edges = tuple[Border, float, Sequence[int] | None]
#: Makes a real destination of a real source, with a constant border of that value.
Operation = Callable[[View, View, float], None]

_TRAILING = [trailing(rank) for rank in range(4)]


class Work:
    def __init__(
        self,
        input: object,
        output: object,
        shape: Sequence[int] | None = None,
        *,
        picks: bool = False,
        complex_weights: bool = False,
    ) -> None:
        """`picks` says that each result is one of the input's values."""
        self.call = call = Call(input)
        self.queue = call.queue
        array = call.first
        self.rank: int = array.ndim
        shape = tuple(array.shape if shape is None else shape)
        if max(self.rank, len(shape)) > 3:
            raise NotImplementedError("kopix.ndimage takes arrays of up to three axes")
        self.source = call.view(array, _TRAILING[self.rank])
        own_type = checked_type(array.dtype)
        is_array = output is not None and library_of(output) is not None
        given: Array = output if is_array else None
        dtype = own_type if output is None else checked_type(given.dtype if is_array else output)
        if is_array and given.shape != shape:
            raise ArgumentError(f"output has the shape {tuple(given.shape)}, but the result has {shape}")
        self.is_complex = self.source.type in COMPLEX
        if (self.is_complex or complex_weights) and not dtype.startswith("complex"):
            if is_array:
                raise ArgumentError("the result is complex, so output must have complex dtype")
            if output is not None:
                warnings.warn("promoting specified output dtype to complex", stacklevel=3)
            dtype = np.promote_types(STAND_INS.get(dtype, dtype), "complex64").name
        self._output = Output(
            call,
            given,
            shape,
            dtype,
            _TRAILING[len(shape)],
            gives_flags=picks and own_type == "bool",
            is_signed=True,
        )
        self.destination = self._output.view
        if is_array and self.source.may_overlap(self.destination):
            self.source = call.copied(self.source)
        self.is_empty = 0 in shape

    def place_of(self, axis: int) -> int:
        """The views' axis for one of the array's."""
        return axis + 3 - self.rank

    def window_along(
        self, axes: Sequence[int], window: NDArray[Any], origins: Sequence[int]
    ) -> tuple[NDArray[Any], list[int]]:
        """A kernel or footprint on the views' axes, and its places before the pixel along each."""
        if window.ndim != len(axes) or window.size == 0:
            raise ArgumentError(
                f"the window has the shape {window.shape}, but must have {len(axes)} axes, and not be empty"
            )
        # As in SciPy, the window's axes go with the array's in rising order.
        sides, before = [1, 1, 1], [0, 0, 0]
        for axis, side in zip(sorted(axes), window.shape, strict=True):
            sides[self.place_of(axis)] = side
        for axis, origin in zip(axes, origins, strict=True):
            before[self.place_of(axis)] = reach_before(sides[self.place_of(axis)], origin)
        return window.reshape(sides), before

    def temporary(self, shape: Sequence[int], dtype: Type | None = None) -> View:
        """By default in the type that the call computes in."""
        return self.call.temporary(
            working_type(self.source.type, self.destination.type) if dtype is None else dtype, shape
        )

    def run(self, operation: Operation, cval: complex, *, is_linear: bool = True) -> Array:
        """Runs the operation on each part of complex values, and gives the result."""
        if self.is_complex and not is_linear:
            raise TypeError("this filter takes real values; pass the real or the imaginary part")
        parts = self._parts(cval)
        if not self.is_empty and self.destination.type not in COMPLEX:
            operation(self.source, self.destination, parts[0][1])
        elif not self.is_empty:
            if not self.is_complex:
                self.queue.fill(self.destination.part(True), 0)
            for imaginary, (source, value) in enumerate(parts):
                operation(source, self.destination.part(bool(imaginary)), value)
        return self._output.finish()

    def run_weighted(
        self, operation_for: Callable[[NDArray[Any]], Operation], weights: NDArray[Any], cval: complex
    ) -> Array:
        """For a correlation, which takes the conjugate of complex weights."""
        if weights.dtype.kind != "c" or self.is_empty:
            return self.run(operation_for(weights.real), cval)
        self.queue.fill(self.destination, 0)
        term = self.temporary(self.destination.shape)
        for (source, value), factor in zip(
            self._parts(cval), (weights.conj(), 1j * weights.conj()), strict=False
        ):
            for imaginary in False, True:
                operation_for(factor.imag if imaginary else factor.real)(source, term, value)
                total = self.destination.part(imaginary)
                self.queue.pairwise(total, total, Pairwise.add, term)
        return self._output.finish()

    def _parts(self, cval: complex) -> list[tuple[View, float]]:
        """The source's real part and any imaginary one, each with its constant."""
        if not isinstance(cval, (int, float)):
            cval = complex(cval) if np.iscomplexobj(cval) else float(cval)  # type: ignore[arg-type]
        if self.is_complex:
            return [(self.source.part(False), cval.real), (self.source.part(True), cval.imag)]
        if isinstance(cval, complex):
            raise ValueError("cval is complex, but the input is real")
        return [(self.source, cval)]

    def in_passes(
        self,
        passes: Sequence[Callable[[View, View], None]],
        source: View,
        destination: View,
        dtype: Type | None = None,
    ) -> None:
        """Each pass takes the result of the one before it."""
        if not passes:
            self.queue.convert(source, destination)
        for number, run_pass in enumerate(passes, 1):
            result = destination if number == len(passes) else self.temporary(destination.shape, dtype)
            run_pass(source, result)
            source = result

    def surrounded(
        self,
        source: View,
        sides: Sequence[int],
        before: Sequence[int],
        border: Border,
        cval: float,
        centres: Sequence[int] | None = None,
    ) -> tuple[View, Edges]:
        """The source and the edges for a window with that many places `before` its pixel.

        The library's windows have `centres` places there, by default half. For any other, the border
        becomes a part of the source.
        """
        centres = centres or [side // 2 for side in sides]
        origin = [0, 0, 0]
        for axis in range(3):
            if before[axis] == centres[axis]:
                continue
            shape = source.shape
            shape[axis] += sides[axis] - 1
            fits = border != Border.constant or holds(source.type, cval)
            padded = self.temporary(shape, source.type if fits else Type.float64)
            self.queue.warp(
                source.swapped(axis, 1),
                padded.swapped(axis, 1),
                (1, 0, -before[axis], 0, 1, 0),
                (0, border, cval, False, True),
            )
            source, origin[axis] = padded, centres[axis]
        return source, (border, cval, None if before == centres else origin)


def holds(dtype: Type, value: float) -> bool:
    if dtype.name.startswith("float"):
        return (
            dtype == Type.float64 or not math.isfinite(value) or abs(value) <= float(np.finfo(np.float32).max)
        )
    limits = np.iinfo(dtype.name)
    return limits.min <= value <= limits.max and value == int(value)
