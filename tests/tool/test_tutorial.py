"""Runs the commands of docs/tutorials as they stand."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import ccdproc
import h5py
import numpy as np
import pytest
import scan_reference
from astropy import units
from astropy.io import fits
from astropy.nddata import CCDData
from astropy.wcs import WCS
from numpy.testing import assert_allclose

SOURCE = Path(__file__).parents[2]


def follow(kopix, name, without=None):
    page = (SOURCE / f"docs/tutorials/{name}.md").read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    path = os.pathsep.join(
        [str(Path(kopix.program).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
    )
    environment = os.environ | {"PATH": path, "KOPIX_SOURCE": str(SOURCE)}
    for old, new in (without or {}).items():
        commands = commands.replace(old, new)
    subprocess.run(["bash", "-ec", commands], env=environment, check=True, timeout=120)
    pictures = re.findall(r"\]\((\w+\.png)\)", page)
    assert len(pictures) >= 2
    assert all(
        (SOURCE / "docs/tutorials" / picture).is_file() and Path(picture).is_file() for picture in pictures
    )


def check_sinograms(frames, keys, angles):
    dark, flat = (frames[keys == key].mean(axis=0) for key in (2, 1))
    transmission = ((frames[keys == 0] - dark) / (flat - dark)).astype("f4")
    clean = scan_reference.destripe(scan_reference.despeckle_bright(transmission, 0.1), 5)
    expected = -np.log(scan_reference.paganin(clean, 3.25, 0.05, 25, 40, margin=32)).swapaxes(0, 1)
    with h5py.File("sino.h5") as file:
        assert_allclose(file["rotation_angle"], angles[keys == 0])
        found = file["data"][:]
    # Rounding may put a pixel on the other side of the threshold, or of its neighbour in rank.
    assert np.percentile(abs(found - expected), 99) < 2e-4
    return found


def test_tomography_gives_back_the_phantom(kopix):
    follow(kopix, "tomography")
    with h5py.File("scan.nxs") as file:
        detector = file["entry/instrument/detector"]
        found = check_sinograms(
            detector["data"][:], detector["image_key"][:], file["entry/sample/rotation_angle"][:]
        )
    phantom = runpy.run_path(SOURCE / "examples/phantom_scan.py")
    truth = np.stack([phantom["attenuation"](angle) for angle in phantom["ANGLES"]], axis=1)
    plain = kopix.result("scan.nxs", "correct", "minus-log", "sinograms")
    assert np.std(found - truth) < 0.01
    assert np.std((found - truth).mean(axis=1)) < np.std((plain - truth).mean(axis=1)) / 4


def test_tomography_of_a_real_scan(kopix, data):
    scan = data / "xray-diad/k11-18014.nxs"
    follow(kopix, "tomography", {"python3": "true", "scan.nxs": f"'{scan}'", "--frames 32": "--frames 11"})
    with h5py.File(scan) as file:
        keys = file["entry/instrument/imaging/image_key"][:]
        angles = file["entry/imaging_sum/gts_theta_value"][:]
        assert check_sinograms(file["entry/imaging/data"][:], keys, angles).shape == (22, 3001, 26)


def calibrated_by_ccdproc():
    def trimmed(kind):
        frames = [CCDData.read(name, unit="adu") for name in sorted(Path().glob(f"{kind}_*.fits"))]
        return [ccdproc.subtract_overscan(frame, frame[:, 256:], median=True)[:, :256] for frame in frames]

    def master(frames, **options):
        return ccdproc.combine(frames, method="median", **options)

    bias = master(trimmed("bias"))
    dark = ccdproc.subtract_bias(master(trimmed("dark")), bias)
    flat = master(
        [ccdproc.subtract_bias(frame, bias) for frame in trimmed("flat")],
        scale=lambda data: 1 / np.ma.median(data),
    )
    exposures = {"exposure_key": ccdproc.Keyword("EXPTIME", units.s), "dark_scale": True}
    return [
        ccdproc.ccd_process(frame, master_bias=bias, dark_frame=dark, master_flat=flat, **exposures)
        for frame in trimmed("light")
    ]


def photometry(image, rows, cols):
    """The flux and the centroid of each star, above the sky round it."""
    found = []
    for row, col in zip(rows, cols, strict=True):
        down, along = np.indices((19, 19)) + np.array([round(row) - 9, round(col) - 9])[:, None, None]
        distance = np.hypot(down - row, along - col)
        light = (image[down, along] - np.median(image[down, along][distance > 7])) * (distance < 6)
        found.append([light.sum(), (light * down).sum() / light.sum(), (light * along).sum() / light.sum()])
    return np.array(found).T


@pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")
def test_astronomy_keeps_fluxes_and_coordinates_and_agrees_with_ccdproc(kopix):
    follow(kopix, "astronomy")
    expected = calibrated_by_ccdproc()
    for number, frame in enumerate(expected):
        assert_allclose(fits.getdata(f"clean_{number:02}.fits"), frame.data, rtol=1e-5, atol=1e-2)

    stack, header = fits.getdata("stack.fits", header=True)
    stars = runpy.run_path(SOURCE / "examples/synthetic_night.py")["STARS"]
    cols, rows = WCS(header).all_world2pix(stars[:, 0], stars[:, 1], 0)
    apart = np.sort(np.hypot(rows - rows[:, None], cols - cols[:, None]), axis=1)[:, 1] > 11
    # A galaxy lies there.
    apart &= np.hypot(stars[:, 0] - 150.01, stars[:, 1] - 2.02) > 0.012
    chosen = apart & (stars[:, 2] > 15_000) & (np.maximum(abs(rows - 128), abs(cols - 128)) < 115)
    assert chosen.sum() >= 8
    flux, down, along = photometry(stack, rows[chosen], cols[chosen])
    assert_allclose(flux, stars[chosen, 2], rtol=0.01)
    assert np.hypot(down - rows[chosen], along - cols[chosen]).max() < 0.2

    # ccdproc lays the frames on each other by their true coordinates.
    projected = [ccdproc.wcs_project(frame, expected[0].wcs) for frame in expected]
    theirs = ccdproc.combine(projected, method="median").data
    assert_allclose(flux, photometry(theirs, rows[chosen], cols[chosen])[0], rtol=0.01)
