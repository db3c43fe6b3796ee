# scripts/list_steps.py writes this file.
# ruff: noqa: RUF022
# fmt: off
from collections.abc import Sequence
from typing import Any, Literal

from kopix._libraries import Array

__all__ = [
    "crop",
    "transpose",
    "flip",
    "rotate",
    "overscan",
    "correct",
    "gaussian",
    "box",
    "filter",
    "median",
    "despeckle",
    "correlate",
    "gradient",
    "laplace",
    "erode",
    "dilate",
    "open",
    "close",
    "tophat",
    "bin",
    "resize",
    "warp",
    "remap",
    "add",
    "subtract",
    "multiply",
    "divide",
    "clip",
    "threshold",
    "minus_log",
    "convert",
    "ifft",
    "spectrum",
    "bandpass",
    "destripe",
    "paganin",
    "sinograms",
    "stats",
    "combine",
    "align",
]

def crop(
    array: Array,
    *,
    frames: int | slice | None = ...,
    rows: int | slice | None = ...,
    cols: int | slice | None = ...,
    channels: int | slice | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def transpose(
    array: Array,
    *,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def flip(
    array: Array,
    *,
    horizontal: bool | None = ...,
    vertical: bool | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def rotate(
    array: Array,
    *,
    degrees: float,
    keep_size: bool | None = ...,
    order: int | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def overscan(
    array: Array,
    *,
    cols: int | slice | None = ...,
    rows: int | slice | None = ...,
    method: Literal["median", "mean"] | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def correct(
    array: Array,
    *,
    bias: Array | None = ...,
    dark: Array | None = ...,
    dark_scale: float | None = ...,
    flat: Array | None = ...,
    master_flat: Array | None = ...,
    bad_pixels: Array | None = ...,
    fill: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def gaussian(
    array: Array,
    *,
    sigma: float | Sequence[float] | Array,
    order: float | Sequence[float] | Array | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def box(
    array: Array,
    *,
    size: float | Sequence[float] | Array,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def filter(
    array: Array,
    *,
    horizontal: float | Sequence[float] | Array | None = ...,
    vertical: float | Sequence[float] | Array | None = ...,
    depth: float | Sequence[float] | Array | None = ...,
    divisor: int | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def median(
    array: Array,
    *,
    size: float | Sequence[float] | Array,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def despeckle(
    array: Array,
    *,
    threshold: float,
    size: float | Sequence[float] | Array | None = ...,
    only: Literal["bright", "dark"] | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def correlate(
    array: Array,
    *,
    kernel: Array,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def gradient(
    array: Array,
    *,
    volume: bool | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def laplace(
    array: Array,
    *,
    volume: bool | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def erode(
    array: Array,
    *,
    size: float | Sequence[float] | Array | None = ...,
    footprint: Array | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def dilate(
    array: Array,
    *,
    size: float | Sequence[float] | Array | None = ...,
    footprint: Array | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def open(
    array: Array,
    *,
    size: float | Sequence[float] | Array | None = ...,
    footprint: Array | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def close(
    array: Array,
    *,
    size: float | Sequence[float] | Array | None = ...,
    footprint: Array | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def tophat(
    array: Array,
    *,
    size: float | Sequence[float] | Array | None = ...,
    footprint: Array | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def bin(
    array: Array,
    *,
    factor: float | Sequence[float] | Array,
    sum: bool | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def resize(
    array: Array,
    *,
    rows: int,
    cols: int,
    method: Literal["nearest", "linear", "area"] | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def warp(
    array: Array,
    *,
    matrix: float | Sequence[float] | Array,
    order: int | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def remap(
    array: Array,
    *,
    map: Array,
    order: int | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def add(
    array: Array,
    *,
    by: Array,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def subtract(
    array: Array,
    *,
    by: Array,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def multiply(
    array: Array,
    *,
    by: Array,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def divide(
    array: Array,
    *,
    by: Array,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def clip(
    array: Array,
    *,
    low: float | None = ...,
    high: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def threshold(
    array: Array,
    *,
    above: float,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def minus_log(
    array: Array,
    *,
    floor: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def convert(
    array: Array,
    *,
    type: object | None = ...,
    auto: bool | None = ...,
    per_frame: bool | None = ...,
    percentiles: float | Sequence[float] | Array | None = ...,
    stretch: Literal["linear", "asinh"] | None = ...,
    scale: float | None = ...,
    offset: float | None = ...,
    truncate: bool | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def fft(
    array: Array,
    *,
    norm: Literal["backward", "ortho", "forward"] | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def ifft(
    array: Array,
    *,
    real: bool | None = ...,
    norm: Literal["backward", "ortho", "forward"] | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def spectrum(
    array: Array,
    *,
    log: bool | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def bandpass(
    array: Array,
    *,
    low: float | None = ...,
    high: float | None = ...,
    order: int | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def destripe(
    array: Array,
    *,
    size: int | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def paganin(
    array: Array,
    *,
    pixel_size: float,
    distance: float,
    energy: float,
    ratio: float,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def sinograms(
    array: Array,
    *,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def stats(
    array: Array,
    *,
    mask: Array | None = ...,
    axes: str | None = ...,
) -> Any: ...
def combine(
    array: Array,
    *,
    method: Literal["mean", "median", "sum", "min", "max", "sigma-clip"] | None = ...,
    sigma: float | None = ...,
    spread: Literal["mad", "std"] | None = ...,
    rounds: int | None = ...,
    normalise: Literal["median", "mean"] | None = ...,
    axes: str | None = ...,
    out: Array = ...,
) -> Any: ...
def align(
    array: Array,
    *,
    reference: int | None = ...,
    rotation: bool | None = ...,
    skip_bad: bool | None = ...,
    min_quality: float | None = ...,
    rounds: int | None = ...,
    border: Literal["reflect", "mirror", "nearest", "wrap", "constant"] | None = ...,
    border_value: float | None = ...,
    axes: str | None = ...,
    out: Array = ...,
    return_shifts: bool = ...,
) -> Any: ...
