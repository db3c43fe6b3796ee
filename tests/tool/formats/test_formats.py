"""Each format, against another reader or writer."""

import json
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile
from element_types import TYPES
from numpy.testing import assert_array_equal

WIDENED = {"i1": "i2", "i8": "f8", "u8": "f8"}


def assert_same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def read_png(name):
    cols, rows, lines, info = png.Reader(bytes=Path(name).read_bytes()).read()
    return np.array(list(lines), f"u{info['bitdepth'] // 8}").reshape(rows, cols, -1)


@pytest.mark.parametrize("dtype", TYPES + list(WIDENED))
@pytest.mark.parametrize("byte_order", "<>")
def test_every_type_is_read_in_both_byte_orders(kopix, pixels, dtype, byte_order):
    stack = pixels((3, 5, 7), byte_order + dtype)
    np.save("c.npy", stack)
    np.save("fortran.npy", np.asfortranarray(stack))
    tifffile.imwrite("in.tif", stack, byteorder=byte_order, photometric="minisblack")
    for name in ("c.npy", "fortran.npy", "in.tif"):
        assert_same(kopix.result(name), stack.astype(WIDENED.get(dtype, dtype)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(5, 7), (2, 5, 7), (2, 5, 7, 2), (2, 5, 7, 3), (2, 5, 7, 4), (2, 5, 7, 6)])
def test_tiff_and_raw_output(kopix, pixels, dtype, shape):
    image = pixels(shape, dtype)
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", "out.TIF", *(["--axes", "nhwc"] if len(shape) == 4 else []))
    kopix.succeeds("run", "in.npy", "out.raw")
    assert_same(tifffile.imread("out.TIF"), image)
    assert Path("out.raw").read_bytes() == image.tobytes()


@pytest.mark.parametrize(
    "layout",
    [
        {"bigtiff": True},
        {"bigtiff": True, "byteorder": ">", "tile": (16, 16)},
        {"rowsperstrip": 5, "compression": "zlib", "predictor": True},
        {"planarconfig": "separate"},
        {"planarconfig": "separate", "rowsperstrip": 4, "compression": "zlib"},
        {"planarconfig": "separate", "tile": (16, 16)},
    ],
    ids=str,
)
def test_tiff_layouts(kopix, pixels, layout):
    stack = pixels((2, 17, 19, 3))
    stored = np.moveaxis(stack, -1, 1) if "planarconfig" in layout else stack
    tifffile.imwrite("in.tif", stored, photometric="rgb", **layout)
    assert_same(kopix.result("in.tif"), stack)


def test_tiff_planes_become_pixels(kopix):
    planes = np.array([[[1, 2]], [[3, 4]], [[5, 6]]], "u2")
    tifffile.imwrite("in.tif", planes, photometric="rgb", planarconfig="separate")
    assert kopix.result("in.tif").tolist() == [[[1, 3, 5], [2, 4, 6]]]


@pytest.mark.parametrize("one_header", [False, True])
@pytest.mark.parametrize("byte_order", "<>")
def test_imagej_stacks(kopix, pixels, one_header, byte_order):
    stack = pixels((6, 9, 11))
    tifffile.imwrite(
        "in.tif", stack, imagej=True, metadata={"axes": "ZYX"}, truncate=one_header, byteorder=byte_order
    )
    assert_same(kopix.result("in.tif"), stack)


def test_ome_and_several_series(kopix, pixels):
    stack = pixels((6, 5, 7))
    tifffile.imwrite("in.ome.tif", stack.reshape(3, 2, 5, 7), metadata={"axes": "TZYX"})
    for part in (stack[:1], stack[1:]):
        tifffile.imwrite("in.tif", part, append=True)
    assert_same(kopix.result("in.ome.tif"), stack)
    assert_same(kopix.result("in.tif"), stack)


def test_metamorph_stacks(kopix, pixels):
    stack = pixels((4, 5, 7))
    tifffile.imwrite("in.stk", stack[0], metadata=None, extratags=[(33629, "2I", 4, (1, 1) * 4, False)])
    with open("in.stk", "ab") as file:
        file.write(stack[1:].tobytes())
    assert_same(kopix.result("in.stk"), stack)


def test_tiff_previews_are_no_frames(kopix, pixels):
    image = pixels((20, 30))
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(image)
        tiff.write(image[::4, ::4], subfiletype=1)
    assert_same(kopix.result("in.tif"), image)


