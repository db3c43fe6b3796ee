"""SciPy's Fourier transforms along one, two or three axes of an array with up to four.

`kopix.fft(array)` itself is the tool's step, which transforms each frame: see `help(kopix.steps.fft)`.
"""

import operator
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from numpy.fft import fftfreq, rfftfreq

from kopix import steps
from kopix._call import COMPLEX, Call, Output, checked_type
from kopix._core import Norm, Transform, Type, View
from kopix._libraries import Array

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Numbers = int | Sequence[int] | None


def _as_list(numbers: Numbers) -> list[int] | None:
    if numbers is None:
        return None
    try:
        return [operator.index(numbers)]  # type: ignore[arg-type]
    except TypeError:
        return [operator.index(number) for number in numbers]  # type: ignore[union-attr]


def _checked_axes(axes: Sequence[int], rank: int) -> list[int]:
    if any(not -rank <= axis < rank for axis in axes) or len({axis % rank for axis in axes}) < len(axes):
        raise ValueError(f"the axes {tuple(axes)} must differ, and lie within the array's {rank}")
    return [axis % rank for axis in axes]


def _places(axes: list[int], rank: int) -> list[int]:
    """The transformed axes end at the columns. The others become frames, rows and then channels."""
    if len(axes) > 3 or rank > 4:
        raise NotImplementedError("kopix transforms up to three axes of an array with up to four")
    others = [axis for axis in range(rank) if axis not in axes] + [-1] * 4
    before = 3 - len(axes)
    return [*others[:before], *axes, others[before]]


def _resized(call: Call, source: View, lengths: Sequence[int]) -> View:
    """Cut off, or padded with zeros."""
    for axis, length in enumerate(lengths):
        source = source.sliced(axis, 0, min(length, source.shape[axis]))
    if source.shape == list(lengths):
        return source
    part = padded = call.temporary(source.type, lengths)
    call.queue.fill(padded, 0)
    for axis, length in enumerate(source.shape):
        part = part.sliced(axis, 0, length)
    call.queue.convert(source, part)
    return padded


def _transform(
    kind: Transform, x: object, s: Numbers, axes: Numbers, norm: str | None, plan: object
) -> Array:
    if plan is not None:
        raise NotImplementedError("kopix keeps its own plans, and takes none")
    if norm is not None and norm not in Norm.__members__:
        raise ValueError(f'norm is {norm!r}, but must be "backward", "ortho" or "forward"')
    call = Call(x)
    rank, lengths, along = call.first.ndim, _as_list(s), _as_list(axes)
    along = _checked_axes(
        range(rank - len(lengths or call.first.shape), rank) if along is None else along, rank
    )
    if lengths is not None and len(lengths) != len(along):
        raise ValueError("s and axes must have the same length")
    if not along:
        raise ValueError("at least one axis must be transformed")
    signal = list(call.first.shape)
    if kind == Transform.irfft and lengths is None:
        signal[along[-1]] = 2 * (signal[along[-1]] - 1)
    for axis, length in zip(along, lengths or (), strict=False):
        signal[axis] = signal[axis] if length == -1 and isinstance(s, Sequence) else length
    if any(signal[axis] < 1 for axis in along):
        raise ValueError(
            f"a transform needs at least one point along each axis, but the shape is {tuple(signal)}"
        )
    half = [length // 2 + 1 if axis == along[-1] else length for axis, length in enumerate(signal)]
    before, after = {Transform.rfft: (signal, half), Transform.irfft: (half, signal)}.get(
        kind, (signal, signal)
    )

    # Only a real transform has an axis that must come last.
    places = _places(
        sorted(along) if kind in (Transform.fft, Transform.ifft) else [*sorted(along[:-1]), along[-1]], rank
    )
    source = call.view(call.first, places)
    if kind == Transform.rfft and source.type in COMPLEX:
        raise TypeError("a real transform needs real values; use fft for complex ones")
    is_single = checked_type(call.first.dtype) in ("float16", "bfloat16", "float32", "complex64")
    real_type, complex_type = (Type.float32, Type.complex64) if is_single else (Type.float64, Type.complex128)
    output = Output(call, None, after, (real_type if kind == Transform.irfft else complex_type).name, places)
    if 0 not in after:
        source = _resized(call, source, [before[axis] if axis >= 0 else 1 for axis in places])
        call.queue.transform(source, output.view, kind, len(along), Norm[norm or "backward"])
    return output.finish()


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.fft."""
    return _transform(Transform.fft, x, n, axis, norm, plan)


def fft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.fft2."""
    return _transform(Transform.fft, x, s, axes, norm, plan)


def fftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.fftn."""
    return _transform(Transform.fft, x, s, axes, norm, plan)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.ifft."""
    return _transform(Transform.ifft, x, n, axis, norm, plan)


def ifft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.ifft2."""
    return _transform(Transform.ifft, x, s, axes, norm, plan)


def ifftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.ifftn."""
    return _transform(Transform.ifft, x, s, axes, norm, plan)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.rfft."""
    return _transform(Transform.rfft, x, n, axis, norm, plan)


def rfft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.rfft2."""
    return _transform(Transform.rfft, x, s, axes, norm, plan)


def rfftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.rfftn."""
    return _transform(Transform.rfft, x, s, axes, norm, plan)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.irfft."""
    return _transform(Transform.irfft, x, n, axis, norm, plan)


def irfft2(
    x: Array,
    s: Numbers = None,
    axes: Numbers = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.irfft2."""
    return _transform(Transform.irfft, x, s, axes, norm, plan)


def irfftn(
    x: Array,
    s: Numbers = None,
    axes: Numbers = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
) -> Array:
    """As scipy.fft.irfftn."""
    return _transform(Transform.irfft, x, s, axes, norm, plan)


def _rolled(x: object, axes: Numbers, sign: int) -> Array:
    call = Call(x)
    along = _checked_axes(range(call.first.ndim) if axes is None else _as_list(axes) or (), call.first.ndim)
    return call.library.module.roll(
        call.first, [sign * (call.first.shape[axis] // 2) for axis in along], along
    )


def fftshift(x: Array, axes: Numbers = None) -> Array:
    """As scipy.fft.fftshift."""
    return _rolled(x, axes, 1)


def ifftshift(x: Array, axes: Numbers = None) -> Array:
    """As scipy.fft.ifftshift."""
    return _rolled(x, axes, -1)


class _CallableModule(ModuleType):
    def __call__(self, array: Array, **options: Any) -> Array:
        return steps.fft(array, **options)


sys.modules[__name__].__class__ = _CallableModule
