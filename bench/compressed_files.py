"""Times the tool on compressed stacks, beside a script and beside the codecs alone.

It prints a line for each run, and writes the comparisons as Google Benchmark does. TMPDIR should be memory.
"""

import argparse
import contextlib
import ctypes
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np

CORES = len(os.sched_getaffinity(0))
DISTINCT_FRAMES = 8
MAIN_JOB = "correct --dark dark.npy --flat flat.npy gaussian --sigma 2 convert --type u8 --scale 255"
PEER = Path(__file__).resolve().with_name("peer_deflate_cupy.py")
Figures = dict[str, float]


def frames_of(shape: tuple[int, int], mean: float, dtype: str) -> np.ndarray:
    return np.random.default_rng(1).poisson(mean, (DISTINCT_FRAMES, *shape)).astype(dtype)


def save_chunks(name: str, frames: np.ndarray, count: int, **codec: object) -> list[bytes]:
    """Packs a few frames, and repeats their chunks. Also saves the first frame alone, as one_NAME."""
    with h5py.File(name, "w") as file, h5py.File(f"one_{name}", "w") as single:
        layout = {"dtype": frames.dtype, "chunks": (1, *frames.shape[1:]), **codec}
        single.create_dataset("data", data=frames[:1], **layout)
        data = file.create_dataset("data", (count, *frames.shape[1:]), **layout)
        data[: len(frames)] = frames
        chunks = [data.id.read_direct_chunk((frame, 0, 0))[1] for frame in range(len(frames))]
        for frame in range(len(frames), count):
            data.id.write_direct_chunk((frame, 0, 0), chunks[frame % len(frames)])
    return chunks


class Runner:
    def __init__(self, tool: Path, repeats: int, ranks: list[int], alone: bool) -> None:
        self.tool, self.repeats, self.ranks, self.alone = tool.resolve(), repeats, ranks, alone

    def seconds(self, command: list[str], label: str) -> float:
        times = []
        for _ in range(self.repeats):
            for earlier in Path().glob("out.*"):
                earlier.unlink()
            start = time.perf_counter()
            printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
            times.append(time.perf_counter() - start)
        print(f"{label}: {statistics.median(times):.3f} s", *printed.splitlines()[-1:], flush=True)
        return statistics.median(times)

    def kopix(self, line: str) -> float:
        return self.seconds([str(self.tool), *line.split()], line)

    def explain_and_share(self, line: str) -> None:
        if not self.alone:
            self.kopix(f"{line} --explain")
        for ranks in self.ranks:
            launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
            self.seconds([*launcher, str(self.tool), *line.split(), "--explain"], f"  on {ranks} ranks")

    def sum_without_start(self, stack: str, one_frame: str, right: np.ndarray) -> float:
        start = self.kopix(f"combine {one_frame} out.npy --method sum")
        whole = self.kopix(f"combine {stack} out.npy --method sum")
        if not np.array_equal(np.load("out.npy"), right):
            raise SystemExit(f"the sum of {stack} is wrong")
        self.explain_and_share(f"combine {stack} out.npy --method sum")
        return whole - start


def sum_of(frames: np.ndarray, count: int) -> np.ndarray:
    uses = np.bincount(np.arange(count) % len(frames))
    return np.asarray(np.tensordot(uses.astype("f8"), frames, 1))


def on_all_cores(prepare: Callable[[], Callable[[int], None]], count: int) -> float:
    """The least seconds in which a ready process for each core does the tasks 0 to count - 1."""
    context = multiprocessing.get_context("fork")
    rounds = 3
    barrier = context.Barrier(CORES + 1, timeout=120)

    def work(core: int) -> None:
        task = prepare()
        task(core)
        for _ in range(rounds):
            barrier.wait()
            for number in range(core, count, CORES):
                task(number)
            barrier.wait()

    for core in range(CORES):
        context.Process(target=work, args=(core,), daemon=True).start()
    times = []
    for _ in range(rounds):
        barrier.wait()
        start = time.perf_counter()
        barrier.wait()
        times.append(time.perf_counter() - start)
    print(f"the codec alone: {min(times):.3f} s", flush=True)
    return min(times)


