import numpy as np

TYPES = ["u1", "u2", "i2", "u4", "i4", "f4", "f8"]


def working(dtype):
    """The floating-point type that the tool computes in."""
    return np.result_type(dtype, "f4")
