import kopix
import numpy as np
import pytest


class Place:
    """Moves arrays between NumPy and the library under test."""

    def __init__(self, module):
        self.module = module

    def put(self, array):
        """With the same strides."""
        if self.module is np:
            return array
        base = array if array.base is None else array.base
        memory = self.module.asarray(base.ravel("K"))
        return self.module.ndarray(
            array.shape, array.dtype, memory.data + (array.ctypes.data - base.ctypes.data), array.strides
        )

    def get(self, array):
        assert isinstance(array, self.module.ndarray)
        return array if self.module is np else array.get()


@pytest.fixture(params=["numpy"] if kopix.backend() not in ("cuda", "hip") else ["numpy", "cupy"])
def place(request):
    return Place(pytest.importorskip(request.param))
