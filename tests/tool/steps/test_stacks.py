"""stats and combine, and the steps that go with them, against NumPy and SciPy."""

import json
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from element_types import TYPES, working
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage


def stats(kopix, *arguments):
    return json.loads(kopix.succeeds("stats", *arguments, "--json"))


def check_stats(found, values):
    numbers = values[~np.isnan(values)].astype("f8")
    expected = [
        numbers.size,
        values.size - numbers.size,
        numbers.min(),
        numbers.max(),
        numbers.sum(),
        numbers.mean(),
        numbers.std(),
    ]
    assert list(found) == ["count", "nan", "min", "max", "sum", "mean", "std"]
    assert_allclose(list(found.values()), expected, rtol=1e-11)


def combined(kopix, source, *arguments):
    kopix.succeeds("combine", source, "combined.npy", *arguments)
    return np.load("combined.npy")


def clipped_mean(stack, sigma=3, rounds=5, spread="mad"):
    least = 0 if stack.dtype.kind == "f" else 1
    stack = stack.astype("f8")
    for _ in range(rounds):
        distances = np.abs(stack - np.nanmedian(stack, 0))
        robust = np.maximum(1.4826 * np.nanmedian(distances, 0), least) * (spread == "mad")
        stack[distances > sigma * np.where(robust > 0, robust, np.nanstd(stack, 0))] = np.nan
    return np.nanmean(stack, 0)


@pytest.mark.parametrize("dtype", TYPES)
def test_stats(kopix, pixels, dtype):
    stack = pixels((3, 20, 30, 2), dtype)
    np.save("in.npy", stack)
    found = stats(kopix, "in.npy")
    for frame, values in zip(found["frames"], stack, strict=True):
        check_stats(frame, values)
    check_stats(found["total"], stack)


def test_stats_skip_nan_and_masked_pixels(kopix, pixels):
    stack = pixels((2, 20, 30), "f4")
    stack[0] = stack[1, 3] = np.nan
    mask = pixels((20, 30), "f4") > 120
    np.save("in.npy", stack)
    np.save("mask.npy", mask * 0.25)
    found = stats(kopix, "in.npy")
    assert found["frames"][0] == {
        "count": 0,
        "nan": 600,
        "min": None,
        "max": None,
        "sum": 0,
        "mean": None,
        "std": None,
    }
    check_stats(found["total"], stack)
    check_stats(stats(kopix, "in.npy", "--mask", "mask.npy")["total"], stack[:, ~mask])


def test_stats_over_several_blocks_are_exact_and_say_where_the_extremes_are(kopix):
    stack = np.full((19, 1001, 1001), 2**32 - 3, "u4")
    stack[18, 7, 9] += 1
    stack[2, 5, 6] = 0
    np.save("in.npy", stack)
    assert stats(kopix, "in.npy")["total"]["sum"] == int(stack.sum(dtype="u8"))
    lines = [line.split() for line in kopix.succeeds("stats", "in.npy").splitlines()]
    assert len(lines) == 21
    assert lines[-1][:5] + lines[-1][-2:] == [
        "total",
        str(stack.size),
        "0",
        "0",
        "4294967294",
        "2:5,6",
        "18:7,9",
    ]


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4"])
def test_combine(kopix, pixels, dtype):
    stack = pixels((14, 20, 30), dtype)
    np.save("in.npy", stack)
    exact = stack.astype("f8")
    for method, expected in {
        "min": stack.min(0),
        "max": stack.max(0),
        "sum": exact.sum(0),
        "mean": exact.mean(0).astype(working(dtype)),
        "median": np.median(exact, 0).astype(working(dtype)),
    }.items():
        assert_allclose(combined(kopix, "in.npy", "--method", method), expected, rtol=1e-14, strict=True)
    clip = ["--method", "sigma-clip", "--sigma", 1.7, "--rounds", 2]
    for spread, options in {"mad": clip, "std": [*clip, "--spread", "std"]}.items():
        expected = clipped_mean(stack, 1.7, 2, spread).astype(working(dtype))
        assert_allclose(combined(kopix, "in.npy", *options), expected, rtol=1e-7, strict=True)


@pytest.mark.parametrize(("frames", "rays"), [(3, 1), (5, 1), (7, 1), (15, 2), (100, 20)])
def test_clipping_drops_the_rays_of_few_frames(kopix, frames, rays):
    stack = np.random.default_rng(0).normal(100, 3, (frames, 6, 8)).astype("f4")
    stack[:rays, 3, 3] = 60_000
    np.save("in.npy", stack)
    assert_allclose(combined(kopix, "in.npy", "--method", "sigma-clip"), 100, atol=10)


def test_clipping_keeps_the_mean_of_faint_counts(kopix):
    np.save("in.npy", np.random.default_rng(0).poisson(0.1, (40, 60, 60)).astype("u2"))
    assert_allclose(combined(kopix, "in.npy", "--method", "sigma-clip").mean(), 0.1, rtol=0.03)


