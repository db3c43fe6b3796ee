"""FITS files whose axes are open, and those that are gzipped or untidy."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_array_equal

IMAGE = np.arange(48, dtype="i2").reshape(6, 8)
START = ["SIMPLE  = T", "BITPIX  = 16", "NAXIS   = 2"]
AXES = ["NAXIS1  = 8", "NAXIS2  = 6"]


def by_hand(lines, fill=b" ", end="END"):
    header = b"".join(line.encode("latin-1").ljust(80, fill) for line in [*lines, end])
    Path("in.fits").write_bytes(header.ljust(2880, fill) + IMAGE.astype(">i2").tobytes().ljust(2880, b"\0"))


def test_three_unnamed_planes_are_in_doubt(kopix, pixels):
    planes = pixels((3, 6, 8))
    fits.writeto("in.fits", planes)
    fits.writeto("dark.fits", planes)
    kopix.refuses("combine", "in.fits", "out.npy", status=2, saying=["--axes"])
    kopix.refuses("run", "in.fits", "out.npy", "correct", "--dark", "dark.fits", status=2, saying=["--axes"])
    kopix.succeeds("run", "in.fits", "out.fits", "transpose")
    assert "CTYPE3" not in fits.getheader("out.fits")
    for axes, name in [("nhw", "FRAME"), ("chw", "CHANNEL")]:
        kopix.succeeds("run", "in.fits", "out.fits", "--axes", axes)
        assert WCS(fits.getheader("out.fits")).wcs.ctype[2] == name
        assert_array_equal(fits.getdata("out.fits"), planes)


def test_own_stacks_state_their_axis(kopix, pixels):
    for number in range(3):
        fits.writeto(f"f{number}.fits", pixels((6, 8)), fits.Header({"WCSAXES": 2, "CRPIX1": 3.0}))
    kopix.succeeds("run", "f?.fits", "stack.fits")
    assert WCS(fits.getheader("stack.fits")).wcs.ctype[2] == "FRAME"
    kopix.succeeds("combine", "stack.fits", "out.fits")
    assert WCS(fits.getheader("out.fits")).naxis == 2


@pytest.mark.parametrize(
    ("name", "shape", "axes"),
    [("RGB", (3,), "nhw"), ("FRAME", (3,), "chw"), ("FREQ", (5,), "hwc"), ("CHANNEL", (2, 3), "nnhw")],
)
def test_axes_that_contradict_the_file(kopix, pixels, name, shape, axes):
    fits.writeto("in.fits", pixels((*shape, 6, 8)), fits.Header({"CTYPE3": name}))
    kopix.refuses("run", "in.fits", "out.npy", "--axes", axes, status=2, saying=["contradicts"])


@pytest.mark.parametrize("kind", [fits.PrimaryHDU, fits.CompImageHDU])
@pytest.mark.parametrize("shape", [(3, 5), (1, 5)])
def test_two_axes_of_frames(kopix, pixels, kind, shape):
    scan = pixels((*shape, 6, 8))
    kind(scan).writeto("in.fits")
    kopix.succeeds("run", "in.fits", "out.fits", "--axes", "nnhw", "crop", "--frames", "2:-1")
    assert_array_equal(fits.getdata("out.fits"), scan.reshape(-1, 6, 8)[2:-1])


def test_info_lists_every_image(kopix, pixels):
    table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])])
    units = [fits.PrimaryHDU(), fits.ImageHDU(IMAGE, name="SCI"), table]
    fits.HDUList([*units, fits.CompImageHDU(pixels((2, 17, 19), "f4"), name="ERR")]).writeto("in.fits")
    lines = kopix.succeeds("info", "in.fits").splitlines()
    for words in [(":1", "SCI", "i16"), (":3", "ERR", "17", "19", "f32")]:
        assert any(all(word in line for word in words) for line in lines), lines


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_the_last_padding_may_be_missing_but_no_pixel(kopix, pixels, kind, pack):
    cube = pixels((4, 30, 50))
    fits.HDUList([fits.PrimaryHDU(), kind(cube)]).writeto("whole.fits")
    with fits.open("whole.fits", disable_image_compression=True) as units:
        end = units[1].fileinfo()["datLoc"] + units[1].size
    whole = Path("whole.fits").read_bytes()
    Path("in.fits").write_bytes(pack(whole[:end]))
    assert_array_equal(kopix.result("in.fits"), cube, strict=True)
    Path("in.fits").write_bytes(pack(whole[: end - 1]))
    kopix.refuses("run", "in.fits", "out.npy", "crop", "--frames", "0", saying=["in.fits", "truncated"])


def test_a_pattern_of_gzipped_files(kopix, pixels, monkeypatch):
    stack = pixels((5, 300, 500))
    for number, frame in enumerate(stack):
        fits.writeto("frame.fits", frame, overwrite=True)
        whole = Path("frame.fits").read_bytes()
        # Parallel packers write several members.
        Path(f"f{number}.gz").write_bytes(gzip.compress(whole[:5000], 1) + gzip.compress(whole[5000:], 1))
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", "temporary")
    kopix.succeeds("combine", "f*.gz", "out.npy", "--method", "median", "--memory", "2M")
    assert_array_equal(np.load("out.npy"), np.median(stack, 0))
    assert list(Path("temporary").iterdir()) == []
    monkeypatch.setenv("TMPDIR", "absent")
    kopix.refuses("run", "f0.gz", "out.npy", saying=["f0.gz", "TMPDIR"])


def test_damaged_gzip(kopix, pixels):
    fits.HDUList([fits.PrimaryHDU(pixels((200, 300))), fits.ImageHDU(pixels((200, 300)))]).writeto("in.fits")
    whole = Path("in.fits").read_bytes()
    packed = gzip.compress(whole, 1)
    for damaged, cause in [
        (packed[:-8] + bytes(4) + packed[-4:], "data check"),
        (packed[:-3], "truncated"),
        (packed[:20], "truncated"),
        (gzip.compress(whole + bytes(20 << 20), 1), "more than its FITS headers declare"),
        (gzip.compress(whole.replace(b"       300", b"9000000000", 1), 1), "truncated"),
        (gzip.compress(b"II*\0" + whole, 1), "unpack it first"),
    ]:
        Path("in.fits.gz").write_bytes(damaged)
        kopix.refuses("run", "in.fits.gz", "out.npy", saying=["in.fits.gz", cause])
        kopix.refuses("info", "in.fits.gz", saying=["in.fits.gz", cause])
    kopix.refuses("run", "in.fits", "out.fits.gz", status=2, saying=["out.fits.gz", "extension"])


@pytest.mark.parametrize(
    ("lines", "fill"),
    [
        ([*START, "DATE    = '2003-06-17'", *AXES], b" "),
        ([START[0], "COMMENT first", *AXES[::-1], *START[:0:-1], "NAXIS   = 2"], b" "),
        (["SIMPLE=T", "bitpix=16", "NAXIS = 2", "NAXIS1  = 8.", "NAXIS2  = '6'", "BZERO   = 0,0"], b" "),
        ([*START, *AXES, "BSCALE  =", "BLANK   = none"], b"\0"),
    ],
)
def test_untidy_headers(kopix, lines, fill):
    by_hand(lines, fill)
    assert_array_equal(kopix.result("in.fits"), IMAGE, strict=True)


def test_untidy_cards_are_written_as_the_standard_wants(kopix):
    odd = [
        "OBSERVER= 'O'Neill' / who",
        "OBJECT  = M 13",
        "FILTER  = 'red",
        "focus=1,5",
        "SITE    = 'K\xf6ln'",
    ]
    by_hand([*START, *AXES, *odd, "no value here"])
    kopix.succeeds("run", "in.fits", "out.fits")
    with fits.open("out.fits") as units:
        units.verify("exception")
        values = [units[0].header[keyword] for keyword in ("OBSERVER", "OBJECT", "FILTER", "FOCUS", "SITE")]
        assert values == ["O'Neill", "M 13", "red", 1.5, "K?ln"]
        assert "no value here" in list(units[0].header["COMMENT"])


def test_tiles_behind_an_untidy_header(kopix):
    fits.CompImageHDU(IMAGE).writeto("in.fits")
    whole = Path("in.fits").read_bytes()
    Path("in.fits").write_bytes(whole[:80] + whole[160:240] + whole[80:160] + whole[240:])
    assert_array_equal(kopix.result("in.fits"), IMAGE)


@pytest.mark.parametrize(
    ("lines", "end", "cause"),
    [
        (AXES[:1], "END", "no NAXIS2"),
        ([*AXES, "NAXIS1  = 4"], "END", "two values of NAXIS1"),
        ([*AXES, "BZERO   = high"], "END", "BZERO"),
        (["NAXIS1  = -8", AXES[1]], "END", "NAXIS1"),
        (["NAXIS1  = 1E15", "NAXIS2  = 1E15"], "END", "more data"),
        (AXES, "", "header"),
    ],
)
def test_headers_that_leave_the_pixels_open(kopix, lines, end, cause):
    by_hand([*START, *lines], end=end)
    kopix.refuses("run", "in.fits", "out.npy", saying=["in.fits", cause])


def test_earlier_outputs_open_whole(kopix, data):
    paths = sorted(data.glob("written-by-*/*.fits"))
    assert paths
    for path in paths:
        assert_array_equal(kopix.result(path), np.load(path.with_suffix(".npy")), strict=True)
