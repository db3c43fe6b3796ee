import os

import numpy as np

#: KOPIX_CALLS asks for more.
CALLS = int(os.environ.get("KOPIX_CALLS", "60"))


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_array(random, shape, dtype):
    """Values from 0 to 100, in any order of axes, with gaps and reversed axes."""
    order = random.permutation(len(shape))
    steps = [pick(random, [1, 1, 1, -1, 2]) for _ in shape]
    room = 100 * random.random([shape[axis] * abs(steps[axis]) + 1 for axis in order])
    if np.dtype(dtype).kind == "c":
        room = room + 100j * random.random(room.shape)
    room = (room > 50 if dtype == "bool" else room).astype(dtype)
    whole = room.transpose(np.argsort(order))
    return whole[tuple(slice(1, None) for _ in shape)][tuple(slice(None, None, step) for step in steps)]
