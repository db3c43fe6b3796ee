"""What the values and pixels of a TIFF file mean, from input to output."""

import os

import mrcfile
import numpy as np
import pytest
import tifffile
from element_types import TYPES
from numpy.testing import assert_array_equal

RAMP = np.arange(256, dtype="u2") * 257


def first_page(name="out.tif"):
    with tifffile.TiffFile(name) as tiff:
        assert all(tag.value is not None for tag in tiff.pages[0].tags)
        return tiff.pages[0]


def imagej(name="out.tif"):
    with tifffile.TiffFile(name) as tiff:
        return tiff.imagej_metadata


def voxel_size(name):
    with mrcfile.open(name) as file:
        return file.voxel_size.item()


@pytest.mark.parametrize("dtype", TYPES)
def test_a_hyperstack_comes_out_as_one(kopix, pixels, dtype):
    stack = pixels((2, 2, 3, 4, 6), dtype)
    names = ["DAPI", "a <b>\n\N{MICROSCOPE}", "é"]
    sizes = {"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 300, "PhysicalSizeZUnit": "nm"}
    xml = tifffile.OmeXml()
    xml.addimage(
        dtype,
        stack.shape,
        (12, 1, 1, 4, 6, 1),
        axes="TZCYX",
        TimeIncrement=2.5,
        Channel={"Name": list("XYZ")},
        **sizes,
    )
    text = xml.tostring().replace('Name="X"', 'Name="DAPI"').replace('Name="Z"', 'Name="é"')
    text = text.replace('Name="Y"', 'Name="a &lt;b>&#10;&#x1F52C;"')
    tifffile.imwrite("in.tif", stack, description=text.encode(), metadata=None, photometric="minisblack")
    kopix.succeeds("run", "in.tif", "out.tif")
    kopix.succeeds("run", "out.tif", "out.tif", "transpose")
    assert_array_equal(tifffile.imread("out.tif"), stack.swapaxes(3, 4), strict=True)
    expected = {"images": 12, "frames": 2, "slices": 2, "channels": 3, "Labels": names * 4}
    expected |= {"unit": "um", "spacing": 300, "zunit": "nm", "finterval": 2.5}
    assert {key: imagej()[key] for key in expected} == expected
    assert [first_page().tags[tag].value for tag in (282, 283)] == [(2, 1), (20, 13)]


@pytest.mark.parametrize(
    ("axes", "steps", "expected"),
    [
        ("TZYX", "crop --frames 2:6", {"frames": 2, "slices": 2, "spacing": 3, "finterval": 5}),
        ("TZYX", "crop --frames 1:6", {}),
        ("ZCYX", "crop --frames ::2", {"slices": 3, "channels": 2, "spacing": 6}),
        ("TCYX", "crop --frames ::2 --channels 1", {"frames": 3, "finterval": 10}),
    ],
)
def test_the_axes_of_some_frames(kopix, pixels, axes, steps, expected):
    notes = {"axes": axes, "unit": "um", "spacing": 3, "finterval": 5}
    tifffile.imwrite("in.tif", pixels((5, 2, 6, 8)), imagej=True, metadata=notes)
    kopix.succeeds("run", "in.tif", "out.tif", *steps.split())
    keys = {"frames", "slices", "channels", "spacing", "finterval"}
    assert {key: value for key, value in imagej().items() if key in keys} == expected


@pytest.mark.parametrize("unit", [rb"\u00B5m", b"\xb5m", "µm".encode(), b"micron"])
def test_imagej_pixel_size_in_an_mrc_file(kopix, pixels, unit):
    notes = b"ImageJ=1.54f\nimages=5\nslices=5\nunit=%s\nyunit=nm\nspacing=-2\n" % unit
    tifffile.imwrite("in.tif", pixels((5, 6, 8)), description=notes, metadata=None, resolution=(4, 0.01))
    kopix.succeeds("run", "in.tif", "out.mrc")
    assert voxel_size("out.mrc") == pytest.approx((2500, 1000, 20000))


def test_pixel_size_from_an_mrc_file(kopix, pixels):
    with mrcfile.new("in.mrc", pixels((3, 6, 8), "i2")) as file:
        file.voxel_size = (1.25, 1.25, 4)
    kopix.succeeds("run", "in.mrc", "out.tif", "bin", "--factor", 2)
    assert first_page().resolution == pytest.approx((0.4, 0.4))
    assert [imagej()[key] for key in ("unit", "spacing", "slices")] == ["angstrom", 4, 3]
    assert tifffile.imread("out.tif").shape == (3, 3, 4)


@pytest.mark.parametrize(
    ("resolution", "unit", "angstroms", "binned"),
    [
        (2000, 3, 50000, 1000),
        (254, 2, 1e6, 127),
        (144, 2, 2.54e8 / 144, 72),
        (8, 1, 0, 4),
        (72, 2, 0, 1),
        (1, 2, 0, 1),
    ],
)
def test_plain_resolutions(kopix, pixels, resolution, unit, angstroms, binned):
    tifffile.imwrite("in.tif", pixels((6, 8)), resolution=(resolution,) * 2, resolutionunit=unit)
    kopix.succeeds("run", "in.tif", "in.tif", "transpose")
    assert (first_page("in.tif").resolution, first_page("in.tif").resolutionunit) == ((resolution,) * 2, unit)
    kopix.succeeds("run", "in.tif", "out.mrc")
    assert voxel_size("out.mrc")[0] == pytest.approx(angstroms)
    kopix.succeeds("run", "in.tif", "out.tif", "bin", "--factor", 2)
    assert first_page().resolution == (binned, binned)
    kopix.succeeds("run", "out.tif", "out.mrc")
    assert voxel_size("out.mrc")[0] == pytest.approx(2 * angstroms)


@pytest.mark.parametrize(
    ("lines", "is_signed", "unit"),
    [("cf=0\nc0=-32768.0\nc1=1.0", True, "HU"), ("cf=0\nc0=5\nc1=2", False, None), ("", False, "HU")],
)
def test_imagej_calibration(kopix, pixels, lines, is_signed, unit):
    image = pixels((6, 8))
    tifffile.imwrite("in.tif", image, description=f"ImageJ=1.54f\n{lines}\nvunit=HU\n", metadata=None)
    kopix.succeeds("run", "in.tif", "out.tif")
    expected = (image.astype("i4") - 32768).astype("i2") if is_signed else image
    assert_array_equal(kopix.result("out.tif"), expected, strict=True)
    assert imagej().get("vunit") == unit
    assert kopix("run", "in.tif", "in.tif").returncode == (unit is None)


@pytest.mark.parametrize(
    ("table", "options", "model"),
    [
        ([0 * RAMP, RAMP, 0 * RAMP], {"imagej": True}, "MINISBLACK"),
        ([0 * RAMP, RAMP, 0 * RAMP], {"ome": True}, "MINISBLACK"),
        ([RAMP // 2] * 3, {}, "MINISBLACK"),
        ([RAMP[::-1]] * 3, {}, "MINISWHITE"),
    ],
)
def test_display_tables_leave_the_counts_alone(kopix, pixels, table, options, model):
    image = pixels((6, 8), "u1")
    tifffile.imwrite("in.tif", image, colormap=np.array(table), **options)
    kopix.succeeds("run", "in.tif", "out.tif")
    assert_array_equal(tifffile.imread("out.tif"), image, strict=True)
    assert first_page().photometric.name == model


@pytest.mark.parametrize(
    ("model", "channels"), [("miniswhite", ()), ("separated", (4,)), ("minisblack", (3,)), ("rgb", (5,))]
)
def test_colours_and_orientation_are_kept(kopix, pixels, model, channels):
    stack = pixels((2, 6, 8, *channels))
    options = {"planarconfig": "contig"} if channels else {}
    tifffile.imwrite("in.tif", stack, photometric=model, extratags=[(274, "H", 1, 6, True)], **options)
    kopix.succeeds("run", "in.tif", "in.tif", "--no-alpha")
    with tifffile.TiffFile("in.tif") as tiff:
        assert_array_equal(tiff.asarray(), stack)
        assert [(page.photometric.name, page.tags[274].value) for page in tiff.pages] == [
            (model.upper(), 6)
        ] * 2


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 5, 7), (3, 5, 7), (4, 1, 7), (5, 3, 1), (1, 5, 7, 2), (2, 1, 1, 3)]
)
def test_plain_outputs_state_their_axes(kopix, pixels, shape):
    stack = pixels(shape, "u1")
    np.save("in.npy", stack)
    kopix.succeeds("run", "in.npy", "out.tif", *(["--axes", "nhw"] if len(shape) == 3 else []))
    expected = stack[0] if len(shape) > 2 and shape[0] == 1 else stack
    assert_array_equal(tifffile.imread("out.tif"), expected, strict=True)
    assert_array_equal(kopix.result("out.tif"), expected, strict=True)


