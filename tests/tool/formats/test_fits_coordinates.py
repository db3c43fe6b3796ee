"""World coordinates of FITS outputs, by where Astropy says that their pixels look."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_allclose, assert_array_equal

ROWS, COLS = 24, 36
IMAGE = np.arange(ROWS * COLS, dtype="f4").reshape(ROWS, COLS)

# For each, where the output's pixel (x, y) lies in the input.
STEPS = {
    "crop --rows 7: --cols 20:": lambda x, y: (x + 20, y + 7),
    "crop --rows 20:2:-3 --cols 1::2": lambda x, y: (1 + 2 * x, 20 - 3 * y),
    "bin --factor 3": lambda x, y: (3 * x + 1, 3 * y + 1),
    "flip --vertical": lambda x, y: (x, ROWS - 1 - y),
    "rotate --degrees 180": lambda x, y: (COLS - 1 - x, ROWS - 1 - y),
    "crop --cols 4: resize --rows 36 --cols 8 rotate --degrees 90": lambda x, y: (
        4 + 4 * (7 - y + 0.5) - 0.5,
        (x + 0.5) / 1.5 - 0.5,
    ),
}

TAN = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150.0, "CRVAL2": 40.0}
CENTRE = {"CRPIX1": 11.5, "CRPIX2": -4.0}
CD = {"CD1_1": -0.010, "CD1_2": 0.004, "CD2_1": 0.003, "CD2_2": 0.012}
CDELT = {"CDELT1": -0.01, "CDELT2": 0.02}
PC = {"PC1_1": 0.8, "PC1_2": -0.5, "PC2_1": 0.6, "PC2_2": 0.9}
TPV = {"CTYPE1": "RA---TPV", "CTYPE2": "DEC--TPV", "PV1_1": 1.0, "PV1_4": 0.1, "PV2_1": 1.0, "PV2_5": -0.2}
SIP = {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP", "A_ORDER": 3, "B_ORDER": 2}
SIP |= {"A_2_0": 1e-3, "A_1_2": -2e-5, "A_0_3": 1e-5, "B_1_1": 2e-3, "B_0_2": -1e-3}
SIP |= {"AP_ORDER": 2, "AP_0_0": 0.1, "AP_1_0": 0.01, "AP_2_0": -1e-3, "BP_ORDER": 2, "BP_1_1": -2e-3}
SOLUTIONS = {
    "CD": TAN | CENTRE | CD | CDELT,
    "PC": TAN | CENTRE | PC | CDELT,
    "CROTA": TAN | CENTRE | CDELT | {"CROTA2": 25.0},
    "defaults": TAN | CDELT,
    "draft": TAN | CENTRE | CDELT | {"PC001002": 0.3, "PC002001": -0.2},
    "TPV": TAN | CENTRE | CD | TPV,
    "TPV with PC": TAN | CENTRE | PC | CDELT | TPV,
    "SIP": TAN | CENTRE | CD | SIP,
}
X, Y = np.array([0.0, 5, 2]), np.array([0.0, 1, 4])
FREQ = {"CTYPE": "FREQ", "CRVAL": 1.4e9, "CDELT": 1e6, "CRPIX": 2.0}
STOKES = {"CTYPE": "STOKES", "CRVAL": 3.0, "CDELT": 1.0, "CRPIX": 1.0}

pytestmark = pytest.mark.filterwarnings("ignore::astropy.utils.exceptions.AstropyWarning")


def suffixed(cards, suffix):
    return {f"{keyword}{suffix}": value for keyword, value in cards.items()}


def save(cards, image=IMAGE, name="in.fits"):
    fits.writeto(name, image, fits.Header(cards), overwrite=True)
    return fits.getheader(name)


def header_after(kopix, steps="", source="in.fits", command="run"):
    kopix.succeeds(command, source, "out.fits", *steps.split())
    with fits.open("out.fits") as units:
        units.verify("exception")
        return units[0].header


def same_places(after, pixels, before, sources, key=" "):
    assert_allclose(
        WCS(after, key=key).all_pix2world(*pixels, 0),
        WCS(before, key=key).all_pix2world(*sources, 0),
        rtol=1e-11,
    )


def coordinate_cards(header):
    starts = (
        "CTYPE",
        "CR",
        "CD",
        "PC0",
        "PC1",
        "PC2",
        "A_",
        "B_",
        "AMD",
        "PPO",
        "CNPIX",
        "CPDIS",
        "DP",
        "D2IM",
        "WAT",
    )
    return [keyword for keyword in header if keyword.startswith(starts)]


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize("solution", SOLUTIONS)
def test_the_sky_follows_the_pixels(kopix, solution, steps):
    alternate = {} if solution == "SIP" else suffixed(TAN | PC | CDELT | {"CRPIX1": 3.0}, "B")
    before = save(SOLUTIONS[solution] | alternate)
    after = header_after(kopix, steps)
    for key in " B" if alternate else " ":
        same_places(after, (X, Y), before, STEPS[steps](X, Y), key)


@pytest.mark.parametrize("steps", STEPS)
def test_the_way_back_and_physical_pixels(kopix, steps):
    before = save(SOLUTIONS["SIP"] | {"LTV1": -10.0, "LTM1_1": 0.5})
    after = header_after(kopix, steps)

    def by_inverse_polynomials(header):
        solution = WCS(header)
        ideal = solution.wcs_world2pix([[150.1, 40.2]], 1) - solution.wcs.crpix
        return solution.sip_foc2pix(ideal, 1)[0] - 1

    assert_allclose(STEPS[steps](*by_inverse_polynomials(after)), by_inverse_polynomials(before), atol=1e-8)

    def physical(header, x, y):
        matrix = [[header.get(f"LTM{i}_{j}", i == j) for j in (1, 2)] for i in (1, 2)]
        return np.linalg.solve(matrix, [x + 1 - header.get("LTV1", 0), y + 1 - header.get("LTV2", 0)])

    assert_allclose(physical(after, X, Y), physical(before, *STEPS[steps](X, Y)), atol=1e-10)


def test_a_solution_is_untouched_if_no_pixel_moves(kopix):
    before = save(SOLUTIONS["SIP"])
    after = header_after(kopix, "gaussian --sigma 1 crop --rows :9")
    assert all(after.cards[keyword].image == before.cards[keyword].image for keyword in SOLUTIONS["SIP"])


def test_real_solutions(kopix, data):
    source = data / "coordinates/sip-wcs.fit"
    after = header_after(kopix, "bin --factor 2 flip --horizontal transpose", source)
    same_places(after, (X, Y), fits.getheader(source), (2 * (49 - Y) + 0.5, 2 * X + 0.5))
    plate = data / "coordinates/dss.14.29.56-62.41.05.fits.gz"
    after = header_after(kopix, "crop --rows 30: --cols 40:", plate)
    same_places(after, (X, Y), fits.getheader(plate), (X + 40, Y + 30))
    assert coordinate_cards(header_after(kopix, "flip --vertical", plate)) == []


def test_iraf_tnx(kopix):
    cards = TAN | CENTRE | CD | {"CTYPE1": "RA---TNX", "CTYPE2": "DEC--TNX", "WAT0_001": "system=image"}
    for axis, name in [(1, "ra lngcor"), (2, "dec latcor")]:
        terms = f'wtype=tnx axtype={name} = "3. 2. 2. 2. -1. 1. -1. 1. 0.01 0.02 0.03 "'
        cards |= {f"WAT{axis}_001": terms[:68], f"WAT{axis}_002": terms[68:]}
    before = save(cards)
    after = header_after(kopix, "bin --factor 3 transpose")
    assert after["WAT1_001"] == before["WAT1_001"]
    same_places(after, (X, Y), before, (3 * Y + 1, 3 * X + 1))


@pytest.mark.parametrize(
    ("cards", "steps"),
    [
        ({"CPDIS1": "Lookup", "DP1": "EXTVER: 1"}, ""),
        ({"D2IMDIS1": "Lookup", "D2IM1": "EXTVER: 1"}, ""),
        ({"CTYPE1": "RA---TAB", "CTYPE2": "DEC--TAB", "PS1_0": "WCS-TAB"}, ""),
        ({"CPDIS1": "TPD", "DP1": "NAXES: 2"}, "crop --cols 1:"),
        ({"WAT0_001": "system=multispec"}, "crop --rows 1:"),
        ({"CD1_2": "unknown"}, "transpose"),
        ({"A_ORDER": 99}, "transpose"),
        ({}, "spectrum"),
    ],
)
def test_a_solution_that_cannot_follow_goes_whole(kopix, cards, steps):
    save(SOLUTIONS["SIP"] | cards | {"OBJECT": "M 13"})
    after = header_after(kopix, steps)
    assert (coordinate_cards(after), after["OBJECT"]) == ([], "M 13")
    kopix.refuses("run", "in.fits", "in.fits", *steps.split(), saying=["world coordinates"])


@pytest.mark.parametrize("frequency", [3, 4])
@pytest.mark.parametrize(
    ("frames", "first", "step", "count"), [(":", 0, 1, 6), ("1::2", 1, 2, 3), ("4::-3", 4, -3, 2)]
)
def test_cubes_keep_their_layout(kopix, frequency, frames, first, step, count):
    cube = np.arange(6 * IMAGE.size, dtype="f4").reshape(6, ROWS, COLS)
    crossed = {f"PC1_{frequency}": 0.25, f"PC{frequency}_2": 0.5}
    axes = suffixed(FREQ, frequency) | suffixed(STOKES, 7 - frequency)
    before = save(SOLUTIONS["PC"] | axes | crossed, np.expand_dims(cube, frequency - 3))
    after = header_after(kopix, f"crop --frames {frames} --cols 2: transpose")
    expected = cube[first::step, :, 2:].transpose(0, 2, 1)
    assert_array_equal(fits.getdata("out.fits"), np.expand_dims(expected, frequency - 3), strict=False)
    assert (after["NAXIS"], after[f"NAXIS{frequency}"]) == (4, count)
    order = 1 if frequency == 3 else -1
    planes = np.array([0, 1, count - 1])
    same_places(
        after, (X, Y, *[planes, 0][::order]), before, (Y + 2, X, *[first + step * planes, 0][::order])
    )


@pytest.mark.parametrize("frequency", [3, 4])
def test_combine_ends_the_axis_of_frames(kopix, frequency):
    cards = SOLUTIONS["CROTA"] | suffixed(FREQ, frequency) | suffixed(STOKES, 7 - frequency)
    cube = np.expand_dims([IMAGE] * 5, frequency - 3)
    before = save(cards, cube)
    after = header_after(kopix, command="combine")
    assert (after["NAXIS"], list(WCS(after).wcs.ctype)) == (2, ["RA---TAN", "DEC--TAN", "STOKES"])
    sky = WCS(before).celestial.all_pix2world(X, Y, 0)
    assert_allclose(WCS(after).all_pix2world(X, Y, 0, 0), [*sky, [3, 3, 3]])
    # Each frame looks elsewhere, so their mean has no place.
    save(cards | {f"PC1_{frequency}": 0.5}, cube)
    assert coordinate_cards(header_after(kopix, command="combine")) == []


def test_one_plane_keeps_its_frequency(kopix):
    before = save(SOLUTIONS["CD"] | suffixed(FREQ, 3) | {"CD3_3": 1e6}, np.array([IMAGE] * 5))
    same_places(header_after(kopix, "crop --frames 3"), (X, Y, 0), before, (X, Y, 3))


def test_channels_follow(kopix):
    before = save(TAN | CDELT | suffixed(FREQ, 3) | suffixed(STOKES, 4), np.zeros((2, 6, ROWS, COLS), "u1"))
    after = header_after(kopix, "crop --channels 1::2 --frames 1:")
    same_places(after, (X, Y, [0, 1, 2], 0), before, (X, Y, [1, 3, 5], 1))


@pytest.mark.parametrize("planes", [(), (2,)])
def test_a_series_has_frames_without_coordinates(kopix, planes):
    cards = {"WCSAXES": 3} | SOLUTIONS["CD"] | suffixed(FREQ, 3) | {"CD3_3": 1e6}
    for name in ("a1.fits", "a2.fits"):
        before = save(cards, np.zeros((*planes, 6, 8)), name)
    after = header_after(kopix, source="a?.fits")
    assert list(WCS(after, fix=False).wcs.ctype)[2:] == ["FRAME"] + ["FREQ"] * (not planes)
    assert_allclose(*(WCS(header).celestial.all_pix2world(X, Y, 0) for header in (after, before)))


@pytest.mark.parametrize("other", [CD, CDELT | {"CROTA2": 30.0}, CD | SIP])
def test_an_extension_with_a_whole_solution_inherits_none(kopix, other):
    own = fits.Header(TAN | CENTRE | CDELT)
    primary = fits.PrimaryHDU(header=fits.Header(TAN | other | {"EQUINOX": 1950.0}))
    fits.HDUList([primary, fits.ImageHDU(IMAGE, own)]).writeto("in.fits")
    after = header_after(kopix)
    same_places(after, (X, Y), own, (X, Y))
    assert after["EQUINOX"] == 1950


@pytest.mark.parametrize("name", ["FILTER", "PLATE"])
def test_an_axis_that_only_looks_celestial(kopix, name):
    save(SOLUTIONS["CD"] | {"CTYPE3": name}, np.array([IMAGE] * 4))
    same_places(header_after(kopix, command="combine"), (X, Y), fits.Header(SOLUTIONS["CD"]), (X, Y))


def test_a_distortion_keeps_all_its_records(kopix):
    header = fits.Header(TAN | CDELT | {"CTYPE3": "FREQ", "CPDIS1": "TPD"})
    for record in "NAXES: 2", "AXIS.1: 1", "AXIS.2: 2", "TPD.FWD.4: 0.01":
        header.append(fits.Card.fromstring(f"DP1     = '{record}'"))
    fits.writeto("in.fits", IMAGE, header)
    assert dict(header_after(kopix)["DP1.*"]) == dict(header["DP1.*"])


def test_a_drift_in_the_matrix_does_not_outlive_align(kopix, pixels):
    scene = pixels((64, 80), "f4")
    save(SOLUTIONS["PC"] | {"PC1_3": 2.0}, np.array([scene[:, 2 * n : 64 + 2 * n] for n in range(4)]))
    assert not WCS(header_after(kopix, command="align")).has_celestial


@pytest.mark.parametrize("frames", ["::2", "::-1", "1::3"])
def test_times_follow_a_crop_between_two_bins(kopix, frames):
    save({"CTYPE3": "TIME", "CRPIX3": 1.0}, np.arange(32, dtype="f4")[:, None, None] + 0 * IMAGE)
    after = header_after(kopix, f"bin --factor 2x1x1 crop --frames {frames} bin --factor 2x1x1")
    times = fits.getdata("out.fits")[:, 0, 0]
    assert_allclose(WCS(after).all_pix2world(0, 0, np.arange(len(times)), 0)[2], times)


def test_an_added_axis_has_a_step_in_every_matrix(kopix):
    save({"CTYPE1": "WAVE", "CRPIX1": 1.0, "CRVAL1": 5e-7, "CD1_1": 1e-10}, IMAGE[0])
    assert_allclose(WCS(header_after(kopix), fix=False).all_pix2world(3, 0, 0)[0], 5.003e-7)
    for name in "s0.fits", "s1.fits":
        save(suffixed(TAN | CD, "A"), name=name)
    assert header_after(kopix, source="s?.fits")["CD3_3A"] == 1


def test_a_spectrums_cards_are_true_or_absent(kopix):
    save(suffixed(FREQ, 1) | {"ALTRPIX": 10.0, "ALTRVAL": 3.0, "DISPAXIS": 1})
    cropped = header_after(kopix, "crop --cols 5:")
    assert ("ALTRPIX" in cropped, cropped["DISPAXIS"]) == (False, 1)
    assert "DISPAXIS" not in header_after(kopix, "transpose")


def test_an_extension_inherits_the_axes_that_it_lacks(kopix):
    third = suffixed(FREQ, 3) | {"CUNIT3": "MHz", "LTV1": -10.0}
    cube = fits.ImageHDU(np.array([IMAGE] * 4), fits.Header(TAN | CENTRE | CDELT))
    fits.HDUList([fits.PrimaryHDU(header=fits.Header(third)), cube]).writeto("in.fits")
    after = header_after(kopix)
    assert {keyword: after[keyword] for keyword in third} == third
