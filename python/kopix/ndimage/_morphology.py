"""Grey morphology with flat structures."""

from collections.abc import Callable

import numpy as np

from kopix._core import Pairwise, View
from kopix._libraries import Array
from kopix.ndimage._arguments import Axes, PerAxis, real_numbers
from kopix.ndimage._ranks import Window, extremes, picking_work, window_of
from kopix.ndimage._work import Work


class _Morphing:
    """Each method makes a destination of a source."""

    def __init__(self, work: Work, window: Window, cval: float) -> None:
        self.work, self.window, self.cval = work, window, cval

    def made(self, method: Callable[[View, View], None], source: View) -> View:
        result = self.work.temporary(source.shape, source.type)
        method(source, result)
        return result

    def subtract(self, left: View, right: View, destination: View) -> None:
        self.work.queue.pairwise(left, destination, Pairwise.subtract, right)

    def erode(self, source: View, destination: View) -> None:
        extremes(self.work, self.window, False, source, destination, self.cval)

    def dilate(self, source: View, destination: View) -> None:
        extremes(self.work, self.window.turned(), True, source, destination, self.cval)

    def open(self, source: View, destination: View) -> None:
        self.dilate(self.made(self.erode, source), destination)

    def close(self, source: View, destination: View) -> None:
        self.erode(self.made(self.dilate, source), destination)

    def gradient(self, source: View, destination: View) -> None:
        self.subtract(self.made(self.dilate, source), self.made(self.erode, source), destination)

    def laplace(self, source: View, destination: View) -> None:
        above, below = self.work.temporary(source.shape), self.work.temporary(source.shape)
        self.subtract(self.made(self.dilate, source), source, above)
        self.subtract(source, self.made(self.erode, source), below)
        self.subtract(above, below, destination)

    def white_tophat(self, source: View, destination: View) -> None:
        self.subtract(source, self.made(self.open, source), destination)

    def black_tophat(self, source: View, destination: View) -> None:
        self.subtract(self.made(self.close, source), source, destination)


def _morphed(
    method: Callable[[_Morphing, View, View], None],
    input: Array,
    size: PerAxis[int] | None,
    footprint: Array,
    structure: Array,
    output: Array,
    mode: PerAxis[str],
    cval: float,
    origin: PerAxis[int],
    axes: Axes,
) -> Array:
    if structure is not None:
        heights = real_numbers(structure, "structure")
        if heights.any():
            raise NotImplementedError("kopix takes only a flat structure, which is all 0")
        size, footprint = None, np.ones(heights.shape) if footprint is None else footprint
    picks = method in (_Morphing.erode, _Morphing.dilate, _Morphing.open, _Morphing.close)
    work = picking_work(input, output, cval) if picks else Work(input, output)
    window = window_of(work, size, footprint, mode, origin, axes)
    return work.run(
        lambda source, destination, value: method(_Morphing(work, window, value), source, destination),
        cval,
        is_linear=False,
    )


def grey_erosion(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.grey_erosion."""
    return _morphed(_Morphing.erode, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_dilation(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.grey_dilation."""
    return _morphed(_Morphing.dilate, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_opening(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.grey_opening."""
    return _morphed(_Morphing.open, input, size, footprint, structure, output, mode, cval, origin, axes)


def grey_closing(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.grey_closing."""
    return _morphed(_Morphing.close, input, size, footprint, structure, output, mode, cval, origin, axes)


def morphological_gradient(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.morphological_gradient."""
    return _morphed(_Morphing.gradient, input, size, footprint, structure, output, mode, cval, origin, axes)


def morphological_laplace(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.morphological_laplace."""
    return _morphed(_Morphing.laplace, input, size, footprint, structure, output, mode, cval, origin, axes)


def white_tophat(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.white_tophat."""
    return _morphed(
        _Morphing.white_tophat, input, size, footprint, structure, output, mode, cval, origin, axes
    )


def black_tophat(
    input: Array,
    size: PerAxis[int] | None = None,
    footprint: Array = None,
    structure: Array = None,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: float = 0.0,
    origin: PerAxis[int] = 0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.black_tophat."""
    return _morphed(
        _Morphing.black_tophat, input, size, footprint, structure, output, mode, cval, origin, axes
    )
