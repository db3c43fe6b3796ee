"""SciPy's filters, flat grey morphology and interpolation, for arrays of up to three axes.

Integer results are rounded once and saturate, and ranks skip NaN. docs/python.md has the other differences.
"""

from kopix.ndimage._derivatives import (
    gaussian_gradient_magnitude,
    gaussian_laplace,
    generic_gradient_magnitude,
    generic_laplace,
    laplace,
    prewitt,
    sobel,
)
from kopix.ndimage._interpolation import affine_transform, map_coordinates, rotate, shift, zoom
from kopix.ndimage._kernels import convolve, correlate
from kopix.ndimage._morphology import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    morphological_laplace,
    white_tophat,
)
from kopix.ndimage._ranks import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)
from kopix.ndimage._separable import (
    convolve1d,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    uniform_filter,
    uniform_filter1d,
)

__all__ = [
    "affine_transform",
    "black_tophat",
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "generic_gradient_magnitude",
    "generic_laplace",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "laplace",
    "map_coordinates",
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "morphological_gradient",
    "morphological_laplace",
    "percentile_filter",
    "prewitt",
    "rank_filter",
    "rotate",
    "shift",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
    "white_tophat",
    "zoom",
]


class _NotOffered(NotImplementedError, AttributeError):
    pass


def __getattr__(name: str) -> object:
    raise _NotOffered(f"kopix.ndimage has no {name}; if SciPy has, take it from there")