def test_text_stays_text(kopix, pixels):
    name = os.fsdecode(b"a\nchannels=5\n\xff\xc3\xa9<OME>.tif")
    notes = "ImageJ=1.54f\n" + r"unit=x\u000Aimages=9\u000A</OME>"
    tifffile.imwrite(name, pixels((5, 6, 8)), description=notes, metadata=None)
    kopix.succeeds("run", name, "out.tif")
    kopix.succeeds("run", "out.tif", "out.tif", "transpose")
    first, second = first_page().tags["ImageHistory"].value.split("\n")
    assert "channels=5" in first
    assert second.endswith("transpose")
    assert (imagej()["images"], imagej().get("channels"), first_page().is_ome) == (5, None, False)
    assert imagej()["unit"].encode().decode("unicode_escape") == "x\nimages=9\n</OME>"


@pytest.mark.parametrize(
    "notes",
    [{"xorigin": 5}, {"Info": "the protocol"}, {"Labels": list("abcdef")}, {"Ranges": (0.0, 9.0)}],
    ids=str,
)
def test_imagej_notes_that_would_be_lost(kopix, pixels, notes):
    tifffile.imwrite("in.tif", pixels((3, 2, 6, 8)), imagej=True, metadata=notes)
    kopix.refuses("run", "in.tif", "in.tif", saying=["lose its tag"])


