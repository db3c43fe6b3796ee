"""Times kopix.ndimage beside cupyx.scipy.ndimage and SciPy, and prints JSON in Google Benchmark's form.

Each call allocates its result. Calls go back to back, and the clock stops when the device has finished.
"""

import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import kopix
import numpy as np
import scipy.ndimage


def microseconds(call: Callable[[], object], wait: Callable[[], object], calls: int) -> float:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        times.append(time.perf_counter() - start)
    # The first round makes the plans, and compiles CuPy's kernels.
    return statistics.median(times[1:]) / calls * 1e6


def measured(
    name: str, function: str, source: Any, size: int, peer: ModuleType, wait: Callable[[], object], calls: int
) -> dict[str, object]:
    ours, theirs = getattr(kopix.ndimage, function), getattr(peer, function)
    if not abs(ours(source, size).astype("f8") - theirs(source, size)).max() < 0.1:
        sys.exit(f"{name}: the results differ")
    own, of_peer = (microseconds(partial(each, source, size), wait, calls) for each in (ours, theirs))
    return {
        "run_name": name,
        "real_time": own,
        "time_unit": "us",
        "peer_us": of_peer,
        "vs_peer": of_peer / own,
    }


def main() -> None:
    noise = 65535 * np.random.default_rng(1).random((8192, 8192), "f4")
    context = {"kopix": kopix.backend(), "scipy": scipy.__version__}
    cases = [
        measured(
            "cpu_py_gaussian17_f32",
            "gaussian_filter",
            noise[:4096, :4096].copy(),
            2,
            scipy.ndimage,
            lambda: None,
            1,
        )
    ]
    if kopix.backend() == "cuda":
        cupy, peer = importlib.import_module("cupy"), importlib.import_module("cupyx.scipy.ndimage")
        context |= {
            "device": cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(),
            "cupy": cupy.__version__,
        }
        image, wait = cupy.asarray(noise), cupy.cuda.runtime.deviceSynchronize
        cases += [
            measured("py_gaussian17_f32", "gaussian_filter", image, 2, peer, wait, 20),
            measured("py_median3_u16", "median_filter", image.astype("u2"), 3, peer, wait, 20),
            measured("py_gaussian_128", "gaussian_filter", image[:128, :128].copy(), 2, peer, wait, 500),
        ]
    print(json.dumps({"context": context, "benchmarks": cases}, indent=1))


if __name__ == "__main__":
    main()
