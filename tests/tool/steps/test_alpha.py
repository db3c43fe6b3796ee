"""Alpha is no data: steps leave it out, and opaque stays opaque."""

import json

import numpy as np
import png
import pytest
import tifffile
from element_types import TYPES
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture(params=[1, 3])
def picture(request, kopix, pixels):
    """Opaque, but for its first row. Its twin has no alpha."""
    image = pixels((12, 16, request.param + 1), "u1") // 2
    image[1:, :, -1] = 255
    mode = "RGBA" if request.param == 3 else "LA"
    png.from_array(image.reshape(12, -1), mode).save("in.png")
    png.from_array((image // 4 | [[[0] * request.param + [255]]]).reshape(12, -1).tolist(), mode).save(
        "dark.png"
    )
    np.save("twin.npy", image[None, ..., :-1])
    np.save("dark.npy", image[None, ..., :-1] // 4)
    png.from_array([[0, 255] * 15 + [1, 255]] * 12, "LA").save("mask.png")
    np.save("mask.npy", np.broadcast_to(np.arange(16) == 15, (12, 16)))
    return image


@pytest.mark.parametrize(
    "steps",
    [
        "correct --dark dark.{}",
        "correct --dark dark.npy --master-flat dark.{} gaussian --sigma 1 convert --type u8 --scale 0.5",
        "correct --bad-pixels mask.{}",
        "filter --horizontal 1,-1",
        "box --size 3 --border constant",
        "median --size 3",
        "bandpass --low 0.1",
        "fft ifft --real",
        "convert --type u8 --scale 0.5 --offset 3",
        "convert --auto",
    ],
)
def test_steps_leave_alpha_as_it_is(kopix, picture, steps):
    result = kopix.result("in.png", *steps.format("png").split())
    assert_allclose(result[..., :-1], kopix.result("twin.npy", *steps.format("npy").split())[0], atol=1e-3)
    assert_array_equal(result[..., -1], picture[..., -1])


@pytest.mark.parametrize("dtype", TYPES)
def test_opaque_stays_opaque_in_every_type(kopix, picture, dtype):
    name = f"{dtype[0]}{8 * int(dtype[1])}"
    full = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    kopix.succeeds("run", "in.png", "out.tif", "convert", "--type", name)
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].extrasamples == (tifffile.EXTRASAMPLE.UNASSALPHA,)
        assert (file.asarray()[1:, :, -1] == full).all()
    assert_array_equal(kopix.result("out.tif", "convert", "--type", "u8"), picture)


@pytest.mark.usefixtures("picture")
@pytest.mark.parametrize(
    "steps", ["bin --factor 2 --sum", "resize --rows 6 --cols 5", "spectrum", "transpose"]
)
def test_alpha_follows_the_geometry(kopix, steps):
    result = kopix.result("in.png", "crop", "--rows", "1:", *steps.split(), "convert", "--type", "u16")
    assert (result[..., -1] == 65535).all()


def test_the_commands_on_stacks(kopix, pixels):
    scene = pixels((70, 70, 4), "u1") // 2
    scene[..., 3] = 255
    stack = np.array([scene[n : n + 64, :64] for n in (0, 3)])
    tifffile.imwrite("in.tif", stack, photometric="rgb", extrasamples=["unassalpha"])
    assert json.loads(kopix.succeeds("stats", "in.tif", "--json"))["total"]["sum"] == stack[..., :3].sum()
    kopix.succeeds("combine", "in.tif", "sum.npy", "--method", "sum", "--memory", "1")
    assert_array_equal(np.load("sum.npy"), stack.sum(0) // [1, 1, 1, 2])
    kopix.succeeds("align", "in.tif", "aligned.tif")
    alpha = kopix.result("aligned.tif", "convert", "--auto")[1, :, 1:-1, 3]
    assert (alpha[:3] == 0).all()
    assert (alpha[4:] == 255).all()
    kopix.succeeds("combine", "aligned.tif", "sum.npy", "--method", "sum")
    assert (np.load("sum.npy")[..., 3] == 1).all()


def test_four_bands_or_frames_are_all_data(kopix, pixels):
    bands = pixels((6, 8, 4), "u1")
    np.save("bands.npy", bands)
    kopix.succeeds("run", "bands.npy", "bands.tif", "--axes", "hwc")
    tifffile.imwrite("frames.tif", bands.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    tifffile.imwrite("marked.tif", bands, photometric="rgb")
    for source in (["bands.tif"], ["frames.tif"], ["marked.tif", "--no-alpha"]):
        assert_array_equal(kopix.result(*source, "convert", "--type", "i16", "--offset", -9), bands - 9.0)


def test_alpha_that_is_not_the_last_channel(kopix, pixels):
    tifffile.imwrite(
        "in.tif", pixels((6, 8, 5)), photometric="rgb", extrasamples=["assocalpha", "unspecified"]
    )
    kopix.refuses("run", "in.tif", "out.npy", "box", "--size", 3, saying=["channel 3 of 5", "--no-alpha"])
    kopix.succeeds("run", "in.tif", "out.tif", "transpose")
    with tifffile.TiffFile("out.tif") as file:
        assert file.pages[0].extrasamples == (1, 0)
