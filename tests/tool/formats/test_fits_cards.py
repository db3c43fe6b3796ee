"""Cards on the detector, the exposure and the history are true of a FITS output, or absent."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_array_equal

IMAGE = np.arange(12 * 18, dtype="u2").reshape(12, 18)


def save(cards, image=IMAGE, name="in.fits"):
    fits.writeto(name, image, fits.Header(cards), overwrite=True)


def header_after(kopix, command):
    if command.startswith("combine"):
        Path("out.fits").unlink(missing_ok=True)
    kopix.succeeds(*command.split())
    with fits.open("out.fits") as units:
        units.verify("exception")
        return units[0].header


def holds(header, **expected):
    assert {keyword: header.get(keyword) for keyword in expected} == pytest.approx(expected)


def mosaic_of(header, shape):
    """As Siril reads the cards, with each colour's letter as its value."""
    rows, cols = np.indices(shape)
    if header.get("ROWORDER") == "BOTTOM-UP":
        rows = rows[::-1]
    pattern = np.frombuffer(header["BAYERPAT"].encode(), "u1").reshape(2, 2)
    return pattern[(rows + header.get("YBAYROFF", 0)) % 2, (cols + header.get("XBAYROFF", 0)) % 2]


@pytest.mark.parametrize(
    "steps",
    ["crop --rows :4 --cols 1:", "flip --vertical", "rotate --degrees 90", "crop --rows 5::-3 --cols 1::3"],
)
@pytest.mark.parametrize(
    ("cards", "shape"),
    [
        ({}, (6, 8)),
        ({"ROWORDER": "TOP-DOWN", "XBAYROFF": 1, "YBAYROFF": 0}, (7, 9)),
        ({"ROWORDER": "BOTTOM-UP"}, (7, 8)),
        ({"ROWORDER": "BOTTOM-UP", "YBAYROFF": 1}, (6, 9)),
    ],
)
def test_the_mosaic_follows(kopix, cards, shape, steps):
    cards = cards | {"BAYERPAT": "GRBG"}
    save(cards, mosaic_of(cards, shape))
    header = header_after(kopix, f"run in.fits out.fits {steps}")
    image = fits.getdata("out.fits")
    assert_array_equal(image, mosaic_of(header, image.shape))
    assert header.get("ROWORDER") == cards.get("ROWORDER")


@pytest.mark.parametrize(
    "steps",
    ["bin --factor 3", "gaussian --sigma 1", "crop --cols ::2", "resize --rows 4 --cols 6", "spectrum"],
)
def test_the_mosaic_ends(kopix, steps):
    save({"BAYERPAT": "RGGB", "XBAYROFF": 0})
    holds(header_after(kopix, f"run in.fits out.fits {steps}"), BAYERPAT=None, XBAYROFF=None)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("crop --rows 2: --cols 3:", [1, 2, "1 2", 3.0, 6.0, 0.5, 33, 62]),
        ("crop --cols 3: bin --factor 3", [3, 6, "3 6", 9.0, 18.0, 1.5, 11, 20]),
        ("transpose", [2, 1, "2 1", 6.0, 3.0, 0.5, None, None]),
        ("resize --rows 8 --cols 12", [None, 3, None, 4.5, 9.0, 0.75, 20, 40]),
        ("crop --cols ::2", [1, 2, "1 2", None, 6.0, None, None, 60]),
        ("spectrum", [None] * 8),
    ],
)
def test_binning_sizes_and_origins(kopix, steps, expected):
    cards = {"XBINNING": 1, "YBINNING": 2, "CCDSUM": "1 2", "XPIXSZ": 3.0, "YPIXSZ": 6.0, "PIXSCALE": 0.5}
    cards |= {"XORGSUBF": 30, "YORGSUBF": 60}
    save(cards)
    holds(header_after(kopix, f"run in.fits out.fits {steps}"), **dict(zip(cards, expected, strict=True)))


