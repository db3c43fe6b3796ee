"""Weighted sums with a kernel of any shape."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kopix import _core
from kopix._core import Border, Pairwise, View
from kopix._libraries import Array
from kopix.ndimage._arguments import (
    Axes,
    PerAxis,
    border_of,
    checked_axes,
    per_axis,
    turned_origin,
    weights_of,
)
from kopix.ndimage._work import Work


def _by_planes(
    work: Work,
    weights: NDArray[np.float64],
    before: list[int],
    border: Border,
    source: View,
    destination: View,
    cval: float,
) -> None:
    """Only a flat kernel can be large, so this adds up the planes across the kernel's shortest side."""
    across = int(np.argmin(weights.shape))
    planes = weights.swapaxes(0, across)
    before[0], before[across] = before[across], before[0]
    # No window has -1 places before its pixel, so the source always gains the border across the planes.
    centres = [0 if len(planes) == 1 else -1, planes.shape[1] // 2, planes.shape[2] // 2]
    source, (_, _, origin) = work.surrounded(
        source.swapped(0, across), planes.shape, before, border, cval, centres
    )
    destination = destination.swapped(0, across)
    edges = (border, cval, origin and [0, *origin[1:]])

    def add_plane(number: int, result: View) -> None:
        work.queue.correlate(
            source.sliced(0, number, result.shape[0]),
            result,
            (1, *planes.shape[1:]),
            planes[number].ravel().tolist(),
            edges,
        )

    if len(planes) == 1:
        return add_plane(0, destination)
    total, latest = work.temporary(destination.shape), work.temporary(destination.shape)
    add_plane(0, total)
    for number in range(1, len(planes)):
        add_plane(number, latest)
        work.queue.pairwise(total, total, Pairwise.add, latest)
    return work.queue.convert(total, destination)


def correlated(
    work: Work,
    kernel: NDArray[Any],
    along: list[int],
    border: Border,
    cval: complex,
    origins: list[int],
) -> Array:
    kernel, before = work.window_along(along, kernel, origins)

    def apply(weights: NDArray[Any], source: View, destination: View, value: float) -> None:
        if weights.size > _core.max_direct_weights:
            return _by_planes(work, weights, list(before), border, source, destination, value)
        source, edges = work.surrounded(source, weights.shape, before, border, value)
        return work.queue.correlate(source, destination, weights.shape, weights.ravel().tolist(), edges)

    return work.run_weighted(lambda part: functools.partial(apply, part), kernel, cval)


def correlate(
    input: Array,
    weights: Array,
    output: Array = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.correlate."""
    kernel = weights_of(weights)
    work = Work(input, output, complex_weights=kernel.dtype.kind == "c")
    along = checked_axes(axes, work.rank)
    return correlated(work, kernel, along, border_of(mode), cval, per_axis(origin, len(along), "origin"))


def convolve(
    input: Array,
    weights: Array,
    output: Array = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.convolve."""
    kernel = weights_of(weights)
    origins = [
        turned_origin(*pair)
        for pair in zip(per_axis(origin, kernel.ndim, "origin"), kernel.shape, strict=True)
    ]
    return correlate(input, np.flip(kernel).conj(), output, mode, cval, origins, axes=axes)
