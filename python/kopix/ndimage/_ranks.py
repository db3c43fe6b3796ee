"""Filters that pick one pixel of each window."""

import functools
import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kopix import _core
from kopix._core import Border, Type, View
from kopix._libraries import Array, on_host
from kopix.ndimage._arguments import (
    ArgumentError,
    Axes,
    PerAxis,
    border_of,
    checked_axes,
    checked_size,
    per_axis,
    reach_before,
)
from kopix.ndimage._work import Work, holds


class Window(NamedTuple):
    """Its lists go by the views' three axes."""

    sides: list[int]
    #: How many places lie before the pixel.
    before: list[int]
    #: Empty for a box.
    footprint: list[float]
    borders: list[Border]

    @property
    def places(self) -> int:
        return int(sum(self.footprint)) or math.prod(self.sides)

    def turned(self) -> "Window":
        before = [side - 1 - places for side, places in zip(self.sides, self.before, strict=True)]
        return Window(self.sides, before, self.footprint[::-1], self.borders)


def window_of(
    work: Work,
    size: PerAxis[int] | None,
    footprint: Array,
    mode: PerAxis[str],
    origin: PerAxis[int],
    axes: Axes,
    *,
    takes_size_as_footprint: bool = False,
) -> Window:
    along = checked_axes(axes, work.rank)
    origins, modes = per_axis(origin, len(along), "origin"), per_axis(mode, len(along), "mode")
    borders = [border_of(modes[0]) if modes else Border.reflect] * 3
    for axis, name in zip(along, modes, strict=True):
        borders[work.place_of(axis)] = border_of(name)
    if footprint is not None:
        if size is not None:
            warnings.warn("ignoring size because footprint is set", UserWarning, stacklevel=4)
        flags, before = work.window_along(along, on_host(footprint).astype(bool), origins)
        if not takes_size_as_footprint and along != sorted(along) and len(set(on_host(footprint).shape)) > 1:
            # SciPy's extremes pair such a footprint's axes now in one order, and now in the other.
            raise ValueError("give the axes in rising order, since the footprint's sides differ")
        if not flags.any():
            raise ValueError("the footprint is all 0")
        return Window(
            list(flags.shape), before, [] if flags.all() else flags.astype(float).ravel().tolist(), borders
        )
    if size is None:
        raise ArgumentError("a size or a footprint is required")
    sides, before = [1, 1, 1], [0, 0, 0]
    for axis, side in zip(
        sorted(along) if takes_size_as_footprint else along, per_axis(size, len(along), "size"), strict=True
    ):
        sides[work.place_of(axis)] = checked_size(side)
    for axis, offset in zip(along, origins, strict=True):
        before[work.place_of(axis)] = reach_before(sides[work.place_of(axis)], offset)
    return Window(sides, before, [], borders)


def _only_border(window: Window) -> Border:
    if len(set(window.borders)) > 1:
        raise ArgumentError("only the extremes of a box take a mode for each axis")
    return window.borders[0]


def _of_rank(work: Work, window: Window, rank: int, source: View, destination: View, cval: float) -> None:
    sides, footprint = window.sides, window.footprint
    source, edges = work.surrounded(source, sides, window.before, _only_border(window), cval)
    is_short_box = not footprint and max(sides) <= _core.max_median_size
    if (
        is_short_box
        and 2 * rank + 1 == window.places
        and (min(sides) == 1 or window.places <= _core.max_median_volume)
    ):
        return work.queue.median(source, destination, sides, edges)
    if not is_short_box:
        if math.prod(sides) > _core.max_rank_footprint:
            raise NotImplementedError(
                f"kopix ranks boxes with sides up to {_core.max_median_size}, "
                f"and other windows of up to {_core.max_rank_footprint} places"
            )
        footprint = footprint or [1.0] * window.places
    return work.queue.rank_filter(source, destination, sides, footprint, rank, edges)


