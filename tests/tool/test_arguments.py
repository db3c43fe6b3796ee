"""Arguments as people type them: lists, spellings, slices, markers, axes, and a file per frame."""

import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from scipy import ndimage


def as_python(text):
    parts = [int(part) if part else None for part in text.split(":")]
    return slice(*parts) if len(parts) > 1 else parts[0]


def test_a_list_keeps_its_order_and_may_hold_patterns(kopix, pixels):
    frames = pixels((4, 5, 6))
    for name, frame in zip(["z.npy", "b1.npy", "b2.npy", "a.npy"], frames, strict=True):
        np.save(name, frame)
    for words in (["-o", "out.npy", "flip", "--vertical"], ["flip", "--vertical", "--output=out.npy"]):
        kopix.succeeds("run", "z.npy", "b*.npy", "a.npy", *words)
        assert np.array_equal(np.load("out.npy"), frames[:, ::-1])
    kopix.succeeds("combine", "-o", "max.npy", "z.npy", "--method", "max", "a.npy")
    assert np.array_equal(np.load("max.npy"), frames[[0, 3]].max(0))
    assert "2 frames" in kopix.succeeds("info", "a.npy", "z.npy")
    kopix.refuses("combine", "z.npy", "a.npy", "-o", "a.npy", status=2, saying=["one of the files"])


