"""How TIFF pages are stored, and how they form stacks: hyperstacks, series and sets of files."""

import itertools
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal

ORDERS = ["".join(order) for order in itertools.permutations("TZC")]


def assert_same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def as_frames(hyperstack):
    """Of an array with the axes TZCYX."""
    return np.moveaxis(hyperstack, 2, -1).reshape(-1, *hyperstack.shape[3:], hyperstack.shape[2])


def save_pages(name, pages, description, **options):
    tifffile.imwrite(
        name, pages, description=description, metadata=None, ome=False, photometric="minisblack", **options
    )


def ome_xml(*images, uuid=None):
    own = f' UUID="urn:uuid:{uuid}"' if uuid else ""
    return f'<OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"{own}>{"".join(images)}</OME>'


def ome_image(data, times=3, channels=2):
    sizes = f'SizeX="7" SizeY="5" SizeZ="1" SizeC="{channels}" SizeT="{times}"'
    return f'<Image><Pixels DimensionOrder="XYZTC" Type="uint16" {sizes}>{data}</Pixels></Image>'


def tiff_data(name, attributes):
    return f'<TiffData {attributes}><UUID FileName="{name}.ome.tif">urn:uuid:{name}</UUID></TiffData>'


def save_raw(name, pieces, tags, order="<"):
    """A page of these strips or tiles, with tags that tifffile does not write."""
    starts = list(itertools.accumulate(map(len, pieces), initial=8))
    offsets, lengths = (324, 325) if 322 in tags else (273, 279)
    tags = {262: 1, offsets: starts[:-1], lengths: list(map(len, pieces))} | tags
    table, values = struct.pack(order + "H", len(tags)), b""
    for tag, value in sorted(tags.items()):
        packed = np.array(value, order + "u4").tobytes()
        place = struct.pack(order + "I", starts[-1] + 6 + 12 * len(tags) + len(values))
        table += struct.pack(order + "HHI", tag, 4, len(packed) // 4) + (
            packed if len(packed) == 4 else place
        )
        values += packed
    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, starts[-1])
    Path(name).write_bytes(header + b"".join(pieces) + table + bytes(4) + values)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("kind", ["ome", "shaped", "imagej"])
def test_hyperstacks_in_every_order(kopix, pixels, kind, order):
    stack = pixels((2, 5, 3, 6, 7))
    stored = stack.transpose(*map("TZC".index, order), 3, 4)
    if kind == "imagej":
        notes = f"ImageJ=1.54f\nimages=30\nchannels=3\nslices=5\nframes=2\norder={order[::-1].lower()}\n"
        save_pages("in.tif", stored, notes)
    else:
        options = {"metadata": {"axes": order + "YX"}, "photometric": "minisblack", "compression": "zlib"}
        tifffile.imwrite("in.tif", stored, ome=kind == "ome", **options)
    assert_same(kopix.result("in.tif"), as_frames(stack))


@pytest.mark.parametrize("one_header", [False, True])
def test_bands_of_a_hyperstack(kopix, pixels, one_header):
    stack = pixels((3, 3, 2, 40, 50))
    tifffile.imwrite("in.tif", stack, imagej=True, truncate=one_header, byteorder=">")
    kopix.succeeds("combine", "in.tif", "out.npy", "--method", "median", "--memory", "20K")
    assert_array_equal(np.load("out.npy"), np.median(as_frames(stack), axis=0))
    assert_same(kopix.result("in.tif:pages"), stack.reshape(-1, 40, 50))


def test_an_imagej_hyperstack_over_4_gibibytes(kopix, pixels):
    last = pixels((2, 512, 512))
    save_pages("in.tif", last[0], "ImageJ=1.54f\nimages=8400\nchannels=2\nframes=4200\n")
    with tifffile.TiffFile("in.tif") as tiff:
        start = tiff.pages[0].dataoffsets[0]
    with open("in.tif", "r+b") as file:
        file.seek(start + 4199 * last.nbytes)
        file.write(last.tobytes())
    assert_same(kopix.result("in.tif", "crop", "--frames", "4199:")[0], np.moveaxis(last, 0, -1))


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("channels", [1, 2])
def test_ome_with_rgb_samples(kopix, pixels, planar, channels):
    stack = pixels((5, channels, 6, 7, 3), "u1")
    stored, axes = (np.moveaxis(stack, -1, 2), "TCSYX") if planar else (stack, "TCYXS")
    layout = "separate" if planar else "contig"
    tifffile.imwrite("in.ome.tif", stored, photometric="rgb", planarconfig=layout, metadata={"axes": axes})
    assert_same(kopix.result("in.ome.tif"), np.moveaxis(stack, 1, 3).reshape(5, 6, 7, -1))


