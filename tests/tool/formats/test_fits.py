"""FITS files, against Astropy."""

import hashlib
import json
import resource
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from element_types import TYPES
from numpy.testing import assert_allclose, assert_array_equal


def native(array):
    return array.astype(array.dtype.newbyteorder("="))


def stored(name, array, **cards):
    """Writes the samples as they are, under any scaling cards."""
    unit = fits.PrimaryHDU(array)
    unit.header.update(cards)
    unit.writeto(name)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(5, 7), (1, 5, 7), (3, 5, 2)])
def test_reads_and_writes(kopix, pixels, dtype, shape):
    image = pixels(shape, dtype)
    fits.writeto("in.fits", image)
    assert_array_equal(kopix.result("in.fits"), image, strict=True)
    kopix.succeeds("run", "in.fits", "out.fits")
    with fits.open("out.fits") as units:
        units.verify("exception")
        assert_array_equal(native(units[0].data), image, strict=True)


@pytest.mark.parametrize(("dtype", "widened"), [("i1", "i2"), ("i8", "f8"), ("u8", "f8")])
def test_types_that_are_widened(kopix, pixels, dtype, widened):
    image = pixels((5, 7), dtype)
    fits.writeto("in.fits", image)
    assert_array_equal(kopix.result("in.fits"), image.astype(widened), strict=True)


def test_bzero_is_applied_once(kopix):
    stored("in.fits", np.frombuffer(bytes.fromhex("800080010000 7FFF"), ">i2").reshape(1, 4), BZERO=32768)
    assert_array_equal(kopix.result("in.fits"), np.array([[0, 1, 32768, 65535]], "u2"), strict=True)
    kopix.succeeds("run", "in.fits", "out.fits", "convert", "--type", "f32")
    assert "BZERO" not in fits.getheader("out.fits")
    assert_array_equal(kopix.result("out.fits"), [[0, 1, 32768, 65535]])


@pytest.mark.parametrize(
    ("dtype", "cards", "expected", "result"),
    [
        ("i2", {"BSCALE": 0.5, "BZERO": 10}, [10.5, 11, 8.5], "f4"),
        ("i4", {"BSCALE": 0.5}, [0.5, 1, -1.5], "f8"),
        ("i8", {"BSCALE": 0.5}, [0.5, 1, -1.5], "f8"),
        ("i2", {"BSCALE": 0.5, "BZERO": 1e8}, [1e8 + 0.5, 1e8 + 1, 1e8 - 1.5], "f8"),
        ("i2", {"BZERO": 1000}, [1001, 1002, 997], "i4"),
        ("i2", {"BLANK": 2}, [1, np.nan, -3], "f4"),
        ("i2", {"BLANK": 2, "BZERO": 32768}, [32769, np.nan, 32765], "f4"),
        ("i4", {"BLANK": -3}, [1, 2, np.nan], "f8"),
        ("i2", {"BSCALE": -2, "BZERO": 7}, [5, 3, 13], "i4"),
        ("i4", {"BSCALE": 3}, [3, 6, -9], "f8"),
        ("f4", {"BSCALE": 2, "BZERO": 1}, [3, 5, -5], "f4"),
    ],
)
def test_scaling_and_blanks(kopix, dtype, cards, expected, result):
    stored("in.fits", np.array([[1, 2, -3]], dtype), **cards)
    assert_array_equal(kopix.result("in.fits"), np.array([expected], result), strict=True)


def test_floats_keep_infinities_and_the_smallest_numbers(kopix):
    image = np.array([[np.inf, -np.inf, np.nan, 1e-42]], "f4")
    fits.writeto("in.fits", image)
    kopix.succeeds("run", "in.fits", "out.fits")
    assert_array_equal(kopix.result("out.fits"), image, strict=True)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"compression_type": "RICE_1"}),
        ("i4", {"compression_type": "GZIP_2", "tile_shape": (2, 16, 16)}),
        ("i2", {"compression_type": "HCOMPRESS_1"}),
        ("f4", {"compression_type": "GZIP_1", "quantize_level": 0}),
        ("f4", {"compression_type": "RICE_1", "quantize_method": 1}),
    ],
)
def test_tile_compression(kopix, pixels, dtype, options):
    image = pixels((3, 40, 50), dtype)
    if dtype == "f4":
        image[1, 2, 3] = np.nan
    fits.CompImageHDU(image, fits.Header({"OBJECT": "M 13"}), **options).writeto("in.fits.fz")
    kopix.succeeds("run", "in.fits.fz", "out.fits", "crop", "--frames", "1:")
    assert_allclose(
        native(fits.getdata("out.fits")), native(fits.getdata("in.fits.fz"))[1:], rtol=1e-6, strict=True
    )
    header = fits.getheader("out.fits")
    assert header["OBJECT"] == "M 13"
    assert not any(keyword.startswith(("Z", "TFORM")) for keyword in header)


