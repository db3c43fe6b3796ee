"""correct: its formulas, and the files that it refuses to lay on one another."""

import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal

SHAPE = (6, 8)


def save(name, pixels, **cards):
    fits.writeto(name, np.asarray(pixels, "f4"), fits.Header(cards), overwrite=True)


@pytest.fixture
def night(kopix):
    """A bias, a dark current and a gain that differ from pixel to pixel, and a sky of 1000 counts."""
    random = np.random.default_rng(0)
    bias, current, gain = random.uniform((90, 0, 0.5), (110, 2, 1.5), (*SHAPE, 3)).transpose(2, 0, 1)
    save("bias.fits", bias, EXPTIME=0.001, IMAGETYP="Bias Frame")
    save("dark.fits", bias + 300 * current, EXPTIME=300)
    save("flat.fits", bias + 2 * current + 20_000 * gain, EXPOSURE=2.0)
    save("master.fits", 20_000 * gain, EXPTIME=2)
    save("in.fits", bias + 60 * current + 1000 * gain, EXPTIME=60)
    return {"bias": bias, "current": current, "gain": gain, "raw": fits.getdata("in.fits")}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--bias bias.fits", "raw - bias"),
        ("--dark bias.fits", "raw - bias"),
        ("--bias bias.fits --dark dark.fits", "1000 * gain"),
        ("--bias bias.fits --dark dark.fits --dark-scale 0.5", "raw - bias - 150 * current"),
        ("--dark dark.fits --dark-scale 0.5", "raw - (bias + 300 * current) / 2"),
        ("--bias bias.fits --dark dark.fits --master-flat master.fits", "1000 * gain.mean()"),
        ("--bias bias.fits --dark dark.fits --flat flat.fits", "0.05"),
        ("--bias bias.fits --dark dark.fits --dark-scale 0.2 --flat flat.fits", "0.05"),
        ("--bias bias.fits --flat flat.fits", "(raw - bias) / (2 * current + 20_000 * gain)"),
        ("--master-flat master.fits", "raw / gain * gain.mean()"),
        ("--flat master.fits", "raw / gain / 20_000"),
    ],
)
@pytest.mark.parametrize("fused", ["", "gaussian --sigma 0"])
def test_formulas(kopix, night, options, expected, fused):
    result = kopix.result("in.fits", "correct", *options.split(), *fused.split())
    assert_allclose(result, np.broadcast_to(eval(expected, night), SHAPE), rtol=2e-6)


@pytest.mark.usefixtures("night")
def test_a_crop_does_not_change_the_master_flats_mean(kopix):
    correct, crop = ["correct", "--master-flat", "master.fits"], ["crop", "--rows", "1:3", "--cols", "5:"]
    assert_array_equal(kopix.result("in.fits", *crop, *correct), kopix.result("in.fits", *correct, *crop))


@pytest.mark.usefixtures("night")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in.fits --dark dark.fits", ["dark.fits", "300 s", "in.fits for 60 s", "--bias", "--dark-scale"]),
        ("dark.fits --dark dark.fits --flat flat.fits", ["flat.fits for 2 s"]),
        ("in.fits --bias dark.fits --dark bias.fits", ["no bias"]),
        ("in.fits --bias dark.fits", ["no bias", "300 s"]),
        ("[di]*.fits --bias bias.fits --dark dark.fits", ["[di]*.fits", "60 to 300 s"]),
        ("in.fits --dark [di]*.fits", ["[di]*.fits", "60 to 300 s"]),
        ("in.fits --dark-scale 2 --bias bias.fits", ["--dark"]),
        ("in.fits --dark dark.fits --dark-scale -1", ["--dark-scale"]),
        ("in.fits --flat flat.fits --master-flat master.fits", ["--master-flat"]),
        ("in.fits --fill 1 --bias bias.fits", ["--fill"]),
    ],
)
def test_exposures_and_options_that_do_not_go_together(kopix, arguments, words):
    source, *options = arguments.split()
    kopix.refuses("run", source, "out.npy", "correct", *options, status=2, saying=words)


def test_exposures_as_cameras_state_them(kopix):
    save("dark.fits", np.ones(SHAPE), EXPTIME=59.98)
    command = ["run", "in.fits", "out.npy", "correct", "--dark", "dark.fits"]
    for cards in ({"EXPTIME": 60}, {"EXPTIME": "60.0"}, {"EXPTIME": "unknown"}, {}):
        save("in.fits", np.ones(SHAPE), **cards)
        kopix.succeeds(*command)
    primary = fits.PrimaryHDU(header=fits.Header({"EXPTIME": "3.0D1"}))
    fits.HDUList([primary, fits.ImageHDU(np.ones(SHAPE))]).writeto("in.fits", overwrite=True)
    kopix.refuses(*command, status=2, saying=["for 30 s"])


