"""Bad input gives one message and the right status, and changes no file."""

import os
import re
import resource
import signal
import struct
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import png
import pytest
import tifffile


@pytest.fixture(autouse=True)
def files(kopix, pixels):
    image = pixels((40, 50))
    np.save("in.npy", image)
    image.tofile("in.raw")
    png.from_array(image.tolist(), "L;16").save("in.png")
    for extension in ("npy", "tif", "png", "raw"):
        (kopix.folder / f"out.{extension}").write_text("an earlier result")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "command"),
        ("paint", "paint"),
        ("run in.npy", "OUTPUT"),
        ("run in.npy out.jpg", "out.jpg"),
        ("run in.npy out.npy sharpen", "sharpen"),
        ("run in.npy out.npy flip", "--horizontal or --vertical"),
        ("run in.npy out.npy rotate", "--degrees"),
        ("run in.npy out.npy rotate --degrees left", "a finite number"),
        ("run in.npy out.npy gaussian", "--sigma"),
        ("run in.npy out.npy gaussian --sigma nan", "--sigma"),
        ("run in.npy out.npy gaussian --sigma -1", "sigma"),
        ("run in.npy out.npy gaussian --sigma 1e9", "sigma"),
        ("run in.npy out.npy gaussian --sigma 1 gaussian", "--sigma"),
        ("run in.npy out.npy gaussian --sigma 1 --border edge", "reflect"),
        ("run in.npy out.npy gausian --sigma 2", "gausian --sigma 2"),
        ("run in.npy out.npy gausian --sigma 2", "the nearest step is gaussian"),
        ("run in.npy out.npy Gauss --sigma 2", "the nearest step is gaussian"),
        ("run in.npy out.npy box --size 3 medain --size 3", "the nearest step is median"),
        ("run in.npy out.npy gaussian --sigam 2", "did you mean --sigma?"),
        ("combin in.npy out.npy", "the nearest command is combine"),
        ("combine in.npy out.npy --metod sum", "did you mean --method?"),
        ("run in.npy out.npy box --size 3 --axes hwc", "--axes hwc; options of the input stand before"),
        ("run in.npy out.npy box --size 3 --border-value 1", "--border constant"),
        ("run in.npy out.npy box --size 0", "--size"),
        ("run in.npy out.npy box --size 2.5", "--size"),
        ("run in.npy out.npy box --size 99999999999", "size"),
        ("run in.npy out.npy filter", "--horizontal"),
        ("run in.npy out.npy filter --vertical 1,,1", "--vertical"),
        ("run in.npy out.npy filter --vertical 1,2 --divisor 0", "--divisor"),
        ("run in.npy out.npy filter --vertical 1,2 --divisor 9000000000000000000", "divisor"),
        ("run in.npy out.npy crop", "--rows"),
        ("run in.npy out.npy crop --rows 5:5", "--rows"),
        ("run in.npy out.npy crop --cols=-1:-5", "--cols"),
        ("run in.npy out.npy crop --cols ::0", "--cols"),
        ("run in.npy out.npy --valid 5:1", "LOW <= HIGH"),
        ("run in.npy -o out.npy gausian --sigma 2", "the nearest step is gaussian"),
        ("run in.npy -o out.npy box --size 3 -o out.tif", "more than once"),
        ("run -o out.npy", "INPUT"),
        ("combine in.npy in.npy out.npy", "-o before the output"),
        ("run in.npy out_%d_%02d.npy", "two counters"),
        ("run in.npy out.npy convert --type u64", "u16"),
        ("run in.npy out.npy convert --type u8 --scale inf", "--scale"),
        ("run in.npy out.npy correct", "--dark"),
        ("run in.npy out.npy --axes hwc", "--axes"),
        ("run in.npy out.npy --shape 40,50 --input-type u16", "raw"),
        ("run in.raw out.npy", "--shape"),
        ("run in.raw out.npy --shape 40,0 --input-type u16", "--shape"),
        ("run in.raw out.npy --shape 40,25,2 --input-type u16", "--axes"),
    ],
)
def test_wrong_usage(kopix, arguments, words):
    kopix.refuses(*arguments.split(), status=2, saying=[words])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("info absent.tif", ["absent.tif", "No such file"]),
        ("info .", ["directory"]),
        ("info out.tif", ["out.tif", "does not start"]),
        ("run in.npy absent/out.npy", ["absent/out.npy", "No such file"]),
        ("run in.npy out.png box --size 3", ["out.png", "f32", "convert --type"]),
        ("run in.npy out.npy crop --rows 0:41", ["in.npy", "40 rows"]),
        ("run in.npy out.npy resize --rows 8000000 --cols 8000000", ["out.npy", "whole file system"]),
        ("run in.npy out.npy crop --rows 40", ["--rows 40 leaves"]),
        ("run in.npy out.npy crop --rows -41:", ["--rows -41: leaves"]),
        ("run in.npy out.npy crop --cols -1:5", ["keeps nothing"]),
        ("run in.npy out.npy convert --type u8 --scale 1e300", ["scale"]),
        ("run in.npy out.npy correct --dark absent.tif", ["absent.tif"]),
        ("run in.raw out.npy --shape 40,51 --input-type u16", ["in.raw", "4080", "4000"]),
        ("run in.raw out.npy --shape 40,49 --input-type u16", ["in.raw", "80 bytes more"]),
        ("run in.raw out.png --shape 2,20,50 --input-type u16", ["out.png", "one frame"]),
        ("run in.raw out.npy --shape 20,100 --input-type u16 correct --dark in.png", ["in.png", "40 rows"]),
    ],
)
def test_failures(kopix, arguments, words):
    kopix.refuses(*arguments.split(), saying=words)