def test_a_list_of_parts(kopix, pixels):
    frames = pixels((2, 5, 6))
    fits.HDUList([fits.PrimaryHDU(frames[0]), fits.ImageHDU(frames[1])]).writeto("in.fits")
    kopix.succeeds("run", "in.fits:1", "in.fits:0", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy"), frames[::-1])


def test_a_shell_that_scrambles_the_numbers(kopix):
    names = [f"slice_{n}.npy" for n in range(12)]
    for n, name in enumerate(names):
        np.save(name, np.full((2, 2), n, "u1"))
    kopix.refuses("run", *sorted(names), "-o", "out.npy", status=2, saying=["slice_10.npy", "quotes"])
    kopix.succeeds("combine", *sorted(names), "-o", "out.npy")
    kopix.succeeds("run", *names[::-1], "-o", "out.npy")
    assert list(np.load("out.npy")[:, 0, 0]) == list(range(12))[::-1]


@pytest.mark.parametrize(
    ("name", "dtype"), [("uint16", "u2"), ("U8", "u1"), ("Float32", "f4"), ("int32", "i4")]
)
def test_spellings_of_types(kopix, name, dtype):
    frame = np.arange(6, dtype=dtype).reshape(2, 3)
    frame.tofile("in.raw")
    assert kopix.result("in.raw", "--shape", "2,3", "--input-type", name).dtype == dtype
    assert kopix.result(f"in.raw:{name}", "--shape", "2,3", "convert", "--type", name).dtype == dtype


@pytest.mark.parametrize("degrees", [-90, -180, -270, 0, 360, 450, 90.0])
def test_any_multiple_of_a_quarter_turn(kopix, pixels, degrees):
    np.save("in.npy", frame := pixels((5, 7)))
    turned = kopix.result("in.npy", "rotate", "--degrees", degrees)
    assert np.array_equal(turned, np.rot90(frame, int(degrees // 90)))


@pytest.mark.parametrize(
    "text", ["2", "-1", "1:-1", "-3:", ":-2", "::2", "1::3", "::-1", "-2:0:-2", "3::-3", "::99"]
)
def test_slices_of_each_axis(kopix, pixels, text):
    np.save("in.npy", stack := pixels((7, 6, 9, 4)))
    part = as_python(text)
    kept = [part] if isinstance(part, int) else part
    for option, expected in {
        "--frames": stack[part],
        "--rows": stack[:, kept],
        "--cols": stack[:, :, kept],
        "--channels": stack[..., part],
    }.items():
        assert np.array_equal(kopix.result("in.npy", "crop", option, text), expected)


@pytest.mark.parametrize("memory", ["1", "1G"])
def test_slices_of_frames_among_other_steps(kopix, pixels, memory):
    np.save("in.npy", stack := pixels((40, 12, 14)))
    steps = (
        "crop --frames 3:-2 box --size 3 crop --frames ::-2 --cols ::2 crop --frames 1: crop --frames 1::3"
    )
    steps += " box --size 3 crop --frames 1:"
    expected = ndimage.uniform_filter(stack[3:-2].astype("f8"), (1, 3, 3))[::-2, :, ::2][1:][1::3]
    got = kopix.result("in.npy", "--memory", memory, *steps.split())
    np.testing.assert_allclose(got, ndimage.uniform_filter(expected, (1, 3, 3))[1:], rtol=1e-5)
    # A first look sees the frames that reach its step.
    whole = kopix.result("in.npy", "convert", "--auto")
    assert np.array_equal(kopix.result("in.npy", "convert", "--auto", "crop", "--frames", "::7"), whole[::7])
    np.save("some.npy", stack[::7])
    some = kopix.result("some.npy", "convert", "--auto")
    assert np.array_equal(kopix.result("in.npy", "crop", "--frames", "::7", "convert", "--auto"), some)


def test_a_dark_after_a_slice_with_a_step(kopix, pixels):
    np.save("in.npy", frame := pixels((6, 8)))
    np.save("small.npy", frame[::2])
    assert not kopix.result("in.npy", "crop", "--rows", "::2", "correct", "--dark", "small.npy").any()
    for rows, status in {"::2": 1, "::-1": 2}.items():
        command = ["run", "in.npy", "out.npy", "crop", "--rows", rows, "correct", "--dark", "in.npy"]
        kopix.refuses(*command, status=status, saying=["put correct before crop"])


@pytest.mark.parametrize(("channels", "has_alpha"), [("1::2", True), (":3", False), ("3", False)])
def test_alpha_follows_a_slice_of_channels(kopix, pixels, channels, has_alpha):
    tifffile.imwrite("in.tif", pixels((5, 6, 4), "u1"), photometric="rgb", extrasamples=["unassalpha"])
    kopix.succeeds("run", "in.tif", "out.tif", "crop", "--channels", channels)
    assert ("with alpha" in kopix.succeeds("info", "out.tif")) == has_alpha


@pytest.mark.parametrize(
    ("dtype", "valid", "result_type"),
    [
        ("u1", "9:200", "f4"),
        ("i2", "0:", "f4"),
        ("i4", "0:", "f8"),
        ("u4", ":1e7", "f4"),
        ("f4", "90.1:", "f4"),
    ],
)
def test_values_that_are_not_valid(kopix, pixels, dtype, valid, result_type):
    low, high = (
        float(end or default) for end, default in zip(valid.split(":"), ["-inf", "inf"], strict=True)
    )
    stack = pixels((3, 30, 50), dtype)
    stack[1, 2, 3] = high if np.isfinite(high) else low
    np.save("in.npy", stack)
    got = kopix.result("in.npy", "--valid", valid)
    assert got.dtype == result_type
    assert not np.isnan(got[1, 2, 3])
    assert np.array_equal(got, np.where((stack >= low) & (stack <= high), stack, np.nan), equal_nan=True)


def test_markers_in_the_darks_count_too(kopix):
    np.save("in.npy", np.full((4, 5), 100, "i4"))
    darks = np.full((3, 4, 5), 2, "i4")
    darks[0, 1, 1], darks[1, 2, 2] = -2, 2**31 - 1
    darks.tofile("darks.raw")
    assert (kopix.result("in.npy", "--valid", "10:1000", "correct", "--dark", "darks.raw") == 98).all()


def test_half_floats_are_widened_exactly(kopix):
    np.save("in.npy", halves := np.arange(2**16, dtype="u2").view("f2").reshape(256, 256).astype(">f2"))
    assert np.array_equal(kopix.result("in.npy"), halves.astype("f4"), equal_nan=True)


@pytest.mark.parametrize("order", "CF")
def test_four_axes_that_could_mean_anything(kopix, pixels, order):
    np.save("in.npy", scan := np.asarray(pixels((3, 5, 6, 7)), order=order))
    for command in (
        "combine in.npy out.npy",
        "run in.npy out.tif",
        "run in.npy out.npy transpose",
        "stats in.npy",
    ):
        kopix.refuses(*command.split(), status=2, saying=["--axes nhwc, nchw or nnhw"])
    assert np.array_equal(kopix.result("in.npy", "convert", "--type", "f32"), scan)
    assert np.array_equal(kopix.result("in.npy", "--axes", "nnhw"), scan.reshape(15, 6, 7))
    assert np.array_equal(kopix.result("in.npy", "--axes", "nnhw", "crop", "--frames", "7"), scan[1, 2])


@pytest.mark.parametrize("extension", ["tif", "npy", "png", "fits", "h5", "mrc"])
def test_a_file_per_frame(kopix, pixels, extension):
    np.save("in.npy", stack := pixels((11, 5, 6)))
    for _ in range(2):
        kopix.succeeds("run", "in.npy", f"slice_%04d.{extension}", "flip", "--vertical")
    assert sorted(os.listdir()) == ["in.npy", *(f"slice_{n:04}.{extension}" for n in range(11))]
    assert np.array_equal(kopix.result(f"slice_*.{extension}"), stack[:, ::-1])
    assert np.array_equal(kopix.result(f"slice_0010.{extension}"), stack[10, ::-1])


def test_a_file_per_frame_is_all_or_none(kopix, pixels):
    np.save("in.npy", pixels((4, 5, 6)))
    np.save("s0.npy", pixels((5, 6)))
    Path("s2.npy").mkdir()
    kopix.refuses("run", "in.npy", "s%d.npy", saying=["s2.npy"])
    kopix.refuses("run", "in.npy", "s%d.npy", "crop", "--frames", ":2", saying=["s2.npy", "one more"])
    kopix.refuses("run", "s0.npy", "s%d.npy", status=2, saying=["overwrite"])
    kopix.succeeds("run", "in.npy", "100%done.npy")
    assert np.load("100%done.npy").shape == (4, 5, 6)
