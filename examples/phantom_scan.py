"""Writes scan.nxs into the current folder: a tomography scan of balls in a rod, with a flawed detector."""

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

ROWS, COLS, ANGLES = 64, 192, np.linspace(0, 180, 181)
PIXEL_SIZE, DISTANCE, ENERGY, RATIO = 3.25, 0.05, 25, 40
random = np.random.default_rng(1)
rows, cols = np.indices((ROWS, COLS)) - np.array([ROWS - 1, COLS - 1])[:, None, None] / 2
# The height, the distance from the axis, the bearing and the radius of each.
balls = random.uniform([-25, 10, 0, 5], [25, 60, 360, 14], (14, 4))
beam = 20_000 * np.exp(-(rows**2) / 4000) * random.normal(1, 0.05, (ROWS, COLS))
dark_level = random.normal(300, 20, (ROWS, COLS))
# These pixels answer less light in another way than the flats show, which leaves stripes.
response = 1 + 0.15 * random.normal(size=(ROWS, COLS)) * (random.random((ROWS, COLS)) < 0.08)


def attenuation(degrees: float) -> NDArray[np.float64]:
    path = 0.008 * np.sqrt(np.maximum(85**2 - cols**2, 0))
    for height, distance, bearing, radius in balls:
        aside = cols - distance * np.sin(np.radians(degrees + bearing))
        path += 0.02 * np.sqrt(np.maximum(radius**2 - aside**2 - (rows - height) ** 2, 0))
    return np.asarray(path)


def propagated(transmission: NDArray[np.float64]) -> NDArray[np.float64]:
    """On its way to the detector, the beam gains a bright fringe at each edge."""
    padded = np.pad(transmission, 1, "edge")
    bend = np.diff(padded, 2, axis=0)[:, 1:-1] + np.diff(padded, 2, axis=1)[1:-1]
    wavelength = 1.2398e-9 / ENERGY
    return np.asarray(
        transmission - wavelength * DISTANCE * RATIO / (4 * np.pi * (1e-6 * PIXEL_SIZE) ** 2) * bend
    )


def expose(transmission: NDArray[np.float64] | float, zingers: float = 0) -> NDArray[np.uint16]:
    hits = 15_000 * (random.random((ROWS, COLS)) < zingers)
    return np.asarray(random.poisson(beam * transmission**response) + dark_level + hits, np.uint16)


if __name__ == "__main__":
    projections = [expose(propagated(np.exp(-attenuation(angle))), 0.001) for angle in ANGLES]
    with h5py.File("scan.nxs", "w") as file:
        file.create_group("entry").attrs["NX_class"] = "NXentry"
        detector = file.create_group("entry/instrument/detector")
        detector.attrs["NX_class"] = "NXdetector"
        detector["data"] = [expose(0.0) for _ in range(10)] + [expose(1.0) for _ in range(10)] + projections
        detector["image_key"] = [2] * 10 + [1] * 10 + [0] * len(ANGLES)
        file["entry/sample/rotation_angle"] = np.r_[np.zeros(20), ANGLES]
