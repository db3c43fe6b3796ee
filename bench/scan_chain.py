"""Times the tomography chain on a scan in GPU memory, in kopix and in CuPy, and prints the seconds.

The chain is correct, despeckle, destripe, paganin, minus-log and sinograms. Both work in the same blocks, so
that the scan's 20 GB and one stack of 40 GB fit the GPU. The sinograms overwrite one block in turn.
"""

import json
import math
import sys
import time
from collections.abc import Callable

import cupy as cp
import kopix
from cupyx.scipy import fft, ndimage

SHAPE = (1801, 2160, 2560)
FRAMES, ROWS = 16, 16
#: To the sides that kopix pads these frames to.
PADDING = ((0, 0), (145, 145), (150, 150))
PHASE = {"pixel_size": 0.54, "distance": 0.05, "energy": 25, "ratio": 200}


class WithKopix:
    def __init__(self, dark: cp.ndarray, flat: cp.ndarray) -> None:
        self.dark, self.flat = dark, flat

    def clean(self, raw: cp.ndarray, out: cp.ndarray) -> None:
        kopix.despeckle(
            kopix.correct(raw, dark=self.dark, flat=self.flat), threshold=0.1, only="bright", out=out
        )

    def destripe(self, rows: cp.ndarray) -> None:
        rows[...] = kopix.destripe(rows, size=11)

    def retrieve(self, frames: cp.ndarray) -> None:
        kopix.minus_log(kopix.paganin(frames, **PHASE), out=frames)

    def sinograms(self, rows: cp.ndarray) -> cp.ndarray:
        return kopix.sinograms(rows)


def transmission(raw: cp.ndarray, dark: cp.ndarray, flat: cp.ndarray) -> cp.ndarray:
    return (raw.astype("f4") - dark) / (flat - dark)


def mended(value: cp.ndarray, median: cp.ndarray) -> cp.ndarray:
    return cp.where(value - median > 0.1, median, value)


def minus_log(value: cp.ndarray) -> cp.ndarray:
    return -cp.log(cp.maximum(value, cp.float32(1e-6)))


class WithCupy:
    def __init__(self, dark: cp.ndarray, flat: cp.ndarray) -> None:
        self.dark, self.flat = dark, flat
        self.transmission, self.mended, self.minus_log = map(cp.fuse, (transmission, mended, minus_log))
        rows, cols = (side + sum(pad) for side, pad in zip(SHAPE[1:], PADDING[1:], strict=True))
        squares = (fft.fftfreq(rows)[:, None] ** 2 + fft.rfftfreq(cols) ** 2) / (
            1e-6 * PHASE["pixel_size"]
        ) ** 2
        wavelength = 1.239841984e-9 / PHASE["energy"]
        self.gain = (1 / (1 + math.pi * wavelength * PHASE["distance"] * PHASE["ratio"] * squares)).astype(
            "f4"
        )

    def clean(self, raw: cp.ndarray, out: cp.ndarray) -> None:
        corrected = self.transmission(raw, self.dark, self.flat)
        out[...] = self.mended(corrected, ndimage.median_filter(corrected, (1, 3, 3)))

    def destripe(self, rows: cp.ndarray) -> None:
        order = cp.argsort(rows, 0)
        cp.put_along_axis(
            rows, order, ndimage.median_filter(cp.take_along_axis(rows, order, 0), (1, 1, 11)), 0
        )

    def retrieve(self, frames: cp.ndarray) -> None:
        filtered = fft.irfft2(fft.rfft2(cp.pad(frames, PADDING, "edge")) * self.gain)
        (top, _), (left, _) = PADDING[1:]
        frames[...] = self.minus_log(filtered[:, top : top + SHAPE[1], left : left + SHAPE[2]])

    def sinograms(self, rows: cp.ndarray) -> cp.ndarray:
        return cp.ascontiguousarray(rows.swapaxes(0, 1))


def seconds(work: Callable[[slice], object], length: int, block: int) -> float:
    cp.cuda.runtime.deviceSynchronize()
    start = time.perf_counter()
    for first in range(0, length, block):
        work(slice(first, first + block))
    cp.cuda.runtime.deviceSynchronize()
    return time.perf_counter() - start


def run(
    steps: WithKopix | WithCupy, raw: cp.ndarray, stack: cp.ndarray, frames: int, rows: int
) -> dict[str, float]:
    times = {
        "correct, despeckle": seconds(lambda some: steps.clean(raw[some], stack[some]), frames, FRAMES),
        "destripe": seconds(lambda some: steps.destripe(stack[:, some]), rows, ROWS),
        "paganin, minus-log": seconds(lambda some: steps.retrieve(stack[some]), frames, FRAMES),
        "sinograms": seconds(lambda some: steps.sinograms(stack[:, some]), rows, ROWS),
    }
    return times | {"all": sum(times.values())}


def main() -> None:
    random = cp.random.default_rng(1)
    dark, flat = 100 + 10 * random.random(SHAPE[1:], "f4"), 4000 + 200 * random.random(SHAPE[1:], "f4")
    raw, stack = cp.empty(SHAPE, "u2"), cp.ones(SHAPE, "f4")
    for frame in raw:
        frame[...] = 2000 + 600 * random.random(SHAPE[1:], "f4")
    times, samples = {}, []
    for name, steps in ("kopix", WithKopix(dark, flat)), ("cupy", WithCupy(dark, flat)):
        # One block compiles the kernels and makes the plans.
        run(steps, raw, stack, FRAMES, ROWS)
        times[name] = run(steps, raw, stack, *SHAPE[:2])
        samples.append(stack[::300].copy())
    difference = float(abs(samples[0] - samples[1]).max())
    device = cp.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(json.dumps({"device": device, "seconds": times, "largest_difference": difference}, indent=1))
    if not difference < 1e-3:
        sys.exit("the results differ")


if __name__ == "__main__":
    main()
