"""overscan, combine --normalise, align --rotation and previews."""

import numpy as np
import png
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage


@pytest.mark.parametrize(("method", "average"), [("", np.median), ("--method mean", np.mean)])
def test_overscan(kopix, pixels, method, average):
    stack = pixels((3, 30, 40))
    np.save("in.npy", stack)
    found = kopix.result("in.npy", "overscan", "--cols=-6:", *method.split())
    assert_allclose(found, stack - average(stack[:, :, -6:], axis=2, keepdims=True), atol=0.01)
    found = kopix.result("in.npy", "overscan", "--rows", "1:5", *method.split())
    assert_allclose(found, stack - average(stack[:, 1:5], axis=1, keepdims=True), atol=0.01)
    kopix.refuses("run", "in.npy", "out.npy", "overscan", "--cols", "38:41", saying=["38:41", "40 columns"])
    kopix.refuses("run", "in.npy", "out.npy", "overscan", status=2, saying=["--cols or --rows"])


def test_the_overscan_of_a_real_ccd(kopix, data):
    raw = fits.getdata(data / "fits/a8280271.fits")
    found = kopix.result(
        data / "fits/a8280271.fits", "overscan", "--cols", "3:13", "crop", "--cols", "16:528"
    )
    assert_array_equal(found, (raw - np.median(raw[:, 3:13], axis=1, keepdims=True))[:, 16:528])


@pytest.mark.parametrize(("level", "average"), [("median", np.nanmedian), ("mean", np.nanmean)])
def test_flats_are_brought_to_the_level_of_the_first(kopix, pixels, level, average):
    flats = pixels((20, 30, 41), "f4") * np.linspace(3, 1, 20, dtype="f4")[:, None, None]
    flats[2, 3, 4] = np.nan
    np.save("in.npy", flats)
    levels = average(flats.astype("f8"), axis=(1, 2), keepdims=True)
    results = []
    for cap in "1", "1G":
        kopix.succeeds(
            "combine", "in.npy", "out.npy", "--method", "median", "--normalise", level, "--memory", cap
        )
        results.append(np.load("out.npy"))
    assert_array_equal(*results)
    assert_allclose(results[0], np.nanmedian(flats / levels * levels[0], axis=0), rtol=1e-6)
    flats[7] = 0
    np.save("in.npy", flats)
    kopix.refuses("combine", "in.npy", "new.npy", "--normalise", level, saying=["frame 7", "above 0"])


def field(motions, shape, count, seed=0):
    """Each frame is what its shift and angle lay on a frame that has not moved."""
    random = np.random.default_rng(seed)
    stars = random.uniform(-0.6, 0.6, count) * shape[0] + 1j * random.uniform(-0.6, 0.6, count) * shape[1]
    heights = np.minimum(60 * (1 + random.pareto(1, count)), 3e4)
    rows, cols = (np.arange(side) - (side - 1) / 2 for side in shape)
    hot = 5000 * (random.random(shape) < 0.002)
    frames = []
    for down, along, degrees in motions:
        places = (stars - complex(down, along)) * np.exp(-1j * np.radians(degrees))
        width = random.uniform(2.5, 6)
        light = (heights * np.exp(-((rows[:, None] - places.real) ** 2) / width)) @ np.exp(
            -((cols - places.imag[:, None]) ** 2) / width
        )
        frames.append(random.poisson(light * 4 / width + 300 + 100 * cols / shape[1]) + hot)
    return np.array(frames, "u2")


def errors_at_the_corners(table, motions, shape):
    turn = (table[:, 4] - motions[:, 2] + 180) % 360 - 180
    return np.hypot(*(table[:, 1:3] - motions[:, :2]).T) + np.radians(abs(turn)) * np.hypot(*shape) / 2


@pytest.mark.parametrize(("shape", "count"), [((128, 128), 60), ((300, 420), 120), ((900, 1100), 400)])
def test_a_field_that_turns_and_flips(kopix, shape, count):
    motions = np.array([[0, 0, 0], [0.3, -1.2, 0.03], [7.5, 3.2, -4.1], [-12.2, 9.7, 180], [4, -15, 177.3]])
    stack = field(motions, shape, count)
    np.save("in.npy", stack)
    lines = kopix.succeeds("align", "in.npy", "out.npy", "--rotation", "--shifts", "-").splitlines()
    assert lines[0] == "frame,row_shift,col_shift,quality,angle"
    assert errors_at_the_corners(np.loadtxt(lines[1:], delimiter=","), motions, shape).max() < 0.2
    assert_array_equal(np.load("out.npy")[0], stack[0])


def test_a_turned_field_needs_rotation_and_a_strange_one_is_left_out(kopix):
    stack = field([[0, 0, 0], [2, 3, 180], [0, 0, 0], [1, 1, 5]], (200, 200), 90)
    stack[2] = field([[0, 0, 0]], (200, 200), 90, seed=1)
    np.save("in.npy", stack)
    np.save("good.npy", stack[[0, 1, 3]])
    kopix.refuses("align", "good.npy", "out.npy", saying=["frame 1 (", "--rotation"])
    kopix.refuses("align", "in.npy", "out.npy", "--rotation", saying=["frame 2 ("])
    done = kopix("align", "in.npy", "out.npy", "--rotation", "--skip-bad", "--memory", "1", "--shifts", "-")
    assert np.isnan(np.loadtxt(done.stdout.splitlines()[1:], delimiter=",")[:, 4]).tolist() == [0, 0, 1, 0]
    kopix.succeeds("align", "good.npy", "expected.npy", "--rotation")
    assert_array_equal(np.load("out.npy"), np.load("expected.npy"), strict=True)


