"""Weighted sums along one axis after another."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kopix import _core
from kopix._core import Border, View
from kopix._libraries import Array
from kopix.ndimage._arguments import (
    ArgumentError,
    Axes,
    PerAxis,
    border_of,
    checked_axes,
    checked_axis,
    checked_size,
    per_axis,
    reach_before,
    turned_origin,
    weights_of,
)
from kopix.ndimage._work import Operation, Work


class _Line(NamedTuple):
    """A filter along one axis of the views."""

    axis: int
    taps: Sequence[float]
    border: Border
    origin: int = 0
    divisor: int = 1


def apply_lines(work: Work, lines: Sequence[_Line], source: View, destination: View, cval: float) -> None:
    def together(some: Sequence[_Line], source: View, destination: View) -> None:
        taps: list[Sequence[float]] = [(), (), ()]
        divisor, border = 1, some[0].border
        for line in some:
            taps[line.axis] = line.taps
            divisor *= line.divisor
        if any(line.origin for line in some):
            before = [0, 0, 0]
            for line in some:
                before[line.axis] = reach_before(len(line.taps), line.origin)
            source, edges = work.surrounded(source, [len(each) or 1 for each in taps], before, border, cval)
        else:
            edges = (border, cval, None)
        work.queue.filter(source, destination, taps, divisor, edges)

    # SciPy surrounds the result of each pass with the constant. One pass does that only if the taps keep it.
    if lines and all(
        line.border == lines[0].border
        and (line.border != Border.constant or cval == 0 or math.isclose(sum(line.taps), line.divisor))
        for line in lines
    ):
        return together(lines, source, destination)
    return work.in_passes([functools.partial(together, [line]) for line in lines], source, destination)


def filtered(work: Work, lines: Sequence[_Line], cval: complex) -> Array:
    return work.run(functools.partial(apply_lines, work, lines), cval)


def line_of(
    work: Work, taps: Sequence[float], axis: int, mode: object, origin: int = 0, divisor: int = 1
) -> _Line:
    if origin != 0:
        reach_before(len(taps), origin)
    return _Line(work.place_of(axis), taps, border_of(mode), origin, divisor)


def _require_taps(count: float) -> None:
    if count > _core.max_taps:
        raise NotImplementedError(
            f"kopix takes up to {_core.max_taps} taps along an axis, and this filter has {count}"
        )


def _taps_of(weights: object) -> NDArray[Any]:
    taps = weights_of(weights)
    if taps.ndim != 1 or taps.size == 0:
        raise ArgumentError("the weights must have one axis, and not be empty")
    _require_taps(taps.size)
    return taps


def correlate1d(
    input: Array,
    weights: Array,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """As scipy.ndimage.correlate1d."""
    taps = _taps_of(weights)
    work = Work(input, output, complex_weights=taps.dtype.kind == "c")

    def operation_for(part: NDArray[Any]) -> Operation:
        line = line_of(work, part.tolist(), checked_axis(axis, work.rank), mode, origin)
        return functools.partial(apply_lines, work, [line])

    return work.run_weighted(operation_for, taps, cval)


def convolve1d(
    input: Array,
    weights: Array,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """As scipy.ndimage.convolve1d."""
    taps = _taps_of(weights)
    return correlate1d(input, taps[::-1].conj(), axis, output, mode, cval, turned_origin(origin, len(taps)))


@functools.lru_cache(maxsize=64)
def _gaussian_taps(sigma: float, order: int, truncate: float, radius: int | None) -> tuple[float, ...]:
    if not (0 < sigma < math.inf and math.isfinite(truncate * sigma)):
        raise ValueError(
            f"sigma is {sigma} and truncate is {truncate}, but they must be finite, and sigma above 0"
        )
    reach = int(truncate * sigma + 0.5) if radius is None else radius
    if not isinstance(reach, (int, np.integer)) or reach < 0 or operator.index(order) < 0:
        raise ValueError(f"radius is {reach} and order is {order}, but both must be whole numbers from 0")
    _require_taps(max(2 * reach + 1, order))
    distances = np.arange(-reach, reach + 1) / sigma
    bell = np.exp(-(distances**2) / 2)
    # Each derivative of the bell is a Hermite polynomial times the bell.
    factors = np.polynomial.hermite_e.hermeval(distances, [0] * order + [1]) / np.float64(sigma) ** order
    return tuple((factors * bell / bell.sum()).tolist())


def gaussian_lines(
    work: Work, sigma: Any, order: Any, mode: Any, axes: list[int], truncate: float = 4.0, radius: Any = None
) -> list[_Line]:
    count = len(axes)
    each = zip(
        axes,
        per_axis(sigma, count, "sigma"),
        per_axis(order, count, "order"),
        per_axis(mode, count, "mode"),
        per_axis(radius, count, "radius"),
        strict=True,
    )
    return [
        line_of(work, _gaussian_taps(float(width), times, truncate, reach), axis, border)
        for axis, width, times, border, reach in each
        if not width <= 1e-15
    ]


def gaussian_filter1d(
    input: Array,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Array = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """As scipy.ndimage.gaussian_filter1d."""
    return correlate1d(input, _gaussian_taps(float(sigma), order, truncate, radius), axis, output, mode, cval)


def gaussian_filter(
    input: Array,
    sigma: PerAxis[float],
    order: PerAxis[int] = 0,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: PerAxis[int | None] = None,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.gaussian_filter."""
    work = Work(input, output)
    return filtered(
        work, gaussian_lines(work, sigma, order, mode, checked_axes(axes, work.rank), truncate, radius), cval
    )


def uniform_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """As scipy.ndimage.uniform_filter1d."""
    return uniform_filter(input, checked_size(size), output, mode, cval, origin, axes=operator.index(axis))


def uniform_filter(
    input: Array,
    size: PerAxis[int] = 3,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.uniform_filter."""
    work = Work(input, output)
    along = checked_axes(axes, work.rank)
    lines = []
    for axis, side, border, offset in zip(
        along,
        per_axis(size, len(along), "size"),
        per_axis(mode, len(along), "mode"),
        per_axis(origin, len(along), "origin"),
        strict=True,
    ):
        if side > 1:
            _require_taps(side)
            lines.append(line_of(work, [1.0] * int(side), axis, border, offset, int(side)))
    return filtered(work, lines, cval)