@pytest.mark.parametrize(("dtype", "factor"), [("u1", 257), ("u1", 256), ("u2", 1)])
def test_tiff_palettes_keep_their_precision(kopix, pixels, dtype, factor):
    indices, colours = pixels((5, 7), "u1"), pixels((256, 3), dtype)
    tifffile.imwrite("in.tif", indices, photometric="palette", colormap=colours.T.astype("u2") * factor)
    assert_same(kopix.result("in.tif"), colours[indices])


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_both_ways(kopix, pixels, dtype, channels):
    image = pixels((9, 11, channels), dtype)
    mode = ["L", "LA", "RGB", "RGBA"][channels - 1] + f";{8 * image.itemsize}"
    png.from_array(image.reshape(9, -1).tolist(), mode, {"interlace": True}).save("in.png")
    assert_same(kopix.result("in.png"), image.squeeze())
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", "out.png", "--axes", "hwc")
    assert_same(read_png("out.png"), image)


def test_png_16_bit_colour_is_big_endian_in_every_channel(kopix):
    image = np.array([[[258, 772, 1286], [1, 256, 65280]]], "u2")
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", "out.png", "--axes", "hwc")
    assert_same(read_png("out.png"), image)


@pytest.mark.parametrize(
    ("header", "length_format", "version"),
    [
        ("{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3), }", "<H", 1),
        ("{'descr': '|u1', 'fortran_order': True, 'shape': (2L, 3L), }", "<H", 1),
        ('{"shape":(2,3,),"fortran_order":True,"descr":"<u1"}', "<I", 2),
    ],
)
def test_npy_headers_of_other_writers(kopix, header, length_format, version):
    start = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length_format, len(header))
    Path("in.npy").write_bytes(start + header.encode() + bytes([1, 4, 2, 5, 3, 6]))
    assert kopix.result("in.npy").tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("axes", "order"), [("nhw", (0, 1, 2)), ("hwc", (0, 1, 2)), ("chw", (1, 2, 0)), ("nchw", (0, 2, 3, 1))]
)
def test_axes(kopix, pixels, axes, order):
    array = pixels((2, 5, 6, 3)[-len(axes) :])
    np.save("in.npy", array)
    assert_same(kopix.result("in.npy", "--axes", axes), array.transpose(order))


@pytest.mark.parametrize("shape", [(1, 5, 7), (1, 1), (1, 5, 7, 1)])
def test_axes_of_length_one_are_kept(kopix, pixels, shape):
    np.save("in.npy", pixels(shape))
    assert kopix.result("in.npy", "box", "--size", 3).shape == shape


@pytest.mark.parametrize("shape", ["3,5,07", "3x5x7"])
def test_raw_pixels_that_start_like_a_tiff(kopix, pixels, shape):
    stack = pixels((3, 5, 7))
    stack[0, 0, :2] = np.frombuffer(b"II*\0", "u2")
    stack.tofile("in.raw")
    assert_same(kopix.result("in.raw", "--shape", shape, "--input-type", "u16"), stack)


def test_contents_decide_the_format_of_an_input(kopix, pixels):
    name = "a 'b' \"c\" %s é.png"
    tifffile.imwrite(name, pixels((2, 5, 7), "f4"), photometric="minisblack")
    described = json.loads(kopix.succeeds("info", name, "--json"))
    assert described == {"format": "tiff", "frames": 2, "rows": 5, "cols": 7, "channels": 1, "type": "f32"}
    assert kopix.succeeds("info", name) == f"{name}: tiff, 2 frames of 5 rows x 7 columns, f32\n"


@pytest.mark.parametrize(("frames", "version"), [(500, 42), (512, 43)])
def test_tiff_output_turns_big_at_4_gibibytes(kopix, frames, version):
    """The header comes first, so the run need not finish."""
    np.lib.format.open_memmap("sparse.npy", "w+", "u2", (frames, 2048, 2048))
    header = b""
    with subprocess.Popen([kopix.program, "run", "sparse.npy", "out.tif"]) as job:
        while len(header) < 4 and job.poll() is None:
            time.sleep(0.005)
            for path in Path().glob(".kopix*"):
                with path.open("rb") as file:
                    header = file.read(4)
        job.terminate()
    assert header[2:] == struct.pack("=H", version)