def test_combine_keeps_channels_and_reads_several_blocks(kopix, pixels):
    stack = pixels((13, 1000, 1000, 3))
    np.save("in.npy", stack)
    assert_array_equal(combined(kopix, "in.npy", "--method", "max"), stack.max(0), strict=True)


@pytest.mark.parametrize(
    ("size", "border"),
    [
        ("3", "reflect"),
        ("5", "mirror"),
        ("7", "constant"),
        ("9", "wrap"),
        ("1x21", "reflect"),
        ("5x1", "nearest"),
        ("3x11", "wrap"),
        ("51x47", "reflect"),
    ],
)
def test_median_and_despeckle(kopix, pixels, size, border):
    image = pixels((2, 37, 41))
    np.save("in.npy", image)
    sides = [int(side) for side in size.split("x")]
    median = ndimage.median_filter(image, (1, sides[0], sides[-1]), mode=border)
    window = ["--size", size, "--border", border]
    assert_array_equal(kopix.result("in.npy", "median", *window), median, strict=True)
    far = np.abs(image.astype(int) - median) > 20_000
    assert_array_equal(
        kopix.result("in.npy", "despeckle", "--threshold", 20_000, *window),
        np.where(far, median, image),
        strict=True,
    )


def test_bin_and_resize(kopix, pixels):
    image = pixels((37, 41))
    np.save("in.npy", image)
    sums = image[:36, :39].reshape(12, 3, 13, 3).sum((1, 3))
    assert_array_equal(kopix.result("in.npy", "bin", "--factor", 3, "--sum"), sums.astype("f4"), strict=True)
    assert_array_equal(
        kopix.result("in.npy", "transpose", "bin", "--factor", 3), (sums.T / 9).astype("f4"), strict=True
    )
    steps = "crop --rows :36 --cols :39 resize --rows 12 --cols 13 --method area"
    area = kopix.result("in.npy", *steps.split())
    assert_array_equal(area, (sums / 9).astype("f4"), strict=True)
    zoom = {"zoom": (61 / 37, 17 / 41), "mode": "nearest", "grid_mode": True}
    size = ["resize", "--rows", 61, "--cols", 17]
    assert_allclose(
        kopix.result("in.npy", *size),
        ndimage.zoom(image, order=1, output="f4", **zoom),
        atol=0.02,
        strict=True,
    )
    assert_array_equal(
        kopix.result("in.npy", *size, "--method", "nearest"),
        ndimage.zoom(image, order=0, **zoom),
        strict=True,
    )


def test_bad_pixels_follow_a_crop_and_serve_every_channel(kopix, pixels):
    image, dark = pixels((2, 20, 30, 3)), pixels((20, 30, 3))
    mask = np.zeros((20, 30), bool)
    mask[8, 9] = True
    for name, array in {"in": image, "dark": dark, "mask": mask}.items():
        np.save(name, array)
    for options, expected in [([], image.astype("f4")), (["--dark", "dark.npy"], image - dark.astype("f4"))]:
        expected[:, 8, 9] = np.median(np.delete(expected[:, 7:10, 8:11].reshape(2, 9, 3), 4, 1), 1)
        result = kopix.result(
            "in.npy", "crop", "--rows", "5:", "correct", *options, "--bad-pixels", "mask.npy"
        )
        assert_array_equal(result, expected[:, 5:], strict=True)


def stretched(stack, percents=(0.5, 99.5), axis=None):
    low, high = np.percentile(stack.astype("f8"), percents, axis=axis, keepdims=True)
    return np.clip(255 * (stack - low) / (high - low), 0, 255)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("options", "axis"), [([], None), (["--per-frame"], (1, 2))])
def test_auto_stretches_the_stack_or_each_frame(kopix, pixels, dtype, options, axis):
    stack = pixels((5, 40, 50), dtype)
    stack[1] //= 4
    np.save("in.npy", stack)
    result = kopix.result("in.npy", "--memory", "1", "convert", "--auto", "--percentiles", "2,90", *options)
    assert result.dtype == "u1"
    assert np.abs(result - stretched(stack, (2, 90), axis)).max() < 0.501


def test_auto_sees_the_frames_that_reach_it(kopix, pixels):
    stack = pixels((6, 40, 50)) // np.arange(1, 7, dtype="u2")[:, None, None]
    np.save("in.npy", stack)
    steps = "crop --frames 1: transpose convert --type f32 --offset 9 convert --auto crop --frames 3:4"
    assert np.abs(kopix.result("in.npy", *steps.split()) - stretched(stack[1:].mT + 9.0)[3:4]).max() < 0.501
    once = kopix.result("in.npy", "convert", "--auto")
    twice = kopix.result("in.npy", "convert", "--auto", "convert", "--auto", "--percentiles", "20,70")
    assert np.abs(twice - stretched(once, (20, 70))).max() < 0.501


