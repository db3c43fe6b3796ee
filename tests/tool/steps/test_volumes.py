"""Steps that take the frames for a third axis, against SciPy."""

import mrcfile
import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from scipy import ndimage

KERNEL = np.arange(1.0, 41).reshape(2, 4, 5)

STEPS = {
    "gaussian --sigma 1x1.5x2": lambda v, mode: ndimage.gaussian_filter(v, (1, 1.5, 2), mode=mode),
    "gaussian --sigma 3x3x3 --order 1x0x0": lambda v, mode: ndimage.gaussian_filter(
        v, 3, (1, 0, 0), mode=mode
    ),
    "box --size 4x3x5": lambda v, mode: ndimage.uniform_filter(v, (4, 3, 5), mode=mode),
    "filter --depth 1,2,4": lambda v, mode: ndimage.correlate1d(v, [1, 2, 4], 0, mode=mode),
    "correlate --kernel kernel.npy": lambda v, mode: ndimage.correlate(v, KERNEL, mode=mode),
    "laplace --volume": lambda v, mode: ndimage.laplace(v, mode=mode),
    "gradient --volume": lambda v, mode: np.sqrt(sum(ndimage.sobel(v, a, mode=mode) ** 2 for a in range(3))),
    "median --size 3x3x3": lambda v, mode: ndimage.median_filter(v, 3, mode=mode),
    "median --size 5x1x3": lambda v, mode: ndimage.median_filter(v, (5, 1, 3), mode=mode),
    "dilate --size 4x3x2": lambda v, mode: ndimage.grey_dilation(v, (4, 3, 2), mode=mode),
    "open --size 3x3x5": lambda v, mode: ndimage.grey_opening(v, (3, 3, 5), mode=mode),
}


@pytest.fixture
def volume(kopix, pixels):
    values = pixels((30, 14, 21), "f8")
    np.save("in.npy", values)
    np.save("kernel.npy", KERNEL)
    return values


@pytest.mark.parametrize("border", ["reflect", "mirror", "nearest", "wrap", "constant"])
@pytest.mark.parametrize("words", STEPS)
def test_against_scipy(kopix, volume, words, border):
    found = kopix.result("in.npy", *words.split(), "--border", border)
    np.testing.assert_allclose(found, STEPS[words](volume, border), rtol=1e-11, atol=1e-10)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """It is larger than what a job may take beyond --memory."""
    path = tmp_path_factory.mktemp("volume") / "large.npy"
    np.save(path, np.random.default_rng(3).random((70, 400, 300), "f4"))
    yield path
    path.unlink()


@pytest.mark.parametrize(
    "words",
    [
        "gaussian --sigma 1x1x1 laplace --volume --border constant",
        "median --size 3x3x3 --border wrap close --size 2x3x3 --border wrap",
        "gaussian --sigma 2.5x1x1 --border mirror",
        "erode --size 3x1x1 bin --factor 3x2x2 gradient --volume",
        "crop --frames 3:60:2 correlate --kernel kernel.npy subtract --by 1",
    ],
)
def test_the_memory_changes_no_bit(kopix, large, words):
    np.save("kernel.npy", KERNEL)
    assert np.array_equal(
        kopix.result(large, "--memory", "1M", *words.split()), kopix.result(large, *words.split())
    )


@pytest.mark.parametrize("step", ["open", "close", "tophat"])
@pytest.mark.parametrize("memory", ["1", "150K", "300K"])
def test_an_even_side_at_a_mirrored_end(kopix, pixels, step, memory):
    np.save("in.npy", pixels((13, 150, 40), "f4"))
    for size in "2x1x1", "4x2x1":
        words = [step, "--size", size, "--border", "mirror"]
        assert np.array_equal(
            kopix.result("in.npy", "--memory", memory, *words), kopix.result("in.npy", *words)
        )


def test_bins_of_frames(kopix, volume):
    found = kopix.result("in.npy", "bin", "--factor", "4x2x3")
    np.testing.assert_allclose(found, volume[:28].reshape(7, 4, 7, 2, 7, 3).mean(axis=(1, 3, 5)))
    kopix.refuses("run", "in.npy", "out.npy", "bin", "--factor", "31x1x1", saying=["only 30"])


def test_bins_of_frames_keep_their_coordinates(kopix, volume):
    cards = {"CTYPE3": "FREQ", "CRPIX3": 2, "CRVAL3": 1e9, "CDELT3": 1e6}
    fits.writeto("in.fits", volume, fits.Header(cards))
    kopix.succeeds("run", "in.fits", "out.fits", "bin", "--factor", "4x1x1")
    before, after = (WCS(fits.getheader(name)).spectral for name in ("in.fits", "out.fits"))
    np.testing.assert_allclose(
        after.pixel_to_world_values([0, 1]), before.pixel_to_world_values([1.5, 5.5]), rtol=1e-12
    )

    mrcfile.write("in.mrc", volume.astype("f4"), voxel_size=(1, 2, 3))
    kopix.succeeds("run", "in.mrc", "out.mrc", "bin", "--factor", "4x2x3")
    with mrcfile.open("out.mrc") as binned:
        assert binned.voxel_size.item() == pytest.approx((3, 4, 12))
