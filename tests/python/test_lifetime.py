"""Plans, threads, forks and the interpreter's exit."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import kopix
import numpy as np
import pytest
from kopix import ndimage


@pytest.fixture
def cache():
    limit = kopix.cache_info().limit
    kopix.clear_cache()
    yield
    kopix.set_cache_limit(limit)


@pytest.mark.usefixtures("cache")
def test_plans_are_kept_within_the_limit(place):
    frame = place.module.ones((100, 100), "f4")
    for _ in range(2):
        ndimage.shift(frame, 0.5)
    plans, size, _ = kopix.cache_info()
    assert plans == 1
    assert size >= frame.nbytes
    kopix.set_cache_limit(2 * size)
    for rows in range(90, 100):
        ndimage.shift(frame[:rows], 0.5)
    assert size < kopix.cache_info().bytes <= 2 * size
    kopix.set_cache_limit(0)
    assert float(ndimage.shift(frame, 0.5)[50, 50]) == pytest.approx(1)
    assert kopix.cache_info().bytes == 0
    kopix.clear_cache()
    assert kopix.cache_info().plans == 0


def test_threads_that_share_a_plan(place):
    def work(value):
        frame = place.module.full((60, 70), value, "f4")
        return all(abs(ndimage.shift(frame, 0.5, mode="mirror") - value).max() < 1e-4 for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_other_threads_run_during_a_call():
    frame = np.random.default_rng(1).random((700, 700))
    worker = threading.Thread(target=ndimage.median_filter, args=(frame, 15))
    moments = [time.perf_counter()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        moments.append(time.perf_counter())
    assert len(moments) > 10


def run(program):
    start = "import kopix, numpy as np, os, threading\nframe = np.ones((200, 200), 'f4')\n"
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", start + program],
        capture_output=True,
        text=True,
        timeout=100,
        check=False,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_an_exit_with_arrays_and_plans_alive():
    assert run("kept = kopix.fft.fft2(frame); print(kept[0, 0].real)") == "40000.0\n"


def test_an_exit_during_a_call():
    program = """
def work():
    try:
        while True:
            kopix.ndimage.shift(frame, 0.5)
            started.set()
    except RuntimeError:
        pass
started = threading.Event()
threading.Thread(target=work, daemon=True).start()
print(started.wait())
"""
    assert run(program) == "True\n"


def test_a_fork_after_a_call():
    program = """
kopix.gaussian(frame, sigma=1)
if os.fork() == 0:
    try:
        print(round(kopix.gaussian(frame, sigma=1).sum()), flush=True)
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert ("spawn" if kopix.backend() in ("cuda", "hip") else "40000") in run(program)
