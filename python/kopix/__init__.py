"""Image kernels near copy speed, for NumPy, CuPy, PyTorch and JAX arrays.

Each step of the kopix tool is a function here. `kopix.ndimage` and `kopix.fft` stand in for SciPy's modules.
"""

import atexit
import operator
from typing import NamedTuple

from kopix import _core
from kopix import fft as fft
from kopix import ndimage as ndimage
from kopix.steps import *  # noqa: F403

__version__ = _core.version


class CacheInfo(NamedTuple):
    plans: int
    bytes: int
    limit: int


def backend() -> str:
    """What kopix was built for: "cuda", "hip", "openmp", "threads" or "serial"."""
    return _core.space_name().lower()


def cache_info() -> CacheInfo:
    """The plans that are kept for later calls, the bytes of their workspace, and the limit of those."""
    return CacheInfo(*_core.cache_info())


def clear_cache() -> None:
    """Frees all plans."""
    _core.clear_cache()


def set_cache_limit(limit: int) -> None:
    """Sets the most bytes that plans may keep between calls. It starts as 1 GiB."""
    if not 0 <= operator.index(limit) < 2**63:
        raise ValueError(f"the limit is {limit}, but must be a number of bytes")
    _core.set_cache_limit(limit)


atexit.register(_core.shut_down)
