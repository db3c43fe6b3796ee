"""The steps give what the tool gives."""

import inspect
import json
import os
import subprocess

import kopix
import numpy as np
import pytest
import scipy.ndimage

RANDOM = np.random.default_rng(1)
SCENE = 1000 + 40000 * scipy.ndimage.gaussian_filter(RANDOM.random((64, 72)) ** 30, 1.2)
STACK = np.stack([np.roll(SCENE, shift, 1) + RANDOM.random(SCENE.shape) for shift in range(5)]).astype("u2")
DARK = RANDOM.random((3, 64, 72), "f4")
FLAT = 9000 + RANDOM.random((64, 72), "f4")

CALLS = [
    ("correct", {"dark": DARK, "flat": FLAT}),
    ("convert", {"type": "u8", "auto": True, "stretch": "asinh"}),
    ("gaussian", {"sigma": 2, "border": "wrap"}),
    ("median", {"size": 3}),
    ("correlate", {"kernel": RANDOM.random((3, 5))}),
    ("erode", {"footprint": np.eye(3, dtype="u1")}),
    ("subtract", {"by": FLAT}),
    ("multiply", {"by": 0.5}),
    ("crop", {"rows": "3:20"}),
    ("transpose", {}),
    ("rotate", {"degrees": 10}),
    ("fft", {}),
    ("destripe", {}),
    ("sinograms", {}),
    ("paganin", {"pixel_size": 0.54, "distance": 0.05, "energy": 25, "ratio": 200}),
    ("minus_log", {}),
    ("combine", {"method": "median", "normalise": "median"}),
    ("align", {}),
]


def tool(*arguments):
    if "KOPIX" not in os.environ:
        pytest.skip("KOPIX does not name the tool")
    return subprocess.check_output([os.environ["KOPIX"], *map(str, arguments)])


@pytest.mark.parametrize(("name", "options"), CALLS)
def test_as_the_tool(place, tmp_path, name, options):
    words = []
    for keyword, value in options.items():
        words.append("--" + keyword.replace("_", "-"))
        if isinstance(value, np.ndarray):
            np.save(tmp_path / keyword, value)
            words.append(tmp_path / f"{keyword}.npy")
        elif value is not True:
            words.append(value)
    files = tmp_path / "in.npy", tmp_path / "out.npy"
    np.save(files[0], STACK)
    tool(
        *([name, *files] if name in ("combine", "align") else ["run", *files, name.replace("_", "-")]), *words
    )
    expected = np.load(files[1])
    moved = {
        key: place.put(value) if isinstance(value, np.ndarray) else value for key, value in options.items()
    }
    # The second call finds the plan of the first.
    for _ in range(2):
        found = place.get(getattr(kopix, name)(place.put(STACK), **moved))
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.nanmax(abs(expected)))


def test_every_step_has_a_function_with_its_options():
    declared = json.loads(tool("steps"))
    for step in declared["steps"] + declared["commands"]:
        function = getattr(kopix.steps, step["name"].replace("-", "_"))
        for option in step["options"]:
            keyword = option["name"].replace("-", "_")
            assert keyword in inspect.signature(function).parameters
            assert keyword + " : " in function.__doc__


def test_a_kept_plan_holds_nothing_of_the_pixels(place):
    for scale in 1, 3:
        frame = np.arange(100, dtype="f4").reshape(10, 10) * scale
        assert place.get(kopix.convert(place.put(frame), type="u8", auto=True))[5, 0] in range(125, 133)
        assert (place.get(kopix.combine(place.put(np.stack([frame] * 3)), method="mean")) == frame).all()


def test_axes(place):
    expected = kopix.gaussian(STACK, sigma=1.5)
    for letters, order in ("hwc", (1, 2, 0)), ("wnh", (2, 0, 1)):
        found = kopix.gaussian(place.put(STACK.transpose(order)), sigma=1.5, axes=letters)
        np.testing.assert_allclose(place.get(found), expected.transpose(order), rtol=1e-6)


@pytest.mark.parametrize("letters", ["whc", "whn", "hwc"])
def test_an_image_has_the_axes_of_the_input(letters):
    assert not kopix.subtract(FLAT[:, :64, None], by=FLAT[:, :64], axes=letters).any()


def test_out_is_written_where_it_lies(place):
    room = place.module.zeros((5, 64, 144), "f4")
    part = room[:, :, ::-2]
    assert kopix.multiply(place.put(STACK), by=2, out=part) is part
    assert (place.get(room)[:, :, ::-2] == 2.0 * STACK).all()
    assert not room[:, :, ::2].any()


def test_out_may_be_the_input(place):
    frame = place.put(FLAT.copy())
    kopix.flip(frame, vertical=True, out=frame)
    assert (place.get(frame) == FLAT[::-1]).all()


def test_stats_and_shifts(place):
    found = kopix.stats(place.put(STACK))
    assert found["total"]["mean"] == pytest.approx(STACK.mean())
    assert [frame["max"] for frame in found["frames"]] == STACK.max((1, 2)).tolist()
    _, shifts = kopix.align(place.put(STACK), return_shifts=True)
    np.testing.assert_allclose(abs(shifts[:, 1]), range(5), atol=0.1)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "sigma", lambda: kopix.gaussian(STACK)),
        (TypeError, "width", lambda: kopix.gaussian(STACK, sigma=1, width=2)),
        (ValueError, "sigma", lambda: kopix.gaussian(STACK, sigma=-1)),
        (ValueError, "axes", lambda: kopix.gaussian(STACK, sigma=1, axes="hw")),
        (ValueError, "float32", lambda: kopix.gaussian(STACK, sigma=1, out=STACK)),
        (ValueError, "empty", lambda: kopix.gaussian(STACK[:0], sigma=1)),
        (ValueError, "dark", lambda: kopix.correct(STACK, dark=FLAT.T)),
        (MemoryError, "too little memory", lambda: kopix.resize(STACK, rows=10**7, cols=10**7)),
        (MemoryError, "too little memory", lambda: kopix.fft.fft(STACK, n=2**62)),
        (TypeError, "dark must be an array", lambda: kopix.correct(STACK, dark="dark.tif")),
        (TypeError, "float64 would round", lambda: kopix.transpose(np.full((2, 2), 2**60 + 1))),
    ],
)
def test_refusals(error, words, call):
    with pytest.raises(error, match=words):
        call()
