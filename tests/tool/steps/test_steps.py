"""The steps of `kopix run`, against NumPy and SciPy."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

BORDERS = ["reflect", "mirror", "nearest", "wrap", "constant"]


def blurred(stack, sigma, **options):
    return ndimage.gaussian_filter(stack.astype("f8"), (0, sigma, sigma, 0)[: stack.ndim], **options)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("sigma", [0, 2, 12])
def test_gaussian(kopix, pixels, border, sigma):
    stack = pixels((2, 33, 41, 3))
    np.save("in.npy", stack)
    value = ["--border-value", 9] if border == "constant" else []
    result = kopix.result("in.npy", "gaussian", "--sigma", sigma, "--border", border, *value)
    assert result.dtype == "f4"
    assert_allclose(result, blurred(stack, sigma, mode=border, cval=9), rtol=3e-6)


@pytest.mark.parametrize("size", [1, 4, 5, 71])
def test_box(kopix, pixels, size):
    image = pixels((33, 41), "i4")
    np.save("in.npy", image)
    result = kopix.result("in.npy", "box", "--size", size)
    assert result.dtype == "f8"
    assert_allclose(result, ndimage.uniform_filter(image.astype("f8"), size), atol=1e-5)


def test_filter_correlates_exactly(kopix, pixels):
    image = pixels((33, 41), "u1")
    np.save("in.npy", image)
    result = kopix.result(
        "in.npy", "filter", "--horizontal", "-1,0,3", "--vertical", "1,2", "--divisor", "010"
    )
    sums = ndimage.correlate(image.astype("i8"), np.outer([1, 2], [-1, 0, 3]))
    assert_array_equal(result, (sums / 10).astype("f4"), strict=True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [0, 0, 2, 2, 3, 255, 0, 255]),
        (["--truncate"], [0, 0, 1, 2, 2, 255, 0, 255]),
        (["--scale", -2, "--offset", 10], [16, 9, 7, 5, 4, 0, 0, 0]),
    ],
)
def test_convert(kopix, options, expected):
    np.save("in.npy", np.array([[-3, 0.5, 1.5, 2.5, 2.75, 300, np.nan, np.inf]], "f4"))
    result = kopix.result("in.npy", "convert", "--type", "u8", *options)
    assert_array_equal(result, np.array([expected], "u1"), strict=True)


def test_repeated_steps_keep_their_order_and_their_own_options(kopix, pixels):
    image = pixels((20, 30), "u1")
    np.save("in.npy", image)
    steps = (
        "crop --rows 2:18 --cols 3: convert --type i16 --scale 0.5 --offset 1 --truncate "
        "crop --rows :9 convert --type f32 --scale 0.25 convert --type u16"
    )
    expected = np.rint((image[2:11, 3:] // 2 + 1) / 4).astype("u2")
    assert_array_equal(kopix.result("in.npy", *steps.split()), expected, strict=True)


def test_correct_averages_stacks_of_any_format(kopix, pixels):
    raw, darks, flats = pixels((4, 9, 3)), pixels((5, 9, 3)) // 64, pixels((3, 9, 3)) // 2 + 2000
    np.save("raw.npy", raw)
    darks.tofile("darks.raw")
    np.save("flats.npy", flats)
    result = kopix.result("raw.npy", "--axes", "nhw", "correct", "--dark", "darks.raw", "--flat", "flats.npy")
    assert result.dtype == "f4"
    assert_allclose(result, (raw - darks.mean(0)) / (flats.mean(0) - darks.mean(0)), atol=2e-6)


def test_correct_does_not_wrap_and_fills_dead_pixels(kopix):
    for name, values in {"raw": [30, 30, 8], "dark": [10, 10, 10], "flat": [50, 10, 9]}.items():
        np.save(name, np.array([values], "u2"))
    dark_only = ["raw.npy", "correct", "--dark", "dark.npy"]
    assert kopix.result(*dark_only).tolist() == [[20, 20, -2]]
    assert kopix.result(*dark_only, "--flat", "flat.npy").tolist() == [[0.5, 0, 0]]
    assert kopix.result(*dark_only, "--flat", "flat.npy", "--fill", -1).tolist() == [[0.5, -1, -1]]


@pytest.mark.parametrize("dark_is_cropped", [False, True])
def test_correct_after_crops(kopix, pixels, dark_is_cropped):
    raw, dark = pixels((12, 14, 3)), pixels((12, 14, 3))
    np.save("raw.npy", np.moveaxis(raw, -1, 0))
    np.save("dark.npy", dark[3:8, 4:9] if dark_is_cropped else dark)
    steps = "--axes chw crop --rows 1:9 crop --rows 2:7 --cols 4:9 correct --dark dark.npy"
    assert_array_equal(kopix.result("raw.npy", *steps.split()), (raw.astype("f4") - dark)[3:8, 4:9])


@pytest.mark.parametrize("name", ["in.tif", "in.npy"])
def test_a_stack_longer_than_one_block(kopix, pixels, name):
    stack = pixels((37, 500, 601))
    tifffile.imwrite("in.tif", stack)
    np.save("in.npy", np.asfortranarray(stack))
    kopix.succeeds(
        "run", name, "out.tif", "convert", "--type", "f64", "convert", "--type", "i32", "--offset", -7
    )
    assert_array_equal(tifffile.imread("out.tif"), stack.astype("i4") - 7, strict=True)
