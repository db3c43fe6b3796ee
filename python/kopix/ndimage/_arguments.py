"""SciPy's rules for arguments."""

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from kopix._core import Border
from kopix._libraries import on_host

Item = TypeVar("Item")
#: One for all axes, or one for each.
PerAxis: TypeAlias = Item | Sequence[Item]
Axes = int | Sequence[int] | None

BORDERS = {border.name: border for border in Border} | {
    "grid-mirror": Border.reflect,
    "grid-wrap": Border.wrap,
    "grid-constant": Border.constant,
}


class ArgumentError(ValueError, RuntimeError):
    """A program that was written for SciPy may expect a RuntimeError."""


def border_of(mode: object) -> Border:
    if not isinstance(mode, str) or mode not in BORDERS:
        raise ArgumentError(f"mode is {mode!r}, but must be one of {', '.join(BORDERS)}")
    return BORDERS[mode]


def per_axis(value: Any, count: int, name: str) -> list[Any]:
    if value is None or isinstance(value, (int, float, str)):
        return [value] * count
    items = value if isinstance(value, (list, tuple)) else on_host(value).tolist()
    if not isinstance(items, (list, tuple)):
        return [items] * count
    if len(items) != count:
        raise ArgumentError(f"{name} has {len(items)} values, but there are {count} axes")
    return list(items)


def checked_axis(axis: int, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise np.exceptions.AxisError(f"axis {axis} is out of range for an array with {rank} axes")
    return axis % rank


def checked_axes(axes: Axes, rank: int) -> list[int]:
    if axes is None:
        return list(range(rank))
    found = [checked_axis(axis, rank) for axis in np.atleast_1d(axes).tolist()]
    if len(set(found)) < len(found):
        raise ValueError("axes must be unique")
    return found


def checked_size(size: Any) -> int:
    if not 1 <= operator.index(size) < 2**31:
        raise ArgumentError(f"a size is {size}, but must be from 1 to 2**31")
    return int(size)


def reach_before(side: int, origin: Any) -> int:
    """How many places of a window lie before its pixel."""
    before = side // 2 + operator.index(origin)
    if not 0 <= before < side:
        raise ValueError(
            f"origin is {origin}, but a side of {side} takes {-(side // 2)} to {(side - 1) // 2}"
        )
    return before


def turned_origin(origin: int, side: int) -> int:
    """That of a window which is turned round."""
    return -operator.index(origin) - (side + 1) % 2


def real_numbers(values: object, name: str) -> NDArray[np.float64]:
    numbers = on_host(values)
    if numbers.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers")
    return numbers.astype(np.float64)


def weights_of(values: object) -> NDArray[Any]:
    numbers = on_host(values)
    return numbers.astype(np.complex128) if numbers.dtype.kind == "c" else real_numbers(numbers, "weights")