def turning_field(degrees_a_frame):
    return field([[n, -2 * n, degrees_a_frame * n] for n in range(4)], (200, 240), 90, seed=1)


@pytest.mark.parametrize("options", [[], ["--reference", 3]])
def test_a_slight_turn_is_not_taken_for_a_shift(kopix, options):
    np.save("in.npy", turning_field(0.5))
    kopix.refuses("align", "in.npy", "out.npy", *options, saying=["4 pixels off", "--rotation"])
    kopix.succeeds("align", "in.npy", "out.npy", *options, "--min-quality", 0)
    np.save("in.npy", turning_field(0.1))
    kopix.succeeds("align", "in.npy", "new.npy", *options)


def test_two_frames_show_a_turn_if_it_matches_far_better(kopix):
    scene = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(260, 260)), 1)
    np.save("in.npy", np.array([scene, ndimage.rotate(scene, 3, reshape=False)])[:, 30:-30, 30:-30])
    kopix.refuses("align", "in.npy", "out.npy", saying=["frame 1 has turned by 3 degrees", "7 pixels off"])


def test_cloud_at_the_end_hides_no_turn(kopix):
    np.save("in.npy", np.concatenate([turning_field(0.5), *[field([[0, 0, 0]], (200, 240), 0)] * 4]))
    kopix.refuses("align", "in.npy", "out.npy", "--skip-bad", saying=["frame 3 has turned by 1."])


def test_spots_that_jitter_have_not_turned(kopix):
    random = np.random.default_rng(0)
    rows, cols = np.indices((128, 128))
    for stack in range(10):
        places = random.uniform(39, 89, (3, 2)) + random.normal(0, 0.5, (6, 3, 2))
        spots = [sum(np.exp(-((rows - y) ** 2 + (cols - x) ** 2) / 8) for y, x in frame) for frame in places]
        np.save("in.npy", (spots + random.normal(0, 0.02, (6, 128, 128))).astype("f4"))
        kopix.succeeds("align", "in.npy", f"out{stack}.npy")


def test_one_star_shows_no_angle(kopix):
    stack = field([[0, 0, 0], [1, 1, 3]], (100, 100), 0)
    rows, cols = np.indices((100, 100))
    np.save("in.npy", stack + 3000 * np.exp(-((rows - 40) ** 2 + (cols - 55) ** 2) / 4))
    kopix.refuses("align", "in.npy", "out.npy", "--rotation", saying=["frame 1 ("])


def test_the_asinh_stretch(kopix, pixels):
    frame = pixels((30, 40), "f4")
    np.save("in.npy", frame)
    low, high = np.percentile(frame.astype("f8"), [0.5, 99.5])
    found = kopix.result("in.npy", "convert", "--auto", "--stretch", "asinh", "--type", "f64")
    assert_allclose(
        found, np.arcsinh(10 * (frame.astype("f8") - low) / (high - low)) / np.arcsinh(10), atol=1e-12
    )


@pytest.mark.parametrize(
    ("cards", "steps", "first_row"),
    [
        ({}, "convert --auto --stretch asinh", -1),
        ({"ROWORDER": "BOTTOM-UP"}, "convert --auto", -1),
        ({}, "convert --auto flip --vertical", -1),
        ({"ROWORDER": "TOP-DOWN"}, "convert --auto", 0),
        ({}, "convert --type u8", 0),
    ],
)
def test_a_preview_of_a_fits_file_is_the_right_way_up(kopix, cards, steps, first_row):
    frame = np.zeros((5, 6), "u2")
    frame[0] = 255
    fits.writeto("in.fits", frame, fits.Header(cards))
    kopix.succeeds("run", "in.fits", "out.png", *steps.split())
    assert list(list(png.Reader("out.png").read()[2])[first_row]) == [255] * 6


def save_exposures(*seconds):
    for number, time in enumerate(seconds):
        sky = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 5.0 + number, "CRPIX2": 5.0}
        fits.writeto(f"e{number}.fits", np.full((8, 9), time, "f4"), fits.Header(sky | {"EXPTIME": time}))


@pytest.mark.parametrize(("method", "seconds"), [("mean", 60), ("median", 60), ("sum", 120)])
def test_normalised_frames_have_the_first_ones_exposure(kopix, method, seconds):
    save_exposures(60, 300)
    kopix.succeeds("combine", "e?.fits", "out.fits", "--normalise", "mean", "--method", method)
    assert fits.getval("out.fits", "EXPTIME") == seconds
    assert_allclose(fits.getdata("out.fits"), seconds)


def test_a_cube_of_unlike_exposures_fits_no_single_dark(kopix):
    save_exposures(60, 300)
    kopix.succeeds("run", "e?.fits", "cube.fits")
    kopix.refuses(
        "run", "cube.fits", "out.fits", "correct", "--dark", "e1.fits", status=2, saying=["60 to 300"]
    )


def test_a_cubes_coordinates_go_only_with_its_first_frame(kopix):
    save_exposures(60, 60)
    kopix.succeeds("run", "e?.fits", "cube.fits")
    kopix.succeeds("run", "cube.fits", "later.fits", "crop", "--cols", "1:")
    kopix.succeeds("run", "later.fits", "part%d.fits")
    for reference in 0, 1:
        kopix.succeeds(
            "align", "later.fits", f"on{reference}.fits", "--reference", reference, "--min-quality", 0
        )
    for name in "part", "on":
        first, second = (fits.getheader(f"{name}{number}.fits") for number in (0, 1))
        assert (first["CRPIX1"], "WCSFIRST" in first, "CRPIX1" in second) == (4, False, False)
