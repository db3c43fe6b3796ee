"""--memory bounds the process, and changes no result."""

import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

METHODS = ["mean", "median", "sum", "min", "max", "sigma-clip"]
CAPS = ["1", "300K", "2M"]
MAIN_JOB = "correct --dark dark.npy --flat flat.npy gaussian --sigma 2 convert --type u8 --scale 255"


def awkward(pixels, shape, dtype):
    """Floats have so wide a range that the order of a sum shows, with NaN and infinities."""
    stack = pixels(shape, dtype)
    if stack.dtype.kind == "f":
        stack *= 10.0 ** (pixels(shape, "u1") % 12)
        stack[pixels(shape, "u1") < 9] = np.nan
        stack[:, 0, 0] = np.nan
        stack[-1, 1, 0] = np.inf
        stack[[0, -1], 2, 0] = [np.inf, -np.inf]
    return stack


def same_under_every_cap(kopix, command, source, *arguments, output="out.npy"):
    def outcome(*cap):
        printed = kopix.succeeds(command, source, *([output] if command != "stats" else []), *cap, *arguments)
        return printed, [path.read_bytes() for path in map(Path, [output, "shifts.csv"]) if path.exists()]

    expected = outcome()
    for cap in CAPS:
        assert outcome("--memory", cap) == expected, cap


@pytest.mark.parametrize(
    "steps",
    [
        "",
        MAIN_JOB,
        "crop --frames 3:20 --rows 1:30 rotate --degrees 90 median --size 3 crop --cols 2:9",
        "gaussian --sigma 9 bin --factor 2 resize --rows 31 --cols 17",
        "bandpass --low 0.1 convert --auto",
        "correct --bias dark.npy --master-flat flat.npy convert --auto --per-frame",
        "fft ifft --real spectrum",
    ],
)
def test_run(kopix, pixels, steps):
    np.save("in.npy", pixels((37, 45, 67)))
    np.save("dark.npy", pixels((3, 45, 67), "u1"))
    np.save("flat.npy", pixels((45, 67)))
    same_under_every_cap(kopix, "run", "in.npy", *steps.split())


@pytest.mark.parametrize("shape", [(37, 45, 67), (37, 1001, 1)])
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_stats(kopix, pixels, shape, dtype):
    np.save("in.npy", awkward(pixels, shape, dtype)[:, 3:])
    same_under_every_cap(kopix, "stats", "in.npy", "--axes", "nhw", "--json")
    same_under_every_cap(kopix, "stats", "in.npy", "--axes", "nhw")


def test_align(kopix, pixels):
    scene = pixels((64, 80), "f4")
    np.save(
        "in.npy", [np.roll(scene, (n % 5, -n % 7), (0, 1)) + pixels(scene.shape, "f4") / 9 for n in range(21)]
    )
    same_under_every_cap(kopix, "align", "in.npy", "--shifts", "shifts.csv")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("shape", [(37, 45, 67), (300, 9, 31)])
@pytest.mark.parametrize("dtype", ["u2", "f8"])
@pytest.mark.parametrize("method", METHODS)
def test_combine(kopix, pixels, method, dtype, shape):
    stack = awkward(pixels, shape, dtype)
    np.save("in.npy", stack)
    same_under_every_cap(kopix, "combine", "in.npy", "--method", method)
    if method != "sigma-clip":
        expected = getattr(np, "nan" + method)(stack.astype("f8"), axis=0)
        np.testing.assert_allclose(np.load("out.npy"), expected, rtol=1e-7)


def save_hdf5(name, stack, **options):
    with h5py.File(name, "w") as file:
        file.create_dataset("frames", data=stack, **options)


def save_fits(name, stack, compressed=False):
    fits = pytest.importorskip("astropy.io.fits")
    (fits.CompImageHDU if compressed else fits.PrimaryHDU)(stack).writeto(name)


def save_series(_, stack):
    for number, part in enumerate(np.array_split(stack, 4)):
        np.save(f"part_{number}.npy", part)


