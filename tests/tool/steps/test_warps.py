"""Warps, remapping and turns, against SciPy."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from scipy import ndimage

MODES = {
    "reflect": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "grid-wrap",
    "constant": "grid-constant",
}


@pytest.fixture
def frame(kopix, pixels):
    values = pixels((45, 70), "f8")
    np.save("in.npy", values)
    return values


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("order", [0, 1, 3])
def test_warp_and_remap(kopix, frame, border, order):
    matrix, offset = np.array([[0.9, 0.21], [-0.3, 1.1]]), np.array([-7.3037, 2.2071])
    expected = ndimage.affine_transform(frame, matrix, offset, order=order, mode=MODES[border])
    how = ["--order", order, "--border", border]
    numbers = ",".join(map(str, np.c_[matrix, offset].ravel()))
    # Past a flat border, SciPy's spline is good to 12 pixels of padding.
    tolerance = 1e-4 if order == 3 and border in ("nearest", "constant") else 1e-10
    np.testing.assert_allclose(
        kopix.result("in.npy", "warp", "--matrix", numbers, *how), expected, atol=tolerance
    )
    np.save("map.npy", np.indices(frame.shape).transpose(1, 2, 0) @ matrix.T + offset)
    np.testing.assert_allclose(
        kopix.result("in.npy", "remap", "--map", "map.npy", *how), expected, atol=tolerance
    )


@pytest.mark.parametrize("degrees", [10, -123.4, 405])
@pytest.mark.parametrize("keeps_size", [False, True])
def test_rotate(kopix, frame, degrees, keeps_size):
    found = kopix.result("in.npy", "rotate", "--degrees", degrees, *["--keep-size"] * keeps_size)
    expected = ndimage.rotate(frame, degrees, reshape=not keeps_size, order=1, cval=np.nan)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_a_nan_in_a_map_gives_nan(kopix, frame):
    np.save("map.npy", np.array([[[np.nan, 1], [2, 3], [1e30, 0], [4, -np.inf], [0, 0]]] * 6))
    found = kopix.result("in.npy", "remap", "--map", "map.npy", "--border", "wrap")
    assert np.array_equal(found[0], [np.nan, frame[2, 3], np.nan, np.nan, frame[0, 0]], equal_nan=True)


@pytest.mark.parametrize("step", ["rotate --degrees 25", "warp --matrix 0.8,0.1,2,-0.2,1.1,3"])
def test_a_star_keeps_its_place_on_the_sky(kopix, step):
    rows, cols = np.indices((60, 80))
    sky = WCS(naxis=2)
    sky.wcs.ctype, sky.wcs.crval = ["RA---TAN", "DEC--TAN"], [30, 40]
    sky.wcs.crpix, sky.wcs.cdelt = [10, 20], [-1e-3, 1e-3]
    fits.writeto("in.fits", np.exp(-((rows - 25) ** 2 + (cols - 47) ** 2) / 8), sky.to_header())
    kopix.succeeds("run", "in.fits", "out.fits", *step.split())
    turned, header = fits.getdata("out.fits", header=True)
    row, col = ndimage.center_of_mass(np.nan_to_num(turned))
    np.testing.assert_allclose(
        WCS(header).pixel_to_world_values(col, row), sky.pixel_to_world_values(47, 25), atol=2e-5, rtol=0
    )


def test_a_remapped_image_has_no_sky_coordinates(kopix):
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 3, "CRPIX2": 4, "OBJECT": "M31"}
    fits.writeto("in.fits", np.ones((6, 8), "f4"), fits.Header(cards))
    np.save("map.npy", np.ones((6, 8, 2)))
    kopix.succeeds("run", "in.fits", "out.fits", "remap", "--map", "map.npy")
    assert set(fits.getheader("out.fits")) & set(cards) == {"OBJECT"}


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("warp --matrix 1,2,0,2,4,0", "singular"),
        ("warp --matrix 1,0,0,0,1,nan", "six finite numbers"),
        ("warp --matrix 1,0,0,0,1,0 --order 2", "--order"),
        ("rotate --degrees inf", "--degrees"),
        ("rotate --degrees 10 --border-value 3", "--border constant"),
    ],
)
def test_bad_options_are_wrong_usage(kopix, frame, words, saying):
    kopix.refuses("run", "in.npy", "out.npy", *words.split(), status=2, saying=[saying])


def test_a_map_needs_two_channels(kopix, frame):
    kopix.refuses("run", "in.npy", "out.npy", "remap", "--map", "in.npy", saying=["rows x columns x 2"])
