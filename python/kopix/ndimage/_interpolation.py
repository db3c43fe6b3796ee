"""Resampling within a plane."""

import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kopix._call import COMPLEX, Call, trailing
from kopix._core import Border, Type, View
from kopix._libraries import Array, library_of
from kopix.ndimage._arguments import ArgumentError, PerAxis, border_of, checked_axis, per_axis, real_numbers
from kopix.ndimage._work import Work

Reals = NDArray[np.float64]


class _Method(NamedTuple):
    order: int
    mode: str
    prefilter: bool

    def with_value(self, cval: float) -> tuple[int, Border, float, bool, bool]:
        return self.order, border_of(self.mode), cval, self.mode in ("constant", "wrap"), self.prefilter

    @property
    def blurs(self) -> bool:
        """Whether even a position on a pixel takes some of its neighbours."""
        return self.order == 3 and not self.prefilter


def _method(order: int, mode: str, prefilter: bool) -> _Method:
    border_of(mode)
    if not 0 <= operator.index(order) <= 5:
        raise ArgumentError(f"order is {order}, but must be from 0 to 5")
    if order not in (0, 1, 3):
        raise NotImplementedError(f"kopix interpolates with order 0, 1 or 3, and not {order}")
    return _Method(int(order), mode, bool(prefilter))


def _shape_of(array: Any) -> tuple[int, ...]:
    return tuple(array.shape) if library_of(array) else np.shape(array)


def _require_plane(work: Work, method: _Method) -> None:
    if work.rank < 1:
        raise ArgumentError("the input must have at least one axis")
    # A line is a plane of one row, and a constant above and below it would be mixed in.
    if method.blurs and work.rank == 1 and method.mode == "grid-constant":
        raise NotImplementedError("kopix needs the prefilter for a line with this mode")


def _warped(
    work: Work, matrix: Reals, offset: Reals, method: _Method, cval: complex, across: int | None = None
) -> Array:
    """The input's position is matrix @ the output's + offset. The planes `across` that axis stay apart."""
    _require_plane(work, method)
    full, start = np.eye(3), np.zeros(3)
    full[-work.rank :, -work.rank :], start[-work.rank :] = matrix, offset
    mixed = full - np.diag(np.diag(full))
    apart = [axis for axis in range(3) if not mixed[axis].any() and not mixed[:, axis].any()]
    kept = [
        axis
        for axis in apart
        if (full[axis, axis], start[axis]) == (1, 0)
        and work.source.shape[axis] == work.destination.shape[axis]
    ]
    if not apart:
        raise NotImplementedError(
            "kopix interpolates within planes, so one axis must not mix with the other two"
        )
    if (
        across is None
        and work.rank == 3
        and (method.blurs or (not kept and method.order == 3 and not np.isfinite(cval)))
    ):
        raise NotImplementedError("kopix needs the prefilter and a finite cval for a spline through a volume")
    if len(kept) == 3 and not method.blurs:
        # A spline would only round the pixels.
        return work.run(lambda source, destination, _: work.queue.convert(source, destination), cval)
    third = (kept or apart)[0] if across is None else across
    row, col = (axis if axis != third else 0 for axis in (1, 2))
    in_plane = [full[row, row], full[row, col], start[row], full[col, row], full[col, col], start[col]]

    def apply(source: View, destination: View, value: float) -> None:
        how = method.with_value(value)
        source, destination = source.swapped(0, third), destination.swapped(0, third)
        if third not in kept:
            # The third axis is interpolated by itself first.
            resized = work.temporary([destination.shape[0], *source.shape[1:]])
            work.queue.warp(
                source.swapped(0, 1),
                resized.swapped(0, 1),
                (full[third, third], 0, start[third], 0, 1, 0),
                how,
            )
            source = resized
        work.queue.warp(source, destination, in_plane, how)

    return work.run(apply, cval)


