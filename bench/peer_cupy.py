"""Times some cases' jobs in CuPy, as its users write them, and prints the microseconds as JSON.

A corner of each result is checked against NumPy or SciPy.
"""

import json
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType

import align_cupy
import cupy as cp
import numpy as np
import scipy.fft
import scipy.ndimage
from cupyx.profiler import benchmark
from cupyx.scipy import fft, ndimage

SQUARE = (8192, 8192)


@dataclass(frozen=True)
class Job:
    on_device: Callable[..., cp.ndarray]
    on_host: Callable[..., cp.ndarray]
    sources: tuple[cp.ndarray, ...]
    tolerance: float = 0
    #: How much of each axis the host works on. Its first 64 results are compared, far from the cut.
    corner: int = 128


def noise(shape: tuple[int, ...], dtype: str, high: float = 255) -> cp.ndarray:
    return (high * cp.random.default_rng(1).random(shape, dtype="f4")).astype(dtype)


def scaled(source: cp.ndarray) -> cp.ndarray:
    return source * cp.float32(0.5) + cp.float32(1)


def corrected(raw: cp.ndarray, dark: cp.ndarray, flat: cp.ndarray) -> cp.ndarray:
    return cp.where(flat - dark > 0, (raw.astype("f4") - dark) / (flat - dark), cp.float32(0))


def correct_job(stack: tuple[int, int, int], dtype: str) -> Job:
    sources = noise(stack, dtype, 4000), noise(stack[1:], "f4", 100), 4000 + noise(stack[1:], "f4")
    # One kernel, as a careful user would have it.
    return Job(cp.fuse(corrected), lambda raw, dark, flat: (raw - dark) / (flat - dark), sources, 1e-6)


def ndimage_job(name: str, source: cp.ndarray, tolerance: float = 0, **options: object) -> Job:
    on_host = {
        key: cp.asnumpy(value) if isinstance(value, cp.ndarray) else value for key, value in options.items()
    }
    return Job(
        partial(getattr(ndimage, name), **options),
        partial(getattr(scipy.ndimage, name), **on_host),
        (source,),
        tolerance,
    )


def axes_job(source: cp.ndarray, *axes: int) -> Job:
    return Job(lambda a: cp.ascontiguousarray(a.transpose(axes)), lambda a: a.transpose(axes), (source,))


def sobel_magnitude(module: ModuleType, source: cp.ndarray) -> cp.ndarray:
    return (module.sobel(source, 0) ** 2 + module.sobel(source, 1) ** 2) ** 0.5


def window_jobs() -> Iterator[tuple[str, Job]]:
    image, volume = noise(SQUARE, "f4", 1), noise((512, 512, 512), "f4", 1)
    for side in 3, 5, 7, 11:
        weights = noise((side, side), "f4", 1 / side**2)
        yield f"correlate{side}_f32", ndimage_job("correlate", image, 1e-5, weights=weights)
    yield (
        "gradient_f32",
        Job(partial(sobel_magnitude, ndimage), partial(sobel_magnitude, scipy.ndimage), (image,), 1e-5),
    )
    slope = (cp.arange(SQUARE[1]) // 4 % 190).astype("u1")
    for side in 3, 15, 51:
        yield f"erode{side}_u8", ndimage_job("grey_erosion", noise(SQUARE, "u1", 64) + slope, size=side)
    # A turn about the first pixel keeps the corner that is checked within the host's part of the source.
    cosine, sine = np.cos(np.radians(10)), np.sin(np.radians(10))
    matrix = cp.array([[cosine, sine], [-sine, cosine]])
    for name, order in ("warp_linear_f32", 1), ("warp_spline_f32", 3):
        yield name, ndimage_job("affine_transform", image, 1e-3, matrix=matrix, order=order, mode="reflect")
    for sigma in 1, 2:
        yield f"gaussian_volume_sigma{sigma}", ndimage_job("gaussian_filter", volume, 1e-5, sigma=sigma)
    yield "laplace_volume_f64", ndimage_job("laplace", volume.astype("f8"), 1e-12)
    yield "median3_volume_f32", replace(ndimage_job("median_filter", volume, size=3), corner=66)


def jobs() -> Iterator[tuple[str, Job]]:
    yield "convert_u8_f32", Job(cp.fuse(scaled), scaled, (noise(SQUARE, "u1"),))
    yield "correct_u16_f32", correct_job((32, 2048, 2048), "u2")
    yield "correct_u32_f32", correct_job((16, 2167, 2070), "u4")
    colour, taps = noise((4096, 4096, 3), "u2", 65535), cp.full(17, 1 / 17, "f4")
    yield (
        "blur17_rows_rgb16_interleaved",
        ndimage_job("correlate1d", colour, 1, weights=taps, axis=1, mode="constant"),
    )
    yield "gaussian17_f32", ndimage_job("gaussian_filter", noise(SQUARE, "f4"), 1e-3, sigma=2)
    yield "transpose_u8", axes_job(noise(SQUARE, "u1"), 1, 0)
    yield "deinterleave_u8", axes_job(noise((*SQUARE, 3), "u1"), 2, 0, 1)
    yield "median3_u16", ndimage_job("median_filter", noise(SQUARE, "u2", 65535), size=3)
    yield "median9_u16", ndimage_job("median_filter", noise((2, 2160, 2560), "u2", 65535), size=(1, 9, 9))
    yield "fft_c2c_1024", Job(fft.fft2, scipy.fft.fft2, (noise((32, 1024, 1024), "c8", 1),), 1, 1024)
    yield from window_jobs()


def is_right(job: Job) -> bool:
    corners = (source[(slice(job.corner),) * source.ndim].get() for source in job.sources)
    expected = job.on_host(*corners)
    compared = (slice(64),) * expected.ndim
    found = job.on_device(*job.sources)[compared].get()
    return bool(np.allclose(found, expected[compared], rtol=0, atol=job.tolerance))


def microseconds(job: Job) -> float:
    """Calls go back to back, so that Python's own time hides behind the kernels."""
    calls = 20
    timed = benchmark(
        lambda: [job.on_device(*job.sources) is None for _ in range(calls)], n_repeat=3, n_warmup=0
    )
    return float(statistics.median(timed.gpu_times[0])) / calls * 1e6


def main() -> None:
    times, wrong = {}, []
    for name, job in jobs():
        if is_right(job):
            times[name] = microseconds(job)
        else:
            wrong.append(name)
    times["align_u16"] = align_cupy.microseconds()
    device = cp.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(json.dumps({"context": {"device": device, "cupy": cp.__version__}, "cupy": times}))
    if wrong:
        sys.exit(f"left out, since CuPy's result is wrong: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
