"""Weighted sums with a kernel of any shape."""

import functools
import itertools
import math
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


def _by_tiles(
    work: Work,
    weights: NDArray[np.float64],
    before: list[int],
    border: Border,
    source: View,
    destination: View,
    cval: float,
) -> None:
    """Adds up the parts of a large kernel. An FFT would spread the rounding of one bright pixel over all."""
    most = _core.max_direct_weights
    rows = min(weights.shape[1], most // min(weights.shape[2], math.isqrt(most)))
    cols = min(weights.shape[2], most // rows)
    sides = most // (rows * cols), rows, cols
    # No window has -1 places before its pixel, so the source gains the whole border.
    source, _ = work.surrounded(
        source, weights.shape, before, border, cval, [-(side > 1) for side in weights.shape]
    )
    total, latest = work.temporary(destination.shape), work.temporary(destination.shape)
    work.queue.fill(total, 0)
    for corner in itertools.product(*map(range, (0, 0, 0), weights.shape, sides)):
        tile = weights[tuple(slice(first, first + side) for first, side in zip(corner, sides, strict=True))]
        origin = [first + side // 2 for first, side in zip(corner, tile.shape, strict=True)]
        work.queue.correlate(source, latest, tile.shape, tile.ravel().tolist(), (border, cval, origin))
        work.queue.pairwise(total, total, Pairwise.add, latest)
    work.queue.convert(total, destination)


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
            return _by_tiles(work, weights, before, border, source, destination, value)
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
    work = Work(input, output, complex_weights=kernel.dtype.kind == "c")
    along = checked_axes(axes, work.rank)
    origins = per_axis(origin, len(along), "origin")
    sides = work.window_along(along, kernel, [0] * len(along))[0].shape
    origins = [
        turned_origin(each, sides[work.place_of(axis)]) for axis, each in zip(along, origins, strict=True)
    ]
    return correlated(work, np.flip(kernel).conj(), along, border_of(mode), cval, origins)
