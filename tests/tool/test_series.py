"""Patterns of file names, and the progress bar."""

import os
import pty
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import tifffile
from numpy.testing import assert_array_equal


def test_files_come_in_natural_order(kopix):
    for rank, number in enumerate(["0", "2", "009", "10", "10b", "0100"]):
        tifffile.imwrite(f"scan_{number}.tif", np.full((5, 7), rank, "u2"))
    assert_array_equal(kopix.result("scan_*.tif")[:, 0, 0], range(6))
    assert kopix.result("scan_2*.tif").shape == (1, 5, 7)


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
    kopix.refuses("info", "a_1.npy:2", status=2, saying=["only FITS and HDF5"])


def test_progress_shows_on_a_terminal_only(kopix, pixels):
    np.save("in.npy", pixels((300, 300)))
    slow = ["run", "in.npy", "out.npy", "median", "--size", "41"]
    kopix.succeeds(*slow)
    ours, theirs = pty.openpty()
    subprocess.run([kopix.program, *slow], stderr=theirs, check=True, timeout=120)
    os.write(theirs, b"$")
    shown = ""
    while not shown.endswith("$"):
        shown += os.read(ours, 10_000).decode()
    # A GPU may finish before there is anything to show.
    assert re.fullmatch(r"(\r\x1b\[K\[#+\] 100%  \d+ MB/s  0:00 left\r\x1b\[K)?\$", shown)
    assert len(shown) > 1 or "CUDA" in kopix.succeeds("--version")
