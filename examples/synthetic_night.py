"""Writes a night's FITS files into the current folder. The field turns, and the mount flips halfway."""

import numpy as np
from astropy.io import fits  # type: ignore[import-untyped]
from astropy.wcs import WCS  # type: ignore[import-untyped]
from numpy.typing import NDArray

SIDE, OVERSCAN, SECONDS = 256, 16, 120
random = np.random.default_rng(1)
rows, cols = np.indices((SIDE, SIDE))
gain = (1 - ((rows - 120) ** 2 + (cols - 140) ** 2) / SIDE**2) * random.normal(1, 0.02, SIDE)
gain *= 1 - 0.2 * np.exp(-((np.hypot(rows - 70, cols - 180) - 12) ** 2) / 20)
gain /= gain.mean()
dark_current = 0.2 + 20 * (random.random((SIDE, SIDE)) < 0.002)
bias_pattern = np.pad(random.normal(0, 4, SIDE), (0, OVERSCAN))
# The right ascension, the declination and the counts of each.
STARS = np.c_[
    random.uniform([149.93, 1.93], [150.07, 2.07], (200, 2)),
    np.minimum(3000 * (1 + random.pareto(0.9, 200)), 4e5),
]


def pointing(number: int) -> WCS:
    angle = np.radians(0.4 * number + (180 if number >= 6 else 0))
    coordinates = WCS(naxis=2)
    coordinates.wcs.ctype = ["RA---TAN", "DEC--TAN"]
    coordinates.wcs.crval = [150, 2]
    coordinates.wcs.crpix = [128 + 0.7 * number, 128 - 0.45 * number]
    coordinates.wcs.cd = 4e-4 * np.array([[-np.cos(angle), np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return coordinates


def sky(coordinates: WCS) -> NDArray[np.float64]:
    def profiles(places: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.exp(-((np.arange(SIDE) - places[:, None]) ** 2) / 4) / np.sqrt(4 * np.pi))

    along, down = coordinates.all_world2pix(STARS[:, 0], STARS[:, 1], 0)
    galaxy_col, galaxy_row = coordinates.all_world2pix(150.01, 2.02, 0)
    galaxy = 600 * np.exp(-np.hypot(rows - galaxy_row, cols - galaxy_col) / 8)
    return np.asarray(400 + galaxy + (profiles(down).T * STARS[:, 2]) @ profiles(along))


def expose(
    kind: str, number: int, seconds: float, light: NDArray[np.float64] | float, coordinates: WCS | None = None
) -> None:
    cosmic_rays = 6000 * (random.random((SIDE, SIDE)) < 2e-6 * seconds)
    counts = np.pad(
        random.poisson(light * gain + dark_current * seconds) + cosmic_rays, [(0, 0), (0, OVERSCAN)]
    )
    # The bias wanders from frame to frame and from row to row.
    bias = random.normal(1000, 30) + np.cumsum(random.normal(0, 3, (SIDE, 1)), axis=0) + bias_pattern
    header = coordinates.to_header() if coordinates else fits.Header()
    header.update(IMAGETYP=kind, EXPTIME=seconds)
    frame = random.normal(counts + bias, 5).round().astype(np.uint16)
    fits.writeto(f"{kind}_{number:02}.fits", frame, header, overwrite=True)


if __name__ == "__main__":
    for index in range(7):
        expose("bias", index, 0, 0)
        expose("dark", index, 300, 0)
        expose("flat", index, 2, 40_000 * 0.8**index)
    for index in range(12):
        expose("light", index, SECONDS, sky(pointing(index)), pointing(index))
