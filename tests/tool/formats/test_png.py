"""Palettes, history, and pictures whose meaning PNG has no tag for."""

from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from numpy.testing import assert_array_equal

UPRIGHT = {
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: lambda image: np.rot90(image, -1),
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: np.rot90,
}


def read_png(name):
    cols, rows, lines, _ = png.Reader(bytes=Path(name).read_bytes()).read()
    return np.array(list(lines)).reshape(rows, cols, -1).squeeze()


def save_palette(greys, indices, bits):
    with open("in.png", "wb") as file:
        png.Writer(8, 6, palette=[(grey,) * 3 for grey in greys], bitdepth=bits).write(file, indices.tolist())


@pytest.mark.parametrize(
    ("greys", "bits", "are_counts"),
    [
        ([min(2 * count, 255) for count in range(256)], 8, True),
        (range(0, 256, 17), 4, True),
        ([0, 10, 200, 255], 2, False),
        ([200, 0, 37], 8, False),
    ],
)
def test_grey_palettes(kopix, pixels, greys, bits, are_counts):
    indices = (pixels((6, 8)) % len(greys)).astype("u1")
    save_palette(greys, indices, bits)
    assert_array_equal(
        kopix.result("in.png"), indices if are_counts else np.array(greys, "u1")[indices], strict=True
    )


def test_a_falling_grey_palette(kopix, pixels):
    indices = pixels((6, 8), "u1")
    save_palette(range(255, -1, -1), indices, 8)
    assert_array_equal(kopix.result("in.png"), indices)
    kopix.succeeds("run", "in.png", "out.png")
    assert_array_equal(read_png("out.png"), 255 - indices)


def test_an_index_beyond_the_palette(kopix):
    save_palette([0, 1, 2], np.full((6, 8), 3), 8)
    kopix.refuses("info", "in.png", saying=["colour 3 in a palette of 3"])


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_a_png_shows_what_the_tiff_does(kopix, pixels, orientation):
    image = pixels((5, 7, 2))
    tags = [(274, "H", 1, orientation, True)]
    tifffile.imwrite("in.tif", image, photometric="miniswhite", extrasamples=["unassalpha"], extratags=tags)
    kopix.succeeds("run", "in.tif", "out.png")
    assert_array_equal(read_png("out.png"), UPRIGHT[orientation](image ^ np.array([65535, 0])))


def test_channels_that_are_no_colours(kopix, pixels):
    stains = pixels((3, 5, 7))
    tifffile.imwrite("stains.tif", stains, imagej=True, metadata={"axes": "CYX"})
    tifffile.imwrite("inks.tif", pixels((5, 7, 4)), photometric="separated")
    kopix.refuses("run", "stains.tif", "out.png", saying=["separate channels", "crop --channels"])
    kopix.refuses("run", "inks.tif", "out.png", saying=["CMYK", ".tif"])
    kopix.succeeds("run", "stains.tif", "out.png", "crop", "--channels", 1)
    assert_array_equal(read_png("out.png"), stains[1])


def test_history_and_axes(kopix, pixels):
    np.save("é\n.npy", pixels((5, 7, 3)))
    kopix.succeeds("run", "é\n.npy", "out.png", "--axes", "hwc")
    kopix.succeeds("run", "out.png", "out.png", "--axes", "hwc", "transpose")
    chunk = dict(png.Reader(bytes=Path("out.png").read_bytes()).chunks())[b"iTXt"]
    first, second = chunk.decode().split("\n")
    assert first.startswith("History\0")
    assert ".npy" in first
    assert second.endswith("transpose")
    for axes in ("chw", "nhw"):
        kopix.refuses("info", "out.png", "--axes", axes, status=2, saying=["contradicts"])
