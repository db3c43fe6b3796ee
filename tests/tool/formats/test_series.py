"""Patterns of file names, and the progress bar."""

import os
import pty
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal


def test_files_come_in_natural_order(kopix):
    for rank, number in enumerate(["0", "2", "009", "10", "10b", "0100"]):
        tifffile.imwrite(f"scan_{number}.tif", np.full((5, 7), rank, "u2"))
    assert_array_equal(kopix.result("scan_*.tif")[:, 0, 0], range(6))
    assert kopix.result("scan_2*.tif").shape == (1, 5, 7)


@pytest.mark.parametrize(
    "names",
    [
        "tilt_-20 tilt_-10 tilt_0 tilt_+5 tilt_10",
        "tilt_-20 tilt_-10 tilt_-3",
        "t-20 t-10 t0 t10",
        "-2 -1 1",
        "scan-1 scan-2 scan-10",
        "img-1 img-2 img",
        "z-1.5 z-1.25 z-1.0 z0.125 z0.25 z0.5 z1 z1.5 z10.0",
        "z0.05 z0.1 z0.11 z0.12 z0.2",
        "z0.10 z0.11 z0.90 z1.00",
        "d2e-05 d1e-04 d0.001 d1e-2 d1e-1",
        "2024-01-31 2024-02-01 2024-10-02",
        "v1.2.9 v1.2.10 v1.10.1",
        "a1_-3 a1_2 a2_-30 a2_-4",
        "t17000000000000000000001 t17000000000000000000002",
    ],
)
def test_signed_and_decimal_numbers_sort_by_value(kopix, names):
    for rank, name in enumerate(names.split()):
        np.save(f"{name}.npy", np.full((5, 7), rank, "u2"))
    assert_array_equal(kopix.result("*.npy")[:, 0, 0], range(len(names.split())))


@pytest.mark.parametrize("numbers", ["1.9 1.10", "1.2 1.9 1.11 1.13"])
def test_a_point_that_could_part_two_counters(kopix, numbers):
    for number in numbers.split():
        np.save(f"scan{number}.npy", np.zeros((5, 7), "u2"))
    kopix.refuses("info", "scan*.npy", saying=["ambiguous", "scan1.1"])


def test_a_name_in_another_folder_makes_no_hyphen_a_sign(kopix):
    for rank, name in enumerate(["r1/f-1", "r1/f-2", "r2/f-2", "r2/f1"]):
        Path(name).parent.mkdir(exist_ok=True)
        np.save(name, np.full((5, 7), rank, "u2"))
    assert_array_equal(kopix.result("r*/f*.npy")[:, 0, 0], range(4))


def test_brackets_are_text_in_a_folder_and_where_a_file_has_them(kopix):
    for level, name in enumerate(["a/run [1]/f [2]_0", "a/run 1/f [2]_0", "a/run 1/f 2_0", "a/run 2/f 2_0"]):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        np.save(name, np.full((5, 7), level, "u2"))
    for pattern, level in {
        "a/run [1]/f*": 0,
        "*/run [1]/f*": 0,
        "a/run 1/f [2]_*": 1,
        "a/run 1/f [1-3]_*": 2,
    }.items():
        assert kopix.result(pattern)[:, 0, 0].tolist() == [level]
    kopix.refuses("info", "a/run [2]/f*", saying=["no file matches"])


def test_stacks_join_and_darks_may_be_patterns(kopix, pixels):
    stack = pixels((6, 5, 7))
    for number, part in enumerate(np.split(stack, [1, 4])):
        with h5py.File(f"scan_{number}.h5", "w") as file:
            file["data"], file["dark"] = part, np.full((5, 7), number, "u2")
    result = kopix.result("scan_?.h5:/data", "crop", "--frames", "2:", "correct", "--dark", "scan_*.h5:/dark")
    assert_array_equal(result, stack[2:] - 1.0)


def test_a_file_goes_before_a_pattern(kopix, pixels):
    image = pixels((5, 7))
    np.save("a[1]:b.npy", image)
    np.save("a1:b.npy", image + 1)
    assert_array_equal(kopix.result("a[1]:b.npy"), image, strict=True)


def test_a_pattern_never_takes_in_the_output(kopix, pixels):
    np.save("dark_1.npy", pixels((5, 7), "f4"))
    kopix.succeeds("combine", "dark*.npy", "dark.npy")
    for command in ("run", "combine", "align"):
        kopix.refuses(command, "dark*.npy", "./dark.npy", status=2, saying=["dark.npy", "one of the files"])
    for options in (["--dark"], ["--dark", "dark_1.npy", "--flat"]):
        command = ["run", "dark_1.npy", "dark.npy", "correct", *options, "dark*.npy"]
        kopix.refuses(*command, status=2, saying=["dark.npy", "one of the files"])


def test_refusals(kopix, pixels):
    np.save("a_1.npy", pixels((5, 7)))
    np.save("a_2.npy", pixels((5, 7), "i2"))
    kopix.refuses("info", "a_*.npy", saying=["a_2.npy", "i16", "a_1.npy", "u16"])
    Path("a_2.npy").write_bytes(Path("a_1.npy").read_bytes()[:-1])
    kopix.refuses("info", "a_*.npy", saying=["a_2.npy"])
    kopix.refuses("info", "b_*.npy", saying=["b_*.npy", "no file matches"])
    kopix.refuses("info", "a_1.npy:2", status=2, saying=["only TIFF, FITS and HDF5"])


def test_progress_shows_on_a_terminal_only(kopix, pixels):
    np.save("in.npy", pixels((1500, 1500)))
    slow = ["run", "in.npy", "out.npy", "median", "--size", "255"]
    kopix.succeeds(*slow)
    ours, theirs = pty.openpty()
    subprocess.run([kopix.program, *slow], stderr=theirs, check=True, timeout=120)
    os.write(theirs, b"$")
    shown = ""
    while not shown.endswith("$"):
        shown += os.read(ours, 10_000).decode()
    # A GPU may finish before there is anything to show.
    assert re.fullmatch(r"(\r\x1b\[K\[#+\] 100%  \d+ MB/s  0:00 left\r\x1b\[K)?\$", shown)
    assert len(shown) > 1 or kopix.uses_gpu


def test_the_width_of_a_counter(kopix, pixels):
    np.save("in.npy", pixels((2, 5, 7)))
    kopix.refuses("run", "in.npy", "n_%3d.tif", status=2, saying=["%3d is no counter"])
    kopix.succeeds("run", "in.npy", "n_%010d.tif")
    assert sorted(map(str, Path().glob("n_*"))) == ["n_0000000000.tif", "n_0000000001.tif"]