@pytest.mark.parametrize(
    "arguments",
    [
        ["combine", *(f"frame_{n}.tif" for n in range(3000))],
        ["run", *(f"frame_{n}.tif" for n in range(3000)), "box", "--size", "3"],
        ["info", "ä" * 3000],
        ["run", "in.npy", "out.npy", "filter", "--vertical", "1, " * 3000],
    ],
)
def test_a_message_stays_short(kopix, arguments):
    done = kopix(*arguments)
    assert done.returncode in {1, 2}
    assert done.stderr.count("\n") == 1
    assert len(done.stderr) < 620
    assert any(words in done.stderr for words in ("needs quotes", "name too long", "expected finite numbers"))


def test_a_raw_dark_of_the_wrong_size(kopix):
    Path("dark.raw").write_bytes(bytes(4002))
    kopix.refuses("run", "in.npy", "out.npy", "correct", "--dark", "dark.raw", saying=["dark.raw", "4002"])


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros((5, 5), np.clongdouble), "256-bit complex"),
        (np.zeros((5, 5), "u1,f4"), "structured"),
        (np.full((5, 5), None), "must be numbers"),
        (np.full((5, 5), 2**53 + 1), "would round"),
        (np.full((5, 5), 2**64 - 1, "u8"), "would round"),
        (np.zeros(5), "rank 1"),
        (np.zeros((0, 5)), "no pixels"),
    ],
)
def test_arrays_that_are_no_images(kopix, array, words):
    np.save("odd.npy", array)
    kopix.refuses("run", "odd.npy", "out.npy", saying=["odd.npy", words])


