"""The job of the align_u16 case, by the same method, in CuPy. peer_cupy.py runs it."""

import statistics

import cupy as cp
from cupyx.profiler import benchmark
from cupyx.scipy import fft, ndimage

FRAMES, SIDE = 32, 2048

# One kernel, as a careful user would write it.
windowing = cp.ElementwiseKernel(
    "uint16 value, float32 mean, float32 down, float32 along",
    "float32 out",
    "out = (value - mean) * down * along",
)


def drifting_stack() -> cp.ndarray:
    random = cp.random.default_rng(1)
    scene = ndimage.gaussian_filter(20_000 * random.random((SIDE + FRAMES,) * 2, dtype="f4"), 2)
    crops = cp.stack([scene[n : n + SIDE, n // 2 : n // 2 + SIDE] for n in range(FRAMES)])
    return (crops + 1000 * random.random(crops.shape, dtype="f4")).astype("u2")


def spectra(frames: cp.ndarray, means: cp.ndarray, shifts: cp.ndarray) -> cp.ndarray:
    parts = cp.clip((cp.arange(SIDE, dtype="f4") + 0.5 + shifts[:, :, None]) / SIDE, 0, 1)
    hann = cp.sin(cp.pi * parts) ** 2
    return fft.rfft2(windowing(frames, means, hann[:, 0, :, None], hann[:, 1, None, :]))


def means_of(frames: cp.ndarray) -> cp.ndarray:
    return frames.mean(axis=(1, 2), dtype="f4", keepdims=True)


def phase_filters(reference: cp.ndarray) -> list[cp.ndarray]:
    """One for each round."""
    spectrum = spectra(reference, means_of(reference), cp.zeros((1, 2), "f4"))[0] / reference.std()
    power = abs(spectrum) ** 2
    squared = cp.fft.fftfreq(SIDE)[:, None] ** 2 + cp.fft.rfftfreq(SIDE) ** 2
    phases = spectrum.conj() * power * cp.exp(-2 * cp.pi**2 * squared)
    cycles, noise = squared * SIDE**2, 20 * cp.median(power)
    first = phases * (cycles / (cycles + 8**2)) ** 2 / (power + noise + 1e-7 * SIDE**2) ** 1.8
    later = phases * cycles / (cycles + 6**2) / (power + noise) ** 1.5
    return [transfer.astype("c8") for transfer in (first, later, later)]


def peaks(correlations: cp.ndarray) -> cp.ndarray:
    highest = correlations.reshape(FRAMES, -1).argmax(axis=1)
    whole = cp.stack([highest // SIDE, highest % SIDE], axis=1)
    around = (whole[:, :, None] + cp.arange(-1, 2)) % SIDE
    near = cp.log(
        correlations[cp.arange(FRAMES)[:, None, None], around[:, 0, :, None], around[:, 1, None, :]]
    )
    lines = cp.stack([near[:, :, 1], near[:, 1, :]], axis=1)
    slope = (lines[..., 2] - lines[..., 0]) / 2
    bend = 2 * lines[..., 1] - lines[..., 2] - lines[..., 0]
    twist = (near[:, 0, 2] + near[:, 2, 0] - near[:, 0, 0] - near[:, 2, 2])[:, None] / 4
    fraction = (slope * bend[:, ::-1] - slope[:, ::-1] * twist) / (bend * bend[:, ::-1] - twist**2)
    return -((whole + SIDE // 2) % SIDE - SIDE // 2 + fraction).astype("f4")


def align(stack: cp.ndarray, transfers: list[cp.ndarray], aligned: cp.ndarray) -> cp.ndarray:
    means = means_of(stack)
    shifts = cp.zeros((FRAMES, 2), "f4")
    for transfer in transfers:
        product = spectra(stack, means, shifts)
        product *= transfer
        # This norm spares a pass that would only scale.
        shifts = peaks(fft.irfft2(product, (SIDE, SIDE), norm="forward", overwrite_x=True))
    for frame, shift, result in zip(stack, shifts.get(), aligned, strict=True):
        ndimage.shift(frame, shift.tolist(), output=result, order=1, mode="reflect")
    return shifts


def microseconds() -> float:
    stack = drifting_stack()
    arguments = stack, phase_filters(stack[:1]), cp.empty(stack.shape, "f4")
    truth = cp.array([(n, n // 2) for n in range(FRAMES)])
    if not abs(align(*arguments) - truth).max() < 0.1:
        raise SystemExit("wrong shifts")
    return float(statistics.median(benchmark(align, arguments, n_repeat=9, n_warmup=2).gpu_times[0])) * 1e6
