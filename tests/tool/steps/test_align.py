"""align: its shifts, its qualities, and the pixels that it gives."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage


def shifts_found(kopix, stack, *options):
    np.save("stack.npy", stack)
    kopix.succeeds("align", "stack.npy", "aligned.npy", "--shifts", "shifts.csv", *options)
    assert Path("shifts.csv").read_text().startswith("frame,row_shift,col_shift,quality\n0,0.000,0.000,")
    table = np.loadtxt("shifts.csv", delimiter=",", skiprows=1, ndmin=2)
    assert_array_equal(table[:, 0], range(len(stack)))
    return table[:, 1:3]


def drifted(scene, drifts, noise):
    """Noisy crops, so that no frame is periodic."""
    crops = np.array([ndimage.shift(scene.astype("f8"), drift)[24:-24, 24:-24] for drift in drifts])
    return (crops + np.random.default_rng(3).normal(0, noise * crops.std(), crops.shape)).astype("f4")


def stars(drifts, seed=0, count=60, width=1.5):
    random = np.random.default_rng(seed)
    sky = np.zeros((304, 304))
    sky[tuple(random.integers(0, 304, (2, count)))] = random.uniform(2e3, 3e4, count)
    return random.poisson(drifted(200 + ndimage.gaussian_filter(sky, width), drifts, 0)).astype("f4")


def test_a_steep_background_does_not_outweigh_the_stars(kopix):
    random = np.random.default_rng(6)
    stars = np.zeros((304, 304))
    stars[tuple(random.integers(0, 304, (2, 150)))] = 14_000
    sky = 100 + ndimage.gaussian_filter(stars, 1.5) + 20 * np.arange(304)
    drifts = np.array([[0, 0], [8, 9], [-20, 15]])
    stack = random.poisson(drifted(sky, drifts, 0)).astype("u2")
    assert np.abs(shifts_found(kopix, stack) + drifts).max() < 0.1


def test_one_broad_spot_is_followed(kopix):
    rows, cols = np.indices((512, 512)) - 256
    stack = np.array([np.exp(-((rows - drift) ** 2 + cols**2) / 3200) for drift in (0, 20)], "f4")
    assert_allclose(shifts_found(kopix, stack)[1], [-20, 0], atol=0.1)


@pytest.mark.parametrize(
    ("options", "mode", "value"),
    [
        ("", "grid-constant", np.nan),
        ("--border constant", "grid-constant", 0),
        ("--border constant --border-value 3", "grid-constant", 3),
        ("--border wrap", "grid-wrap", 0),
        *((f"--border {mode}", mode, 0) for mode in ("reflect", "mirror", "nearest")),
    ],
)
def test_frames_are_shifted_as_by_scipy(kopix, options, mode, value):
    random = np.random.default_rng(4)
    drifts = np.vstack([[0, 0], random.uniform(-15, 15, (5, 2))])
    stack = drifted(ndimage.gaussian_filter(random.normal(size=(230, 261)), 3), drifts, 0.2)
    shifts = shifts_found(kopix, stack, *options.split())
    assert np.abs(shifts + drifts).max() < 0.1
    aligned = np.load("aligned.npy")
    assert_array_equal(aligned[0], stack[0], strict=True)
    for frame, shift, result in zip(stack[1:], shifts[1:], aligned[1:], strict=True):
        assert_allclose(result, ndimage.shift(frame, shift, order=1, mode=mode, cval=value), atol=1e-6)


def test_align_keeps_the_first_frame_as_reference_over_blocks(kopix, pixels):
    scene = pixels((1040, 1040), "u1")
    shifts = shifts_found(kopix, np.array([scene[n : n + 1024, :1024] for n in range(12)]))
    assert_allclose(shifts, [(n, 0) for n in range(12)], atol=0.02)


def test_broad_faint_stars_under_a_fixed_pattern(kopix):
    """One dark that is subtracted from all frames leaves such a pattern."""
    drifts = np.array([[0, 0], [1, -12], [3, 20]])
    stack = stars(drifts, width=4) + np.random.default_rng(1).normal(0, 40, (256, 256))
    assert np.abs(shifts_found(kopix, stack) + drifts).max() < 0.5


@pytest.mark.parametrize(("marker", "dtype"), [(-1, "i4"), (2**32 - 1, "u4"), (65535, "u2"), (np.nan, "f4")])
def test_gaps_in_sparse_counts(kopix, marker, dtype):
    random = np.random.default_rng(2)
    scene = np.exp(12 * ndimage.gaussian_filter(random.normal(size=(304, 304)), 3))
    drifts = np.array([[0, 0], [4, -7], [-9, 13]])
    stack = random.poisson(0.2 * drifted(scene, drifts, 0)).astype(dtype)
    stack[:, 120:126] = stack[:, :, 90:94] = marker
    assert np.abs(shifts_found(kopix, stack) + drifts).max() < 0.5


def test_fine_speckle_that_moves_little_or_not_at_all(kopix, pixels):
    drifts = np.array([[0, 0], [0, 0], [0.3, -0.4], [1, 1]])
    assert np.abs(shifts_found(kopix, drifted(pixels((130, 140)), drifts, 0.1)) + drifts).max() < 0.1


def test_another_reference(kopix):
    drifts = np.array([[0, 0], [8, 9], [-5, 3]])
    stack = stars(drifts)
    np.save("in.npy", stack)
    table = kopix.succeeds("align", "in.npy", "out.npy", "--reference", 2, "--shifts", "-")
    assert_allclose(np.loadtxt(table.splitlines()[1:], delimiter=",")[:, 1:3], drifts[2] - drifts, atol=0.1)
    assert_array_equal(np.load("out.npy")[2], stack[2])


@pytest.mark.parametrize("spoiled", ["cloud", "blank", "no values", "another field"])
def test_frames_that_do_not_match_fail_the_run_or_are_left_out(kopix, spoiled):
    drifts = np.array([[0, 0], [2, 1], [3, 3], [5, 4], [6, 6], [7, 9]])
    stack = stars(drifts)
    np.save("good.npy", stack[[0, 1, 3, 5]])
    stack[[2, 4]] = {
        "cloud": np.random.default_rng(0).poisson(200, stack[0].shape),
        "blank": 0,
        "no values": np.nan,
        "another field": stars([(0, 0)], seed=1),
    }[spoiled]
    np.save("in.npy", stack)
    kopix.refuses(
        "align", "in.npy", "out.npy", "--shifts", "s.csv", saying=["frame 2 (", "frame 4 (", "--skip-bad"]
    )
    done = kopix("align", "in.npy", "out.npy", "--shifts", "s.csv", "--skip-bad", "--memory", "9M")
    assert (done.returncode, done.stderr) == (0, "kopix: left out 2 of 6 frames, which did not match\n")
    table = np.loadtxt("s.csv", delimiter=",", skiprows=1)
    assert np.isnan(table[:, 1]).tolist() == (table[:, 3] < 0.4).tolist() == [0, 0, 1, 0, 1, 0]
    kopix.succeeds("align", "good.npy", "expected.npy")
    assert_array_equal(np.load("out.npy"), np.load("expected.npy"), strict=True)
    kopix.succeeds("align", "in.npy", "out.npy", "--min-quality", 0)
    assert len(np.load("out.npy")) == 6


def test_a_reference_that_nothing_matches(kopix):
    stack = stars([(0, 0)] * 9)
    stack[0] = np.random.default_rng(0).poisson(200, stack[0].shape)
    np.save("in.npy", stack)
    kopix.refuses("align", "in.npy", "out.npy", "--skip-bad", saying=["frame 1 (", "3 more", "--reference"])


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--rounds 101", 1, "1 to 100"),
        ("--reference 2", 2, "0 to 1"),
        ("--reference -1", 2, "--reference"),
        ("--min-quality 1.5", 2, "0 to 1"),
        ("--border-value 1", 2, "--border constant"),
        ("--shifts ./in.npy", 2, "overwrite"),
        ("--shifts absent/shifts.csv", 1, "absent/shifts.csv"),
    ],
)
def test_refusals(kopix, pixels, options, status, words):
    np.save("in.npy", pixels((2, 20, 30)))
    kopix.refuses("align", "in.npy", "out.npy", *options.split(), status=status, saying=[words])


def test_real_neutron_radiograph(kopix, data):
    image = tifffile.imread(data / "neutron-edge-GPL3/edge20mm_0000.tif")
    crops = np.array([image[100:500, 100:500], image[150:550, 150:550]])
    assert_allclose(shifts_found(kopix, crops)[1], [50, 50], atol=0.1)


@pytest.mark.parametrize("name", ["camera", "cell", "brick"])
def test_real_photographs_are_aligned(kopix, data, name):
    drifts = np.vstack([[0, 0], np.random.default_rng(5).uniform(-20, 20, (4, 2))])
    stack = drifted(kopix.result(data / f"photos/{name}.png"), drifts, 0.1)
    assert np.abs(shifts_found(kopix, stack) + drifts).max() < 0.1
