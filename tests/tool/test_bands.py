"""A frame beyond --memory goes by bands of rows, and gives the same bits as a whole one."""

import re
from pathlib import Path

import numpy as np
import pytest
from test_memory import peak_mebibytes

# A job may take 32 MiB beyond the cap. A frame is 17 MiB, and is held twice on its way in.
ROWS, COLS = 1501, 1499
TIGHT = ["--memory", "1M"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The input's range is so wide that the order of a sum shows."""
    folder = tmp_path_factory.mktemp("bands")
    generator = np.random.default_rng(5)

    def noise(*frames, dtype="f8"):
        return generator.uniform(100, 200, (*frames, ROWS, COLS)).astype(dtype)

    frame = noise() * 10.0 ** generator.integers(0, 5, (ROWS, COLS))
    frame[generator.integers(0, ROWS, 9), generator.integers(0, COLS, 9)] = np.nan
    np.save(folder / "in.npy", frame)
    np.save(folder / "stack.npy", noise(3) * np.arange(1, 4)[:, None, None])
    np.save(folder / "bias.npy", noise(dtype="u1") // 4)
    np.save(folder / "dark.npy", noise(2, dtype="f4"))
    # Some bands of the flat would not pass for one.
    np.save(folder / "flat.npy", noise(dtype="f4") + np.linspace(-200, 900, ROWS, dtype="f4")[:, None])
    np.save(folder / "dim.npy", noise(dtype="f4") + np.linspace(-900, 200, ROWS, dtype="f4")[:, None])
    bad = noise() > 199.9
    bad[100:1400, 50:62] = True
    np.save(folder / "bad.npy", bad.astype("u2"))
    yield folder
    for path in folder.iterdir():
        path.unlink()


@pytest.fixture
def linked(kopix, files):
    for path in files.iterdir():
        Path(path.name).symlink_to(path)
    return kopix


def check_same_bits(kopix, source, steps):
    whole = kopix.result(source, *steps.split())
    banded = kopix.result(source, *TIGHT, *steps.split())
    assert (banded.shape, banded.dtype) == (whole.shape, whole.dtype)
    assert np.array_equal(banded.view("u1"), whole.view("u1"))


@pytest.mark.parametrize(
    "steps",
    [
        "crop --rows 3:-2 --cols 5:",
        "gradient --border wrap tophat --size 4x3 erode --size 31 subtract --by bias.npy minus-log",
        "gaussian --sigma 1x2 --order 1 laplace crop --rows 100:400 rotate --degrees 3",
        "crop --rows 1400:7:-3 --cols ::2 flip --vertical",
        "rotate --degrees 180 box --size 4 --border mirror",
        "correct --bias bias.npy --dark dark.npy --dark-scale 0.5 --flat flat.npy --fill 7",
        "crop --rows 9: --cols 3:900 correct --master-flat flat.npy --bad-pixels bad.npy",
        "correct --dark dark.npy --flat flat.npy gaussian --sigma 2 --border wrap convert --type u16",
        "gaussian --sigma 9 --border wrap",
        "box --size 71 --border wrap flip --vertical box --size 3 --border wrap crop --rows 37:",
        "filter --vertical 1,2,3,4 --border constant --border-value 5",
        "median --size 3 --border nearest despeckle --threshold 500 --border wrap",
        "median --size 11x3 --border wrap despeckle --threshold 500 --size 1x7",
        "box --size 5 --border wrap flip --vertical box --size 7 bin --factor 2 box --size 9 --border wrap",
        "bin --factor 3 --sum",
        "resize --rows 1700 --cols 1001",
        "resize --rows 1013 --cols 1600 --method nearest",
        "resize --rows 611 --cols 703 --method area",
        "resize --rows 7 --cols 703 --method area",
        "convert --type i16 --scale 0.01 convert --auto crop --rows 5:20",
        "crop --cols 7:100 transpose",
        "crop --rows 3::9 --cols 1:200 bandpass --low 0.1 convert --auto",
        "bin --factor 8 fft",
    ],
)
def test_steps(linked, steps):
    check_same_bits(linked, "in.npy", steps)


@pytest.mark.parametrize(
    "steps",
    [
        "convert --type u16 convert --auto",
        "convert --type u16 convert --auto --per-frame crop --frames ::-2",
        "crop --frames 1: correct --dark dark.npy crop --cols :50 rotate --degrees 90",
    ],
)
def test_several_frames(linked, steps):
    check_same_bits(linked, "stack.npy", steps)


def test_no_steps(kopix, pixels):
    stack = pixels((2, 6001, 6000), "u1")
    np.save("in.npy", stack)
    assert np.array_equal(kopix.result("in.npy", *TIGHT), stack)


def test_alpha_from_a_file_without_rows(kopix, pixels):
    png = pytest.importorskip("png")
    with open("in.png", "wb") as file:
        png.Writer(1500, 1200, greyscale=True, alpha=True, compression=0).write(
            file, pixels((1200, 3000), "u1")
        )
    check_same_bits(kopix, "in.png", "box --size 5 --border wrap convert --type f64 bin --factor 2")


@pytest.mark.parametrize("mask", [[], ["--mask", "bad.npy"]])
def test_stats(linked, mask):
    for form in [[], ["--json"]]:
        arguments = ["stats", "stack.npy", *mask, *form]
        assert linked.succeeds(*arguments, *TIGHT) == linked.succeeds(*arguments)


def test_an_unusable_flat(linked):
    arguments = ["run", "in.npy", "out.npy", "correct", "--dark", "dark.npy", "--flat", "dim.npy"]
    done = linked(*arguments[:3], *TIGHT, *arguments[3:])
    assert (done.returncode, done.stderr) == (1, linked(*arguments).stderr)
    assert "under the dark at most pixels" in done.stderr


@pytest.mark.parametrize(("steps", "step"), [("fft", "fft"), ("box --size 3 transpose", "transpose")])
def test_a_step_on_whole_frames_names_the_memory_that_would_do(linked, steps, step):
    done = linked("run", "in.npy", "out.npy", *TIGHT, *steps.split())
    assert done.returncode == 1
    cap = re.search(f"{step} takes whole frames.* at least (\\d+M)", done.stderr)[1]
    linked.succeeds("run", "in.npy", "out.npy", "--memory", cap, *steps.split())


@pytest.mark.parametrize(
    "command",
    [
        "run in.npy out.npy",
        "run in.npy out.npy crop --rows 100:200 --cols 100:200 fft",
        "run in.npy out.npy correct --dark in.npy box --size 3 --border wrap bin --factor 2 convert --auto",
        "stats in.npy --mask in.npy",
    ],
)
def test_the_peak_stays_within_the_cap(kopix, command):
    if kopix.uses_gpu or kopix.is_sanitized:
        pytest.skip("the driver's or a sanitizer's own memory hides the tool's")
    # A sparse file, whose frame alone would pass the limit.
    np.lib.format.open_memmap("in.npy", "w+", "f8", (4000, 4000))
    words = command.split()
    at = 3 if words[0] == "run" else 2
    assert peak_mebibytes(kopix, [*words[:at], "--memory", "16M", *words[at:]]) <= 16 + 100