@pytest.mark.parametrize(
    ("steps", "data", "bias"),
    [
        ("crop --rows :5 --cols 1:", "[3:17,1:5]", "[1:2,1:5]"),
        ("crop --cols 3:", "[1:15,1:12]", None),
        ("rotate --degrees 90", "[1:12,1:15]", "[1:12,16:18]"),
        ("bin --factor 2", "[3:9,1:6]", "[1:1,1:6]"),
    ],
)
def test_sections(kopix, steps, data, bias):
    save({"DATASEC": "[4:18,1:12]", "BIASSEC": "[1:3,1:12]", "CCDSEC": "[1:15,1:12]"})
    holds(header_after(kopix, f"run in.fits out.fits {steps}"), DATASEC=data, BIASSEC=bias, CCDSEC=None)


@pytest.mark.parametrize(
    ("steps", "kept"),
    [
        ("flip --vertical", "BUNIT SATURATE PEDESTAL EGAIN MAGZERO"),
        ("correct --dark in.fits", "BUNIT EGAIN MAGZERO"),
        ("bin --factor 2", "BUNIT EGAIN"),
        ("convert --auto", ""),
    ],
)
def test_cards_that_are_bound_to_the_values(kopix, steps, kept):
    cards = {"BUNIT": "adu", "SATURATE": 60000, "PEDESTAL": -100, "EGAIN": 0.8, "MAGZERO": 25.0}
    save(cards)
    header = header_after(kopix, f"run in.fits out.fits {steps}")
    holds(header, **{keyword: value if keyword in kept else None for keyword, value in cards.items()})


def test_the_times_of_a_series(kopix):
    for number, minute in enumerate([20, 10, 30]):
        times = {
            "DATE-OBS": "2024-03-01",
            "TIME-OBS": f"01:{minute}:00",
            "MJD-OBS": 60370 + (60 + minute) / 1440,
        }
        times |= {
            "DATE-END": f"2024-03-01T01:{minute}:30",
            "EXPTIME": 30.0,
            "EXPOSURE": 30.0,
            "DARKTIME": 31.0,
        }
        save(times, name=f"light{number}.fits")
    header = header_after(kopix, "combine light*.fits out.fits --method sum")
    holds(header, EXPTIME=90, EXPOSURE=90, NCOMBINE=3, DARKTIME=None)
    holds(header, **{"DATE-OBS": "2024-03-01T01:10:00", "TIME-OBS": None, "MJD-OBS": None, "DATE-END": None})
    holds(header_after(kopix, "combine light*.fits out.fits"), EXPTIME=30, NCOMBINE=3)
    header = header_after(kopix, "run light*.fits out.fits crop --frames 2")
    holds(header, NCOMBINE=None, **{"TIME-OBS": "01:30:00", "DATE-END": "2024-03-01T01:30:30"})
    for frames, start in [
        ("0:", None),
        ("1:", "2024-03-01T01:10:00"),
        ("2:0:-1", None),
        ("1::-1", "2024-03-01T01:10:00"),
    ]:
        header = header_after(kopix, f"run light*.fits out.fits crop --frames {frames}")
        assert header.get("DATE-OBS") in ([start, start[:10]] if start else [None])
    save({"EXPTIME": 60.0}, name="light3.fits")
    holds(header_after(kopix, "run light*.fits out.fits"), EXPTIME=None, EXPOSURE=None, **{"DATE-OBS": None})


@pytest.mark.parametrize(
    ("axis", "start", "seconds"), [("TIME", None, 20), ("WAVE", "2024-03-01T01:00:00", 5)]
)
def test_the_times_of_a_cube(kopix, axis, start, seconds):
    save({"CTYPE3": axis, "DATE-OBS": "2024-03-01T01:00:00", "EXPTIME": 5.0}, np.array([IMAGE] * 4))
    holds(header_after(kopix, "run in.fits out.fits crop --frames 1:"), EXPTIME=5, **{"DATE-OBS": start})
    holds(header_after(kopix, "combine in.fits out.fits --method sum"), EXPTIME=seconds)


def test_plates_count_minutes(kopix):
    unit = fits.PrimaryHDU(np.array([IMAGE] * 2))
    unit.header["EXPOSURE"] = (70.0, "Exposure time minutes")
    unit.writeto("in.fits")
    holds(header_after(kopix, "run in.fits out.fits"), EXPOSURE=70, EXPTIME=None)
    holds(header_after(kopix, "combine in.fits out.fits --method sum"), EXPOSURE=8400, EXPTIME=8400)