def test_tifffile_axes(kopix, pixels):
    stack = pixels((3, 5, 7, 2))
    tifffile.imwrite("rows.tif", stack, metadata={"axes": "TYXC", "gain": np.nan}, description="notes")
    assert_same(kopix.result("rows.tif"), stack)
    planes = np.moveaxis(stack, -1, 0)
    tifffile.imwrite("z.tif", planes, photometric="rgb", planarconfig="separate", metadata={"axes": "CZYX"})
    assert_same(kopix.result("z.tif"), stack)
    tifffile.imwrite("time.tif", pixels((5, 6, 7)), metadata={"axes": "YXT"})
    kopix.refuses("info", "time.tif", saying=["rows and columns", "time.tif:pages"])


@pytest.mark.parametrize("frames", [3, 4])
def test_frames_that_tifffile_saved_as_colours(kopix, pixels, frames):
    stack = pixels((frames, 5, 7))
    tifffile.imwrite("in.tif", stack, photometric="rgb", planarconfig="separate")
    assert_same(kopix.result("in.tif", "--axes", "nhw"), stack)
    for axes in ([], ["--axes", "chw"], ["--axes", "hwc"]):
        assert_same(kopix.result("in.tif", *axes), np.moveaxis(stack, 0, -1))
    kopix.refuses("combine", "in.tif", "out.npy", status=2, saying=["--axes nhw"])
    np.save("grey.npy", stack[0])
    corrected = kopix.result("grey.npy", "correct", "--dark", "in.tif")
    np.testing.assert_allclose(corrected, stack[0] - stack.mean(axis=0), atol=0.01)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_frames_that_tifffile_saved_as_channels(kopix, pixels, kind):
    stack = pixels((6, 5, 7))
    tifffile.imwrite("in.tif", stack, **{kind: True})
    assert_same(kopix.result("in.tif", "--axes", "chw"), np.moveaxis(stack, 0, -1))
    assert_same(kopix.result("in.tif", "--axes", "nhw"), stack)
    kopix.refuses("combine", "in.tif", "out.npy", status=2, saying=["--axes nhw"])


def test_channels_that_tifffile_marked_as_rgb(kopix, pixels):
    stack = pixels((5, 4, 6, 7))
    tifffile.imwrite("in.tif", stack, photometric="rgb", planarconfig="separate", metadata={"axes": "TCYX"})
    kopix.succeeds("run", "in.tif", "in.tif")
    with tifffile.TiffFile("in.tif") as tiff:
        assert (tiff.series[0].axes, tiff.pages[0].photometric.name) == ("TCYX", "MINISBLACK")
        assert_same(tiff.asarray(), stack)


@pytest.mark.parametrize(
    ("shape", "options", "true", "false"),
    [
        ((5, 6, 7), {}, "nhw", "hwc chw nnhw nhwc"),
        ((6, 7, 3), {"photometric": "rgb"}, "hwc nhwc", "nhw chw"),
        ((3, 6, 7), {"photometric": "rgb", "planarconfig": "separate", "metadata": None}, "chw hwc", "nhw"),
        ((5, 2, 6, 7), {"imagej": True}, "nchw", "nnhw nhw nhwc chw"),
        ((5, 2, 6, 7), {}, "nnhw nhw", "nchw"),
    ],
)
def test_axes_agree_with_the_file(kopix, pixels, shape, options, true, false):
    tifffile.imwrite("in.tif", pixels(shape), **options)
    for axes in true.split():
        assert kopix.succeeds("info", "in.tif", "--axes", axes) == kopix.succeeds("info", "in.tif")
    for axes in false.split():
        kopix.refuses("info", "in.tif", "--axes", axes, status=2, saying=["in.tif", "contradicts"])


def test_an_ome_map_of_pages(kopix, pixels):
    stack = pixels((3, 5, 7, 2))
    planes = [(2, 1), (0, 0), (1, 1), (2, 0), (0, 1), (1, 0)]
    data = "".join(f'<TiffData IFD="{n}" FirstT="{t}" FirstC="{c}"/>' for n, (t, c) in enumerate(planes))
    xml = ome_xml(ome_image(data)).replace("<", "<ome:").replace("<ome:/", "</ome:")
    save_pages("in.tif", np.array([stack[t, ..., c] for t, c in planes]), xml.replace("xmlns", "xmlns:ome"))
    assert_same(kopix.result("in.tif"), stack)


