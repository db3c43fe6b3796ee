"""The Fourier steps, and complex files."""

import json

import numpy as np
import pytest
from element_types import working
from numpy.testing import assert_array_equal

PLANE = (1, 2)
STACKS = [
    ((2, 64, 48), "u2"),
    ((3, 37, 53, 3), "u1"),
    ((1, 1, 1, 1), "f4"),
    ((2, 30, 17), "f8"),
    ((2, 9, 8), "i4"),
]


def assert_close(actual, expected, dtype):
    assert (actual.dtype, actual.shape) == (np.dtype(dtype), expected.shape)
    tolerance = 2e-6 if np.finfo(dtype).bits == 32 else 1e-14
    assert np.linalg.norm(actual - expected) <= tolerance * np.linalg.norm(expected)


def gains(rows, cols, low, high, order):
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.fftfreq(cols))
    with np.errstate(divide="ignore"):
        above = 1 / (1 + (low / frequency) ** (2 * order)) if low else 1
    return above / (1 + (frequency / high) ** (2 * order))


@pytest.fixture
def waves(pixels):
    return pixels((2, 21, 34), "f8") + 1j * pixels((2, 21, 34), "f8")


@pytest.mark.parametrize(("shape", "dtype"), STACKS)
def test_transforms_are_numpys(kopix, pixels, shape, dtype):
    np.save("in.npy", pixels(shape, dtype))
    stack = np.load("in.npy").astype("f8")
    complex_type = np.result_type(dtype, "c8")
    assert_close(kopix.result("in.npy", "fft"), np.fft.fft2(stack, axes=PLANE), complex_type)
    assert_close(kopix.result("in.npy", "ifft"), np.fft.ifft2(stack, axes=PLANE), complex_type)
    assert_close(kopix.result("in.npy", "fft", "ifft", "--real"), stack, working(dtype))


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_norms(kopix, waves, norm):
    np.save("in.npy", waves)
    assert_close(kopix.result("in.npy", "fft", "--norm", norm), np.fft.fft2(waves, norm=norm), "c16")
    inverse = np.fft.ifft2(waves, norm=norm)
    assert_close(kopix.result("in.npy", "ifft", "--real", "--norm", norm), inverse.real, "f8")


def test_a_repeated_ifft_keeps_its_own_options(kopix, waves):
    np.save("in.npy", waves)
    expected = np.fft.ifft2(np.fft.ifft2(waves, norm="ortho").real)
    assert_close(kopix.result("in.npy", "ifft", "--real", "--norm", "ortho", "ifft"), expected, "c16")


@pytest.mark.parametrize(("shape", "dtype"), STACKS)
def test_spectrum_is_the_centred_power(kopix, pixels, shape, dtype):
    np.save("in.npy", pixels(shape, dtype))
    power = np.fft.fftshift(abs(np.fft.fft2(np.load("in.npy").astype("f8"), axes=PLANE)) ** 2, PLANE)
    assert_close(kopix.result("in.npy", "spectrum"), power, working(dtype))
    assert_close(kopix.result("in.npy", "spectrum", "--log"), np.log1p(power), working(dtype))


@pytest.mark.parametrize(
    ("options", "band"),
    [
        ("--low 0.05", (0.05, np.inf, 2)),
        ("--high 0.2", (0, 0.2, 2)),
        ("--low 0.02 --high 0.3 --order 5", (0.02, 0.3, 5)),
    ],
)
def test_bandpass_of_real_and_complex_frames(kopix, pixels, waves, options, band):
    for stack, dtype in [(pixels((2, 45, 31)), "f4"), (pixels((2, 32, 64), "f8"), "f8"), (waves, "c16")]:
        np.save("in.npy", stack)
        expected = np.fft.ifft2(np.fft.fft2(stack) * gains(*stack.shape[1:], *band))
        assert_close(kopix.result("in.npy", "bandpass", *options.split()), expected, dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
def test_bandpass_keeps_nan_local(kopix, pixels, dtype):
    stack = pixels((2, 20, 30), "f4").astype(dtype)
    stack[1] += 1000
    stack[0, 5, 5] = stack[1, 10:12] = np.nan
    np.save("in.npy", stack)
    np.save("filled.npy", np.where(np.isnan(stack), np.nanmean(stack, (1, 2), keepdims=True), stack))
    band = ["bandpass", "--low", 0.05]
    expected = np.where(np.isnan(stack), np.nan, kopix.result("filled.npy", *band))
    np.testing.assert_allclose(kopix.result("in.npy", *band), expected, atol=1e-3)


def test_crops_and_turns_on_both_sides_of_a_transform(kopix, pixels):
    stack = pixels((2, 40, 50, 2))
    np.save("in.npy", stack)
    steps = "crop --cols 3:44 rotate --degrees 90 fft flip --vertical crop --rows 5: transpose"
    spectrum = np.fft.fft2(np.rot90(stack[:, :, 3:44], 1, PLANE), axes=PLANE)
    assert_close(kopix.result("in.npy", *steps.split()), spectrum[:, ::-1][:, 5:].swapaxes(1, 2), "c8")


def test_a_last_block_of_fewer_frames(kopix, pixels):
    stack = pixels((11, 384, 512))
    np.save("in.npy", stack)
    steps = "fft ifft --real bandpass --high 0.2 spectrum"
    power = abs(np.fft.fft2(stack) * gains(384, 512, 0, 0.2, 2)) ** 2
    assert_close(kopix.result("in.npy", *steps.split()), np.fft.fftshift(power, PLANE), "f4")


@pytest.mark.parametrize("stored", ["<c8", ">c8", "<c16", ">c16"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_complex_files_keep_every_bit(kopix, waves, stored, order):
    np.save("in.npy", waves.astype(stored, order=order))
    name = "c64" if stored.endswith("8") else "c128"
    assert json.loads(kopix.succeeds("info", "in.npy", "--json"))["type"] == name
    expected = waves.astype(stored[1:])
    assert_array_equal(kopix.result("in.npy"), expected, strict=True)
    kopix.succeeds("run", "in.npy", "out.raw")
    assert_array_equal(
        kopix.result("out.raw", "--shape", "2,21,34", "--input-type", name), expected, strict=True
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("real.npy out.tif fft", 1, ["out.tif", "complex", ".npy"]),
        ("complex.npy out.png", 1, ["out.png", "ifft --real"]),
        ("complex.npy out.npy gaussian --sigma 1", 1, ["gaussian", "complex"]),
        ("real.npy out.npy fft convert --type f32", 1, ["convert", "complex"]),
        ("complex.npy out.npy correct --dark real.npy", 1, ["correct", "complex"]),
        ("real.npy out.npy correct --dark complex.npy", 1, ["complex.npy", "real"]),
        ("real.npy out.npy fft spectrum", 2, ["leave out the fft"]),
        ("real.npy out.npy bandpass", 2, ["--low or --high"]),
        ("real.npy out.npy bandpass --low 0.3 --high 0.1", 2, ["high", "above low"]),
        ("real.npy out.npy bandpass --low 3 --high 40", 2, ["40 cycles per pixel", "1 / N"]),
        ("real.npy out.npy bandpass --low -1", 2, ["low"]),
        ("real.npy out.npy bandpass --high nan", 2, ["--high"]),
        ("real.npy out.npy bandpass --high 0.1 --order 0", 2, ["--order"]),
    ],
)
def test_refusals(kopix, waves, arguments, status, words):
    np.save("real.npy", waves[0].real)
    np.save("complex.npy", waves[0])
    kopix.refuses("run", *arguments.split(), status=status, saying=words)
