"""destripe, paganin and sinograms, and jobs that change direction."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import scan_reference
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal

PAGANIN = "paganin --pixel-size 0.54 --distance 0.05 --energy 25 --ratio 200"
CHAIN = f"correct despeckle --threshold 0.1 --only bright destripe {PAGANIN} minus-log sinograms"
ANGLES = np.linspace(0, 180, 24)


def save_scan(name, projections, keys=(2, 1)):
    """After two frames with each of the keys, which are 2 for darks and 1 for flats."""
    extras = np.repeat(keys, 2)
    with h5py.File(name, "w") as file:
        file.create_group("entry").attrs["NX_class"] = "NXentry"
        detector = file.create_group("entry/instrument/detector")
        detector.attrs["NX_class"] = "NXdetector"
        levels = np.where(extras == 2, 100, 60_100)[:, None, None] + np.zeros(projections.shape[1:])
        detector["data"] = np.concatenate([levels.astype("u2"), projections])
        detector["image_key"] = np.r_[extras, np.zeros(len(projections), int)]
        detector["y_pixel_size"] = 2.5
        detector["y_pixel_size"].attrs["units"] = "um"
        file["entry/sample/rotation_angle"] = np.r_[0.0 * extras, ANGLES]


@pytest.fixture
def scan(kopix, pixels):
    projections = pixels((24, 24, 30)) // 2 + 10_000
    save_scan("scan.nxs", projections)
    return projections


def angles_along(name, axis):
    with h5py.File(name) as file:
        data = file["entry/data/data" if name.endswith(".nxs") else "data"]
        return data.dims[axis][0][:] if len(data.dims[axis]) else None


def row_scales(name):
    with h5py.File(name) as file:
        return [(scale.name, scale.attrs["units"], list(scale)) for scale in file["data"].dims[1].values()]


# NeXus gives a spacing as coordinates, which then follow the detector's rows. Plain HDF5 has none.
ROW_SCALES = {"sino.h5": [], "sino.nxs": [("/z", "um", list(2.5 * np.arange(24)))]}


@pytest.mark.parametrize(
    ("cols", "size", "dtype"), [(40, 5, "f4"), (640, 6, "u1"), (1100, 11, "f8"), (2001, 21, "i4")]
)
def test_destripe_with_its_default_size(kopix, pixels, cols, size, dtype):
    stack = pixels((30, 2, cols), dtype)
    np.save("in.npy", stack)
    assert_array_equal(kopix.result("in.npy", "destripe"), scan_reference.destripe(stack, size), strict=True)


@pytest.mark.parametrize("pixel_size", [0.54, 3, 40])
def test_paganin(kopix, pixels, pixel_size):
    stack = pixels((2, 41, 50)) / np.float32(65535) + np.linspace(0, 1, 50, dtype="f4")
    np.save("in.npy", stack)
    found = kopix.result("in.npy", *PAGANIN.replace("0.54", str(pixel_size)).split())
    assert_allclose(
        found, scan_reference.paganin(stack, pixel_size, 0.05, 25, 200), atol=3e-5 * np.ptp(stack)
    )


def test_the_whole_chain_under_any_memory(kopix, scan):
    transmission = (scan - np.float32(100)) / np.float32(60_000)
    clean = scan_reference.destripe(scan_reference.despeckle_bright(transmission, 0.1), 5)
    expected = -np.log(scan_reference.paganin(clean, 0.54, 0.05, 25, 200)).swapaxes(0, 1)
    found = kopix.result("scan.nxs", *CHAIN.split())
    assert_allclose(found, expected, atol=3e-5)
    for cap in "1", "3M":
        assert_array_equal(kopix.result("scan.nxs", "--memory", cap, *CHAIN.split()), found)


@pytest.mark.parametrize("output", ["out.npy", "out.tif", "out.h5 --compress zstd", "s%02d.tif"])
@pytest.mark.parametrize("cap", ["1", "1G"])
def test_sinograms_of_more_frames_than_are_gathered(kopix, pixels, output, cap):
    stack = pixels((50, 30, 700, 3))
    tifffile.imwrite("in.tif", stack, photometric="rgb", compression="zlib")
    kopix.succeeds("run", "in.tif", *output.split(), "--memory", cap, "sinograms")
    assert_array_equal(
        kopix.result(output.split()[0].replace("%02d", "*")), stack.swapaxes(0, 1), strict=True
    )


@pytest.mark.parametrize(
    "steps",
    [
        "sinograms|sinograms",
        "destripe|sinograms|gaussian --sigma 1|crop --frames ::2 --rows 3:",
        "transpose|destripe --size 4|destripe|convert --auto",
        "box --size 3x1x1|crop --frames ::-2|box --size 3x1x1 --border wrap",
        "fft|sinograms",
    ],
)
def test_a_job_that_changes_direction_equals_its_steps_one_by_one(kopix, pixels, steps):
    np.save("in.npy", pixels((21, 40, 33)))
    together = [
        kopix.result("in.npy", "--memory", cap, *steps.replace("|", " ").split()) for cap in ("1", "1G")
    ]
    for step in steps.split("|"):
        np.save("in.npy", kopix.result("in.npy", *step.split()))
    for found in together:
        assert_array_equal(found, np.load("in.npy"), strict=True)


def test_the_disk_serves_only_where_the_memory_does_not(kopix, pixels):
    np.save("in.npy", pixels((40, 100, 500)))
    command = ["run", "in.npy", "out.npy", "minus-log", "destripe"]
    nowhere = os.environ | {"TMPDIR": "absent"}
    kopix.refuses(*command[:3], "--memory", "4M", *command[3:], saying=["TMPDIR"], env=nowhere)
    assert kopix(*command, env=nowhere).returncode == 0


def test_a_cap_that_is_too_low_names_one_for_all_legs(kopix):
    np.save("in.npy", np.zeros((4, 2400, 2400), "u1"))
    steps = ["transpose", "destripe", "convert", "--type", "f32", "transpose", "sinograms"]
    done = kopix("run", "in.npy", "out.npy", "--memory", "1M", *steps)
    kopix.succeeds("run", "in.npy", "out.npy", "--memory", done.stderr.split()[-1], *steps)


@pytest.mark.usefixtures("scan")
@pytest.mark.parametrize("name", ["sino.h5", "sino.nxs"])
def test_the_angles_follow_their_frames(kopix, name):
    steps = "crop --frames ::-1 destripe sinograms crop --rows 2:20 bin --factor 2x1"
    kopix.succeeds("run", "scan.nxs", name, *steps.split())
    assert_allclose(angles_along(name, 1), ANGLES[::-1][2:20].reshape(9, 2).mean(axis=1))
    # There are as many rows as angles.
    kopix.succeeds("run", "scan.nxs", name, "sinograms")
    with h5py.File(name) as file:
        assert file["data"].attrs["frame_spacing"] == 2.5
    kopix.succeeds("run", name, "back.h5", "sinograms", "destripe")
    assert_allclose(angles_along("back.h5", 0), ANGLES)
    assert row_scales("back.h5") == ROW_SCALES[name]
    kopix.refuses("run", name, "out.h5", "destripe", status=2, saying=["put sinograms before it"])


@pytest.mark.usefixtures("scan")
@pytest.mark.parametrize("name", ["sino.h5", "sino.nxs"])
def test_the_angles_turn_with_a_sinogram(kopix, name):
    steps = "sinograms flip --vertical transpose crop --cols 2:20 bin --factor 1x2"
    kopix.succeeds("run", "scan.nxs", name, *steps.split())
    assert_allclose(angles_along(name, 2), ANGLES[::-1][2:20].reshape(9, 2).mean(axis=1))
    # There are as many frames as angles.
    kopix.succeeds("run", "scan.nxs", name, "sinograms", "transpose")
    kopix.refuses("run", name, "out.h5", "destripe", status=2, saying=["put transpose and sinograms before"])
    kopix.succeeds("run", name, "back.h5", "transpose", "sinograms", "destripe")
    assert_allclose(angles_along("back.h5", 0), ANGLES)
    kopix.succeeds("run", name, "back.npy", "transpose", "fft", "ifft", "--real", "sinograms", "destripe")
    kopix.succeeds("run", name, "swapped.h5", "sinograms")
    assert_allclose(angles_along("swapped.h5", 2), ANGLES)
    assert row_scales("swapped.h5") == ROW_SCALES[name]
    kopix.succeeds("run", name, "slanted.h5", "rotate", "--degrees", 30)
    assert all(angles_along("slanted.h5", axis) is None for axis in (1, 2))


@pytest.mark.usefixtures("scan")
def test_a_series_of_sinograms_keeps_only_the_angles_that_it_shares(kopix):
    kopix.succeeds("run", "scan.nxs", "a.h5", "sinograms")
    kopix.succeeds("run", "scan.nxs", "b.h5", "sinograms")
    kopix.succeeds("run", "scan.nxs", "c.h5", "sinograms", "flip", "--vertical")
    kopix.succeeds("run", "a.h5", "b.h5", "-o", "same.h5")
    assert_allclose(angles_along("same.h5", 1), ANGLES)
    kopix.succeeds("run", "a.h5", "c.h5", "-o", "mixed.h5")
    assert angles_along("mixed.h5", 1) is None


def test_sinograms_keep_no_sky_coordinates(kopix, pixels):
    cards = {"OBJECT": "kept", "CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 10, "CRVAL2": 20}
    fits.writeto("in.fits", pixels((5, 6, 7)), fits.Header(cards))
    kopix.succeeds("run", "in.fits", "out.fits", "sinograms")
    header = fits.getheader("out.fits")
    assert (header["OBJECT"], "CRVAL2" in header) == ("kept", False)


@pytest.mark.usefixtures("scan")
@pytest.mark.parametrize(
    ("steps", "status", "words"),
    [
        ("crop --frames :2 destripe", 1, "at least 3 frames, but has 2"),
        ("destripe --size 256", 2, "1 to 255"),
        ("sinograms destripe", 2, "put destripe before sinograms"),
        ("sinograms transpose sinograms destripe", 2, "put destripe before sinograms"),
        ("sinograms correct", 2, "put correct before sinograms"),
        (PAGANIN.replace("25", "0"), 2, "energy is 0"),
        (PAGANIN.replace("25", "25000"), 2, "keV"),
        (PAGANIN.replace("0.05", "-1"), 2, "distance is -1"),
        (PAGANIN.replace("0.54", "5.4e-7"), 2, "micrometres"),
    ],
)
def test_refusals(kopix, steps, status, words):
    kopix.refuses("run", "scan.nxs", "out.h5", *steps.split(), status=status, saying=[words])


@pytest.mark.parametrize(("keys", "words"), [([1], "no darks"), ([2], "no flats")])
def test_a_scan_without_darks_or_flats(kopix, scan, keys, words):
    save_scan("scan.nxs", scan, keys)
    kopix.refuses("run", "scan.nxs", "out.h5", *CHAIN.split(), status=2, saying=[words])
    assert not Path("out.h5").exists()


@pytest.mark.parametrize("before", ["correct", "minus-log", "overscan --cols 0:3"])
def test_a_scans_own_darks_fit_only_its_counts(kopix, scan, before):
    kopix.refuses(
        "run", "scan.nxs", "out.h5", *before.split(), "correct", status=2, saying=["put correct first"]
    )


def test_angles_of_the_projections_alone(kopix, scan):
    with h5py.File("scan.nxs", "a") as file:
        del file["entry/sample/rotation_angle"]
        file["entry/sample/rotation_angle"] = ANGLES
    kopix.succeeds("run", "scan.nxs", "out.h5", "correct", "sinograms")
    assert_array_equal(angles_along("out.h5", 1), ANGLES)
