"""Times the tool on u16 stacks of several sizes, and prints its seconds and its peak resident memory."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

FRAME = (1024, 1024)
FRAMES_PER_GIB = 512
COMMANDS = {
    "run": "run in.npy out.npy --memory 256M correct --dark dark.npy gaussian --sigma 2 convert --type u8",
    "stats": "stats in.npy --memory 256M",
    "mean": "combine in.npy out.npy --memory 256M",
    "median": "combine in.npy out.npy --memory 256M --method median",
    "align": "align in.npy out.npy --memory 256M",
}


def write_stack(folder: Path, frames: int) -> None:
    """Frame by frame, since a child's peak starts at its parent's."""
    scene = np.random.default_rng(1).integers(0, 4000, FRAME, "u2")
    np.save(folder / "dark.npy", scene // 40)
    with (folder / "in.npy").open("wb") as file:
        header = {"descr": "<u2", "fortran_order": False, "shape": (frames, *FRAME)}
        np.lib.format.write_array_header_1_0(file, header)
        for frame in range(frames):
            file.write(np.roll(scene, frame % 61, axis=0).tobytes())


def measure(command: list[str], folder: Path) -> str:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    (folder / "out.npy").unlink(missing_ok=True)
    return f"{seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", type=Path, help="the kopix program")
    parser.add_argument("gibibytes", type=float, nargs="+", help="TMPDIR needs three times the largest")
    parser.add_argument("--jobs", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    arguments = parser.parse_args()
    for size in arguments.gibibytes:
        with tempfile.TemporaryDirectory() as name:
            write_stack(Path(name), round(size * FRAMES_PER_GIB))
            for job in arguments.jobs:
                command = [str(arguments.tool.resolve()), *COMMANDS[job].split()]
                print(f"{size:g} GiB, {job}: {measure(command, Path(name))}", flush=True)


if __name__ == "__main__":
    main()