@pytest.mark.parametrize(("inherit", "target"), [(True, "M 13"), (False, None)])
def test_inheritance(kopix, inherit, target):
    primary = fits.PrimaryHDU(header=fits.Header({"OBJECT": "M 13"}))
    fits.HDUList([primary, fits.ImageHDU(IMAGE, fits.Header({"INHERIT": inherit}))]).writeto("in.fits")
    holds(header_after(kopix, "run in.fits out.fits"), OBJECT=target, INHERIT=None)
    if not inherit:
        kopix.refuses("run", "in.fits", "in.fits", saying=["primary header"])


def test_history_holds_each_command_as_text(kopix):
    name = "it's \n\xe9" + "long" * 30 + ".fits"
    save({"HISTORY": "taken at dawn"}, name=name)
    kopix.succeeds("run", name, "out.fits", "transpose")
    history = "".join(header_after(kopix, "run out.fits out.fits bin --factor 2")["HISTORY"])
    places = [history.index(words) for words in ("taken at dawn", "long" * 30, "transpose", "bin --factor 2")]
    assert places == sorted(places)
    assert history.count("transpose") == 1


@pytest.mark.parametrize(
    ("unit", "written"), [("\xb5m", "um"), ("it's\n" + "x" * 90, "it's\\x0a" + "x" * 90)]
)
def test_units_from_other_formats(kopix, unit, written):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("data", data=IMAGE).attrs["units"] = unit
    holds(header_after(kopix, "run in.h5 out.fits"), BUNIT=written)
    holds(header_after(kopix, "run out.fits out.fits"), BUNIT=written)


def test_a_series_drops_what_its_files_dispute(kopix):
    shared = {"BAYERPAT": "RGGB", "YBINNING": 1}
    save(shared | {"XBINNING": 1, "XPIXSZ": 3.76, "GAIN": 2, "FILTER": "R", "CRVAL1": 10.0}, name="in0.fits")
    save(
        shared | {"XBINNING": 2, "XPIXSZ": 7.52, "GAIN": 2.0, "XBAYROFF": 1, "CRVAL1": 11.0}, name="in1.fits"
    )
    header = header_after(kopix, "combine in?.fits out.fits")
    holds(header, BAYERPAT=None, XBINNING=None, YBINNING=None, XPIXSZ=None, FILTER=None, GAIN=2, CRVAL1=10)
    holds(header_after(kopix, "run in?.fits out.fits crop --frames 1"), BAYERPAT="RGGB", XBINNING=2)


def test_aligned_files_take_only_the_coordinates_of_the_reference(kopix, pixels):
    sky = pixels((64, 64))
    for number, band in enumerate("RGB"):
        cards = {"FILTER": band, "AIRMASS": 1.0 + number, "CRPIX1": 30.0 + number, "EXPTIME": 5.0 + number}
        save(cards, np.roll(sky, number, 1), f"in{number}.fits")
    kopix.succeeds("align", "in?.fits", "out%d.fits", "--reference", 1)
    for number, band in enumerate("RGB"):
        holds(
            fits.getheader(f"out{number}.fits"),
            FILTER=band,
            AIRMASS=1 + number,
            CRPIX1=31,
            EXPTIME=5 + number,
        )


@pytest.mark.parametrize(("photometric", "shape"), [("MINISWHITE", (5, 7)), ("SEPARATED", (5, 7, 4))])
def test_the_meaning_of_samples_survives(kopix, pixels, photometric, shape):
    image = pixels(shape, "u1")
    tifffile.imwrite("in.tif", image, photometric=photometric, extratags=[(274, "H", 1, 6)])
    holds(header_after(kopix, "run in.tif out.fits"), EXIFORNT=6)
    kopix.succeeds("run", "out.fits", "out.tif")
    with tifffile.TiffFile("out.tif") as tiff:
        assert (tiff.pages[0].photometric.name, tiff.pages[0].tags[274].value) == (photometric, 6)
        assert_array_equal(tiff.asarray(), image)
