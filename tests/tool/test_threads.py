"""Files are read and written by several threads, with the result of one."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import h5py
import hdf5plugin
import mrcfile
import numpy as np
import pytest
import tifffile
from astropy.io import fits

STACK = np.random.default_rng(5).poisson(900, (9, 500, 611)).astype("u2")


def hdf5(**options):
    def save():
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("data", data=STACK, **options)

    return "in.h5", save


def tiff(**options):
    return "in.tif", lambda: tifffile.imwrite("in.tif", STACK, photometric="minisblack", **options)


def tiles(shape):
    return "in.fits", lambda: fits.CompImageHDU(STACK, tile_shape=shape).writeto("in.fits")


def series(extension, save):
    return f"in*.{extension}", lambda: [
        save(f"in{n}.{extension}", part) for n, part in enumerate(np.split(STACK, [1, 2, 7]))
    ]


FAST_ZLIB = {"compression": "zlib", "compressionargs": {"level": 1}}
INPUTS = {
    "npy": ("in.npy", lambda: np.save("in.npy", STACK.astype(">u2"))),
    "mrc": ("in.mrc", lambda: mrcfile.write("in.mrc", STACK)),
    "hdf5": hdf5(),
    "hdf5 plain chunks": hdf5(chunks=(1, 300, 611)),
    "hdf5 frames": hdf5(chunks=(1, 500, 611), **hdf5plugin.Bitshuffle()),
    "hdf5 whole frames": hdf5(chunks=(1, 500, 611), compression="lzf"),
    "hdf5 tiles": hdf5(chunks=(1, 64, 100), shuffle=True, **hdf5plugin.Zstd()),
    "hdf5 layers": hdf5(chunks=(4, 128, 611), compression="lzf"),
    "tiff": tiff(),
    "tiff strips": tiff(rowsperstrip=7, **FAST_ZLIB),
    "tiff pages": tiff(rowsperstrip=500, predictor=True, **FAST_ZLIB),
    "tiff tiles": tiff(tile=(64, 128), **FAST_ZLIB),
    "fits": ("in.fits", lambda: fits.writeto("in.fits", STACK)),
    "fits rows": tiles((1, 1, 611)),
    "fits layers": tiles((2, 100, 200)),
    "tiff series": series(
        "tif", lambda name, part: tifffile.imwrite(name, part, photometric="minisblack", **FAST_ZLIB)
    ),
    "fits series": series("fits", lambda name, part: fits.CompImageHDU(part).writeto(name)),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_any_number_of_threads_reads_the_same(kopix, kind):
    name, save = INPUTS[kind]
    save()
    for options in ("--threads 1", "--threads 7", "--threads 3 --memory 12M"):
        assert np.array_equal(kopix.result(name, *options.split()), STACK)
    part = kopix.result(
        name, "--threads", 5, "--valid", "850:", "crop", "--frames", "::-3", "--rows", "61:333"
    )
    assert np.array_equal(part, np.where(STACK >= 850, STACK, np.nan)[::-3, 61:333], equal_nan=True)
    for memory in ("4M", "1G"):
        kopix.succeeds("combine", name, "out.npy", "--method", "median", "--threads", 5, "--memory", memory)
        assert np.array_equal(np.load("out.npy"), np.median(STACK, 0))


@pytest.mark.parametrize(
    "output",
    ["out.tif", "out.fits", "out.h5", "out.mrc", "out.tif --compress zstd", "out.h5 --compress deflate"],
)
def test_any_number_of_threads_writes_the_same_file(kopix, output):
    np.save("in.npy", STACK)
    written = set()
    for options in ("--threads 1", "--threads 7", "--threads 3 --memory 1"):
        kopix.succeeds("run", "in.npy", *output.split(), *options.split())
        written.add(Path(output.split()[0]).read_bytes())
    assert len(written) == 1
    assert np.array_equal(kopix.result(output.split()[0]), STACK)


def test_a_damaged_file_stops_the_reading_ahead(kopix):
    for number, frame in enumerate(STACK):
        tifffile.imwrite(f"in{number}.tif", frame, **FAST_ZLIB)
    assert np.array_equal(kopix.result("in?.tif", "--threads", 3, "flip", "--vertical"), STACK[:, ::-1])
    with open("in2.tif", "r+b") as file:
        file.seek(9000)
        file.write(bytes(50))
    for command in ("run", "combine"):
        kopix.refuses(command, "in?.tif", "out.npy", "--threads", 3, saying=["in2.tif", "in frame 2"])


def test_a_damaged_strip_stops_all_threads(kopix):
    INPUTS["tiff strips"][1]()
    with tifffile.TiffFile("in.tif") as file:
        places = [file.pages[frame].dataoffsets[40] for frame in (4, 7)]
    with open("in.tif", "r+b") as file:
        for place in places:
            file.seek(place)
            file.write(bytes(50))
    kopix.refuses("run", "in.tif", "out.h5", "--threads", 7, "--compress", "zstd", saying=["in frame 4"])


@pytest.mark.parametrize("name", ["out.tif", "out.h5"])
def test_a_full_disk_stops_all_threads(kopix, name):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))

    np.save("in.npy", STACK)
    kopix.refuses(
        "run", "in.npy", name, "--threads", 7, "--compress", "zstd", saying=["too large"], preexec_fn=limit
    )


def bytes_read(kopix, *arguments):
    """The kernel adds a child's count to its parent's."""
    script = '"$@" && grep rchar /proc/$$/io'
    return int(subprocess.check_output(["bash", "-c", script, "bash", kopix.program, *arguments]).split()[-1])


@pytest.mark.skipif(
    not Path("/proc/self/io").exists(), reason="this kernel does not count the bytes that are read"
)
@pytest.mark.parametrize("kind", ["hdf5 frames", "hdf5 layers", "tiff tiles"])
def test_combine_unpacks_each_chunk_once(kopix, kind):
    name, save = INPUTS[kind]
    save()
    whole = bytes_read(kopix, "combine", name, "out.npy", "--method", "median")
    in_bands = bytes_read(kopix, "combine", name, "out.npy", "--method", "median", "--memory", "8M")
    # The bands come back from a temporary file.
    assert 0 < in_bands - whole < STACK.nbytes + Path(name).stat().st_size / 4


@pytest.mark.skipif(
    not Path("/proc/self/io").exists(), reason="this kernel does not count the bytes that are read"
)
@pytest.mark.parametrize("chunks", [(3, 128, 128), (1, 3500, 64), (1, 700, 3000), "tiff", "fits"])
def test_packed_frames_beyond_the_memory(kopix, chunks):
    stack = np.tile(STACK[:3], (1, 7, 5))[..., :3000]
    name = {"tiff": "in.tif", "fits": "in.fits"}.get(chunks, "in.h5")
    if chunks == "tiff":
        tifffile.imwrite(name, stack, photometric="minisblack", tile=(512, 512), **FAST_ZLIB)
    elif chunks == "fits":
        fits.CompImageHDU(stack, tile_shape=(2, 300, 500)).writeto(name)
    else:
        with h5py.File(name, "w") as file:
            file.create_dataset("data", data=stack, chunks=chunks, **hdf5plugin.LZ4())
    command = ["run", name, "out.fits", "--memory", "8M", "flip", "--vertical", "convert", "--type", "f32"]
    assert bytes_read(kopix, *command) < 2.1 * Path(name).stat().st_size + 1.2 * stack.nbytes
    assert np.array_equal(fits.getdata("out.fits"), stack[:, ::-1])
    kopix.succeeds("combine", name, "out.npy", "--axes", "nhw", "--method", "max", "--memory", "8M")
    assert np.array_equal(np.load("out.npy"), stack.max(0))


def test_explain_ends_with_the_times(kopix):
    INPUTS["tiff strips"][1]()
    for command in (
        "run in.tif out.h5 --compress deflate box --size 3",
        "combine in.tif out.tif --compress zstd",
    ):
        last = kopix.succeeds(*command.split(), "--explain").splitlines()[-1]
        total = float(last.split()[1])
        times = {name: float(seconds) for name, seconds in re.findall(r"(\w+ing) ([\d.]+)", last)}
        assert list(times) == ["starting", "reading", "unpacking", "transferring", "computing", "writing"]
        assert 0 < times["unpacking"] <= total
        assert 0 < times["writing"] <= total


def test_the_threads_are_the_cores_that_it_may_use(kopix):
    np.save("in.npy", STACK[0])

    def threads(**options):
        return int(
            kopix("run", "in.npy", "out.npy", "--explain", **options).stdout.split(" s on ")[1].split()[0]
        )

    assert threads(preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) == 1
    assert threads(env=os.environ | {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}) == threads()