def test_planes_in_doubt_stay_so_or_are_refused(kopix, pixels):
    stack = pixels((6, 16, 20))
    tifffile.imwrite("in.tif", stack, imagej=True)
    kopix.succeeds("run", "in.tif", "out.tif")
    kopix.succeeds("run", "out.tif", "out.tif")
    for source, output in [("in.tif", "out.h5"), ("out.tif", "out.npy")]:
        kopix.refuses("run", source, output, status=2, saying=["--axes nhw or --axes chw"])
    assert_array_equal(kopix.result("out.tif", "--axes", "nhw"), stack)


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ("1::3", {"frames": 4, "finterval": 5}),
        ("::6", {"frames": 2, "finterval": 10}),
        ("3:6:2", {"slices": 2, "spacing": 4}),
        ("1:5", {}),
    ],
)
def test_frames_are_times_or_slices_only_if_that_is_true(kopix, pixels, frames, expected):
    stack = pixels((4, 3, 5, 7))
    tifffile.imwrite(
        "in.tif", stack, imagej=True, metadata={"axes": "TZYX", "finterval": 5, "spacing": 2, "unit": "um"}
    )
    kopix.succeeds("run", "in.tif", "out.tif", "crop", "--frames", frames)
    assert {
        key: value for key, value in imagej().items() if key in ("frames", "finterval", "slices", "spacing")
    } == expected
    assert_array_equal(kopix.result("out.tif"), kopix.result("in.tif", "crop", "--frames", frames))


def test_imagej_leaves_out_a_spacing_of_one(kopix, pixels):
    notes = "ImageJ=1.54f\nimages=6\nslices=6\nunit=micron\n"
    tifffile.imwrite("in.tif", pixels((6, 5, 7)), description=notes, metadata=None, resolution=(5, 5))
    kopix.succeeds("run", "in.tif", "out.tif", "crop", "--frames", "::2")
    assert imagej()["spacing"] == 2


def test_the_slices_of_an_ome_file_are_no_times(kopix, pixels):
    tifffile.imwrite("in.ome.tif", pixels((6, 5, 7)), metadata={"axes": "ZYX", "TimeIncrement": 30})
    kopix.succeeds("run", "in.ome.tif", "out.tif", "crop", "--frames", "::2")
    assert imagej()["slices"] == 3


@pytest.mark.parametrize(
    ("axes", "shape", "expected"),
    [
        ("THYX", (3, 2, 6, 8), {"spacing": 3}),
        ("ZHYX", (3, 2, 6, 8), {}),
        ("THZYX", (3, 2, 2, 6, 8), {"spacing": 3}),
        ("TZHYX", (3, 2, 2, 6, 8), {"finterval": 5}),
        ("THYX", (3, 1, 6, 8), {"spacing": 3, "finterval": 5}),
    ],
)
def test_an_ome_axis_that_holds_another_has_no_spacing(kopix, pixels, axes, shape, expected):
    notes = {"axes": axes, "PhysicalSizeZ": 3, "TimeIncrement": 5}
    tifffile.imwrite("in.ome.tif", pixels(shape), metadata=notes, photometric="minisblack")
    kopix.succeeds("run", "in.ome.tif", "out.tif")
    assert {key: value for key, value in imagej().items() if key in ("spacing", "finterval")} == expected


def test_serialems_pairs_of_four_bit_pixels_are_refused(kopix, pixels):
    title = "SerialEMCCD: Dose fractionation image, 4 bits packed"
    tifffile.imwrite("in.tif", stored := pixels((2, 6, 8), "u1"), description=title, metadata=None)
    kopix.refuses("run", "in.tif", "out.npy", saying=["SerialEM", "4-bit", "in.tif:pages"])
    assert_array_equal(kopix.result("in.tif:pages"), stored)
    tifffile.imwrite("unpacked.tif", stored, description=f"{title}\nclip: Unpacked values", metadata=None)
    assert_array_equal(kopix.result("unpacked.tif"), stored)