def affine_transform(
    input: Array,
    matrix: Array,
    offset: PerAxis[float] = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Array = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """As scipy.ndimage.affine_transform."""
    method = _method(order, mode, prefilter)
    if output_shape is None and library_of(output):
        output_shape = output.shape
    work = Work(
        input, output, None if output_shape is None else [operator.index(side) for side in output_shape]
    )
    rank, numbers = work.rank, real_numbers(matrix, "matrix")
    if output_shape is not None and len(output_shape) != rank:
        raise NotImplementedError("kopix gives an output with as many axes as the input")
    if numbers.shape in ((rank, rank + 1), (rank + 1, rank + 1)):
        if len(numbers) > rank and not np.array_equal(numbers[rank], [0] * rank + [1]):
            raise ValueError("the last row of a homogeneous matrix must be 0, ..., 0, 1")
        numbers, offset = numbers[:rank, :rank], numbers[:rank, rank].tolist()
    if numbers.shape not in ((rank,), (rank, rank)):
        raise ArgumentError(f"a matrix of the shape {numbers.shape} does not fit an input of {rank} axes")
    return _warped(
        work,
        np.diag(numbers) if numbers.ndim == 1 else numbers,
        real_numbers(per_axis(offset, rank, "offset"), "offset"),
        method,
        cval,
    )


def shift(
    input: Array,
    shift: PerAxis[float],
    output: Array = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """As scipy.ndimage.shift."""
    method, work = _method(order, mode, prefilter), Work(input, output)
    return _warped(
        work, np.eye(work.rank), -real_numbers(per_axis(shift, work.rank, "shift"), "shift"), method, cval
    )


def zoom(
    input: Array,
    zoom: PerAxis[float],
    output: Array = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """As scipy.ndimage.zoom."""
    method, before = _method(order, mode, prefilter), np.array(_shape_of(input))
    after = np.round(before * real_numbers(per_axis(zoom, len(before), "zoom"), "zoom"))
    if not ((after >= 0) & np.isfinite(after)).all():
        raise ValueError(f"zoom is {zoom}, which gives no possible shape")
    if grid_mode and mode in ("constant", "wrap"):
        warnings.warn(f"It is recommended to use mode grid-{mode} with grid_mode", stacklevel=2)
    work = Work(input, output, [int(side) for side in after])
    # The two grids share the centres of their outermost pixels, or with grid_mode their outer edges.
    steps = np.divide(
        before - (not grid_mode),
        after - (not grid_mode),
        out=np.ones(len(after)),
        where=after > (not grid_mode),
    )
    offset = (steps - 1) / 2 * bool(grid_mode)
    if order == 0 and mode not in ("constant", "wrap"):
        # Many positions lie just between two pixels. They take the later, whatever the rounding.
        offset += 2**-21 * (steps != 1)
    return _warped(work, np.diag(steps), offset, method, cval)


def rotate(
    input: Array,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Array = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """As scipy.ndimage.rotate."""
    method, shape = _method(order, mode, prefilter), list(_shape_of(input))
    rank = len(shape)
    if (
        rank < 2
        or len(axes) != 2
        or not all(float(axis).is_integer() for axis in axes)
        or not math.isfinite(angle)
    ):
        raise ValueError("rotate needs a finite angle, and two of the axes of an input that has at least two")
    plane = sorted(checked_axis(int(axis), rank) for axis in axes)
    if plane[0] == plane[1]:
        raise ValueError("the two axes must differ")
    # Quarter turns are exact.
    quarters, rest = divmod(float(angle), 90)
    unit = 1j ** (int(quarters) % 4) * complex(math.cos(math.radians(rest)), math.sin(math.radians(rest)))
    turn = np.array([[unit.real, unit.imag], [-unit.imag, unit.real]])
    before = np.array([shape[axis] for axis in plane])
    after = (abs(turn) @ before + 0.5).astype(int) if reshape else before
    for axis, side in zip(plane, after.tolist(), strict=True):
        shape[axis] = side
    work = Work(input, output, shape)
    matrix, offset = np.eye(rank), np.zeros(rank)
    matrix[np.ix_(plane, plane)], offset[plane] = turn, (before - 1) / 2 - turn @ ((after - 1) / 2)
    return _warped(work, matrix, offset, method, cval, 3 - sum(map(work.place_of, plane)))


def map_coordinates(
    input: Array,
    coordinates: Array,
    output: Array = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """As scipy.ndimage.map_coordinates."""
    method = _method(order, mode, prefilter)
    places = Call(input).adopt(coordinates, "coordinates")
    if places.ndim < 2 or places.shape[0] != len(_shape_of(input)):
        raise ArgumentError(
            "coordinates must have at least two axes, of which the first goes along the input's axes"
        )
    work = Work(input, output, places.shape[1:])
    _require_plane(work, method)
    if work.rank == 3:
        raise NotImplementedError("kopix maps coordinates within a line or a plane, and not a volume")
    positions = work.call.view(
        places, [*(axis + 1 if axis >= 0 else -1 for axis in trailing(places.ndim - 1)[:3]), 0]
    )
    if positions.type in COMPLEX:
        raise TypeError("coordinates must be real")
    if (
        work.rank == 1
        or positions.type not in (Type.float32, Type.float64)
        or positions.may_overlap(work.destination)
    ):
        given, positions = positions, work.temporary([*positions.shape[:3], 2], Type.float64)
        work.queue.fill(positions, 0)
        work.queue.convert(given, positions.sliced(3, 2 - work.rank, work.rank))
    return work.run(
        lambda source, destination, value: work.queue.remap(
            source, destination, positions, method.with_value(value)
        ),
        cval,
    )
