"""Writes the tutorial's files into the current folder: a night with a poor camera on a mount that drifts."""

import numpy as np
from numpy.typing import NDArray

SIDE, FRAMES = 192, 24
random = np.random.default_rng(1)
rows, cols = np.indices((SIDE, SIDE))
stars = np.column_stack([random.uniform(-20, SIDE + 20, (90, 2)), 150 * (1 + random.pareto(1.2, 90))])
radius_squared = ((rows - SIDE / 2) ** 2 + (cols - SIDE / 2) ** 2) / SIDE**2
gain = (1 - radius_squared) * random.normal(1, 0.08, SIDE)
dark_level = 500 + 150 * (rows // 16 % 2) + 3000 * (random.random((SIDE, SIDE)) < 0.003)
dead = random.random((SIDE, SIDE)) < 0.002
dead[40:, 130] = True


def sky(down: float, along: float) -> NDArray[np.float64]:
    light = np.full((SIDE, SIDE), 400.0)
    for row, col, height in stars:
        light += min(height, 3000) * np.exp(-((rows - down - row) ** 2 + (cols - along - col) ** 2) / 6)
    return light


def expose(light: NDArray[np.float64] | float) -> NDArray[np.uint16]:
    cosmic_rays = 8000 * (random.random((SIDE, SIDE)) < 0.0005)
    counts = (
        random.poisson(light * gain * ~dead) + dark_level + cosmic_rays + random.normal(0, 10, dead.shape)
    )
    return np.asarray(counts.round(), np.uint16)


drift = np.arange(FRAMES)[:, None] * [0.37, -0.52]
np.save("night.npy", [expose(sky(*shift)) for shift in drift])
np.save("darks.npy", [expose(0) for _ in range(15)])
np.save("flats.npy", [expose(20_000) for _ in range(15)])
np.save("dead.npy", dead)