@pytest.mark.parametrize(
    ("first", "rest", "expected"),
    [
        ([7, 9], 7, [0, 65535]),
        ([7, 7], 7, [0, 0]),
        ([np.nan, np.nan], np.nan, [0, 0]),
        ([np.inf, -np.inf, 2], 1, [65535, 0, 65535]),
    ],
)
def test_auto_shows_sparse_flat_and_broken_frames(kopix, first, rest, expected):
    image = np.full((40, 50), rest, "f4")
    image[0, : len(first)] = first
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", "out.png", "convert", "--auto", "--type", "u16")
    assert list(next(png.Reader(bytes=Path("out.png").read_bytes()).read()[2]))[: len(first)] == expected


@pytest.mark.parametrize(("base", "step"), [(1e7, 1), (0, 1e-40)])
def test_auto_keeps_the_grey_levels_of_a_narrow_range(kopix, base, step):
    np.save("in.npy", (base + step * np.arange(52).reshape(1, -1)).astype("f4"))
    assert_array_equal(
        kopix.result("in.npy", "convert", "--auto", "--percentiles", "0,100")[0], range(0, 256, 5)
    )


@pytest.mark.parametrize("name", ["in.npy", "in.tif"])
def test_crop_picks_frames(kopix, pixels, name):
    stack = pixels((7, 20, 30))
    np.save("in.npy", stack)
    tifffile.imwrite("in.tif", stack)
    result = kopix.result(
        name, "crop", "--frames", "2:", "transpose", "crop", "--frames", "1:3", "--rows", ":5"
    )
    assert_array_equal(result, stack[3:5, :, :5].transpose(0, 2, 1), strict=True)
    kopix.succeeds("run", name, "out.png", "crop", "--frames", "6:7")
    assert_array_equal(kopix.result("out.png"), stack[6])
    kopix.refuses("run", name, "out.npy", "crop", "--frames", "7:", saying=["7 frames"])


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("run in.npy out.npy median --size 4", 2, ["median", "odd"]),
        ("run in.npy out.npy median --size 3x4", 2, ["horizontal size is 4", "odd"]),
        ("run in.npy out.npy median --size 3,5", 2, ["--size", "ROWSxCOLS"]),
        ("run in.npy out.npy median --size 3x3x3x3", 2, ["--size", "ROWSxCOLS"]),
        ("run in.npy out.npy despeckle --threshold 1 --size 3x", 2, ["--size", "ROWSxCOLS"]),
        ("run in.npy out.npy despeckle --threshold -1", 2, ["threshold"]),
        ("run in.npy out.npy bin --factor 0", 2, ["--factor", "above 0"]),
        ("run in.npy out.npy bin --factor 21", 1, ["in.npy", "20 rows"]),
        ("run in.npy out.npy resize --rows 5", 2, ["--cols"]),
        ("run in.npy out.npy resize --rows 4000000000 --cols 4000000000", 1, ["memory"]),
        ("run in.npy out.npy convert --auto --scale 2", 2, ["--auto", "--scale"]),
        ("run in.npy out.npy convert --auto --percentiles 60,40", 2, ["LOW < HIGH"]),
        ("run in.npy out.npy convert --type u8 --per-frame", 2, ["--auto"]),
        ("run in.npy out.npy convert", 2, ["--type or --auto"]),
        (
            "run in.npy out.npy correct --bad-pixels small.npy",
            1,
            ["small.npy", "20 rows x 29", "20 rows x 30"],
        ),
        ("run in.npy out.npy correct --bad-pixels in.npy", 1, ["one frame"]),
        ("run in.npy out.npy bin --factor 2 correct --dark in.npy", 1, ["put correct before bin"]),
        ("run in.npy out.npy fft median --size 3", 1, ["median needs real"]),
        ("stats in.npy --mask small.npy", 1, ["small.npy", "20 rows x 29"]),
        ("stats complex.npy", 1, ["complex.npy", "real"]),
        ("combine in.npy out.npy --method mode", 2, ["sigma-clip"]),
        ("combine in.npy out.npy --sigma 2", 2, ["--method sigma-clip"]),
        ("combine in.npy out.npy --spread std", 2, ["--method sigma-clip"]),
        ("combine in.npy out.png", 1, ["out.png", "convert --auto"]),
    ],
)
def test_refusals(kopix, pixels, arguments, status, words):
    np.save("in.npy", pixels((2, 20, 30)))
    np.save("small.npy", pixels((20, 29)))
    np.save("complex.npy", np.ones((5, 5), "c8"))
    kopix.refuses(*arguments.split(), status=status, saying=words)


def test_real_xray_darks(kopix, data):
    path = data / "xray-diad/darks.npy"
    darks = np.load(path)
    check_stats(stats(kopix, path)["total"], darks)
    assert_array_equal(combined(kopix, path, "--method", "median"), np.median(darks, 0))
    assert_allclose(combined(kopix, path, "--method", "sigma-clip"), clipped_mean(darks), rtol=1e-7)


def test_real_neutron_radiograph(kopix, data):
    path = data / "neutron-edge-GPL3/edge20mm_0000.tif"
    image = tifffile.imread(path)
    check_stats(stats(kopix, path)["total"], image)
    for size in (3, 5, 7):
        assert_array_equal(kopix.result(path, "median", "--size", size), ndimage.median_filter(image, size))
