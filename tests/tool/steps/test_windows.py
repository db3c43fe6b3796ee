"""Kernels, derivatives, morphology and the pointwise steps, against SciPy and NumPy."""

import numpy as np
import pytest
from scipy import ndimage

BORDERS = ["reflect", "mirror", "nearest", "wrap", "constant"]


@pytest.fixture
def stack(kopix, pixels):
    frames = pixels((2, 45, 70))
    np.save("in.npy", frames)
    return frames


def close(found, expected, tolerance=2e-6):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.nanmax(np.abs(expected)))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("size", [(5, 5), (4, 7), (24, 21)])
def test_correlate(kopix, stack, pixels, border, size):
    kernel = pixels(size, "f4") / 100
    np.save("kernel.npy", kernel)
    found = kopix.result("in.npy", "correlate", "--kernel", "kernel.npy", "--border", border)
    close(found, ndimage.correlate(stack.astype("f8"), kernel[None], mode=border))


def test_a_nan_spoils_only_what_a_large_kernel_reaches(kopix, pixels):
    frame = pixels((80, 90), "f4")
    frame[30, 40] = np.nan
    np.save("in.npy", frame)
    np.save("kernel.npy", np.ones((25, 25)))
    found = kopix.result("in.npy", "correlate", "--kernel", "kernel.npy")
    assert np.isnan(found).sum() == 625
    close(found, ndimage.correlate(frame.astype("f8"), np.ones((25, 25))))


@pytest.mark.parametrize("border", BORDERS)
def test_derivatives(kopix, stack, border):
    frames = stack.astype("f8")
    sobel = [np.hypot(*(ndimage.sobel(frame, axis, mode=border) for axis in (0, 1))) for frame in frames]
    close(kopix.result("in.npy", "gradient", "--border", border), np.array(sobel))
    laplace = [ndimage.laplace(frame, mode=border) for frame in frames]
    close(kopix.result("in.npy", "laplace", "--border", border), np.array(laplace))


@pytest.mark.parametrize("order", [(0, 0), (0, 1), (1, 0), (2, 1)])
def test_gaussians_by_axis(kopix, stack, order):
    found = kopix.result("in.npy", "gaussian", "--sigma", "1.5x3", "--order", f"{order[0]}x{order[1]}")
    expected = ndimage.gaussian_filter(stack.astype("f8"), (0, 1.5, 3), order=(0, *order))
    np.testing.assert_allclose(found, expected, rtol=0, atol=0.05)


MORPHOLOGY = {
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
    "open": ndimage.grey_opening,
    "close": ndimage.grey_closing,
    "tophat": ndimage.white_tophat,
}


@pytest.mark.parametrize("step", MORPHOLOGY)
@pytest.mark.parametrize(("rows", "cols", "border"), [(3, 3, "reflect"), (4, 6, "wrap"), (15, 140, "wrap")])
def test_morphology_with_boxes(kopix, stack, step, rows, cols, border):
    found = kopix.result("in.npy", step, "--size", f"{rows}x{cols}", "--border", border)
    assert found.dtype == stack.dtype
    assert np.array_equal(found, MORPHOLOGY[step](stack, size=(1, rows, cols), mode=border))


@pytest.mark.parametrize("step", MORPHOLOGY)
def test_morphology_with_a_lopsided_footprint(kopix, stack, step):
    footprint = np.array([[1, 1, 0, 0, 0, 0], [0, 1, 0, 1, 0, 1], [0, 1, 1, 1, 0, 0]], bool)
    np.save("footprint.npy", footprint)
    found = kopix.result("in.npy", step, "--footprint", "footprint.npy", "--border", "wrap")
    assert np.array_equal(found, MORPHOLOGY[step](stack, footprint=footprint[None], mode="wrap"))


@pytest.mark.parametrize(
    ("step", "formula"),
    [("add", np.add), ("subtract", np.subtract), ("multiply", np.multiply), ("divide", np.divide)],
)
def test_arithmetic_with_a_number_a_frame_and_a_stack(kopix, stack, pixels, step, formula):
    frames = stack.astype("f4")
    assert np.array_equal(kopix.result("in.npy", step, "--by", "-2.5"), formula(frames, np.float32(-2.5)))
    for shape in (45, 70), (2, 45, 70), (1, 70):
        other = pixels(shape, "f4")
        np.save("other.npy", other)
        assert np.array_equal(kopix.result("in.npy", step, "--by", "other.npy"), formula(frames, other))


def test_the_valid_range_is_not_that_of_an_operand(kopix, stack):
    np.save("offsets.npy", np.full((45, 70), -3, "i2"))
    assert np.array_equal(kopix.result("in.npy", "--valid", "0:", "add", "--by", "offsets.npy"), stack - 3.0)


def test_a_spectrum_is_multiplied(kopix, stack):
    np.save("ramp.npy", np.tile(np.exp(-2j * np.pi * 3 * np.fft.fftfreq(70)), (45, 1)).astype("c8"))
    found = kopix.result("in.npy", "fft", "multiply", "--by", "ramp.npy", "ifft", "--real")
    close(found, np.roll(stack, 3, axis=2).astype("f8"))


def test_levels(kopix, stack):
    assert np.array_equal(kopix.result("in.npy", "clip", "--low", 100, "--high", 4e4), stack.clip(100, 40000))
    assert np.array_equal(kopix.result("in.npy", "threshold", "--above", 30000), stack > 30000)
    close(kopix.result("in.npy", "minus-log", "--floor", 900), -np.log(np.maximum(stack, 900.0)))


@pytest.mark.parametrize(
    ("words", "array", "saying"),
    [
        ("correlate --kernel", np.array([[1, np.nan]]), "must be finite"),
        ("correlate --kernel", np.ones((3, 3), "c8"), "must be real"),
        ("correlate --kernel", np.ones((9, 9, 9)), "at most 400"),
        ("correlate --kernel", np.full((21, 21), 1e300), "f32 cannot hold"),
        ("erode --footprint", np.zeros((3, 3)), "all 0"),
        ("open --footprint", np.ones((30, 30)), "at most 400"),
        ("add --by", np.ones((44, 70)), "44"),
    ],
)
def test_a_bad_file_is_named(kopix, stack, words, array, saying):
    np.save("bad.npy", array)
    kopix.refuses("run", "in.npy", "out.npy", *words.split(), "bad.npy", saying=["bad.npy", saying])


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("erode --size 0", "--size"),
        ("dilate --size 70000", "65537"),
        ("gaussian --sigma 1 --order 3", "order"),
        ("clip --low 2 --high 1", "--low"),
    ],
)
def test_bad_options_are_wrong_usage(kopix, stack, words, saying):
    kopix.refuses("run", "in.npy", "out.npy", *words.split(), status=2, saying=[saying])