def deflate_h5(runner: Runner, scale: float) -> Figures:
    frames = frames_of((2160, 2560), 2000, "u2")
    save_chunks("in.h5", frames, round(400 * scale), compression="gzip")
    np.save("dark.npy", frames[0] // 20)
    np.save("flat.npy", frames[1] * 2)
    if runner.alone:
        runner.explain_and_share(f"run in.h5 out.npy {MAIN_JOB}")
        return {"real_time": runner.kopix(f"run in.h5 out.npy {MAIN_JOB}")}
    script = [sys.executable, str(PEER)]
    # This run has CuPy compile its kernels.
    subprocess.run([*script, "one_in.h5"], check=True)
    peer = runner.seconds([*script, "in.h5"], "the script")
    theirs = np.load("out.npy", "r")[-1].astype("i2")
    own = runner.kopix(f"run in.h5 out.npy {MAIN_JOB}")
    if np.abs(np.load("out.npy", "r")[-1] - theirs).max() > 1:
        raise SystemExit("the script and kopix disagree")
    runner.explain_and_share(f"run in.h5 out.npy {MAIN_JOB}")
    return {"real_time": own, "vs_peer": peer / own}


def bitshuffle_h5(runner: Runner, scale: float) -> Figures:
    count = round(500 * scale)
    frames = frames_of((2167, 2070), 2, "u4")
    chunks = save_chunks("in.h5", frames, count, **hdf5plugin.Bitshuffle())

    def prepare() -> Callable[[int], None]:
        library = ctypes.CDLL(str(Path(hdf5plugin.PLUGIN_PATH, "libh5bshuf.so")))
        frame = np.empty_like(frames[0])
        blocks = [chunk[12:] for chunk in chunks]
        rest = [frame.ctypes, *map(ctypes.c_size_t, (frame.size, frame.itemsize, 0))]

        def unpack(number: int) -> None:
            if library.bshuf_decompress_lz4(blocks[number % len(blocks)], *rest) < 0:
                raise SystemExit("bitshuffle failed")

        return unpack

    own = runner.sum_without_start("in.h5", "one_in.h5", sum_of(frames, count))
    return {"real_time": own} | ({} if runner.alone else {"vs_peer": on_all_cores(prepare, count) / own})


def tiff_series(runner: Runner, scale: float) -> Figures:
    count = round(1000 * scale)
    frames = frames_of((2048, 2048), 2000, "u2")
    strips = np.split(np.empty_like(frames[0]), 128)
    libtiff = ctypes.CDLL("libtiff.so")
    libtiff.TIFFOpen.restype = ctypes.c_void_p

    def for_each_strip(number: int, mode: bytes, move: Callable[..., int], parts: list[np.ndarray]) -> None:
        file = ctypes.c_void_p(libtiff.TIFFOpen(f"f{number}.tif".encode(), mode))
        # The width, the height, the bits, LZW, black as 0, and the rows of a strip.
        tags = {256: 2048, 257: 2048, 258: 16, 259: 5, 262: 1, 278: len(parts[0])}
        for tag, value in tags.items() if mode == b"w" else ():
            libtiff.TIFFSetField(file, tag, value)
        for index, part in enumerate(parts):
            if move(file, index, ctypes.c_void_p(part.ctypes.data), ctypes.c_ssize_t(part.nbytes)) < 0:
                raise SystemExit("libtiff failed")
        libtiff.TIFFClose(file)

    for number in range(count):
        if number < len(frames):
            for_each_strip(number, b"w", libtiff.TIFFWriteEncodedStrip, np.split(frames[number], len(strips)))
        else:
            shutil.copyfile(f"f{number % len(frames)}.tif", f"f{number}.tif")
    own = runner.sum_without_start("f*.tif", "f0.tif", sum_of(frames, count))
    if runner.alone:
        return {"real_time": own}
    peer = on_all_cores(
        lambda: lambda n: for_each_strip(n, b"r", libtiff.TIFFReadEncodedStrip, strips), count
    )
    return {"real_time": own, "vs_peer": peer / own}


def main() -> None:
    cases = {f"file_{case.__name__}": case for case in (deflate_h5, bitshuffle_h5, tiff_series)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the kopix program")
    parser.add_argument("results", type=Path, help="the JSON file to write")
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the frames; 1 takes 8 GB")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--ranks", type=int, nargs="*", default=[], help="also run under mpirun")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    runner = Runner(arguments.tool, arguments.repeats, arguments.ranks, arguments.alone)
    results, runs = arguments.results.resolve(), []
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            runs.append({"run_name": name, "time_unit": "s", **cases[name](runner, arguments.scale)})
        print(runs[-1], flush=True)
        results.write_text(json.dumps({"benchmarks": runs}, indent=2))


if __name__ == "__main__":
    main()
