"""Times some cases' jobs in CuPy, as its users write them, and prints the microseconds as JSON."""

import json
import statistics
from collections.abc import Callable, Iterator

import cupy as cp
from cupyx.profiler import benchmark
from cupyx.scipy import fft, ndimage

SQUARE = (8192, 8192)
STACK = (32, 2048, 2048)


def noise(shape: tuple[int, ...], dtype: str, high: float = 255) -> cp.ndarray:
    return (high * cp.random.default_rng(1).random(shape, dtype="f4")).astype(dtype)


def scaled(source: cp.ndarray) -> cp.ndarray:
    return source * cp.float32(0.5) + cp.float32(1)


def corrected(raw: cp.ndarray, dark: cp.ndarray, flat: cp.ndarray) -> cp.ndarray:
    return cp.where(flat - dark > 0, (raw - dark) / (flat - dark), cp.float32(0))


def jobs() -> Iterator[tuple[str, Callable[[], object]]]:
    grey, floats, counts = noise(SQUARE, "u1"), noise(SQUARE, "f4"), noise(SQUARE, "u2", 65535)
    raw, dark, flat = noise(STACK, "u2", 4000), noise(STACK[1:], "f4", 100), 4000 + noise(STACK[1:], "f4")
    colour, deep_colour = noise((*SQUARE, 3), "u1"), noise((4096, 4096, 3), "u2", 65535)
    taps = cp.full(17, 1 / 17, "f4")
    waves = noise((32, 1024, 1024), "c8")
    # One kernel each, as a careful user would have it.
    convert, correct = cp.fuse(scaled), cp.fuse(corrected)
    yield "convert_u8_f32", lambda: convert(grey)
    yield "correct_u16_f32", lambda: correct(raw, dark, flat)
    yield "blur17_rows_rgb16_interleaved", lambda: ndimage.correlate1d(deep_colour, taps, 1, mode="constant")
    yield "gaussian17_f32", lambda: ndimage.gaussian_filter(floats, 2)
    yield "transpose_u8", lambda: cp.ascontiguousarray(grey.T)
    yield "deinterleave_u8", lambda: cp.ascontiguousarray(colour.transpose(2, 0, 1))
    yield "median3_u16", lambda: ndimage.median_filter(counts, 3)
    yield "fft_c2c_1024", lambda: fft.fft2(waves)


def microseconds(job: Callable[[], object]) -> float:
    """Calls go back to back, so that Python's own time hides behind the kernels."""
    calls = 20
    timed = benchmark(lambda: [job() is None for _ in range(calls)], n_repeat=5, n_warmup=1)
    return float(statistics.median(timed.gpu_times[0])) / calls * 1e6


if __name__ == "__main__":
    print(json.dumps({name: microseconds(job) for name, job in jobs()}))