@pytest.mark.parametrize("kind", ["npy", "png", "tiff", "deflate", "imagej", "imagej with one header"])
def test_a_cut_anywhere_loses_no_pixel_silently(kopix, pixels, kind):
    stack = pixels((3, 6, 7))
    name = f"in.{kind}" if kind in {"npy", "png"} else "in.tif"
    options = (
        {"compression": "zlib"}
        if kind == "deflate"
        else {"imagej": "imagej" in kind, "truncate": "one" in kind}
    )
    tifffile.imwrite("in.tif", stack, photometric="minisblack", **options)
    whole, expected = Path(name).read_bytes(), kopix.result(name)
    for length in [*range(0, len(whole), len(whole) // 40), *range(len(whole) - 24, len(whole), 3)]:
        Path(name).write_bytes(whole[:length])
        if kopix("run", name, "result.npy").returncode == 0:
            # Only padding that nothing points to may go unmissed.
            assert np.array_equal(np.load("result.npy"), expected)
            assert length >= len(whole) - 16
        else:
            kopix.refuses("run", name, "out.npy", saying=[name])


@pytest.mark.parametrize("side", [100_000, 2**31 - 1])
def test_headers_that_claim_too_much(kopix, pixels, side):
    with open("big.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<u2", "fortran_order": False, "shape": (side, side)}
        )
    chunks = list(png.Reader(bytes=Path("in.png").read_bytes()).chunks())
    with open("big.png", "wb") as file:
        png.write_chunks(file, [(b"IHDR", struct.pack(">II", side, side) + chunks[0][1][8:]), *chunks[1:]])
    for name, compression in {"big.tif": None, "deflated.tif": "zlib"}.items():
        tifffile.imwrite(name, pixels((8, 8)), compression=compression)
        with tifffile.TiffFile(name, mode="r+b") as tiff:
            for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
                tiff.pages[0].tags[tag].overwrite(side)
    for name in ("big.npy", "big.png", "big.tif", "deflated.tif"):
        kopix.refuses("info", name, saying=[name])
        kopix.refuses("run", name, "out.npy", "box", "--size", 3, saying=[name])


def test_damage_in_the_last_frame(kopix, pixels):
    stack = pixels((3, 20, 20))
    tifffile.imwrite("in.tif", stack, compression="zlib", photometric="minisblack")
    with tifffile.TiffFile("in.tif") as tiff:
        offset = tiff.pages[2].dataoffsets[0]
    with open("in.tif", "r+b") as file:
        file.seek(offset)
        file.write(zlib.compress(b"too short"))
    kopix.refuses("run", "in.tif", "out.npy", "box", "--size", 3, saying=["in.tif", "damaged"])


def test_pages_that_differ(kopix, pixels):
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(pixels((5, 7)))
        tiff.write(pixels((5, 7), "i2"))
    kopix.refuses("run", "in.tif", "out.npy", status=2, saying=["in.tif:0", ":1 is", "i16"])


@pytest.mark.parametrize("name", ["in.tif", "in.ome.tif"])
def test_frames_without_page_headers(kopix, pixels, name):
    tifffile.imwrite(name, pixels((6, 5, 7)), truncate=True)
    kopix.refuses("info", name, saying=[name, "more frames"])


def test_a_tiff_whose_writer_is_still_open(kopix, pixels):
    with tifffile.TiffWriter("in.tif") as tiff:
        for frame in pixels((6, 40, 50)):
            tiff.write(frame, contiguous=True)
        tiff.filehandle.flush()
        kopix.refuses("info", "in.tif", saying=["in.tif", "not closed"])


def test_a_raw_dark_for_a_widened_input(kopix, pixels):
    np.save("in.npy", pixels((40, 50), "i1"))
    kopix.refuses("run", "in.npy", "out.npy", "correct", "--dark", "in.raw", saying=["in.raw", "i8"])


def test_an_animated_png(kopix):
    chunks = list(png.Reader(bytes=Path("in.png").read_bytes()).chunks())
    with open("in.png", "wb") as file:
        png.write_chunks(file, [chunks[0], (b"acTL", struct.pack(">II", 2, 0)), *chunks[1:]])
    kopix.refuses("info", "in.png", saying=["in.png", "animated"])


@pytest.mark.parametrize("output", ["out.npy", "out.tif", "out.png", "out.raw", "new.tif"])
def test_a_disk_that_fills(kopix, output):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    kopix.refuses("run", "in.npy", output, saying=[output, "File too large"], preexec_fn=limit_files)


def test_no_gpu(kopix):
    if not kopix.uses_gpu:
        pytest.skip("this build has no GPU back end")
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}
    kopix.refuses("run", "in.npy", "out.npy", "box", "--size", 3, saying=["no usable GPU"], env=hidden)


def test_too_little_gpu_memory(kopix):
    if not kopix.uses_gpu:
        pytest.skip("this build has no GPU back end")
    # A sparse file of 1 TiB.
    with open("huge.raw", "wb") as file:
        file.truncate(2**40)
    line = f"run huge.raw out.npy --shape {2**20},{2**20} --input-type u8 transpose bin --factor 1024"
    done = kopix(*line.split())
    os.remove("huge.raw")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert re.search("huge.raw: too little (Cuda|HIP) memory", done.stderr)
    assert Path("out.npy").read_text() == "an earlier result"


def test_an_interrupt_leaves_nothing(kopix):
    np.save("slow.npy", np.zeros((400, 200, 200), "u1"))
    before = set(os.listdir())
    with subprocess.Popen(
        [kopix.program, "run", "slow.npy", "out.npy", "gaussian", "--sigma", "8000"]
    ) as process:
        while set(os.listdir()) == before and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.05)
        process.terminate()
    assert process.returncode == -signal.SIGTERM
    assert set(os.listdir()) == before
    assert Path("out.npy").read_text() == "an earlier result"


def test_an_output_keeps_its_link_and_its_mode(kopix):
    image = np.load("in.npy")
    os.chmod("in.npy", 0o640)
    os.symlink("in.npy", "link.npy")
    kopix.succeeds("run", "in.npy", "link.npy", "crop", "--rows", "1:3")
    assert Path("link.npy").is_symlink()
    assert os.stat("in.npy").st_mode & 0o777 == 0o640
    assert np.array_equal(np.load("in.npy"), image[1:3])
