"""Arrays as people have them."""

import tracemalloc

import kopix
import numpy as np
import pytest
import scipy.ndimage
from kopix import ndimage

VALUES = np.random.default_rng(1).integers(0, 100, (6, 7))
MEDIANS = scipy.ndimage.median_filter(VALUES, 3)


def misaligned(array):
    moved = np.ndarray(array.shape, array.dtype, np.zeros(array.nbytes + 1, "u1"), 1)
    moved[...] = array
    return moved


def field_of_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


AWKWARD = [
    lambda array: array.astype(">f4"),
    lambda array: misaligned(array.astype("f4")),
    lambda array: field_of_records(array.astype("f4")),
]
AWKWARD += [
    lambda array, dtype=dtype: array.astype(dtype) for dtype in ("i1", "i8", "u8", "f2", ">i2", ">i8")
]


def test_reversed_columns(place):
    array = place.module.array([[1, 2, 3], [4, 5, 6]], "f4")
    assert kopix.add(array[:, ::-1], by=0).tolist() == [[3, 2, 1], [6, 5, 4]]


@pytest.mark.parametrize("make", AWKWARD)
def test_as_input_and_output(make):
    source, output = make(VALUES), make(0 * VALUES)
    found = ndimage.median_filter(source, 3)
    assert found.dtype.name == source.dtype.name
    assert (found == MEDIANS).all()
    assert ndimage.median_filter(source, 3, output=output) is output
    assert (output == MEDIANS).all()


def test_a_list_and_a_read_only_array():
    assert (ndimage.median_filter(VALUES.tolist(), 3) == MEDIANS).all()
    repeated = np.broadcast_to(np.arange(7, dtype="f4"), (6, 7))
    assert (ndimage.maximum_filter(repeated, 3) == [1, 2, 3, 4, 5, 6, 6]).all()
    with pytest.raises(ValueError, match="read-only"):
        ndimage.maximum_filter(VALUES, 3, output=repeated)


def test_a_masked_array_is_refused():
    with pytest.raises(TypeError, match="filled"):
        kopix.stats(np.ma.masked_less(VALUES, 50))
    with pytest.raises(TypeError, match="filled"):
        ndimage.median_filter(VALUES, 3, output=np.ma.masked_less(VALUES.copy(), 50))
    with pytest.raises(TypeError, match="filled"):
        ndimage.correlate(VALUES, np.ma.masked_equal(np.eye(3), 1))


def test_an_array_that_offers_only_dlpack():
    class Foreign:
        __dlpack__ = VALUES.__dlpack__
        __dlpack_device__ = VALUES.__dlpack_device__

    assert (ndimage.median_filter(Foreign(), 3) == MEDIANS).all()
    assert (kopix.subtract(VALUES, by=Foreign()) == 0).all()


def test_flags(place):
    flags = VALUES > 30
    for name in "grey_erosion", "median_filter", "white_tophat":
        found = place.get(getattr(ndimage, name)(place.put(flags), 3))
        assert found.dtype == bool
        assert (found.view("u1") == getattr(scipy.ndimage, name)(flags.view("u1"), 3)).all()


def test_negative_flags_are_true():
    flags = VALUES > 30
    assert (ndimage.laplace(flags) == (scipy.ndimage.laplace(flags.astype(int)) != 0)).all()
    assert (
        ndimage.black_tophat(flags, 3, mode="constant")
        == scipy.ndimage.black_tophat(flags, 3, mode="constant")
    ).all()


@pytest.mark.parametrize("dtype", ["?", "i1", "i8", "f2"])
def test_a_step_that_keeps_the_type(place, dtype):
    found = place.get(kopix.transpose(place.put(VALUES.astype(dtype))))
    np.testing.assert_array_equal(found, VALUES.astype(dtype).T, strict=True)


@pytest.mark.parametrize("dtype", ["i8", "u8"])
def test_integers_that_float64_would_round(place, dtype):
    with pytest.raises(TypeError, match="float64 would round"):
        ndimage.maximum_filter(place.put(np.full((3, 3), 2**60 + 1, dtype)), 3)


def test_empty_arrays_and_single_values(place):
    assert ndimage.gaussian_filter(place.module.ones((0, 4), "f4"), 1).shape == (0, 4)
    assert ndimage.gaussian_filter(place.module.full((), 3, "f4"), 1) == 3


def test_the_output_may_overlap_the_input(place):
    array = place.put(VALUES.astype("f4"))
    ndimage.median_filter(array, 3, output=array[::-1])
    assert (place.get(array) == MEDIANS[::-1]).all()


def test_an_output_that_overlaps_itself():
    output = np.lib.stride_tricks.as_strided(np.zeros(7, "f4"), (6, 7), (0, 4))
    with pytest.raises(ValueError, match="twice"):
        ndimage.median_filter(VALUES, 3, output=output)


def test_strided_arrays_are_not_copied():
    source = np.ones((1000, 1000), "f4")[::-1, ::2]
    tracemalloc.start()
    ndimage.gaussian_filter(source.T, 1)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert source.nbytes <= most < 1.2 * source.nbytes
