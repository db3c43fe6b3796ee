"""The main job on an HDF5 stack with deflate, as a user would write it: zlib in threads, and then CuPy."""

import os
import sys
import zlib
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import cupy as cp
import h5py
import numpy as np
from cupyx.scipy import ndimage


def main() -> None:
    threads = len(os.sched_getaffinity(0))
    with h5py.File(sys.argv[1]) as file, ThreadPoolExecutor(threads) as pool, open("out.npy", "wb") as out:
        data = file["data"]
        count, shape, dtype = len(data), data.shape[1:], data.dtype

        def unpack(frame: int) -> np.ndarray:
            chunk = data.id.read_direct_chunk((frame, 0, 0))[1]
            pixels = zlib.decompress(chunk, bufsize=dtype.itemsize * shape[0] * shape[1])
            return np.frombuffer(pixels, dtype).reshape(shape)

        ahead: deque[Future[np.ndarray]] = deque(
            pool.submit(unpack, n) for n in range(min(3 * threads, count))
        )
        dark, flat = (cp.asarray(np.load(name), "f4") for name in ("dark.npy", "flat.npy"))
        gain = 255 / (flat - dark)
        np.lib.format.write_array_header_1_0(
            out, {"descr": "|u1", "fortran_order": False, "shape": data.shape}
        )
        for frame in range(count):
            if frame + len(ahead) < count:
                ahead.append(pool.submit(unpack, frame + len(ahead)))
            blurred = ndimage.gaussian_filter((cp.asarray(ahead.popleft().result()) - dark) * gain, 2)
            out.write(cp.clip(cp.rint(blurred), 0, 255).astype("u1").get().data)


if __name__ == "__main__":
    main()