@pytest.mark.parametrize(("shape", "tile"), [((1, 3, 40, 50), None), ((25, 300, 401), (20, 100, 128))])
def test_tiles_of_cubes(kopix, pixels, shape, tile):
    cube = pixels(shape)
    fits.CompImageHDU(cube, name="SCI", tile_shape=tile).writeto("in.fits")
    assert_array_equal(kopix.result("in.fits:sci", "--memory", "1"), cube.squeeze(), strict=True)


def test_tiles_count_towards_the_cap(kopix):
    cube = np.zeros((12, 2048, 2048), "u1")
    fits.CompImageHDU(cube, tile_shape=(12, 2048, 32)).writeto("in.fits")
    kopix.refuses("run", "in.fits", "out.npy", "--memory", "8M", saying=["--memory", "at least"])


def test_damaged_tiles_name_their_compression(kopix, pixels, allowing_leak):
    # CFITSIO does not free its copy of a tile that unpacks to the wrong size.
    environment = allowing_leak("imcomp_decompress_tile")
    fits.CompImageHDU(pixels((40, 50)), compression_type="GZIP_1").writeto("in.fits")
    Path("in.fits").write_bytes(Path("in.fits").read_bytes().replace(b"\x1f\x8b\x08", bytes(3)))
    kopix.refuses("run", "in.fits", "out.npy", saying=["in.fits", "GZIP_1"], env=environment)


def test_compressed_64_bit_integers_are_refused_by_cause(kopix, pixels):
    fits.CompImageHDU(pixels((5, 7), "i8"), compression_type="GZIP_1").writeto("in.fits")
    kopix.refuses("info", "in.fits", saying=["in.fits", "64-bit"])


def test_extensions(kopix):
    first, second = np.array([[1, 2], [3, 4]], "i2"), np.ones((3, 3), "f4")
    table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])])
    primary = fits.PrimaryHDU(header=fits.Header({"OBJECT": "M 13", "EXPTIME": 1}))
    fits.HDUList(
        [primary, table, fits.ImageHDU(first, fits.Header({"EXPTIME": 2})), fits.ImageHDU(second, name="ERR")]
    ).writeto("in.fits")
    assert_array_equal(kopix.result("in.fits"), first)
    assert_array_equal(kopix.result("in.fits:3"), second)
    assert_array_equal(kopix.result("in.fits:ERR", "correct", "--dark", "in.fits:3"), 0 * second)
    for part in ("0", "1", "9", "SCI"):
        kopix.refuses("info", f"in.fits:{part}", saying=["in.fits", "images are in 2, 3 (ERR)"])
    kopix.succeeds("run", "in.fits", "out.fits")
    header = fits.getheader("out.fits")
    assert (header["OBJECT"], header["EXPTIME"], header.count("EXPTIME")) == ("M 13", 2, 1)


def test_a_file_with_further_data_is_not_replaced(kopix, pixels):
    image = pixels((5, 7))
    units = fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(image)])
    units.writeto("alone.fits")
    units.append(fits.BinTableHDU.from_columns([fits.Column("x", "E", array=[1.0])]))
    units.writeto("with_table.fits")
    kopix.refuses(
        "run", "with_table.fits", "with_table.fits", saying=["with_table.fits", "2 images or tables"]
    )
    kopix.succeeds("run", "alone.fits", "alone.fits", "transpose")
    assert_array_equal(fits.getdata("alone.fits"), image.T)


def test_a_card_with_a_forbidden_keyword_becomes_a_comment(kopix, pixels):
    fits.writeto("in.fits", pixels((6, 8)), fits.Header({"CCD_TEMP": -20, "OBJECT": "M 13"}))
    Path("in.fits").write_bytes(Path("in.fits").read_bytes().replace(b"CCD_TEMP", b"CCD.TEMP"))
    kopix.succeeds("run", "in.fits", "out.fits")
    header = fits.getheader("out.fits")
    assert header["OBJECT"] == "M 13"
    assert ["CCD.TEMP=", "-20"] in [line.split() for line in header["COMMENT"]]