def test_a_flat_under_the_dark(kopix):
    for name, level in {"in": 1100, "dark": 100, "flat": 1, "zeros": 0}.items():
        np.save(name, np.full(SHAPE, level, "u2"))
    correct = ["run", "in.npy", "out.npy", "correct", "--dark", "dark.npy"]
    kopix.refuses(*correct, "--flat", "flat.npy", saying=["flat.npy", "under the dark", "--master-flat"])
    kopix.refuses(*correct, "--flat", "dark.npy", "box", "--size", 3, saying=["nowhere above the dark"])
    kopix.refuses(*correct, "--master-flat", "zeros.npy", saying=["zeros.npy", "mean is 0"])


@pytest.mark.parametrize("turn", ["flip --horizontal", "rotate --degrees 180", "transpose bin --factor 1"])
@pytest.mark.parametrize("option", ["--dark", "--master-flat", "--bad-pixels"])
def test_correct_after_a_turn(kopix, pixels, turn, option):
    np.save("in.npy", pixels((8, 8)))
    command = ["run", "in.npy", "out.npy", *turn.split(), "correct", option, "in.npy"]
    kopix.refuses(*command, status=2, saying=[f"put correct before {turn.split()[0]}"])


def test_rows_in_the_other_order(kopix, pixels):
    dark, mask = pixels((3, *SHAPE), "u1"), np.zeros(SHAPE)
    mask[2, 3] = 1
    save("in.fits", dark.mean(0) + 100 + 50 * mask, ROWORDER="TOP-DOWN")
    save("dark.fits", dark[:, ::-1], ROWORDER="bottom-up")
    save("mask.fits", mask[::-1], ROWORDER="BOTTOM-UP")
    steps = "crop --rows 1:4 correct --dark dark.fits --bad-pixels mask.fits"
    assert_allclose(kopix.result("in.fits", *steps.split()), np.full((3, 8), 100), rtol=1e-6)
    kopix.refuses("combine", "[im]*.fits", "out.npy", saying=["mask.fits", "ROWORDER"])


def test_darks_are_averaged_as_by_combine(kopix, pixels):
    darks = pixels((7, *SHAPE), "f4")
    darks[2, 3, 3] = darks[:, 0, 0] = np.nan
    np.save("darks.npy", darks)
    np.save("in.npy", np.zeros(SHAPE, "f4"))
    kopix.succeeds("combine", "darks.npy", "mean.npy")
    result = kopix.result("in.npy", "correct", "--dark", "darks.npy")
    assert_array_equal(result, -np.load("mean.npy"))
    assert np.isnan(result).sum() == 1


@pytest.mark.parametrize(("method", "written"), [("mean", "f32"), ("sum", "f64")])
def test_a_raw_dark_that_could_be_of_two_types(kopix, method, written):
    np.full((1, *SHAPE), 100, "u2").tofile("one.raw")
    np.save("in.npy", np.full(SHAPE, 1000, "u2"))
    kopix.succeeds("combine", "one.raw:u16", "dark.raw", "--shape", "6,8", "--method", method)
    correct = ["in.npy", "correct", "--dark"]
    kopix.refuses(
        "run", "in.npy", "out.npy", *correct[1:], "dark.raw", status=2, saying=[f"dark.raw:{written}"]
    )
    assert (kopix.result(*correct, f"dark.raw:{written}") == 900).all()
    np.full((2, *SHAPE), 100, "u2").tofile("two.raw")
    assert (kopix.result(*correct, "two.raw:u16") == 900).all()
    assert (kopix.result(*correct, "one.raw") == 900).all()
    np.save("in.npy", np.full(SHAPE, 1000, "i4"))
    kopix.refuses(
        "run", "in.npy", "out.npy", *correct[1:], "dark.raw", status=2, saying=[f"dark.raw:{written}"]
    )
    kopix.refuses("info", "one.raw:f16", "--shape", "6,8", status=2, saying=[":f16"])
    kopix.refuses("info", "one.raw:u16", "--shape", "6,8", "--input-type", "i16", status=2, saying=["i16"])