SAVERS = {
    "swapped.npy": lambda name, stack: np.save(name, stack.astype(">u2")),
    "wide.npy": lambda name, stack: np.save(name, stack.astype("i8")),
    "fortran.npy": lambda name, stack: np.save(name, np.asfortranarray(stack)),
    "part_*.npy": save_series,
    "plain.tif": lambda name, stack: tifffile.imwrite(name, stack, byteorder=">", rowsperstrip=7),
    "imagej.tif": lambda name, stack: tifffile.imwrite(
        name, stack, imagej=True, truncate=True, metadata={"axes": "ZYX"}
    ),
    "packed.tif": lambda name, stack: tifffile.imwrite(name, stack, compression="zlib"),
    "plain.h5": save_hdf5,
    "chunked.h5": lambda name, stack: save_hdf5(name, stack, chunks=(1, 16, 100)),
    "packed.h5": lambda name, stack: save_hdf5(name, stack, chunks=(5, 16, 100), compression="gzip"),
    "plain.fits": save_fits,
    "packed.fits": lambda name, stack: save_fits(name, stack, compressed=True),
}


@pytest.mark.parametrize("name", SAVERS)
def test_bands_of_every_format(kopix, pixels, name):
    stack = pixels((21, 47, 2050))
    SAVERS[name](name, stack)
    for cap in ["1", "2M", "6M"]:
        kopix.succeeds("combine", name, "out.tif", "--method", "median", "--memory", cap)
        assert np.array_equal(tifffile.imread("out.tif"), np.median(stack, axis=0)), cap
    assert not list(Path().glob(".kopix*"))


@pytest.mark.parametrize("axes", ["nhwc", "nchw"])
def test_bands_with_channels(kopix, pixels, axes):
    stack = pixels((9, 20, 700, 3))
    np.save("in.npy", stack if axes == "nhwc" else np.moveaxis(stack, 3, 1))
    kopix.succeeds("combine", "in.npy", "out.npy", "--axes", axes, "--method", "median", "--memory", "200K")
    assert np.array_equal(np.load("out.npy"), np.median(stack, axis=0))


@pytest.mark.parametrize("shape", [(3000, 30, 50), (3, 1100, 1500), (700_000, 2, 5)])
def test_a_fortran_stack_of_several_tiles(kopix, pixels, shape):
    stack = pixels(shape)
    np.save("in.npy", np.asfortranarray(stack))
    assert np.array_equal(kopix.result("in.npy", "--memory", "1M"), stack)


def test_a_temporary_folder_that_is_missing(kopix, pixels):
    tifffile.imwrite("in.tif", pixels((9, 40, 50)), compression="zlib")
    arguments = ["combine", "in.tif", "out.npy", "--method", "median", "--memory", "1K"]
    kopix.refuses(*arguments, saying=["in.tif", "in absent", "TMPDIR"], env=os.environ | {"TMPDIR": "absent"})


@pytest.mark.parametrize("cap", ["0", "-4M", "4X", "M", "", "nan", "0.1"])
def test_caps_that_are_no_sizes(kopix, cap):
    kopix.refuses("stats", "in.npy", "--memory", cap, status=2, saying=["--memory"])


def test_units(kopix, pixels):
    np.save("in.npy", pixels((5, 6)))
    for cap in ["1.5G", "256m", "64MiB", "2GB", "1000000", "9999T"]:
        assert kopix.succeeds("stats", "in.npy", "--memory", cap) == kopix.succeeds("stats", "in.npy")


def test_a_frame_beyond_the_cap_names_what_it_needs(kopix):
    np.save("in.npy", np.zeros((3000, 3000), "u1"))
    steps = ["transpose", "convert", "--type", "f32"]
    kopix.refuses("run", "in.npy", "out.npy", "--memory", "8M", *steps, saying=["--memory", "at least 87M"])
    kopix.succeeds("run", "in.npy", "out.npy", "--memory", "87M", *steps)