def test_cards_are_carried_unless_they_became_wrong(kopix, pixels):
    notes = "it's a long value; " * 9 + "done"
    kept = {
        "OBJECT": "M 13",
        "BUNIT": "adu",
        "NOTES": notes,
        "HIERARCH ESO DET GAIN": 1.5,
        "HISTORY": "taken at dawn",
    }
    fits.writeto("in.fits", pixels((2, 6, 8)), fits.Header(kept | {"DATAMAX": 1}), checksum=True)
    for command in ["run in.fits out.fits bin --factor 2", "combine in.fits out.fits"]:
        kopix.succeeds(*command.split())
        header = fits.getheader("out.fits")
        assert all(str(header[keyword]).startswith(str(value)) for keyword, value in kept.items())
        assert not {"CHECKSUM", "DATASUM", "DATAMAX"} & set(header)
        Path("out.fits").unlink()


@pytest.mark.parametrize("shape", [(5, 7, 3), (1, 5, 7, 2), (2, 5, 7, 3)])
def test_channels_are_planes(kopix, pixels, shape):
    image = pixels(shape)
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", "out.fits", "--axes", "nhwc"[-len(shape) :])
    assert_array_equal(fits.getdata("out.fits"), np.moveaxis(image, -1, -3))
    assert_array_equal(kopix.result("out.fits"), image, strict=True)


def test_spectra_and_radio_cubes(kopix, pixels):
    fits.writeto("line.fits", pixels(9))
    fits.writeto("cube.fits", pixels((1, 1, 4, 5, 6)))
    assert kopix.result("line.fits").shape == (1, 9)
    assert kopix.result("cube.fits").shape == (4, 5, 6)


@pytest.mark.parametrize(
    "name", ["a[1].fits", "!a.fits", "~a.fits", "a(b.fits).fits", "mem:a.fits", "a+1.fits", " a.fits"]
)
def test_names_are_plain(kopix, pixels, name):
    image = pixels((5, 7))
    np.save("in.npy", image)
    kopix.succeeds("run", "in.npy", name)
    assert_array_equal(kopix.result(name), image)
    assert {path.name for path in Path().iterdir()} == {"in.npy", name, "result.npy"}


def test_refusals(kopix, pixels):
    fits.writeto("in.fits", pixels((3, 40, 50)))
    whole = Path("in.fits").read_bytes()
    Path("short.fits").write_bytes(whole[:9000])
    Path("header.fits").write_bytes(whole[:200])
    fits.writeto("wide.fits", np.array([[2**53 + 1]]))
    kopix.refuses("info", "short.fits", saying=["short.fits", "truncated"])
    kopix.refuses("info", "header.fits", saying=["header.fits", "header"])
    kopix.refuses("run", "wide.fits", "out.fits", saying=["wide.fits", "would round"])
    kopix.refuses("run", "in.fits", "out.fits", "fft", saying=["out.fits", "complex"])
    kopix.refuses("run", "in.fits", "out.fits:1", status=2, saying=["extension"])


@pytest.mark.parametrize("name", ["out.fits", "out.h5"])
@pytest.mark.parametrize("missing", [482_000, 380_000, 4000, 1])
def test_a_full_disk_leaves_the_old_output(kopix, pixels, name, missing):
    np.save("in.npy", pixels((6, 200, 200)))
    kopix.succeeds("run", "in.npy", name)
    limit = Path(name).stat().st_size - missing
    Path(name).write_text("old")
    kopix.refuses(
        "run",
        "in.npy",
        name,
        saying=[name, "too large"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )


def test_real_files(kopix, data):
    expected = json.loads((data / "EXPECTED.json").read_text())
    names = [name for name in expected if name.startswith("fits/") and expected[name]]
    assert names
    for name in names:
        result, first = kopix.result(data / name), expected[name][0]
        assert (list(result.shape), result.dtype) == (first["shape"], first["dtype"]), name
        if name in {"fits/scale.fits", "fits/blank.fits"}:
            assert_allclose(result, fits.getdata(data / name), rtol=2e-7)
        else:
            assert hashlib.sha256(result.tobytes()).hexdigest() == first["sha256"], name
        kopix.succeeds("run", data / name, "out.fits")
        assert_array_equal(fits.getdata("out.fits"), result)
    second = kopix.result(f"{data}/fits/o4sp040b0_raw.fits:4")
    assert hashlib.sha256(second.tobytes()).hexdigest() == expected["fits/o4sp040b0_raw.fits"][1]["sha256"]
    kopix.refuses("info", data / "fits/tb.fits", saying=["tb.fits", "no image"])