@pytest.fixture(params=["in each file", "in one file", "in a companion"])
def ome_set(request, kopix, pixels):
    """One file for each of three channels."""
    stack = pixels((3, 5, 7, 3))
    image = ome_image(
        "".join(tiff_data(f"c{c}", f'FirstC="{c}" PlaneCount="3"') for c in range(3)), channels=3
    )
    holder = {"in each file": None, "in one file": "c1.ome.tif", "in a companion": "c.companion.ome"}[
        request.param
    ]
    Path("c.companion.ome").write_text(ome_xml(image, uuid="c"))
    for channel in range(3):
        name, link = f"c{channel}.ome.tif", f'<BinaryOnly MetadataFile="{holder}"/>'
        save_pages(
            name, stack[..., channel], ome_xml(image if holder in {None, name} else link, uuid=name[:2])
        )
    return stack


def test_an_ome_set_is_read_whole_and_once(kopix, ome_set):
    for name in ("c0.ome.tif", "c1.ome.tif", "c*.tif"):
        assert_same(kopix.result(name), ome_set)
    kopix.succeeds("run", "c2.ome.tif", "./c0.ome.tif", kopix.folder / "c1.ome.tif", "-o", "list.npy")
    assert_same(np.load("list.npy"), ome_set)
    assert_same(kopix.result("c2.ome.tif:pages"), ome_set[..., 2])
    kopix.refuses("run", "c[01].ome.tif", "out.npy", saying=["leaves out", "c2.ome.tif"])
    kopix.refuses("run", "c0.ome.tif", "c2.ome.tif", status=2, saying=["overwrite"])
    Path("c0.ome.tif").rename("renamed.tif")
    assert_same(kopix.result("renamed.tif"), ome_set)
    kopix.refuses("run", "c1.ome.tif", "out.npy", saying=["lacks", "c0.ome.tif"])
    save_pages("c0.ome.tif", ome_set[..., 0], ome_xml(uuid="another"))
    kopix.refuses("run", "c1.ome.tif", "out.npy", saying=["UUID", "c0.ome.tif"])


def test_each_stage_position_in_a_file_of_its_own(kopix, pixels):
    stack = pixels((2, 3, 5, 7))
    images = [ome_image(tiff_data(f"p{n}", 'PlaneCount="3"'), channels=1) for n in range(2)]
    for number in range(2):
        save_pages(f"p{number}.ome.tif", stack[number], ome_xml(*images, uuid=f"p{number}"))
    assert_same(kopix.result("p1.ome.tif"), stack[1])
    assert_same(kopix.result("p*.ome.tif"), stack.reshape(6, 5, 7))


@pytest.mark.parametrize(
    ("description", "words"),
    [
        (ome_xml(ome_image("<TiffData/>"))[:-20], "no valid XML"),
        (ome_xml(ome_image("<TiffData/>", times="-3")), "SizeT"),
        (ome_xml(ome_image("<TiffData/>", times=2**31 - 1, channels=2**31 - 1)), "more frames"),
        (ome_xml(ome_image('<TiffData PlaneCount="5"/>')), "more frames"),
        (ome_xml(ome_image("<TiffData/>").replace("XYZTC", "XY")), "DimensionOrder"),
        (ome_xml(ome_image(tiff_data("../up", "")), uuid="own"), "none in its folder"),
        (ome_xml('<BinaryOnly MetadataFile="gone.ome"/>'), "gone.ome"),
        ("ImageJ=1.54f\nimages=6\nchannels=4\nslices=2\n", "4 channels"),
        ("ImageJ=1.54f\nimages=8\n", "8 frames"),
    ],
    ids=range(9),
)
def test_descriptions_that_do_not_fit(kopix, pixels, description, words):
    pages = pixels((6, 5, 7))
    save_pages("in.tif", pages, description)
    kopix.refuses("run", "in.tif", "out.npy", saying=[words, "in.tif:pages"])
    assert_same(kopix.result("in.tif:pages"), pages)


@pytest.mark.parametrize(
    "description",
    ["ImageJ=\nchannels=x\nspacing=nan\nunit=\\u12\n=", '{"shape": [7, 5]}', '{"shape": "x', "<OME><Ima"],
)
def test_odd_descriptions_that_do_not_matter(kopix, pixels, description):
    image = pixels((5, 7))
    save_pages("in.tif", image, description, extratags=[(50839, "B", 6, b"JIJIxx", True)])
    assert_same(kopix.result("in.tif"), image)