def test_what_averages_the_darks_is_free_again_for_the_steps(kopix):
    def least_for(dark):
        steps = ["correct", "--dark", dark, "transpose", *["median", "--size", "3"] * 3]
        done = kopix("run", "in.npy", "out.npy", "--memory", "1", *steps)
        return int(done.stderr.split("at least ")[1].split("M")[0])

    np.save("in.npy", np.zeros((3, 2000, 2000), "u2"))
    np.save("one.npy", np.zeros((2000, 2000), "u2"))
    assert least_for("in.npy") == least_for("one.npy")


def peak_mebibytes(kopix, arguments):
    """Through a small interpreter, since a child's peak starts at its parent's."""
    script = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(status, usage.ru_maxrss)"""
    done = subprocess.run(
        [sys.executable, "-S", "-c", script, kopix.program, *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    status, kibibytes = map(int, done.stdout.split()[-2:])
    assert status == 0, done.stderr
    return kibibytes / 1024


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Stacks of 256 MiB."""
    folder = tmp_path_factory.mktemp("large")
    frame = np.arange(1 << 20, dtype="u2").reshape(1024, 1024)
    stack = np.broadcast_to(frame, (128, 1024, 1024))
    np.save(folder / "in.npy", stack)
    np.save(folder / "fortran.npy", np.zeros(stack.shape, "u2", order="F"))
    np.save(folder / "tiny.npy", np.zeros((150_000, 8, 8), "u1"))
    np.save(folder / "deep.npy", stack.reshape(1 << 14, 1, 1 << 13))
    np.save(folder / "dark.npy", stack[:3])
    np.save(folder / "flat.npy", frame + 1)
    tifffile.imwrite(folder / "packed.tif", stack, compression="zlib", compressionargs={"level": 1})
    with h5py.File(folder / "columns.h5", "w") as file:
        file.create_dataset("data", data=stack, chunks=(128, 32, 32), compression="gzip", compression_opts=1)
    save_hdf5(folder / "tiny.h5", np.zeros((60_000, 8, 8), "u1"), chunks=(1, 8, 8))
    save_hdf5(folder / "tiled.h5", stack[:1], chunks=(1, 4, 4))
    save_hdf5(folder / "frames.h5", stack.reshape(16, 2048, 4096), chunks=(1, 2048, 4096), shuffle=True)
    subprocess.run([os.environ["KOPIX"], "run", folder / "tiny.npy", folder / "pages.tif"], check=True)
    yield folder
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize(
    "command",
    [
        "run in.npy out.tif --memory 32M",
        "run in.npy out.tif --memory 32M " + MAIN_JOB,
        "run in.npy out.npy --memory 64M crop --frames 0:24 gaussian --sigma 9 spectrum convert --auto",
        "run in.npy out.npy --memory 64M crop --frames 0:40 convert --type f32 destripe sinograms",
        "stats fortran.npy --memory 32M",
        "stats columns.h5 --memory 32M",
        "run tiny.h5 out.npy --memory 32M",
        "run tiled.h5 out.npy --memory 32M",
        "stats tiny.npy --memory 32M --json",
        "combine in.npy out.npy --memory 32M --method mean",
        "combine packed.tif out.tif --memory 32M --method median",
        "run packed.tif out.h5 --memory 32M --threads 64 --compress zstd",
        "run columns.h5 out.fits --memory 32M --threads 64",
        "run pages.tif out.npy --memory 8M --threads 16",
        "run frames.h5 out.h5 --memory 128M --threads 16 --compress zstd",
        "combine deep.npy out.npy --memory 32M --method max",
        "align dark.npy out.npy --memory 32M --min-quality 0",
    ],
)
def test_the_peak_stays_within_the_cap(kopix, large, monkeypatch, command):
    if kopix.uses_gpu or kopix.is_sanitized:
        pytest.skip("the driver's or a sanitizer's own memory hides the tool's")
    monkeypatch.chdir(large)
    for earlier in large.glob("out.*"):
        earlier.unlink()
    cap = int(command.split("--memory ")[1].split("M")[0])
    assert peak_mebibytes(kopix, command.split()) <= cap + 100