def extremes(
    work: Work, window: Window, greatest: bool, source: View, destination: View, cval: float
) -> None:
    if len(window.footprint) > _core.max_direct_weights:
        return _of_rank(work, window, window.places - 1 if greatest else 0, source, destination, cval)
    # The library would round the constant to the source's type, which only shows in a result of another type.
    if Border.constant in window.borders and destination.type != source.type and not holds(source.type, cval):
        source = work.call.copied(source, Type.float64)
    if len(set(window.borders)) > 1 and not window.footprint:
        passes = [
            functools.partial(extremes, work, _one_axis_of(window, axis), greatest, cval=cval)
            for axis in range(3)
            if window.sides[axis] > 1
        ]
        return work.in_passes(passes, source, destination, source.type)
    # The library turns the window of a dilation round.
    centres = [(side - greatest) // 2 for side in window.sides]
    source, edges = work.surrounded(source, window.sides, window.before, _only_border(window), cval, centres)
    return work.queue.extreme(
        source, destination, window.sides, window.footprint[:: -1 if greatest else 1], greatest, edges
    )


def _one_axis_of(window: Window, axis: int) -> Window:
    def only(values: Sequence[int], others: int) -> list[int]:
        return [value if place == axis else others for place, value in enumerate(values)]

    return Window(only(window.sides, 1), only(window.before, 0), [], [window.borders[axis]] * 3)


def picking_work(input: Array, output: Array, cval: float) -> Work:
    return Work(input, output, picks=np.isscalar(cval) and cval in (0, 1))


def _extreme_filter(
    greatest: bool,
    input: Array,
    size: PerAxis[int] | None,
    footprint: Array,
    output: Array,
    mode: PerAxis[str],
    cval: float,
    origin: PerAxis[int],
    axes: Axes,
) -> Array:
    work = picking_work(input, output, cval)
    return work.run(
        functools.partial(extremes, work, window_of(work, size, footprint, mode, origin, axes), greatest),
        cval,
        is_linear=False,
    )


def minimum_filter(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.minimum_filter."""
    return _extreme_filter(False, input, size, footprint, output, mode, cval, origin, axes)


def minimum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """As scipy.ndimage.minimum_filter1d."""
    return _extreme_filter(False, input, size, None, output, mode, cval, origin, operator.index(axis))


def maximum_filter(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.maximum_filter."""
    return _extreme_filter(True, input, size, footprint, output, mode, cval, origin, axes)


def maximum_filter1d(
    input: Array,
    size: int,
    axis: int = -1,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """As scipy.ndimage.maximum_filter1d."""
    return _extreme_filter(True, input, size, None, output, mode, cval, origin, operator.index(axis))


def _rank_filter(
    rank_in: Callable[[int], int],
    input: Array,
    size: PerAxis[int] | None,
    footprint: Array,
    output: Array,
    mode: str,
    cval: float,
    origin: PerAxis[int],
    axes: Axes,
) -> Array:
    """`rank_in` gives the rank in a window of that many places."""
    work = picking_work(input, output, cval)
    window = window_of(work, size, footprint, mode, origin, axes, takes_size_as_footprint=True)
    rank = rank_in(window.places)
    if not 0 <= rank < window.places:
        raise ArgumentError(f"the rank lies outside the window's {window.places} places")
    if rank in (0, window.places - 1):
        return work.run(functools.partial(extremes, work, window, rank > 0), cval, is_linear=False)
    return work.run(functools.partial(_of_rank, work, window, rank), cval, is_linear=False)


def rank_filter(
    input: Array,
    rank: int,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.rank_filter."""
    rank = operator.index(rank)
    return _rank_filter(
        lambda places: rank + places * (rank < 0), input, size, footprint, output, mode, cval, origin, axes
    )


def median_filter(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.median_filter."""
    return _rank_filter(lambda places: places // 2, input, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: Array,
    percentile: float,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    output: Array = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.percentile_filter."""
    if not -100 <= percentile <= 100:
        raise ArgumentError(f"percentile is {percentile}, but must be from -100 to 100")
    percent = percentile + 100 * (percentile < 0)
    return _rank_filter(
        lambda places: min(int(places * percent / 100), places - 1),
        input,
        size,
        footprint,
        output,
        mode,
        cval,
        origin,
        axes,
    )