@pytest.mark.parametrize("options", [{"ome": True}, {"shaped": True}, {"shaped": False}], ids=str)
def test_series_are_parts(kopix, pixels, options):
    arrays = [pixels((5, 6, 7)), pixels((8, 9), "f4"), pixels((2, 8, 9, 3), "u1")]
    with tifffile.TiffWriter("in.tif", **options) as tiff:
        for array, axes in zip(arrays, ["TYX", "YX", "TYXS"], strict=True):
            tiff.write(array, metadata={"axes": axes})
    listed = json.loads(kopix.succeeds("info", "in.tif", "--json"))["images"]
    for image, array in zip(listed, arrays, strict=True):
        assert image["shape"] == list(array.shape)
        assert_same(kopix.result("in.tif:" + image["part"]), array)
    kopix.refuses(
        "run", "in.tif", "out.npy", status=2, saying=["in.tif:0", ":1 is 8 rows x 9 columns of f32"]
    )
    kopix.refuses("run", "in.tif:3", "out.npy", status=2, saying=["0 to 2"])
    kopix.refuses("run", "in.tif:1", "in.tif", saying=["other series"])


def test_series_that_are_alike_form_a_stack(kopix, pixels):
    stack = pixels((3, 2, 5, 7))
    for frame in stack:
        tifffile.imwrite("in.tif", frame, append=True, metadata={"axes": "CYX"})
    assert_same(kopix.result("in.tif"), np.moveaxis(stack, 1, -1))
    assert_same(kopix.result("in.tif:2"), np.moveaxis(stack[2], 0, -1))


def packed(samples, bits, order):
    """Rows start at a whole byte. Samples of whole bytes follow the file's byte order."""
    digits = samples.astype("i8")[..., None] >> np.arange(bits)[::-1] & 1
    if bits % 8 == 0 and order == "<":
        digits = digits.reshape(*samples.shape, -1, 8)[..., ::-1, :]
    return digits.reshape(len(samples), -1).astype("u1")


@pytest.mark.parametrize("bits", [3, 10, 12, 14, 24, 31])
@pytest.mark.parametrize(
    ("order", "fill", "signed", "tiled"),
    [("<", 1, False, False), (">", 2, True, False), (">", 1, False, True), ("<", 2, True, True)],
)
def test_packed_samples(kopix, pixels, bits, order, fill, signed, tiled):
    image = pixels((17, 19, 2), "i4" if signed else "u4") >> 32 - bits
    tags = {256: 19, 257: 17, 258: bits, 266: fill, 277: 2, 338: 0, 339: 1 + signed}
    if tiled:
        tags |= {284: 2, 322: 16, 323: 16}
        whole = np.pad(image, [(0, 15), (0, 13), (0, 0)])
        pieces = [whole[y : y + 16, x : x + 16, c] for c in (0, 1) for y in (0, 16) for x in (0, 16)]
    else:
        tags[278], pieces = 9, [image[:9], image[9:]]
    first_bit = "big" if fill == 1 else "little"
    stored = [
        np.packbits(packed(piece, bits, order), axis=1, bitorder=first_bit).tobytes() for piece in pieces
    ]
    save_raw("in.tif", stored, tags, order)
    size = 4 if bits > 16 else 2 if bits > 8 or signed else 1
    assert_same(kopix.result("in.tif"), image.astype(f"{'i' if signed else 'u'}{size}"))
    save_raw("short.tif", [piece[:-3] for piece in stored], tags, order)
    kopix.refuses("run", "short.tif", "out.npy", saying=["short.tif", "damaged"])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("predictor", [None, 2, 3])
def test_16_bit_floats(kopix, pixels, order, predictor):
    image = pixels((5, 7), "f2")
    image[0, :4] = [np.inf, np.nan, 6e-8, -0.0]
    stored = image.astype(order + "f2")
    if predictor == 2:
        stored = np.diff(image.view("u2"), prepend=np.uint16(0)).astype(order + "u2")
    if predictor == 3:
        by_significance = image.astype(">f2").view("u1").reshape(5, 7, 2).transpose(0, 2, 1).reshape(5, 14)
        stored = np.diff(by_significance, prepend=np.uint8(0))
    tags = {256: 7, 257: 5, 258: 16, 339: 3} | ({259: 8, 317: predictor} if predictor else {})
    save_raw("in.tif", [zlib.compress(stored.tobytes()) if predictor else stored.tobytes()], tags, order)
    assert_same(kopix.result("in.tif"), image.astype("f4"))


@pytest.mark.parametrize("options", [{"description": "ImageJ=1.54f\nimages=6\n"}, {"subfiletype": 1}])
def test_a_page_with_a_stale_mark_can_be_read(kopix, pixels, options):
    tifffile.imwrite("in.tif", image := pixels((30, 40)), metadata=None, **options)
    kopix.refuses("info", "in.tif", saying=["in.tif:pages"])
    assert_same(kopix.result("in.tif:pages"), image)
