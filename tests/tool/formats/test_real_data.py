"""Files from real detectors and other programs. They are not part of this repository."""

import hashlib
import json

import numpy as np
import png
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

EXOTIC = {
    "tiff/shapes_multi_size.tif": "pages differ",
    "tiff/shapes_multi_color.tif": "pages differ",
    "tiff/multipage.tiff": "pages differ",
}


def expanded_palette(path):
    """The colours of a palette image, by another reader; None for any other image."""
    if path.suffix == ".png":
        _, _, rows, info = png.Reader(bytes=path.read_bytes()).read()
        if info["planes"] == 1 and "palette" in info:
            return np.array([colour[:3] for colour in info["palette"]], "u1")[np.array(list(rows))]
    elif path.suffix != ".npy":
        with tifffile.TiffFile(path) as tiff:
            if tiff.pages[0].photometric == tifffile.PHOTOMETRIC.PALETTE:
                return tiff.pages[0].colormap.T[tiff.asarray()]
    return None


@pytest.mark.parametrize("folder", ["png", "photos", "npy", "tiff", "xray-diad", "neutron-edge-GPL3"])
def test_files_hold_what_is_expected(kopix, data, folder):
    expected = json.loads((data / "EXPECTED.json").read_text())
    names = [name for name in expected if name.startswith(folder + "/") and not name.endswith(".raw")]
    assert names
    for name in names:
        if name in EXOTIC:
            kopix.refuses("run", data / name, "out.npy", status=2, saying=[name, EXOTIC[name]])
            continue
        result = kopix.result(data / name, *(["--axes", "hwc"] if name.endswith("RGB_U8.npy") else []))
        if (colours := expanded_palette(data / name)) is not None:
            assert_array_equal(result, colours, err_msg=name, strict=True)
            continue
        pages = expected[name]
        for frame, page in zip(result if len(pages) > 1 else [result], pages, strict=True):
            dtype = np.dtype(page["dtype"]).newbyteorder("<")
            assert frame.dtype == {"bool": "u1", "int8": "i2"}.get(dtype.name, dtype), name
            assert list(frame.shape) == page["shape"], name
            assert hashlib.sha256(frame.astype(dtype).tobytes()).hexdigest() == page["sha256"], name


@pytest.mark.parametrize("darks", ["darks.npy", "darks_100x22x26_u16le.raw"])
def test_xray_projections(kopix, data, darks):
    folder = data / "xray-diad"
    result = kopix.result(
        folder / "projections.npy", "correct", "--dark", folder / darks, "--flat", folder / "flats.npy"
    )
    assert result.shape == (301, 22, 26)
    figures = [result.min(), result.max(), result.mean(dtype="f8")]
    assert_allclose(figures, [0.378960894, 1.302839637, 0.844854386], rtol=3e-7)


def test_the_main_job_on_neutron_radiographs(kopix, data):
    paths = [data / "neutron-edge-GPL3" / name for name in ("edge20mm_0000.tif", "dc.tif", "ob.tif")]
    correct = ["correct", "--dark", paths[1], "--flat", paths[2]]
    corrected = kopix.result(paths[0], *correct)
    figures = [corrected.min(), corrected.max(), corrected.mean(dtype="f8"), np.median(corrected)]
    assert_allclose(figures, [-1.525257158, 1.299749963, 0.416816482, 0.053696404], rtol=3e-7)

    kopix.succeeds(
        "run",
        paths[0],
        "out.png",
        *correct,
        "gaussian",
        "--sigma",
        2,
        "convert",
        "--type",
        "u8",
        "--scale",
        255,
    )
    raw, dark, flat = (tifffile.imread(path).astype("f8") for path in paths)
    exact = np.clip(255 * ndimage.gaussian_filter((raw - dark) / (flat - dark), 2), 0, 255)
    result = np.array(list(png.Reader(bytes=(kopix.folder / "out.png").read_bytes()).read()[2]))
    # Only a value within f32's error of a tie may round the other way.
    assert np.abs(result - exact).max() < 0.5 + 1e-4
