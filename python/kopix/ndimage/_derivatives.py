"""Derivatives, and their sums and magnitudes."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from kopix import _core
from kopix._call import trailing
from kopix._core import Pairwise, View
from kopix._libraries import Array
from kopix.ndimage._arguments import (
    Axes,
    PerAxis,
    checked_axes,
    checked_axis,
    per_axis,
)
from kopix.ndimage._kernels import correlated
from kopix.ndimage._separable import apply_lines, filtered, gaussian_lines, line_of
from kopix.ndimage._work import Work


def _edge_filter(
    input: Array, axis: int, output: Array, mode: PerAxis[str], cval: complex, smoothing: Sequence[float]
) -> Array:
    work = Work(input, output)
    first = checked_axis(axis, work.rank)
    modes = per_axis(mode, work.rank, "mode")
    lines = [line_of(work, smoothing, other, modes[other]) for other in range(work.rank) if other != first]
    return filtered(work, [line_of(work, (-1, 0, 1), first, modes[first]), *lines], cval)


def prewitt(
    input: Array, axis: int = -1, output: Array = None, mode: PerAxis[str] = "reflect", cval: complex = 0.0
) -> Array:
    """As scipy.ndimage.prewitt."""
    return _edge_filter(input, axis, output, mode, cval, (1, 1, 1))


def sobel(
    input: Array, axis: int = -1, output: Array = None, mode: PerAxis[str] = "reflect", cval: complex = 0.0
) -> Array:
    """As scipy.ndimage.sobel."""
    return _edge_filter(input, axis, output, mode, cval, (1, 2, 1))


def _joined(
    work: Work, kind: Pairwise, terms: Sequence[Callable[[View, View, float], None]], cval: complex
) -> Array:
    """The sum of the terms, or their magnitude."""
    if work.is_complex and kind == Pairwise.hypot:
        raise NotImplementedError("kopix takes no gradient magnitude of complex values")

    def join(source: View, destination: View, value: float) -> None:
        if not terms:
            return work.queue.convert(source, destination)
        total, latest = work.temporary(source.shape), work.temporary(source.shape)
        work.queue.fill(total, 0)
        for term in terms:
            term(source, latest, value)
            work.queue.pairwise(total, total, kind, latest)
        return work.queue.convert(total, destination)

    return work.run(join, cval)


def laplace(
    input: Array,
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.laplace."""
    work = Work(input, output)
    along = checked_axes(axes, work.rank)
    lines = [
        line_of(work, (1, -2, 1), axis, border)
        for axis, border in zip(along, per_axis(mode, len(along), "mode"), strict=True)
    ]
    if len({line.border for line in lines}) != 1:
        return _joined(
            work, Pairwise.add, [functools.partial(apply_lines, work, [line]) for line in lines], cval
        )
    cross = np.zeros([3] * len(along))
    for number in range(len(along)):
        cross[tuple(slice(None) if each == number else 1 for each in range(len(along)))] += (1, -2, 1)
    return correlated(work, cross, along, lines[0].border, cval, [0] * len(along))


def _gaussian_terms(
    input: Array,
    sigma: PerAxis[float],
    order: int,
    output: Array,
    mode: PerAxis[str],
    cval: complex,
    axes: Axes,
    options: dict[str, Any],
) -> Array:
    work = Work(input, output)
    along = checked_axes(axes, work.rank)
    terms = [
        functools.partial(
            apply_lines,
            work,
            gaussian_lines(
                work, sigma, [order * (other == axis) for other in along], border, along, **options
            ),
        )
        for axis, border in zip(along, per_axis(mode, len(along), "mode"), strict=True)
    ]
    return _joined(work, Pairwise.add if order == 2 else Pairwise.hypot, terms, cval)


def gaussian_laplace(
    input: Array,
    sigma: PerAxis[float],
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """As scipy.ndimage.gaussian_laplace."""
    return _gaussian_terms(input, sigma, 2, output, mode, cval, axes, kwargs)


def gaussian_gradient_magnitude(
    input: Array,
    sigma: PerAxis[float],
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """As scipy.ndimage.gaussian_gradient_magnitude."""
    return _gaussian_terms(input, sigma, 1, output, mode, cval, axes, kwargs)


def _generic(
    kind: Pairwise,
    input: Array,
    derivative: Callable[..., Array],
    output: Array,
    mode: PerAxis[str],
    cval: complex,
    arguments: Sequence[Any],
    keywords: Mapping[str, Any] | None,
    axes: Axes,
) -> Array:
    work = Work(input, output)
    if work.is_complex:
        raise NotImplementedError("kopix calls no derivative of yours on complex values")
    along = checked_axes(axes, work.rank)
    dtype = _core.working_type(work.source.type, work.destination.type).name

    def term(axis: int, border: str, source: View, destination: View, value: float) -> None:
        found = derivative(
            work.call.first,
            axis,
            getattr(work.call.library.module, dtype),
            border,
            cval,
            *arguments,
            **(keywords or {}),
        )
        work.queue.convert(
            work.call.view(work.call.adopt(found, "the derivative"), trailing(work.rank)), destination
        )

    return _joined(
        work,
        kind,
        [
            functools.partial(term, *pair)
            for pair in zip(along, per_axis(mode, len(along), "mode"), strict=True)
        ],
        cval,
    )


def generic_laplace(
    input: Array,
    derivative2: Callable[..., Array],
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: Mapping[str, Any] | None = None,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.generic_laplace."""
    return _generic(
        Pairwise.add, input, derivative2, output, mode, cval, extra_arguments, extra_keywords, axes
    )


def generic_gradient_magnitude(
    input: Array,
    derivative: Callable[..., Array],
    output: Array = None,
    mode: PerAxis[str] = "reflect",
    cval: complex = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: Mapping[str, Any] | None = None,
    *,
    axes: Axes = None,
) -> Array:
    """As scipy.ndimage.generic_gradient_magnitude."""
    return _generic(
        Pairwise.hypot, input, derivative, output, mode, cval, extra_arguments, extra_keywords, axes
    )
