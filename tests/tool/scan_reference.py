"""The steps of tomography in NumPy, from their formulas."""

import numpy as np
from scipy import ndimage


def despeckle_bright(stack, threshold):
    median = ndimage.median_filter(stack, (1, 3, 3))
    return np.where(stack - median > threshold, median, stack)


def destripe(stack, size):
    order = np.argsort(stack, axis=0, kind="stable")
    medians = ndimage.median_filter(np.take_along_axis(stack, order, 0), size, axes=2)
    result = np.empty_like(stack)
    np.put_along_axis(result, order, medians, 0)
    return result


def paganin(stack, pixel_size, distance, energy, ratio, margin=200):
    padded = np.pad(stack.astype("f8"), [(0, 0), (margin, margin), (margin, margin)], "edge")
    down = np.fft.fftfreq(padded.shape[1], pixel_size * 1e-6)[:, None]
    along = np.fft.rfftfreq(padded.shape[2], pixel_size * 1e-6)
    wavelength = 1.239841984e-9 / energy
    gain = 1 / (1 + np.pi * wavelength * distance * ratio * (down**2 + along**2))
    return np.array(
        [
            np.fft.irfft2(np.fft.rfft2(frame) * gain, frame.shape)[margin:-margin, margin:-margin]
            for frame in padded
        ]
    )
